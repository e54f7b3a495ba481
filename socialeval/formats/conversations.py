"""Finds the conversations in a file: how they are laid out, and the rows that each is made of."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import groupby, islice
from typing import Any, Literal

from socialeval.formats import cells, columns, speaker_lines
from socialeval.formats.accounts import Account
from socialeval.formats.columns import SPEAKER, TEXT, Columns
from socialeval.formats.documents import Document, Record
from socialeval.formats.errors import Faults, FormatError
from socialeval.formats.json_values import flattened
from socialeval.formats.mapping import squeezed
from socialeval.formats.messages import SAID_BESIDE, with_roles
from socialeval.formats.presets import listed_objects, plain_records, preset_of, sample_of

ABOUT_EPISODE: columns.Names = {
    "player": ["player", "model", "model_name"],
    "scenario": columns.SCENARIO,
    "background": [
        "background",
        "system",
        "system_prompt",
        "system_instruction",
        "system_instruction_parts",
        "situation",
    ],
}
MESSAGE: columns.Names = {
    "speaker": SPEAKER,
    "text": TEXT,
    "turn": columns.TURN,
    "reasoning": ["reasoning_content", "thinking", "reasoning"],
    "player": ABOUT_EPISODE["player"],
}
TURN_ROW: columns.Names = {
    **MESSAGE,
    "reasoning": ["reasoning_content", "thinking"],
    "episode": [name for name in columns.EPISODE if name != "id"],
    **columns.COUNTED_TURN,
    **ABOUT_EPISODE,
}
# What logs call a conversation. These mean other things too, so they count only where they group the turns.
LOGGED_AS = re.compile(
    r"(session|thread|ticket|chat|meeting|interview|dialog(ue)?|conv(o|ersation)?)(id|uuid|no|number)?"
    r"|(call|case)(id|uuid|no|number)"
)
CONVERSATION_ROW: columns.Names = {
    "transcript": [
        *("transcript", "messages", "full_conversation", "conversation", "conversations"),
        *("dialogue", "dialog", "text"),
    ],
    "episode": columns.EPISODE,
    **ABOUT_EPISODE,
}
TITLES = {
    "turn rows": "Conversations, a row per turn",
    "messages": "Conversations as lists of messages",
    "cells": "Conversations as “Speaker: text” lines",
    "lines": "A conversation as “Speaker: text” lines",
    "captions": "WebVTT captions",
}


@dataclass
class Shape:
    kind: Literal["turn rows", "messages", "cells", "lines", "captions"]
    # The file's records, and the field in each role.
    table: Columns = field(default_factory=lambda: Columns([]))
    roles: dict[str, str] = field(default_factory=dict)
    # The same for a turn's fields. With a row per turn, they are the file's.
    turns: Columns = field(default_factory=lambda: Columns([]))
    turn_roles: dict[str, str] = field(default_factory=lambda: {"speaker": "speaker", "text": "text"})
    # Where no field names the conversation, those that look as if they might.
    possible_ids: list[str] = field(default_factory=list)


@dataclass
class Conversation:
    """A turn has several rows if each rater has one."""

    id: str
    record: Record
    turns: list[list[Record]]
    preamble: str = ""


def shape_of_records(document: Document) -> Shape | None:
    table = Columns(sample_of(document), document.mapping, preset_of(document).columns)
    whole = replace(table, candidates={})
    roles = whole.assign(CONVERSATION_ROW)
    chosen = roles.get("transcript") in table.chosen
    # A list of turns may stand under any name.
    for name in [roles["transcript"]] if chosen else [*whole.candidates.get("transcript", ()), *table.fields]:
        if (chosen or name not in table.chosen) and (shape := _of_messages(whole, name)):
            return shape
    if not chosen and (shape := _of_turn_rows(table)):
        return shape
    for text in (row.get(roles.get("transcript", "")) for row in table.rows[:20]):
        lines = text.split("\n")[:5] if isinstance(text, str) else []
        if len(lines) > (0 if chosen else 1) and any(map(speaker_lines.may_start_turn, lines)):
            return Shape("cells", whole, roles)
    return None


def _of_turn_rows(table: Columns) -> Shape | None:
    rating = table.assign({role: columns.ABOUT_RATING[role] for role in ("rater", "scale", "value")})
    if "scale" not in rating or "value" not in rating:
        rating = {role: name for role, name in rating.items() if role == "rater"}
    roles = table.assign(TURN_ROW, rating.values())
    if "speaker" not in roles or "text" not in roles:
        return None
    # A bare `id` column names the conversation only if it repeats. Otherwise it stands for the turn.
    if "id" in table.fields and "id" not in table.chosen:
        within = [roles["episode"]] if "episode" in roles else []
        if table.distinct([*within, "id"]) < table.distinct([*within, "id", roles["text"]]):
            roles.setdefault("episode", "id")
        elif rating and not within:
            return None  # Each row rates the episode of that id, and quotes from it.
        elif _are_words(table, "id") and roles.keys().isdisjoint(columns.COUNTED_TURN):
            roles.setdefault("turn", "id")
    if not roles.keys().isdisjoint(columns.COUNTED_TURN):
        roles.pop("turn", None)
    table.settle_episode(roles, ["turn"], finest=True)
    grouping = [] if "episode" in roles else _grouping(table, roles, rating)
    if named := [name for name in grouping if LOGGED_AS.fullmatch(squeezed(name))]:
        table.candidates["episode"] = sorted(named, key=lambda name: -table.distinct([name]))
        roles["episode"], grouping = table.candidates["episode"][0], []
    episode, unnumbered = roles.get("episode"), roles.keys().isdisjoint({"turn", *columns.COUNTED_TURN})
    if (
        rating
        and episode
        and unnumbered
        and table.distinct([episode, roles["text"]]) == table.distinct([episode])
    ):
        return None  # The same: one text for each episode is no conversation.
    return Shape("turn rows", table, roles, table, roles, [f for f in grouping if _in_blocks(table, f)])


def _grouping(table: Columns, roles: dict[str, str], rating: dict[str, str]) -> list[str]:
    """The free fields that put every row into a group, other than by its speaker or its rater."""
    taken = {*roles.values(), *rating.values(), *table.chosen}
    people = [[name] for name in (roles["speaker"], rating.get("rater")) if name]
    return [
        name
        for name in table.fields
        if name not in taken
        and not any(cells.is_missing(row.get(name)) for row in table.rows)
        and table.distinct([name]) < table.distinct([name, roles["speaker"]])
        and all(table.distinct([*who, name]) > table.distinct(who) for who in people)
    ]


def _in_blocks(table: Columns, name: str) -> bool:
    """Whether it has several values, and each one's rows stand together."""
    blocks = sum(1 for _ in groupby(str(row.get(name)) for row in table.rows))
    return 3 <= blocks == table.distinct([name]) <= len(table.rows) / 2


