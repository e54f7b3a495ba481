"""The agreement report of rating tables, with no study behind them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from socialeval.formats.documents import Document, documents_at
from socialeval.formats.ratings import RatingRecord, distinct, layout_of, read_ratings
from socialeval.protocols.rubrics import Level, Scale
from socialeval.protocols.sections import Section
from socialeval.reports.agreement.figures import compare
from socialeval.reports.agreement.sections import agreement_sections
from socialeval.reports.items import join
from socialeval.reports.table import Columns, RaterInfo, RatingTable, ScaleRatings, encode, groups
from socialeval.reports.wording import listed
from socialeval.stats.arrays import Floats
from socialeval.stats.held_out import EPSILONS

MOST_ORDINAL_VALUES = 11
EVERY_SCALE = ""


@dataclass(frozen=True)
class Reading:
    """What a table can't say for itself. Mappings are by scale, and EVERY_SCALE covers the others."""

    levels: Mapping[str, Level] = field(default_factory=dict)
    carry_from: Mapping[str, float] = field(default_factory=dict)
    epsilon: float = EPSILONS["experts"]


def rating_tables(path: Path, note: Callable[[str], object]) -> list[Document]:
    """The tables in a file or folder. Beside a rating table, whatever is not one is named and skipped."""
    documents = [sheet for document in documents_at(path) for sheet in document.sheets()]
    tables = [document for document in documents if len(documents) > 1 and layout_of(document)]
    for document in documents:
        if tables and document not in tables:
            note(f"Skipped {document.name}: it is not a rating table.")
    return tables or documents


def read_tables(
    documents: Iterable[Document], judges: Collection[str] | None, note: Callable[[str], object]
) -> Iterator[RatingRecord]:
    raters = set()
    for record in distinct(r for table in documents for r in read_ratings(table, judges=judges, note=note)):
        raters.add(record.rater)
        yield record
    if unknown := set(judges or ()) - raters:
        raise ValueError(f"There is no rater {min(unknown)!r}. The raters are {listed(sorted(raters))}.")


def file_report(records: Iterable[RatingRecord], reading: Reading) -> list[Section]:
    if not 0 <= reading.epsilon <= 1:
        raise ValueError(f"Epsilon runs from 0 to 1, but got {reading.epsilon:g}.")
    table = _table(records, reading)
    found = [each for scale in table.scales for each in compare(join(table, scale), reading.epsilon)]
    return agreement_sections(found, reading.epsilon, lambda comparison, outcome: "")


def _table(records: Iterable[RatingRecord], reading: Reading) -> RatingTable:
    scenarios: dict[str, str] = {}
    rows = []
    for r in records:
        if r.scenario and scenarios.setdefault(r.episode, r.scenario) != r.scenario:
            raise r.error(
                "scenario", f"episode {r.episode!r} is in {scenarios[r.episode]!r} in an earlier row"
            )
        rows.append(
            (r.episode, r.seat, r.turn, r.topic, r.rater, r.rater_kind, r.repeat, r.rubric, r.scale, r.value)
        )
    if not rows:
        raise ValueError("There are no ratings to compare.")
    episodes, seats, turns, topics, raters, kinds, repeats, rubrics, scales, values = (
        [row[column] for row in rows] for column in range(len(rows[0]))
    )
    del rows
    episode, episode_names = encode(episodes)
    seat, seat_names = encode(seats)
    topic, topic_names = encode(topics)
    rater, rater_names = encode(list(zip(raters, kinds, strict=True)))
    scale, scale_names = encode(list(zip(rubrics, scales, strict=True)))
    keys = [key for _, key in scale_names]
    if unknown := {*reading.levels, *reading.carry_from} - {EVERY_SCALE, *keys}:
        raise ValueError(f"There is no scale {min(unknown)!r}. The scales are {listed(keys)}.")
    columns = Columns(
        episode, seat, np.array(turns), topic, rater, np.array(repeats), np.array(values, float), episode < 0
    )
    sources = []
    for code, positions in groups(scale):
        rubric, key = scale_names[code]
        title = f"{key} ({rubric})" if keys.count(key) > 1 else key
        own = columns.where(positions)
        sources.append(ScaleRatings(_scale(key, title, own.value, reading), rubric, 1, own))
    scenario, _ = encode([scenarios.get(name, name) for name in episode_names])
    return RatingTable(scenario, seat_names, topic_names, [RaterInfo(*r) for r in rater_names], sources)


def _scale(key: str, title: str, values: Floats, reading: Reading) -> Scale:
    seen = np.unique(values[np.isfinite(values)])
    level: Level = "interval"
    if len(seen) == 2:
        level = "nominal"
    elif len(seen) <= MOST_ORDINAL_VALUES and (seen == seen.round()).all():
        level = "ordinal"
    level = reading.levels.get(key, reading.levels.get(EVERY_SCALE, level))
    low, high = (seen[0], seen[-1]) if len(seen) else (0, 0)
    # Built without validation: a table's scale names are free text, and its range is only what occurs.
    return Scale.model_construct(
        key=key,
        title=title,
        question="",
        kind="numeric",
        low=float(low),
        high=float(high if high > low else low + 1),
        level=level,
        carry_from=reading.carry_from.get(key, reading.carry_from.get(EVERY_SCALE)),
    )
