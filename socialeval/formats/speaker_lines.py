"""Conversations as text: “Speaker: text” lines, and the WebVTT captions that Zoom and Teams save."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any

from socialeval.common.words import without_marks
from socialeval.formats.documents import Document
from socialeval.formats.errors import FormatError

SPEAKER_LINE = re.compile(r"\s{0,8}(?:\[[\d:., ]{4,14}\] ?)?([^\s:：][^:：]{0,39}?) ?(?::(?!//|\d)|：)(.*)")
NAME = re.compile(r"\w[\w .'’()#·・-]*")
# “Lee, Ann” and “ann@example.org”. Ordinary sentences begin so too.
LISTED_NAME = re.compile(r"\w(?:[\w .'’()#@&/-]|, )*")
# Terminal colours, and the marks of direction that messengers put around names.
INVISIBLE = re.compile(r"\x1b\[[\d;]{0,20}m|[\u200e\u200f\u202a-\u202e\u2066-\u2069]")
# Zoom writes whatever a person typed as their name.
CAPTION_SPEAKER = re.compile(r"([^:\n]{1,80}): (.*)", re.DOTALL)
UNNAMED = "Speaker"


def _labels(lines: list[str]) -> list[tuple[str, str] | None]:
    """The speaker and the words of each line that starts a turn.

    “The thing is: …” starts none, unless those words open several lines.
    """
    found = list(map(_label, lines))
    counts = Counter(each[0] for each in found if each)

    def is_name(label: str) -> bool:
        letters, words, repeated = without_marks(label), label.split(), counts[label] > 1
        plain = len(words) == 1 or (len(words) <= 4 and not any(word.islower() for word in words))
        if not any(map(str.isalpha, label)):
            return False
        if NAME.fullmatch(letters):
            return plain or (repeated and len(words) <= 6)
        return plain and repeated and bool(LISTED_NAME.fullmatch(letters))

    names = set(filter(is_name, counts))
    return [each if each and each[0] in names else None for each in found]


def _label(line: str) -> tuple[str, str] | None:
    if not (match := SPEAKER_LINE.match(line)):
        return None
    return unicodedata.normalize("NFC", INVISIBLE.sub("", match[1]).strip()), match[2]


def may_start_turn(line: str) -> bool:
    return bool((label := _label(line)) and NAME.fullmatch(without_marks(label[0])))


def is_dialogue(lines: Iterable[str]) -> bool:
    filled = [line for line in lines if line.strip()]
    labels = _labels(filled)
    speakers = Counter(label[0] for label in labels if label)
    if len(speakers) < 2 or not any(labels[:10]):
        return False
    return all(labels) or (max(speakers.values()) > 1 and speakers.total() >= len(filled) / 5)


def from_lines(lines: list[str]) -> tuple[str, list[dict[str, Any]]]:
    """What stands before the first turn, and the turns."""
    background: list[str] = []
    turns: list[tuple[str, list[str]]] = []
    for line, label in zip(lines, _labels(lines), strict=True):
        if label:
            turns.append((label[0], [label[1]]))
        else:
            (turns[-1][1] if turns else background).append(line)
    said = [{"speaker": speaker, "text": "\n".join(text).strip()} for speaker, text in turns]
    return "\n".join(background).strip(), said


def is_captions(document: Document) -> bool:
    return document.kind == "text" and next(document.lines(), (0, ""))[1].startswith("WEBVTT")


def from_captions(document: Document) -> list[dict[str, Any]]:
    """A turn is the cues that one person speaks in a row."""
    # Slow to load, and few files are captions.
    import webvtt
    from webvtt.errors import MalformedCaptionError, MalformedFileError

    lines = document.conversation_lines()
    try:
        captions = webvtt.from_string("\n".join(lines)).captions
    except (MalformedFileError, MalformedCaptionError) as error:
        raise FormatError(document.name, f"these captions are damaged: {error}") from None
    # The library passes over a cue that it can't read.
    if lost := sum("-->" in line for line in lines) - len(captions):
        raise FormatError(document.name, f"the times of {lost:,} of its cues can't be read")
    texts = [html.unescape(" ".join(caption.text.split())) for caption in captions]
    # Without names on most cues, a colon is only punctuation.
    prefixed = sum(bool(CAPTION_SPEAKER.match(text)) for text in texts) > len(texts) / 2
    turns: list[dict[str, Any]] = []
    for caption, text in zip(captions, texts, strict=True):
        speaker = html.unescape(caption.voice or "")
        if not speaker and prefixed and (named := CAPTION_SPEAKER.match(text)):
            speaker, text = named.groups()
        speaker = speaker or UNNAMED
        if turns and turns[-1]["speaker"] == speaker != UNNAMED:
            turns[-1] |= {"text": f"{turns[-1]['text']} {text}", "end": caption.end}
        else:
            turns.append({"speaker": speaker, "text": text, "start": caption.start, "end": caption.end})
    return turns
