"""A section's table as it is shown to people. Pages, the terminal and LaTeX all print this grid."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import ascii_lowercase

from socialeval.protocols.sections import Cell, Column, Row, Section
from socialeval.stats.preferences import NOT_FINITE


@dataclass(frozen=True, slots=True)
class GridCell:
    text: str
    interval: str
    # The mark of the footnote that qualifies it, if any does.
    footnote: str
    note: str
    link: str
    numeric: bool
    # "best", "tie" or "".
    standing: str = ""


@dataclass(frozen=True, slots=True)
class Heading:
    title: str
    numeric: bool


@dataclass(frozen=True, slots=True)
class Grid:
    headings: Sequence[Heading]
    rows: Sequence[Sequence[GridCell]]
    # Texts by mark.
    footnotes: Mapping[str, str]


def grid(section: Section) -> Grid:
    marks: dict[str, str] = {}
    headings = [
        Heading(column.title, not any(isinstance(row.get(column.key), str) for row in section.rows))
        for column in section.columns
    ]
    columns = list(zip(section.columns, headings, strict=True))
    rows = [[_shown(row, column, h.numeric, marks) for column, h in columns] for row in section.rows]
    footnotes = {mark: f"{note[0].upper()}{note[1:].rstrip('.')}." for note, mark in marks.items()}
    return Grid(headings, rows, footnotes)


def _shown(row: Row, column: Column, numeric: bool, marks: dict[str, str]) -> GridCell:
    value, note = row.get(column.key), row.get(f"{column.key}_note")
    ends = [row.get(key) for key in column.interval or (f"{column.key}_low", f"{column.key}_high")]
    return GridCell(
        text=_undefined(str(note)) if value is None and note else _figure(value, column),
        interval="" if None in ends else f"[{', '.join(_text(end, column.digits) for end in ends)}]",
        footnote=marks.setdefault(str(note), _mark(len(marks))) if note else "",
        note=str(note or ""),
        link=str(row.get(f"{column.key}_link") or ""),
        numeric=numeric,
        standing=str(row.get(f"{column.key}_mark") or ""),
    )


def _undefined(note: str) -> str:
    return NOT_FINITE if note.startswith(NOT_FINITE) else "undefined"


def _mark(position: int) -> str:
    """a to z, then aa. A raised digit after a figure would read as a power."""
    before, letter = divmod(position, 26)
    return (_mark(before - 1) if before else "") + ascii_lowercase[letter]


def _figure(value: Cell, column: Column) -> str:
    if column.floor is not None and isinstance(value, float) and value < column.floor:
        return f"<{_text(column.floor, column.digits)}"
    return _text(value, column.digits)


def _text(value: Cell, digits: int) -> str:
    if value is None:
        return "–"
    if isinstance(value, str):
        return value
    return f"{value:,}" if isinstance(value, int) else f"{value:z,.{digits}f}"
