"""What a report is made of. Pages, commands and exports all render the same sections."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from socialeval.protocols.results import Results
from socialeval.stats import Estimate

Cell = str | float | None
# Beside a column's own key, a row may hold KEY_low, KEY_high, KEY_note and KEY_link. See `figure`.
# KEY_mark is "best" for a column's best figure, and "tie" for one that can't be told from it.
Row = Mapping[str, Cell]
Chart = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Column:
    key: str
    title: str
    # Decimals shown on pages and in LaTeX. An int is shown whole, and CSV and JSON keep every digit.
    digits: int = 2
    # The keys of the interval's ends, where they are not KEY_low and KEY_high.
    interval: tuple[str, str] | None = None
    # A value below this is shown as "<" and this, where rounding it to zero would mislead.
    floor: float | None = None


ADJUSTED_P = Column("p_adjusted", "Adjusted p", 3, floor=0.001)


@dataclass(frozen=True, slots=True)
class Filter:
    """A menu above the report. Its choice goes into the address under `key`."""

    key: str
    title: str
    # Titles by value.
    options: Mapping[str, str]
    chosen: str = ""

    @property
    def choices(self) -> list[tuple[str, str]]:
        return list(self.options.items())


@dataclass(frozen=True, slots=True)
class Section:
    """The answer in a sentence, then the chart, then the table."""

    key: str
    title: str
    sentence: str
    columns: Sequence[Column] = ()
    rows: Sequence[Row] = ()
    # A Vega-Lite specification, as the builders in `charts` make them.
    chart: Chart | None = None
    # Small print under the table: definitions and caveats.
    notes: Sequence[str] = ()
    filters: Sequence[Filter] = ()
    # The label and link of a button, on pages only.
    action: tuple[str, str] | None = None


@dataclass(frozen=True, slots=True)
class Dashboard:
    # Its name in the address and in `socialeval report`.
    key: str
    title: str
    # The second argument is the filters in the address. As CSV or JSON, a report is its first table.
    build: Callable[[Results, Mapping[str, str]], list[Section]]
    # One line for the list of reports.
    summary: str = ""
    # It reads every prompt version at once, and itself keeps them apart.
    every_version: bool = False
    # The rubrics that it reports and the leaderboard does not. A run that only filled these opens it.
    rubrics: tuple[str, ...] = ()
    # It reads other protocols' episodes too, so their prompt versions are offered.
    any_protocol: bool = False


def figure(key: str, estimate: Estimate, link: str = "") -> dict[str, Cell]:
    """An estimate as the cells of a flat row. A column with this key shows them as one."""
    cells: dict[str, Cell] = {
        key: estimate.value,
        f"{key}_low": estimate.low,
        f"{key}_high": estimate.high,
        f"{key}_note": estimate.note or None,
    }
    return {**cells, f"{key}_link": link} if link else cells


def choose(filters: Mapping[str, str], key: str, title: str, options: Mapping[str, str]) -> Filter:
    """A menu whose choice is the one in the address, or else its first option."""
    asked = filters.get(key)
    return Filter(
        key, title, options, asked if asked is not None and asked in options else next(iter(options), "")
    )


# Links are relative to the study's reports. Pages make them absolute, and exports leave them out.


def episode_link(episode: int, turn: int = 0) -> str:
    return f"episode/{episode}/" + (f"?turn={turn}" if turn else "")


def report_link(key: str, **filters: str | float) -> str:
    return f"{key}/?{urlencode(filters)}"


def behind_link(**filters: str | float) -> str:
    """The list of what a figure rests on.

    Episodes are chosen by `protocol`, `player`, `partner`, `scenario`, `condition`, `ending` and
    `tag_NAME`. With `scale` it lists their ratings instead, with each turn's text and the reasons,
    narrowed by `rubric`, `rater`, `at_least`, `at_most`, the speaker's `role`, and `seats_tag`, a tag that
    lists seats by commas. `paired=own` keeps episodes whose companion was rated too, and `paired=companion`
    lists those companions.
    """
    return report_link("behind", **filters)
