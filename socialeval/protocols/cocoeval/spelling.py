"""One spelling for real and simulated turns, so that a rater can't tell them apart by typography."""

import re
from collections.abc import Callable

_NOISE = re.compile(
    r"\{(?:vocalsound|nonvocalsound|gap|pause|comment)\}|\[(?:laughter|inaudible|interruption|translation)\.?\]",
    re.IGNORECASE,
)
_CUT_OFF = re.compile(r"\{disfmarker\}|-{2,}")
_QUOTES = str.maketrans("‘’“”", "''\"\"")
# In this order, on text whose words are one space apart.
_RESPELLINGS: list[tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]]] = [
    (re.compile(r"\b(?:[A-Z]_)+(?=s?\b)"), lambda match: match[0].replace("_", "")),
    (re.compile(r" (?=(?:'(?:s|m|d|re|ve|ll)|n't)\b)"), ""),
    (re.compile(r" (?=[.,?!;:]+(?:[ \"—]|$))"), ""),
    (re.compile(r" ?—[ —.,]*"), "—"),
    (re.compile(r"^(?:[.,] |— ?)+"), ""),
]


def respelled(text: str) -> str:
    """The text without transcription marks or tokenised punctuation. A cut-off stays visible as a dash.

    A turn that was nothing but marks, such as a laugh, comes back empty.
    """
    unmarked = _CUT_OFF.sub("—", _NOISE.sub(" ", text))
    spelled = " ".join(unmarked.translate(_QUOTES).split())
    for pattern, replacement in _RESPELLINGS:
        spelled = pattern.sub(replacement, spelled)
    return "" if unmarked != text and not spelled.strip(".,?!;:— ") else spelled