def _of_messages(table: Columns, name: str) -> Shape | None:
    lists = (found for row in table.rows[:200] if isinstance(found := listed_objects(row.get(name)), list))
    messages = [[flattened(each) for each in with_roles(own) if isinstance(each, dict)] for own in lists]
    turns = Columns([each for own in messages for each in own], table.mapping)
    if not turns.rows:
        return None
    roles = turns.assign(MESSAGE)
    if "id" in turns.fields and "id" not in turns.chosen and "speaker" not in roles and "text" in roles:
        if _are_words(turns, "id") and turns.distinct(["id"]) <= max(len(turns.rows) / 2, 2):
            roles["speaker"] = "id"
    elif "id" in turns.fields and all(
        len({str(each.get("id")) for each in own}) == len(own) for own in messages
    ):
        roles.setdefault("turn", "id")
    speaks = "text" in roles or not set(SAID_BESIDE).isdisjoint(turns.fields)
    if not ("speaker" in roles and speaks) and name != "messages":
        return None
    table.candidates.clear()
    about = {role: names for role, names in CONVERSATION_ROW.items() if role != "transcript"}
    return Shape("messages", table, {"transcript": name, **table.assign(about, [name])}, turns, roles)


def _are_words(table: Columns, name: str) -> bool:
    return not any(str(row.get(name)).isdecimal() for row in table.rows)


