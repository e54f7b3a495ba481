"""Conversations in every shape that is read: each becomes an `EpisodeRecord`, and its labels rating rows."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from socialeval.formats import cells, messages
from socialeval.formats.accounts import Account
from socialeval.formats.columns import COUNTED_TURN, Columns
from socialeval.formats.conversations import (
    TITLES,
    Conversation,
    Shape,
    conversations,
    shape_of_records,
    shape_of_text,
)
from socialeval.formats.documents import Document, Record
from socialeval.formats.episodes import EpisodeRecord, is_episodes_file, read_episodes_file
from socialeval.formats.errors import Faults, FormatError
from socialeval.formats.labels import Labels, labels_among, rating_rows
from socialeval.formats.mapping import IGNORE, METADATA, RATER_SCORES, SCORES, column_option
from socialeval.formats.score_columns import ScoreColumn
from socialeval.formats.speaker_lines import is_captions

Found = Iterator[tuple[Record, EpisodeRecord]]
EMPTY: tuple[object, ...] = (None, "", [], {})


@dataclass(frozen=True)
class TranscriptLayout:
    """How a file of conversations was understood. Our own episodes file has no `shape`."""

    title: str
    shape: Shape | None = None
    labels: Labels = field(default_factory=Labels)
    turn_labels: Labels = field(default_factory=Labels)
    # With a row per turn: the fields that are the same throughout each conversation.
    constant: frozenset[str] = frozenset()

    @property
    def has_labels(self) -> bool:
        return bool(self.labels or self.turn_labels)

    @property
    def quotes(self) -> bool:
        """Whether it is a rater's sheet, whose text may only quote episodes that the study already has."""
        if not (self.shape and self.has_labels and "episode" in self.shape.roles):
            return False
        if self.shape.kind == "turn rows":
            numbered = not {"turn", *COUNTED_TURN}.isdisjoint(self.shape.roles)
            return numbered and "rater" in self.labels.roles | self.turn_labels.roles
        return not self.turn_labels and (self.shape.kind == "cells" or "rater" in self.labels.roles)

    def choices(self, document: Document) -> list[str]:
        """A sentence for each role that another column could have filled."""
        if not (shape := self.shape):
            return []
        # Only for a transcript's own roles: a field that could have been a rating is kept either way.
        said = shape.table.choices(shape.roles, document.heading)
        for name in [name for name in shape.possible_ids if self.uses()[name] == METADATA][:1]:
            heading = document.heading(name)
            said.append(
                f"all rows are read as one conversation. If {heading} names the conversations, "
                f"add {column_option('episode', heading)}"
            )
        return list(dict.fromkeys(said + shape.turns.choices(shape.turn_roles, document.heading)))

    def uses(self) -> dict[str, str]:
        """The role of each field that the sample has."""
        if not (shape := self.shape):
            return {}
        found = {}
        for table, roles, labels in (
            (shape.table, shape.roles, self.labels),
            (shape.turns, shape.turn_roles, self.turn_labels),
        ):
            own = {name: role for role, name in (labels.roles | roles).items()}
            own |= {name: RATER_SCORES if column.rater else SCORES for name, column in labels.scores.items()}
            own |= dict.fromkeys(labels.panels, SCORES)
            for name in table.fields:
                if name in own or name not in found:
                    found[name] = own.get(name, IGNORE if _is_left_out(table, name) else METADATA)
        return found


def shape_of(document: Document) -> TranscriptLayout | None:
    """None if the document holds no conversations."""
    unreadable = shape = None
    try:
        if not is_captions(document):
            shape = shape_of_records(document) if not is_episodes_file(document) else None
            if not shape and is_episodes_file(document, strictly=False):
                return TranscriptLayout("Episodes")
    except FormatError as error:  # Prose with commas and quotes is a broken table, but may be a transcript.
        unreadable = error
    if not (shape := shape or shape_of_text(document)):
        if unreadable:
            raise unreadable
        return None
    return _of_turn_rows(shape) if shape.kind == "turn rows" else _of_conversation_rows(shape)


def _of_conversation_rows(shape: Shape) -> TranscriptLayout:
    item = [shape.roles[role] for role in ("episode", "transcript") if role in shape.roles][:1]
    sheet = shape.kind == "cells" and "episode" in shape.roles
    labels = labels_among(shape.table, shape.roles.values(), item, rater_sheet=sheet)
    turn_labels = labels_among(shape.turns, shape.turn_roles.values(), (), varying=True)
    return TranscriptLayout(TITLES[shape.kind], shape, labels, turn_labels)


