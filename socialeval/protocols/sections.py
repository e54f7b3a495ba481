"""What a report is made of. Pages, commands and exports all render the same sections."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from socialeval.protocols.results import Results

Row = Mapping[str, str | float | None]


@dataclass(frozen=True, slots=True)
class Column:
    key: str
    title: str


@dataclass(frozen=True, slots=True)
class Section:
    """The answer in a sentence, then the chart, then the table."""

    key: str
    title: str
    sentence: str
    columns: Sequence[Column] = ()
    rows: Sequence[Row] = ()
    # A Vega-Lite specification.
    chart: Mapping[str, Any] | None = None


@dataclass(frozen=True, slots=True)
class Dashboard:
    # Its name in the address and in `socialeval report`.
    key: str
    title: str
    # The second argument is the filters in the address.
    build: Callable[[Results, Mapping[str, str]], list[Section]]
