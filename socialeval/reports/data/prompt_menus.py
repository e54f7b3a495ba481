"""Keeps players' results under different prompts apart: a report of scores reads one version at a time."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace

from django.db.models import Count

from socialeval.common.wording import counted, listed
from socialeval.models.runs import Run
from socialeval.protocols.registry import stored_protocol
from socialeval.protocols.sections import Filter, choose
from socialeval.reports.data.missing import failed_episodes
from socialeval.reports.data.sources import ReportSource

_PREFIX = "prompts_"


def prompt_menus(source: ReportSource, filters: Mapping[str, str]) -> list[Filter]:
    """A menu for each protocol that was played under several versions. The most played comes first.

    Imported episodes whose prompts are unknown belong to no version, and are always read.
    """
    played: dict[str, Counter[str]] = defaultdict(Counter)
    for episodes in (source.episodes(), failed_episodes(source)):
        counts = episodes.exclude(prompts="").values_list("protocol", "prompts").annotate(Count("id"))
        for protocol, name, count in counts.order_by("protocol", "-prompts"):
            played[protocol][name] += count
    return [
        choose(
            filters,
            _PREFIX + protocol,
            f"{stored_protocol(protocol).title} prompts",
            {name: f"{name} ({counted(count, 'episode')})" for name, count in versions.most_common()},
        )
        for protocol, versions in played.items()
        if len(versions) > 1
    ]


def prompts_of(run: Run) -> list[Filter]:
    """The version that a run played under, as a menu with no other choice. A judging run has none."""
    if not run.protocol or not run.prompts:
        return []
    return [Filter(_PREFIX + run.protocol, "Prompts", {run.prompts: run.prompts}, run.prompts)]


def protocol_of(menu: Filter) -> str:
    return menu.key.removeprefix(_PREFIX)


def under_chosen_prompts(source: ReportSource, menus: list[Filter]) -> ReportSource:
    return replace(source, prompts={protocol_of(menu): menu.chosen for menu in menus})


def prompt_notice(menu: Filter) -> str:
    others = listed([title for name, title in menu.options.items() if name != menu.chosen])
    return (
        f"Results under different prompts are never pooled. These figures use the {menu.title} {menu.chosen} "
        f"({menu.key}={menu.chosen}), and leave out {others}."
    )
