"""The agreement report of rating tables, with no study behind them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from socialeval.common.errors import UserError
from socialeval.common.wording import listed
from socialeval.formats.accounts import Account
from socialeval.formats.categories import MOST_CATEGORIES, SeenCategories, too_many
from socialeval.formats.documents import Document, documents_at
from socialeval.formats.mapping import ColumnMapping
from socialeval.formats.preferences import holds_preferences
from socialeval.formats.ratings import RatingRecord, distinct, holds_ratings, read_ratings
from socialeval.protocols.results import RaterKind
from socialeval.protocols.rubrics import Category, Level, Scale, level_of
from socialeval.protocols.sections import Section
from socialeval.reports.agreement.figures import compare
from socialeval.reports.agreement.sections import agreement_sections
from socialeval.reports.data.items import join
from socialeval.reports.data.table import RaterInfo, RatingColumns, RatingTable, ScaleRatings, encode
from socialeval.reports.preferences.files import file_preferences
from socialeval.reports.preferences.judgments import Preferences
from socialeval.reports.preferences.sections import preference_sections, with_order
from socialeval.stats.arrays import Floats
from socialeval.stats.held_out import EPSILONS

EVERY_SCALE = ""
# Turns that have ids are numbered as they come, above any that a table may count.
FIRST_ID, TURN_ZERO = 2_000_000, -1


@dataclass(frozen=True)
class TableOptions:
    """What a rating table doesn't state. Mappings are by scale, and EVERY_SCALE covers the others."""

    levels: Mapping[str, Level] = field(default_factory=dict)
    carry_from: Mapping[str, float] = field(default_factory=dict)
    epsilon: float = EPSILONS["experts"]


class _ScaleName(NamedTuple):
    rubric: str
    version: str
    key: str


def rating_tables(
    path: Path, note: Callable[[str], object], mapping: ColumnMapping | None = None
) -> list[Document]:
    """The tables in a file or folder. Beside a rating table, whatever is not one is named and skipped."""
    documents = [
        sheet
        for document in documents_at(path)
        for sheet in replace(document, mapping=mapping or ColumnMapping()).sheets()
    ]
    tables = [
        document
        for document in documents
        if len(documents) > 1 and (holds_preferences(document) or holds_ratings(document))
    ]
    for document in documents:
        if tables and document not in tables:
            note(f"Skipped {document.name}: it is not a rating table.")
    return tables or documents


def documents_report(
    documents: Sequence[Document],
    judges: Collection[str] | None,
    note: Callable[[str], object],
    reading: TableOptions,
) -> list[Section]:
    """Of rating tables and files of preferences alike."""
    paired = file_preferences(filter(holds_preferences, documents), judges, note)
    tables = [document for document in documents if not holds_preferences(document)]
    met = {name for question in paired for name in question.items.judges}
    return file_report(read_tables(tables, judges, note, met), reading, paired)


def read_tables(
    documents: Iterable[Document],
    judges: Collection[str] | None,
    note: Callable[[str], object],
    met: Collection[str] = (),
) -> Iterator[RatingRecord]:
    """`met` are the judges that other files hold."""
    raters = set(met)
    for record in distinct(r for table in documents for r in _accounted(table, judges, note)):
        raters.add(record.rater)
        yield record
    if unknown := set(judges or ()) - raters:
        raise UserError(f"There is no rater {min(unknown)!r}. The raters are {listed(sorted(raters))}.")


def _accounted(
    table: Document, judges: Collection[str] | None, note: Callable[[str], object]
) -> Iterator[RatingRecord]:
    account = Account()
    yield from read_ratings(table, judges=judges, note=note, account=account)
    for line in [*table.encoding_notes, *account.notes(table.name)]:
        note(line)
    # A table in our own format needs no explaining.
    if any(list(names) != [role] for role, names in account.fields.items()):
        note(f"{table.name} was read as: {'; '.join(account.lines())}")


def file_report(
    records: Iterable[RatingRecord], reading: TableOptions, paired: Sequence[Preferences] = ()
) -> list[Section]:
    if not 0 <= reading.epsilon <= 1:
        raise UserError(f"Epsilon runs from 0 to 1, but got {reading.epsilon:g}.")
    scales, records = [question.items for question in paired], iter(records)
    if (first := list(islice(records, 1))) or not paired:
        table = _table(chain(first, records), reading)
        scales[:0] = [join(table, scale) for scale in table.scales]
    found = [each for items in scales for each in compare(items, reading.epsilon, unlimited=True)]
    sections = with_order(agreement_sections(found, reading.epsilon, lambda comparison, outcome: ""), paired)
    return [*sections, *(preference_sections(paired)[:2] if paired else ())]


