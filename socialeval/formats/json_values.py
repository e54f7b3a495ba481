"""JSON and JSON Lines, one top-level value at a time, each with its line."""

import json
import math
import re
from collections.abc import Iterator
from typing import IO, Any

from socialeval.common.errors import UserError
from socialeval.common.storable import storable
from socialeval.formats import limits
from socialeval.formats.errors import FormatError
from socialeval.formats.tables import too_empty

SPACE = re.compile(r"\s*")
STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
SUSPECT = re.compile(r"\\u(?:0000|[dD][89a-fA-F])|\x00")
# The fields whose objects mean something as a whole.
KEPT_WHOLE = ("content", "function_call", "metadata")
ARCHIVED_ROW = '{"id": '
ADVICE = "Use JSON Lines, with one record to a line"
TOO_DEEP = f"it is nested more than {limits.NESTING} levels deep"


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise UserError("a number is too large")
    return number


def _constant(text: str) -> None:
    """Python and pandas write NaN for a missing value."""
    if text != "NaN":
        raise UserError(f"{text} is not a number that can be stored")


DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_constant, strict=False)


def json_values(name: str, file: IO[str], *, archived: bool = False) -> Iterator[tuple[int, Any]]:
    """The lines of a JSON Lines file, the items of a top-level array, or a lone object."""
    first, empty = True, 0
    for line, text in enumerate(iter(lambda: file.readline(limits.PIECE_BYTES + 1), ""), 1):
        if archived and len(text) > limits.PIECE_BYTES and text.startswith(ARCHIVED_ROW):
            text = _long_row(name, file, text, line)
        else:
            _check_size(name, text, line)
        if not (text := text.strip().lstrip("\ufeff")):
            if (empty := empty + 1) > limits.EMPTY_LINES:
                raise too_empty(name, line)
            continue
        if first and not (text.startswith("{") and text.endswith("}")):
            file.seek(0)
            yield from _whole(name, file.read(limits.PIECE_BYTES + 1))
            return
        first = False
        value, end = _decode(name, text, 0, line)
        if end < len(text):
            raise FormatError(name, "not valid JSON: more follows the end of the record", line=line)
        yield line, value


def _long_row(name: str, file: IO[str], start: str, line: int) -> str:
    """The whole of a row that we wrote: ASCII, with few values. Anything else is refused as it is met."""
    _check_values(name, start, line)
    pieces, size, piece = [], 0, start
    while piece:
        if not piece.isascii():
            _check_size(name, start, line)
        if (size := size + len(piece)) > limits.ARCHIVE_ROW_BYTES:
            most = limits.ARCHIVE_ROW_BYTES // limits.MEGABYTE
            raise FormatError(name, f"a row of more than {most} MB. Use a backup instead", line=line)
        pieces.append(piece)
        piece = "" if piece.endswith("\n") else file.readline(limits.MEGABYTE)
    _check_values(name, text := "".join(pieces), line)
    return text


def _whole(name: str, text: str) -> Iterator[tuple[int, Any]]:
    _check_size(name, text, None)
    at, counted, line = _skip(text, 0), 0, 1
    in_array = text.startswith("[", at)
    if in_array:
        at = _skip(text, at + 1)
    while at < len(text) and not (in_array and text[at] == "]"):
        line, counted = line + text.count("\n", counted, at), at
        value, end = _decode(name, text, at, line)
        yield line, value
        at = _skip(text, end)
        if in_array and not text.startswith("]", at):
            if not text.startswith(",", at):
                break
            at = _skip(text, at + 1)
    if in_array and text[at:].rstrip() != "]":
        line += text.count("\n", counted, at)
        raise FormatError(name, "not valid JSON: expected a comma, or the list's end", line=line)


def _skip(text: str, at: int) -> int:
    space = SPACE.match(text, at)
    return space.end() if space else at


def _check_size(name: str, text: str, line: int | None) -> None:
    if len(text) > limits.PIECE_BYTES:
        most = limits.PIECE_BYTES // limits.MEGABYTE
        raise FormatError(name, f"more than {most} MB of JSON in one piece. {ADVICE}", line=line)
    _check_values(name, text, line)


def _check_values(name: str, text: str, line: int | None) -> None:
    if len(text) > limits.PIECE_VALUES and _has_too_many_values(text):
        message = f"more than {limits.PIECE_VALUES:,} JSON values in one piece. {ADVICE}"
        raise FormatError(name, message, line=line)


def _has_too_many_values(text: str) -> bool:
    """Told without decoding, which is what would run out of memory. A value follows each mark."""

    def too_many_marks(text: str) -> bool:
        return sum(map(text.count, ",[{")) > limits.PIECE_VALUES

    # Marks within strings don't count. A value has at most two strings, its name and itself.
    return too_many_marks(text) and too_many_marks(STRING.sub("", text, count=2 * limits.PIECE_VALUES))


def _decode(name: str, text: str, at: int, line: int) -> tuple[Any, int]:
    try:
        value, end = DECODER.raw_decode(text, at)
        brackets = text.count("{", at, end) + text.count("[", at, end)
        if brackets > limits.NESTING or SUSPECT.search(text, at, end):
            value = _checked(value, 1)
    except json.JSONDecodeError as error:
        message = f"not valid JSON: {error.msg.removesuffix(' at').lower()} at column {error.colno}"
        raise FormatError(name, message, line=line + text.count("\n", at, error.pos)) from None
    except RecursionError:
        raise FormatError(name, TOO_DEEP, line=line) from None
    except ValueError as error:
        raise FormatError(name, str(error).partition(";")[0], line=line) from None
    return value, end


def _checked(value: Any, depth: int) -> Any:
    if isinstance(value, str):
        return storable(value)
    if not isinstance(value, list | dict):
        return value
    if depth > limits.NESTING:
        raise UserError(TOO_DEEP)
    if isinstance(value, list):
        return [_checked(item, depth + 1) for item in value]
    return {storable(key): _checked(item, depth + 1) for key, item in value.items()}


def flattened(data: dict[str, Any]) -> dict[str, Any]:
    """A copy in which the fields of a nested object are named `outer.inner`."""
    flat = {}
    for name, value in data.items():
        if isinstance(value, dict) and name not in KEPT_WHOLE:
            flat.update({f"{name}.{inner}": each for inner, each in flattened(value).items()})
        else:
            flat[name] = value
    return flat
