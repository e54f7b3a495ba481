"""How one file is understood, column by column, for the researcher to check and change."""

import shlex
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice, zip_longest

from socialeval.common import progress
from socialeval.common.errors import UserError
from socialeval.formats import columns, ratings, transcripts
from socialeval.formats.accounts import Account
from socialeval.formats.documents import Document
from socialeval.formats.episodes import EpisodeRecord
from socialeval.formats.mapping import ColumnMapping
from socialeval.formats.preferences import read_preferences
from socialeval.formats.presets import inner_objects, sample_of
from socialeval.formats.rating_layout import layout_of
from socialeval.transfer.original_prompts import original_title
from socialeval.transfer.recognition import FileContents, Recognised, recognise

# The role of a column in a file that is not understood yet.
OPEN = "open"
SAMPLE_ROWS = 4
MOST_COLUMNS = 200
EPISODE_ORDERS = range(10, FileContents.EPISODES + 1)


@dataclass
class FilePreview:
    document: Document
    format: str = ""
    # By field, its role. Empty for a format whose fields are fixed.
    roles: dict[str, str] = field(default_factory=dict)
    rows: list[list[str]] = field(default_factory=list)
    episode: EpisodeRecord | None = None
    is_text: bool = True
    # False for one of several files that are only imported together.
    stands_alone: bool = True
    may_hold_episodes: bool = False
    holds_ratings: bool = False
    # Where the table doesn't say who is a model: whether each rater's name suggests one.
    raters: dict[str, bool] = field(default_factory=dict)

    def command(self, study: str, player: str, judges: Collection[str]) -> str:
        """The command that imports this file in the same way."""
        document = self.document
        name = document.name.removesuffix(f" [{document.sheet}]")
        words = [
            "socialeval import",
            shlex.quote(name),
            "--study",
            shlex.quote(study),
            *document.mapping.options(),
        ]
        if player and self.may_hold_episodes:
            words += ["--player", shlex.quote(player)]
        words += [f"--judge {shlex.quote(rater)}" for rater in self.raters if rater in judges]
        return " ".join(words)


def preview(document: Document, chosen: ColumnMapping) -> FilePreview:
    """Of the `chosen` roles, only those that differ from the file's own reading enter its mapping.

    A fault only cuts the preview short: the import names it.
    """
    if title := original_title(document):
        return FilePreview(document, title, is_text=False, stands_alone=False)
    document = replace(document, mapping=replace(chosen, roles={}))
    shown = FilePreview(document)
    with suppress(UserError):
        shown.is_text = document.kind in ("json", "text")
        found = recognise(document)
        shown.roles, shown.rows = _columns(document, found)
        changed = {n: role for n, role in chosen.roles.items() if role != shown.roles.get(n, role)}
        if changed:
            roles = {document.heading(name): role for name, role in changed.items()}
            shown.document, shown.roles = (
                replace(document, mapping=replace(chosen, roles=roles)),
                shown.roles | changed,
            )
            found = recognise(shown.document)
            shown.roles, shown.rows = _columns(shown.document, found)
            shown.roles |= {name: role for name, role in changed.items() if name in shown.roles}
        if found:
            _describe(shown, found)
    return shown


def _columns(document: Document, found: Recognised | None) -> tuple[dict[str, str], list[list[str]]]:
    """Each field's role, and its first values. The fields of a list of turns follow the file's own."""
    if found and found.holds not in (FileContents.EPISODES, FileContents.RATINGS):
        return {}, []
    if found and (talk := transcripts.shape_of(document)):
        roles, tables = talk.uses(), [talk.shape.turns.rows, talk.shape.table.rows] if talk.shape else []
    elif found and (layout := layout_of(document)):
        roles, tables = layout.uses(), [layout.table.rows]
    else:
        rows = sample_of(document)[:SAMPLE_ROWS]
        tables = [inner_objects(rows), rows]
        roles = dict.fromkeys(columns.Columns([*rows, *tables[0]]).fields, OPEN)
    roles = dict(list(roles.items())[:MOST_COLUMNS])
    values = [next((own for rows in tables if (own := _first(rows, name))), []) for name in roles]
    return roles, [list(row) for row in zip_longest(*values, fillvalue="")]


def _first(rows: columns.Rows, name: str) -> list[str]:
    return list(islice((str(row[name])[:200] for row in rows if name in row), SAMPLE_ROWS))


def _describe(shown: FilePreview, found: Recognised) -> None:
    document = shown.document
    shown.format = found.title
    shown.may_hold_episodes = found.order in EPISODE_ORDERS
    if found.holds is FileContents.PREFERENCES:
        shown.holds_ratings = True
        given = read_preferences(document, None, str, Account())
        shown.raters = {
            p.rater: p.rater_kind == "judge" for p in given if not p.record.data.get("rater_kind")
        }
    if found.holds not in (FileContents.EPISODES, FileContents.RATINGS):
        return
    shown.holds_ratings = ratings.holds_ratings(document)
    if talk := transcripts.shape_of(document):
        shown.may_hold_episodes = True
        shown.episode = transcripts.first_conversation(document)
    if shown.holds_ratings and "rater_kind" not in shown.roles.values():
        progress.begin(f"Finding the raters in {document.name}")
        # A rater whose kind the file gives has it whatever is said of judges.
        stated = (
            {r.rater for r in ratings.read_ratings(document, judges=()) if r.rater_kind == "judge"}
            if talk
            else ()
        )
        for rating in ratings.read_ratings(document):
            if rating.rater not in stated:
                shown.raters[rating.rater] = rating.rater_kind == "judge"
