"""Rows of cells into named fields: finding the delimiter and the header, whatever surrounds them."""

import csv
import io
import re
import unicodedata
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO

from socialeval.formats import limits
from socialeval.formats.errors import FormatError, shown
from socialeval.formats.spreadsheets import unguarded

Row = tuple[int, list[str]]
SAMPLE_ROWS = 60
# A row that lacks this many cells costs far more to use than to read.
MANY_ABSENT = 50
# In characters.
MOST_AHEAD = 4_000_000
INDEX_COLUMN = re.compile(r"unnamed_\d+(_\d+)*|")
# Hindi, Thai and their neighbours write vowels as signs, which `\w` leaves out.
_VOWEL_SIGNS = "".join(s for s in map(chr, range(0x0590, 0x1800)) if unicodedata.category(s) in ("Mn", "Mc"))
BETWEEN_WORDS = re.compile(rf"(?:[^\w{_VOWEL_SIGNS}]|_)+")
csv.field_size_limit(limits.CELL_CHARACTERS)


def column_key(heading: str) -> str:
    """`Rater Kind`, `rater-kind` and `raterKind` are all `rater_kind`."""
    return BETWEEN_WORDS.sub("_", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", "_", heading)).strip("_").lower()


def delimiter_of(sample: str) -> str:
    """The delimiter that cuts the largest share of rows into the same number of cells."""
    if declared := re.match(r'"?sep=(.)"?[\r\n]', sample):
        return declared[1]

    def fit(delimiter: str) -> tuple[float, int]:
        rows = csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter, skipinitialspace=True)
        widths = Counter(len(row) for row in islice(filter(any, rows), SAMPLE_ROWS))
        shares = [(count / widths.total(), width) for width, count in widths.items() if width > 1]
        return max(shares, default=(0, 0))

    return max(",;\t|", key=fit)


def too_long(name: str, line: int) -> FormatError:
    return FormatError(
        name, f"a line or row holds more than {limits.TEXT_CHARACTERS:,} characters", line=line
    )


def too_empty(name: str, line: int) -> FormatError:
    return FormatError(name, f"more than {limits.EMPTY_LINES:,} lines are empty", line=line)


def _too_wide(name: str, line: int) -> FormatError:
    return FormatError(name, f"the table has more than {limits.COLUMNS:,} columns", line=line)


def delimited_rows(name: str, file: IO[str], delimiter: str) -> Iterator[Row]:
    line, room = 1, limits.TEXT_CHARACTERS

    def lines() -> Iterator[str]:
        # Counted by row, since quoted cells can join any number of lines into one.
        nonlocal room
        while text := file.readline(room + 1):
            if (room := room - len(text)) < 0:
                raise too_long(name, line)
            yield text.replace("\x00", "\ufffd")

    # Strict, because a quote that is never closed would otherwise swallow the rows after it.
    reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            if len(cells) > limits.ROW_CELLS:
                raise _too_wide(name, line)
            yield line, cells
            line, room = reader.line_num + 1, limits.TEXT_CHARACTERS
    except csv.Error as error:
        message = "a quotation mark is not closed, or text follows the closing one"
        if "limit" in str(error):
            message = f"a cell holds more than {limits.CELL_CHARACTERS:,} characters"
        raise FormatError(name, message, line=line) from None


def named_rows(
    name: str, rows: Iterable[Row], written: dict[str, str]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row below the header as its fields, with "" for an empty cell. `written` gets their headings."""
    filled = _filled(name, rows)
    sample = list(islice(filled, SAMPLE_ROWS))
    start = _header_position(sample)
    if start is None:
        return
    headings = sample[start][1]
    keys = _keys(name, sample[start])
    written.update((key, heading.strip()) for key, heading in zip(keys, headings, strict=True))
    width = max(position for position, key in enumerate(keys, 1) if key)
    for line, cells in _long_enough(name, chain(sample[start + 1 :], filled), width):
        if cells == headings:  # Files joined end to end repeat their header.
            continue
        if len(cells) > width and (extra := "".join(cells[width:]).strip()):
            message = f"{shown(extra)} stands beyond the last column. Quote cells that hold the delimiter"
            raise FormatError(name, message, line=line)
        cells += [""] * (width - len(cells))
        # Few rows have an apostrophe, and a call for each cell is much of the cost of a large file.
        fields = dict(zip(keys, map(unguarded, cells) if "'" in "".join(cells) else cells, strict=False))
        fields.pop("", None)
        yield line, fields


def _long_enough(name: str, rows: Iterable[Row], width: int) -> Iterator[Row]:
    """Reads ahead through very short rows, so that too many are refused before any work is spent on them."""
    ahead: deque[Row] = deque()
    absent = characters = 0
    for row in rows:
        line, cells = row
        lacking = max(width - len(cells), 0)
        if (absent := absent + lacking) > limits.ABSENT_CELLS:
            message = f"rows are shorter than the header by more than {limits.ABSENT_CELLS:,} cells in all"
            raise FormatError(name, f"{message}. Remove the columns that are not used", line=line)
        ahead.append(row)
        if lacking < MANY_ABSENT or (characters := characters + len(",".join(cells))) > MOST_AHEAD:
            characters = 0
            while ahead:
                yield ahead.popleft()
    while ahead:
        yield ahead.popleft()


def _filled(name: str, rows: Iterable[Row]) -> Iterator[Row]:
    empty = 0
    for row in rows:
        if "".join(row[1]).strip():
            yield row
        elif (empty := empty + 1) > limits.EMPTY_LINES:
            raise too_empty(name, row[0])


def _header_position(sample: list[Row]) -> int | None:
    """The first row that names every column in common use below it. Titles and notes do not."""
    used = [{column for column, cell in enumerate(cells) if cell.strip()} for _, cells in sample]
    for position, columns in enumerate(used):
        below = [row for row in used[position + 1 :] if len(row) > 1]
        counts = Counter(chain.from_iterable(below))
        common = sorted(column for column, count in counts.items() if count > len(below) / 2)
        # pandas leaves its index column, the first, without a name.
        if len(columns) > 1 and columns.issuperset(common[1:]) and any(_names(sample[position][1])):
            return position
    return None


def _names(headings: list[str]) -> list[str]:
    return ["" if INDEX_COLUMN.fullmatch(key) else key for key in map(column_key, headings)]


def _keys(name: str, header: Row) -> list[str]:
    line, keys = header[0], _names(header[1])
    counts = Counter(filter(None, keys))
    if len(counts) > limits.COLUMNS:
        raise _too_wide(name, line)
    for key, count in counts.items():
        if count > 1:
            raise FormatError(name, "two columns have this name", line=line, field=key)
    return keys
