"""CSV that pandas and R read as it is, and in which a spreadsheet runs no text as a formula."""

import csv
import math
import re
from collections.abc import Iterable, Sequence
from typing import IO

# Text that already starts with apostrophes is guarded too, so that unguarding is exact.
FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")


def write_csv(file: IO[str], header: Sequence[str], rows: Iterable[Sequence[object]]) -> int:
    """Write a table and return its number of rows. Open `file` with `newline=""`.

    Numbers stay numbers, None is an empty cell, and text that looks like a formula gains an apostrophe.
    """
    writer, quoting = csv.writer(file), csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_cell, header))
    count = 0
    for row in rows:
        cells = [_cell(value) for value in row]
        # Readers drop spaces at the start of a cell unless it is quoted.
        indented = any(isinstance(cell, str) and cell.startswith(" ") for cell in cells)
        (quoting if indented else writer).writerow(cells)
        count += 1
    return count


def _cell(value: object) -> object:
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        if not math.isfinite(value):
            return None
        return int(value) if value.is_integer() and abs(value) < 1e15 else float(value)
    text = str(value)
    return "'" + text if FORMULA.match(text) else text


def unguarded(text: str) -> str:
    """Take off the apostrophe that `write_csv` put on."""
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text
