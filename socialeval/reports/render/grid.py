"""A section's table as it is shown to people. Pages, the terminal and LaTeX all print this grid."""

from collections.abc import Sequence
from dataclasses import dataclass

from socialeval.protocols.sections import Cell, Column, Row, Section


@dataclass(frozen=True, slots=True)
class Shown:
    text: str
    interval: str
    # The number of the footnote that qualifies it, or 0.
    footnote: int
    note: str
    link: str
    numeric: bool


@dataclass(frozen=True, slots=True)
class Heading:
    title: str
    numeric: bool


@dataclass(frozen=True, slots=True)
class Grid:
    headings: Sequence[Heading]
    rows: Sequence[Sequence[Shown]]
    footnotes: Sequence[str]


def grid(section: Section) -> Grid:
    footnotes: dict[str, int] = {}
    headings = [
        Heading(column.title, not any(isinstance(row.get(column.key), str) for row in section.rows))
        for column in section.columns
    ]
    columns = list(zip(section.columns, headings, strict=True))
    rows = [[_shown(row, column, h.numeric, footnotes) for column, h in columns] for row in section.rows]
    return Grid(headings, rows, [f"{note[0].upper()}{note[1:].rstrip('.')}." for note in footnotes])


def _shown(row: Row, column: Column, numeric: bool, footnotes: dict[str, int]) -> Shown:
    value, note = row.get(column.key), row.get(f"{column.key}_note")
    ends = [row.get(key) for key in column.interval or (f"{column.key}_low", f"{column.key}_high")]
    return Shown(
        text="undefined" if value is None and note else _text(value, column.digits),
        interval="" if None in ends else f"[{', '.join(_text(end, column.digits) for end in ends)}]",
        footnote=footnotes.setdefault(str(note), len(footnotes) + 1) if note else 0,
        note=str(note or ""),
        link=str(row.get(f"{column.key}_link") or ""),
        numeric=numeric,
    )


def _text(value: Cell, digits: int) -> str:
    if value is None:
        return "–"
    if isinstance(value, str):
        return value
    return f"{value:,}" if isinstance(value, int) else f"{value:z,.{digits}f}"