def _table(records: Iterable[RatingRecord], reading: TableOptions) -> RatingTable:
    scenarios: dict[str, str] = {}
    # Scales and raters are numbered as they come, so that a row holds no tuple of its own.
    scales: dict[_ScaleName, int] = {}
    raters: dict[RaterInfo, int] = {}
    rows: list[tuple[Any, ...]] = []
    words: dict[int, SeenCategories] = defaultdict(SeenCategories)
    numerals: dict[int, RatingRecord] = {}
    turn_ids = {"0": TURN_ZERO}
    for r in records:
        if r.scenario and (earlier := scenarios.setdefault(r.episode, r.scenario)) != r.scenario:
            raise r.error("scenario", f"episode {r.episode!r} is in {earlier!r} in an earlier row")
        scale = scales.setdefault(_ScaleName(r.rubric, r.rubric_version, r.scale), len(scales))
        rater = raters.setdefault(RaterInfo(r.rater, cast(RaterKind, r.rater_kind)), len(raters))
        own_turn = r.turn or (turn_ids.setdefault(r.turn_id, FIRST_ID + len(turn_ids)) if r.turn_id else 0)
        rows.append((r.episode, r.seat, r.topic, r.value, own_turn, r.repeat, rater, scale, r.word))
        if r.value is None or r.word[-1:].isalpha():
            words[scale].see(r.word, is_word=r.is_word)
        else:
            numerals.setdefault(scale, r)
    if not rows:
        raise UserError("There are no ratings to compare.")
    keys = sorted(name.key for name in scales)
    if unknown := {*reading.levels, *reading.carry_from} - {EVERY_SCALE, *keys}:
        raise UserError(f"There is no scale {min(unknown)!r}. The scales are {listed(keys)}.")

    (episode, episodes), (seat, seats), (topic, topics) = (encode([row[i] for row in rows]) for i in range(3))
    value = np.array([row[3] for row in rows], float)
    turn, repeat, rater_of, scale_of = (np.array([row[i] for row in rows]) for i in range(4, 8))
    rater_codes, rater_names = encode(list(raters))
    columns = RatingColumns(
        episode, seat, turn, topic, rater_codes[rater_of], repeat, value, np.zeros(len(rows), bool)
    )
    sources = []
    for name, code in sorted(scales.items()):
        own = columns.where(scale_of == code)
        if (own.turn == TURN_ZERO).any():
            # Beside other turns, 0 is the first. Alone, it stands for no turn.
            counted = np.where(own.turn == TURN_ZERO, 1, own.turn + (own.turn > 0))
            own = replace(own, turn=counted * (own.turn > 0).any())
        title = (
            name.key
            if keys.count(name.key) == 1
            else f"{name.key} ({f'{name.rubric} {name.version}'.strip()})"
        )
        version = (
            int(name.version) if name.version.isdecimal() and len(name.version) < 19 else name.version or None
        )
        if words[code].has_words:
            if number := numerals.get(code):
                raise number.error(
                    "value", f"{number.word} is a number, but {name.key!r} has words elsewhere"
                )
            found = _categories(name.key, title, words[code].names)
            given, spellings = encode([rows[i][8] for i in np.flatnonzero(scale_of == code)])
            own = replace(own, value=np.array([found.code(word) for word in spellings], float)[given])
        else:
            found = _scale(name.key, title, own.value, reading)
        sources.append(ScaleRatings(found, name.rubric, version, own))
    scenario, _ = encode([scenarios.get(name, name) for name in episodes])
    return RatingTable(scenario, seats, topics, rater_names, sources)


def _categories(key: str, title: str, names: list[str]) -> Scale:
    if len(names) > MOST_CATEGORIES:
        raise UserError(f"The scale {too_many(key)}.")
    scale = Scale(key="scale", title=title, question="", categories=tuple(Category(name=n) for n in names))
    return scale.model_copy(update={"key": key})


def _scale(key: str, title: str, values: Floats, reading: TableOptions) -> Scale:
    seen = np.unique(values[np.isfinite(values)])
    level = level_of(len(seen), whole=bool((seen == seen.round()).all()))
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
