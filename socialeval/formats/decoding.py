"""Finding out how a text file is encoded."""

import codecs
import re
from typing import IO

import charset_normalizer

from socialeval.formats.errors import FormatError
from socialeval.formats.limits import MEGABYTE

# UTF-32's little-endian mark starts with UTF-16's, so it goes first.
MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
OTHER_SCRIPTS = ["gb18030", "cp932", "cp949", "cp950", "cp1251", "cp1253", "cp1255", "cp1256"]


def encoding_of(name: str, file: IO[bytes]) -> str:
    head = file.read(4096)
    for mark, encoding in MARKS:
        if head.startswith(mark):
            return encoding
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 8 and min(even, odd) < max(even, odd) / 4:
        return "utf-16-be" if even > odd else "utf-16-le"
    if len(re.findall(rb"[\x00-\x08\x0e-\x19]", head)) > 4 + len(head) / 50:
        raise FormatError(name, "this is not a text file. Save it as CSV, xlsx, JSON or JSON Lines")
    file.seek(0)
    decoder, line = codecs.getincrementaldecoder("utf-8")(), 1
    plain = True
    while True:
        chunk = file.read(MEGABYTE)
        try:
            plain = decoder.decode(chunk, final=not chunk).isascii() and plain
        except UnicodeDecodeError as error:
            text = error.object.decode("utf-8", "replace")
            broken = text.count("\ufffd")
            if plain and len(re.findall(r"[^\x00-\x7f]", text)) - broken < broken:
                return _code_page(name, error.object)
            line += error.object.count(b"\n", 0, error.start)
            message = "the file is UTF-8 but this line is not. Save the whole file as UTF-8"
            raise FormatError(name, message, line=line) from None
        if not chunk:
            return "utf-8"
        line += chunk.count(b"\n")


def _code_page(name: str, sample: bytes) -> str:
    # Western text has accents and curly quotes one or two at a time. Statistical detection mistakes
    # a few of them for other alphabets, so it is asked only about whole words of high bytes.
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", sample)]
    if sum(run for run in runs if run > 3) < sum(runs) / 4:
        return "cp1252"
    lines = b"\n".join(line for line in sample.split(b"\n")[:-1] if not line.isascii())
    matches = charset_normalizer.from_bytes(lines or sample, cp_isolation=OTHER_SCRIPTS)
    best = matches.best()
    # A few words fit several code pages equally well.
    if best is None or (len(matches) > 1 and best.coherence < 0.15):
        raise FormatError(name, "its text encoding is ambiguous. Save it as UTF-8")
    return best.encoding