def _of_turn_rows(shape: Shape) -> TranscriptLayout:
    table, roles = shape.table, shape.roles
    episode = [roles["episode"]] if "episode" in roles else []
    item = [*episode, *(roles[role] for role in ("turn", *COUNTED_TURN, "speaker", "text") if role in roles)]
    episodes = table.distinct(episode)
    same = frozenset(name for name in table.fields if table.distinct([*episode, name]) == episodes)
    if table.distinct(item) == episodes:  # No conversation has a second turn to differ in.
        same = frozenset()
    labels = labels_among(table, roles.values(), item, varying=True)
    sheet = [*episode, *(labels.roles[role] for role in ("rater", "repeat") if role in labels.roles)]
    speakers = [*episode, roles["speaker"]]
    on_whole: dict[str, ScoreColumn] = {}
    on_turns: dict[str, ScoreColumn] = {}
    for name, column in labels.scores.items():
        whole = table.distinct([*sheet, name]) == table.distinct(sheet) < table.distinct([*sheet, *item])
        # What follows from the conversation or the speaker describes them, unless it is named like a label.
        describes = table.distinct([*speakers, name]) == table.distinct(speakers) < table.distinct(item)
        describes |= name in shape.possible_ids
        plain = Columns([{name: row.get(name)} for row in table.rows], table.mapping, table.tool)
        if (
            not describes
            or column.rater
            or labels_among(plain, (), ()).scores
            or ("rater" in labels.roles and name not in same)
        ):
            (on_whole if whole else on_turns)[name] = column
    rated = Labels(labels.roles if on_turns or "scale" in labels.roles else {}, on_turns, labels.panels)
    return TranscriptLayout(
        TITLES[shape.kind], shape, Labels(labels.roles if on_whole else {}, on_whole), rated, same
    )


def _is_left_out(table: Columns, name: str) -> bool:
    return table.chosen.get(name) == IGNORE or table.is_bookkeeping(name)


def read_transcripts(document: Document, account: Account | None = None) -> Found:
    layout = shape_of(document)
    if layout is None:
        raise FormatError(document.name, "no conversations found")
    account = account or Account()
    if layout.shape is None:
        return read_episodes_file(document, account)
    return (
        (record, episode) for record, episode, _ in _Reader(document, layout, layout.shape, account).read()
    )


def first_conversation(document: Document) -> EpisodeRecord | None:
    return next((episode for _, episode in islice(read_transcripts(document), 1)), None)


def label_rows(document: Document, layout: TranscriptLayout, account: Account) -> Iterator[Record]:
    """The ratings beside the transcripts, as the rows of a long table."""
    if layout.shape:
        for _, _, rows in _Reader(document, layout, layout.shape, account).read():
            yield from rows