def shape_of_text(document: Document) -> Shape | None:
    if speaker_lines.is_captions(document):
        return Shape("captions")
    lines = (text for _, text in islice(document.lines(), 200))
    return Shape("lines") if document.kind == "text" and speaker_lines.is_dialogue(lines) else None


def conversations(
    document: Document, shape: Shape, rated_by: list[str], account: Account, faults: Faults
) -> Iterator[Conversation]:
    """`rated_by` are the fields that tell apart the rows of one turn, such as the rater."""
    whole = Record({}, document.name, 1)
    if shape.kind == "captions":
        yield _of(document.stem, whole, "", speaker_lines.from_captions(document))
    elif shape.kind == "lines":
        yield _of(document.stem, whole, *speaker_lines.from_lines(document.conversation_lines()))
    elif shape.kind == "turn rows":
        yield from _from_turn_rows(document, shape, rated_by, account, faults)
    else:
        for number, record in enumerate(plain_records(document, account), 1):
            with faults.caught():
                yield _from_row(record, shape, f"{document.stem}-{number}")


def _of(name: str, record: Record, preamble: str, turns: list[dict[str, Any]]) -> Conversation:
    return Conversation(name, record, [[Record(turn, record.file, record.line)] for turn in turns], preamble)


def _from_row(record: Record, shape: Shape, unnamed: str) -> Conversation:
    roles, turn = shape.roles, shape.turn_roles
    name = record.cell(roles["episode"], cells.required_identifier) if "episode" in roles else unnamed
    given = listed_objects(record.data.get(roles["transcript"]))
    if not isinstance(given, list):
        preamble, turns = speaker_lines.from_lines(re.split(r"\r\n|\r|\n", str(given or "")))
        if preamble and not turns:
            raise record.error(roles["transcript"], "it holds no turns. Write each as “Speaker: text”")
        named = [{turn[role]: value for role, value in each.items()} for each in turns]
        return _of(name, record, preamble, named)
    messages = [flattened(each) if isinstance(each, dict) else {} for each in with_roles(given)]
    for position, message in enumerate(messages):
        # Some files spell a message's fields in two ways.
        if turn.get("speaker") not in message or turn.get("text") not in message:
            for role, own in columns.assign(message, {"speaker": SPEAKER, "text": TEXT}).items():
                if role in turn and turn[role] not in message:
                    message[turn[role]] = message.pop(own)
        if turn.get("speaker") not in message or {turn.get("text"), *SAID_BESIDE}.isdisjoint(message):
            raise record.error(
                f"{roles['transcript']}.{position}",
                f"a message needs a role and a content, and this has {', '.join(message) or 'no fields'}. "
                "Name them with --column speaker=NAME and --column text=NAME",
            )
    return _of(name, record, "", messages)


def _from_turn_rows(
    document: Document, shape: Shape, rated_by: list[str], account: Account, faults: Faults
) -> Iterator[Conversation]:
    roles = shape.roles
    numbered = next((roles[role] for role in ("turn", *columns.COUNTED_TURN) if role in roles), None)
    by_name: dict[str, list[Record]] = {}
    for record in plain_records(document, account):
        with faults.caught():
            name = record.cell(roles["episode"], cells.required_identifier) if "episode" in roles else ""
            if numbered and not record.cell(numbered, cells.optional_key):
                raise record.error(numbered, "the turn has no number")
            by_name.setdefault(name or document.stem, []).append(record)
    for name, rows in by_name.items():
        turns: dict[tuple[object, ...], list[Record]] = {}
        seen: Counter[tuple[object, ...]] = Counter()
        for row in rows:
            said = (
                row.cell(numbered, cells.optional_key),
                *(str(row.data.get(roles[r])).strip() for r in ("speaker", "text")),
            )
            # The same words from the same speaker are another turn only if one rater has them twice.
            own = (said, *(str(row.data.get(each)) for each in rated_by))
            seen[own] += 1
            turns.setdefault((said, 0 if numbered and rated_by else seen[own]), []).append(row)
        ordered = list(turns.values())
        if numbered:
            # Rows that share a number keep their order, as do rows with ids that are no numbers.
            with suppress(FormatError):
                ordered = sorted(ordered, key=lambda turn: turn[0].cell(numbered, cells.number) or 0)
        yield Conversation(name, ordered[0][0], ordered)
