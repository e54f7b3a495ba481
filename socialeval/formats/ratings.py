"""Reads the ratings of a table, or those that stand beside a file's transcripts."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from itertools import chain

from socialeval.formats import cells, transcripts
from socialeval.formats.accounts import Account
from socialeval.formats.advice import advice
from socialeval.formats.documents import Document, Record
from socialeval.formats.errors import Faults, FormatError, shown
from socialeval.formats.mapping import ColumnMapping
from socialeval.formats.outliers import far_outside
from socialeval.formats.presets import plain_records
from socialeval.formats.rating_layout import RatingLayout, layout_of
from socialeval.formats.rating_rows import LABEL_ROWS, RowReader
from socialeval.formats.rating_rows import RatingRecord as RatingRecord
from socialeval.formats.tables import column_key

# Beyond this many, a scale's values are measurements, and no further ones are checked for being far out.
MOST_VALUES_CHECKED = 5000


def holds_ratings(document: Document) -> bool:
    beside = transcripts.shape_of(document)
    return beside.has_labels if beside else layout_of(document) is not None


def read_ratings(
    document: Document,
    *,
    judges: Collection[str] | None = None,
    note: Callable[[str], object] = str,
    categorical: Collection[str] = (),
    account: Account | None = None,
) -> Iterator[RatingRecord]:
    """Stream a file's ratings. `note` is told of everything that had to be assumed.

    Without a `rater_kind` column the raters in `judges` are judges, or else those named like a model.
    A scale holds numbers or words, unless its `scale_key` is in `categorical`, which may mix them.
    """
    account = account or Account()
    layout, records = _rows(document, account)
    reader = RowReader(document, layout, judges)
    # By scale and value as written: the first such rating, and how many there are.
    first: dict[tuple[str, str], RatingRecord] = {}
    counts: Counter[tuple[str, str]] = Counter()
    distinct_values: Counter[str] = Counter()
    with Faults() as faults:
        for record in records:
            try:
                ratings = reader.ratings(record)
            except FormatError as error:
                faults.add(error)
                continue
            for rating in ratings:
                key = rating.scale, rating.word
                if key in first:
                    counts[key] += 1
                elif distinct_values[rating.scale] < MOST_VALUES_CHECKED or rating.value is None:
                    first[key], counts[key] = rating, 1
                    distinct_values[rating.scale] += 1
                yield rating
        by_scale: dict[str, dict[RatingRecord, int]] = {}
        for key, rating in first.items():
            by_scale.setdefault(rating.scale, {})[rating] = counts[key]
        for scale, values in by_scale.items():
            if scale_key(scale) not in categorical:
                _check_mixture(
                    values, scale if layout.scores or layout is LABEL_ROWS else layout.roles["value"], faults
                )
                _note_far_values(values, note)
    reader.report(account, note)


def read_again(document: Document, judges: Collection[str] | None) -> Iterator[RatingRecord]:
    """The ratings of a file that `read_ratings` has checked, without the cost of checking."""
    layout, records = _rows(document, Account())
    return chain.from_iterable(map(RowReader(document, layout, judges).ratings, records))


def read_metadata(document: Document) -> Iterator[tuple[RatingRecord, str, str, object]]:
    """For each cell of metadata: a rating of its row, "episode" or "turn", its field and its value."""
    layout, records = _rows(document, Account())
    if layout is LABEL_ROWS or not layout.metadata:
        return
    reader = RowReader(document, layout, None)
    for record in records:
        for rating in reader.ratings(record)[:1]:
            for name, level in layout.metadata.items():
                if not cells.is_missing(value := record.data.get(name)):
                    yield rating, level, layout.table.own_name(name), value


def _rows(document: Document, account: Account) -> tuple[RatingLayout, Iterator[Record]]:
    if (beside := transcripts.shape_of(document)) and beside.has_labels:
        return LABEL_ROWS, transcripts.label_rows(document, beside, account)
    if (layout := layout_of(document)) is None:
        raise FormatError(document.name, f"no ratings found. {advice(document, ratings_only=True)}")
    if not layout.scores and "value" not in layout.roles:
        message = "the table has no such column. Name it with --column value=NAME"
        raise FormatError(document.name, message, field="value")
    return layout, plain_records(document, account)


def _check_mixture(values: dict[RatingRecord, int], field: str, faults: Faults) -> None:
    """Where a scale has both words and numbers, the fewer are the fault."""
    words = [rating for rating in values if rating.is_word]
    numbers = [r for r in values if r.value is not None and r.word.lower() not in cells.TRUTH]
    if sum(values[rating] for rating in words) <= sum(values[rating] for rating in numbers):
        for r in words:
            faults.add(
                r.error(field, f"{shown(r.word)} is not a number. If it means no rating, add {_missing(r)}")
            )
    else:
        for r in numbers:
            faults.add(r.error(field, f"{r.word} is a number, but {shown(r.scale)} has words elsewhere"))


def _note_far_values(values: dict[RatingRecord, int], note: Callable[[str], object]) -> None:
    numbers = {rating.value: rating for rating in reversed(values) if rating.value is not None}
    if len(numbers) < 2:
        return
    # A code for "missing" may be the commonest value, but is seldom the middle one of those in use.
    far = far_outside(numbers, sorted(numbers, key=abs)[(len(numbers) - 1) // 2])
    rest = numbers.keys() - far
    for rating in (numbers[value] for value in far[:3]):
        times = f" ({values[rating]:,} times in all)" if values[rating] > 1 else ""
        note(
            f"{rating.file}, line {rating.line}: {shown(rating.scale)} has {rating.word}{times}, "
            f"far outside its other values, {min(rest):g} to {max(rest):g}. "
            f"It is counted as a score. If it means no rating, add {_missing(rating)}"
        )


def _missing(rating: RatingRecord) -> str:
    return ColumnMapping(missing=(rating.word,)).options()[0]


def scale_key(name: str) -> str:
    """Without vowel signs, so that it still finds a scale whose key release 0.1 stored without them."""
    return column_key(re.sub(r"\W", "_", unicodedata.normalize("NFKC", name))) or name


def distinct(ratings: Iterable[RatingRecord]) -> Iterator[RatingRecord]:
    """Drop exact repeats. Two values for one thing, or a rater of two kinds, are errors.

    `Advice giving` and `advice_giving` are one scale, under the spelling that comes first.
    """
    spellings: dict[str, str] = {}
    spelled = cache(lambda scale: spellings.setdefault(scale_key(scale), scale))
    values: dict[tuple[str | int, ...], float | str | None] = {}
    kinds: dict[str, str] = {}
    for r in ratings:
        if spelled(r.scale) != r.scale:
            r = r._replace(scale=spelled(r.scale))
        if kinds.setdefault(r.rater, r.rater_kind) != r.rater_kind:
            raise r.error("rater_kind", f"{shown(r.rater)} is a {kinds[r.rater]} in an earlier row")
        key = (
            r.episode,
            r.rater,
            r.scale,
            r.seat,
            r.turn or r.turn_id,
            r.topic,
            r.repeat,
            r.rubric,
            r.rubric_version,
            r.rater_role,
        )
        if key not in values:
            values[key] = r.given
            yield r
        elif values[key] != r.given:
            raise conflict(r, values[key])


def conflict(rating: RatingRecord, earlier: float | str | None) -> FormatError:
    was, now = (
        "no value" if value is None else shown(value) if isinstance(value, str) else f"{value:g}"
        for value in (earlier, rating.word if isinstance(earlier, str) and rating.word else rating.given)
    )
    return rating.error(
        "value",
        f"{shown(rating.rater)} already gave {was} for this {shown(rating.scale)}, "
        f"and here gives {now}. If the rows are about different turns or seats, "
        "name that column with --column turn=NAME or seat=NAME. "
        "Number a second rating in a repeat column",
    )
