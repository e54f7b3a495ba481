"""Words in any script."""

import re
import unicodedata

# Kana and Han characters, and the punctuation that is written between them without spaces.
_UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
_BREAKS = "\u3000-\u303f\uff01\uff08\uff09\uff0c\uff1a\uff1b\uff1f"
_WORD = re.compile(rf"[{_UNSPACED}]|\w[^\s{_UNSPACED}{_BREAKS}]*")
_MARKS = ("Mn", "Mc", "Cf")


def count_words(text: str) -> int:
    """Chinese and Japanese have no spaces, so each of their characters counts. Bare punctuation doesn't."""
    return len(_WORD.findall(text))


def without_marks(text: str) -> str:
    """Accents, vowel signs and joiners are part of a word, though `\\w` leaves them out."""
    return "".join(each for each in text if unicodedata.category(each) not in _MARKS)
