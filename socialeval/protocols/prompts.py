"""Prompt files, and the one way in which a view is written into a prompt."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from string import Template
from types import MappingProxyType

from socialeval.common.digests import digest
from socialeval.protocols.state import Event
from socialeval.protocols.views import View

# {"role": ..., "content": ...}
Message = dict[str, str]

# The name of a protocol's first prompts. For the built-in protocols, those of release 0.1.
FIRST_VERSION = "v1"
# The version that gives models the facts that people have, and no others.
SECOND_VERSION = "v2"
# The version that has the authors' own templates, once a study has fetched them.
ORIGINAL = "original"

# Each move's prompt repeats the lines of the one before, so they are kept for the episodes in play.
KEPT_LINES = 4096

_EDITED: ContextVar[Mapping[Path, Mapping[str, str]]] = ContextVar("edited", default=MappingProxyType({}))
_ENCODER = json.JSONEncoder(ensure_ascii=False)
_UNSAFE = re.compile("[<\u0085\u2028\u2029]")


class Prompts:
    """The `.txt` files of one folder. `$name` is filled in, and a missing value is an error.

    The files of the subfolder `revision` replace those of the same name.
    """

    def __init__(self, folder: Path, revision: str = "") -> None:
        self.folder = folder
        paths = {path.stem: path for own in (folder, folder / revision) for path in sorted(own.glob("*.txt"))}
        self.texts = {name: path.read_text("utf-8") for name, path in paths.items()}

    def fill(self, name: str, /, **values: object) -> str:
        text = _EDITED.get().get(self.folder, {}).get(name) or self.texts[name]
        return Template(text).substitute(values).strip()

    def version(self, *names: str) -> str:
        """Changes whenever the named files do, or any file if none is named."""
        texts = [self.texts[name] for name in names or self.texts]
        return digest(texts)[:12]


class FetchedPrompts(Prompts):
    """Templates that a study holds. They take the place of the files of `folder`."""

    def __init__(self, folder: Path, texts: Mapping[str, str]) -> None:
        # Sorted, since PostgreSQL returns keys in an order of its own, and `version` must not depend on it.
        self.folder, self.texts = folder, dict(sorted(texts.items()))


@contextmanager
def filling_from(templates: Mapping[Path, Mapping[str, str]]) -> Iterator[None]:
    """Meanwhile these templates, by folder and name, are filled in place of the files.

    So any protocol's prompts can be edited, although its code names its `Prompts` directly.
    """
    token = _EDITED.set(templates)
    try:
        yield
    finally:
        _EDITED.reset(token)


def user(content: str) -> Message:
    return {"role": "user", "content": content}


def assistant(content: str) -> Message:
    return {"role": "assistant", "content": content}


def alternating(messages: Iterable[Message]) -> list[Message]:
    """Joins neighbours of one role, since some chat templates demand strict alternation."""
    joined: list[Message] = []
    for message in messages:
        if joined and joined[-1]["role"] == message["role"]:
            joined[-1] = {**message, "content": f"{joined[-1]['content']}\n{message['content']}"}
        else:
            joined.append(message)
    return joined


def quoted(value: object) -> str:
    """The text as one line of JSON, so that it can't pass for a new turn or close a code fence."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", _ENCODER.encode(value))


@lru_cache(KEPT_LINES)
def quoted_line(*fields: tuple[str, str]) -> str:
    """`quoted` for an object with these fields."""
    return quoted(dict(fields))


def event_line(view: View, event: Event) -> str:
    return _event_line(event.turn, view.name(event.speaker), event.caption, event.text)


@lru_cache(KEPT_LINES)
def _event_line(turn: int, speaker: str, does: str, text: str) -> str:
    parts = {"turn": turn, "speaker": speaker, "does": does, "text": text}
    return quoted({name: part for name, part in parts.items() if part})


def transcript(view: View) -> str:
    lines = ["<transcript>", *(event_line(view, event) for event in view.events), "</transcript>"]
    return "\n".join([_excerpt_note(view), *lines] if view.excerpt else lines)


def _excerpt_note(view: View) -> str:
    spans: list[list[int]] = []
    for event in view.turns:
        if spans and spans[-1][1] == event.turn - 1:
            spans[-1][1] = event.turn
        else:
            spans.append([event.turn, event.turn])
    shown = ", ".join(f"{first} to {last}" for first, last in spans)
    return f"This conversation is long, so only turns {shown} are shown."


def briefing(view: View) -> str:
    lines = [
        quoted_line(*([("about", view.name(fact.about))] if fact.about else []), (fact.label, fact.text))
        for fact in view.facts
    ]
    return "\n".join(["<briefing>", *lines, "</briefing>"])