class _Reader:
    def __init__(self, document: Document, layout: TranscriptLayout, shape: Shape, account: Account) -> None:
        self.document, self.layout, self.shape, self.account = document, layout, shape, account
        self.flat = shape.kind == "turn rows"
        labels, turn_labels = layout.labels, layout.turn_labels
        self.used = {name: role for role, name in (labels.roles | shape.roles).items()}
        self.used |= dict.fromkeys([*labels.scores, *labels.panels], "ratings of the episode")
        self.turn_used = {name: role for role, name in (turn_labels.roles | shape.turn_roles).items()}
        self.turn_used |= dict.fromkeys([*turn_labels.scores, *turn_labels.panels], "ratings of the turn")
        self.turn_used |= dict.fromkeys(messages.SAID_BESIDE, "text")
        if self.flat:
            self.used = self.turn_used = self.used | self.turn_used
        self.numbered = next((role for role in ("turn", *COUNTED_TURN) if role in shape.turn_roles), "")

    def read(self) -> Iterator[tuple[Record, EpisodeRecord, Iterator[Record]]]:
        about = self.layout.labels.roles | self.layout.turn_labels.roles
        rated_by = [about[role] for role in ("rater", "scale", "repeat", "seat", "topic") if role in about]
        with Faults() as faults:
            for conversation in conversations(self.document, self.shape, rated_by, self.account, faults):
                with faults.caught():
                    if episode := self._episode(conversation):
                        yield conversation.record, episode, self._ratings(conversation, episode)
                    else:
                        self.account.blank.append(conversation.id)

    def _episode(self, conversation: Conversation) -> EpisodeRecord | None:
        """Takes the opening system prompts out of the conversation's turns. None if nobody says a word."""
        record, roles = conversation.record, self.shape.roles
        turns = [self._turn(rows) for rows in conversation.turns]
        start = _opening_prompts([turn["role"] for turn in turns])
        rows = [row for own in conversation.turns for row in own] if self.flat else [record]
        given = dict.fromkeys(messages.prompt_text(row.data.get(roles.get("background", ""))) for row in rows)
        background = [*given, conversation.preamble, *(turn["text"] for turn in turns[:start])]
        conversation.turns, turns = conversation.turns[start:], turns[start:]
        if not any(turn["text"] for turn in turns):
            return None
        metadata = self._metadata(rows, turns)
        if all(turn["source_id"] in ("", str(number)) for number, turn in enumerate(turns, 1)):
            for turn in turns:
                turn["source_id"] = ""
        seats = {turn["speaker"]: {"key": turn["speaker"], "spoke_as": turn.pop("role")} for turn in turns}
        named = {turn["speaker"]: player for turn in turns if (player := turn.pop("player"))}
        spoke_as = {key: seat["spoke_as"] for key, seat in seats.items()}
        models = messages.model_seats(spoke_as)
        # A column that names one model on every row says who answered, not who asked.
        if self.flat and len(set(named.values())) == 1 and "human" not in named.values():
            named = {key: player for key, player in named.items() if key in models} or named
        if not self.flat and (player := record.cell(roles.get("player"), cells.optional_key)):
            named = dict.fromkeys(models, player) | named
        data = {
            "id": conversation.id,
            "scenario": record.cell(roles.get("scenario"), cells.optional_key),
            "background": "\n\n".join(filter(None, dict.fromkeys(text.strip() for text in background))),
            "seats": [seat | {"player": named.get(key, "")} for key, seat in seats.items()],
            "turns": turns,
            "metadata": metadata,
        }
        return Record(data, record.file, record.line).parse(EpisodeRecord)

    def _turn(self, rows: list[Record]) -> dict[str, Any]:
        row, roles = rows[0], self.shape.turn_roles
        role = speaker = row.cell(roles["speaker"], cells.required_identifier)
        content, reasoning = (row.data.get(roles.get(name, "")) for name in ("text", "reasoning"))
        text, reasoning = messages.said(row.data, content, reasoning, role)
        metadata = self._others(rows, self.turn_used, self.shape.turns)
        if role in ("user", "assistant") and metadata.get("name"):
            speaker = str(metadata.pop("name"))
            self.account.use("speaker", ["name"])
        return {
            **{"speaker": speaker, "role": role, "text": text, "reasoning": reasoning, "metadata": metadata},
            "player": row.cell(roles.get("player"), cells.optional_key),
            "source_id": row.cell(roles.get(self.numbered), cells.optional_key),
        }

    def _others(self, rows: list[Record], used: dict[str, str], table: Columns) -> dict[str, Any]:
        """Counts the fields of one thing's rows, and returns those that have no role."""
        values = defaultdict(list)
        for row in rows:
            for name, value in row.data.items():
                if value not in EMPTY:
                    values[name].append(value)
                elif name not in used and self.flat:
                    self.account.empty.add(self.document.heading(name))
        kept: dict[str, Any] = {}
        for name, own in values.items():
            if name in used:
                count = sum(not cells.is_missing(v) for v in own) if used[name].startswith("rat") else 1
                self.account.use(used[name], [self.document.heading(name)], count)
            # What differs from rater to rater is about them, not about the turn.
            elif _is_left_out(table, name) or own.count(own[0]) < len(own):
                self.account.use(IGNORE, [self.document.heading(name)])
            elif name == METADATA and isinstance(own[0], dict):
                kept |= {key: value for key, value in own[0].items() if value not in EMPTY}
            else:
                kept[name] = own[0]
        return kept

    def _metadata(self, rows: list[Record], turns: list[dict[str, Any]]) -> dict[str, Any]:
        """The episode's. With a row per turn, that is what all its turns have in common, which they lose."""
        if self.flat:
            first = turns[0]["metadata"]
            shared = [
                name for name in first if all(turn["metadata"].get(name) == first[name] for turn in turns)
            ]
            metadata = {name: first[name] for name in shared if name in self.layout.constant}
        else:
            metadata = self._others(rows, self.used, self.shape.table)
        for turn in turns:
            for name in metadata if self.flat else ():
                del turn["metadata"][name]
            self.account.use("turn metadata", map(self.document.heading, turn["metadata"]))
        self.account.use("episode metadata", map(self.document.heading, metadata))
        return metadata

    def _ratings(self, conversation: Conversation, episode: EpisodeRecord) -> Iterator[Record]:
        place = {"episode": episode.id, "scenario": episode.scenario}
        rows = [row for own in conversation.turns for row in own] if self.flat else [conversation.record]
        # A turn's own number finds it even if the file holds only some of a stored episode's turns.
        ids = [
            own[0].cell(self.shape.turn_roles.get(self.numbered), cells.optional_key)
            for own in conversation.turns
        ]
        by_id = all(ids) and len(set(ids)) == len(ids)
        whole: dict[str, Record] = {}
        for row in rows:
            whole |= {repr(rating.data): rating for rating in rating_rows(self.layout.labels, row, place)}
        yield from whole.values()
        for number, (own_id, own_rows) in enumerate(zip(ids, conversation.turns, strict=True), 1):
            turn: dict[str, object] = {self.numbered: own_id} if by_id else {"turn_from_1": number}
            turn["quote"] = number, episode.turns[number - 1].text
            for row in own_rows:
                yield from rating_rows(self.layout.turn_labels, row, place | turn)


def _opening_prompts(roles: list[str]) -> int:
    """How many turns at the start are system prompts: background, not something that anyone said."""
    start = next((at for at, role in enumerate(roles) if role.lower() not in messages.SYSTEM), len(roles))
    later = {role.lower() for role in roles[start:]}
    # In task-oriented corpora, the system is the other party.
    return 0 if len(later) == 2 and "system" in later else start
