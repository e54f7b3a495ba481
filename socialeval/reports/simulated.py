"""A rehearsal's reports. They are written about people, so every word for one is changed on the way out."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from socialeval.protocols.sections import Section

SIMULATED = "Simulated data: programs stand in for every player, annotator and judge."
# "human" is a seat's player, and "humans" are the annotators together.
_NOUNS = {
    **{noun: noun for noun in ("annotator", "annotators", "participant", "participants", "workers")},
    "person": "worker",
    "people": "workers",
    "human": "player",
    "humans": "annotators",
}
_WORD = re.compile(rf"(?<!simulated[ -])\b(an )?({'|'.join(_NOUNS)})\b('s)?", re.IGNORECASE)
# Cells and parts of charts that hold an address, a key or a scenario's own title.
_VERBATIM = re.compile(r"(.*_)?link|field|scale|rubric|scenario|episode")


def as_simulated(section: Section) -> Section:
    """Notes keep their words, since they define terms and quote papers."""
    return replace(
        section,
        title=_reworded(section.title),
        sentence=f"{SIMULATED} {_reworded(section.sentence)}",
        columns=[replace(column, title=_reworded(column.title)) for column in section.columns],
        rows=[_reworded(row) | {"data": "simulated"} for row in section.rows],
        chart=section.chart and _reworded(section.chart) | {"title": "Simulated data"},
        filters=[replace(menu, options=_reworded(menu.options)) for menu in section.filters],
    )


def _reworded(value: Any, key: str = "") -> Any:
    if isinstance(value, Mapping):
        return {name: _reworded(part, name) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [_reworded(part) for part in value]
    if isinstance(value, str) and not _VERBATIM.fullmatch(key):
        return _WORD.sub(_stand_in, value)
    return value


def _stand_in(match: re.Match[str]) -> str:
    words = f"{'a ' if match[1] else ''}simulated {_NOUNS[match[2].lower()]}"
    if match[3]:
        words += "'" if words.endswith("s") else "'s"
    return words.capitalize() if match[0][0].isupper() else words
