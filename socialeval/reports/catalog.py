"""Every report by name, and the one way to build any of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar, cast

from django.db.models import Q

from socialeval.common.errors import UserError
from socialeval.common.wording import counted, listed
from socialeval.db.remembered import remembered
from socialeval.models.episodes import Episode
from socialeval.models.runs import Run
from socialeval.models.studies import Study
from socialeval.protocols.registry import all_protocols, stored_protocol
from socialeval.protocols.sections import Filter, Section
from socialeval.reports import reference
from socialeval.reports.categories.shares import categories
from socialeval.reports.compare import compare
from socialeval.reports.compare_prompts import compare_prompts
from socialeval.reports.compare_tasks import compare_tasks
from socialeval.reports.corrected import corrected
from socialeval.reports.data import metadata
from socialeval.reports.data.dataset import Dataset
from socialeval.reports.data.prompt_menus import (
    prompt_menus,
    prompt_notice,
    prompts_of,
    protocol_of,
    under_chosen_prompts,
)
from socialeval.reports.data.sources import ReportSource
from socialeval.reports.drilldown import behind
from socialeval.reports.empty import left_out, unfinished_judging
from socialeval.reports.grouping import GROUPED, grouped, grouping_menu
from socialeval.reports.leaderboard import leaderboard, matrix
from socialeval.reports.methods import methods
from socialeval.reports.preferences.report import pairs_behind, preferences
from socialeval.reports.simulated import as_simulated
from socialeval.reports.trust.agreement import agreement
from socialeval.reports.trust.bias import bias
from socialeval.reports.trust.disagreements import disagreements
from socialeval.reports.trust.judges import judges
from socialeval.reports.trust.plan import plan

T = TypeVar("T")

SCORES, TRUST, PAPER = "Scores", "Can I trust the judge?", "For the paper"


class UnknownScope(UserError):
    """The study has no such snapshot or run."""


@dataclass(frozen=True)
class ReportDefinition:
    key: str
    title: str
    # Its heading in the list of reports. One without is reached only by links.
    group: str
    build: Callable[[Dataset, Mapping[str, str]], list[Section]]
    summary: str = ""
    protocol: str = ""
    every_version: bool = False
    any_protocol: bool = False


GENERAL = (
    ReportDefinition(
        "leaderboard", "Leaderboard", SCORES, leaderboard, "Each player's mean on each scale, with ties."
    ),
    ReportDefinition(
        "compare", "Compare", SCORES, compare, "Is my agent better? Each player against a baseline."
    ),
    ReportDefinition(
        "compare-prompts",
        "Compare prompts",
        SCORES,
        compare_prompts,
        "Each player against itself under other prompts.",
        every_version=True,
    ),
    ReportDefinition(
        "matrix", "Players by partners", SCORES, matrix, "How a score depends on who sat opposite."
    ),
    ReportDefinition(
        "corrected", "Corrected leaderboard", SCORES, corrected, "What people would have scored, by PPI++."
    ),
    ReportDefinition(
        "categories",
        "Categories and emotion",
        SCORES,
        categories,
        "Each category's share by player, and the partner's emotion from start to end.",
    ),
    ReportDefinition(
        "preferences", "Preferences", SCORES, preferences, "Which of two did better: win rates and strengths."
    ),
    ReportDefinition(
        "agreement", "Agreement", TRUST, agreement, "A verdict on each scale, with the figures behind it."
    ),
    ReportDefinition(
        "judges", "Compare judges", TRUST, judges, "Judges on the same items, their stability and failures."
    ),
    ReportDefinition(
        "bias", "Bias audit", TRUST, bias, "The judge's error by who played, by seat and by length."
    ),
    ReportDefinition(
        "disagreements", "Disagreements", TRUST, disagreements, "The largest disagreements, with the reasons."
    ),
    ReportDefinition(
        "plan", "Plan", TRUST, plan, "How many more episodes to annotate for a narrower interval."
    ),
    ReportDefinition(
        "methods", "Methods summary", PAPER, methods, "Models, parameters, people and exclusions, on record."
    ),
    ReportDefinition("compare-tasks", "Tasks gained and lost", "", compare_tasks),
    ReportDefinition("pairs", "Pairs behind a figure", "", pairs_behind),
    ReportDefinition("behind", "Behind a figure", "", behind),
)


@dataclass(frozen=True)
class BuiltReport:
    sections: Sequence[Section]
    # Those of the study's snapshots and rubric versions, which hold across reports. Then the report's own.
    scope: Sequence[Filter]
    menus: Sequence[Filter]
    notices: Sequence[str]

    @property
    def chosen_scope(self) -> dict[str, str]:
        return {menu.key: menu.chosen for menu in self.scope if menu.chosen}


def all_reports() -> dict[str, ReportDefinition]:
    dashboards = [
        ReportDefinition(
            dashboard.key,
            dashboard.title,
            protocol.title,
            dashboard.build,
            dashboard.summary,
            name,
            dashboard.every_version,
            dashboard.any_protocol,
        )
        for name, protocol in all_protocols().items()
        for dashboard in protocol.dashboards
    ]
    return {report.key: report for report in (*GENERAL, *dashboards)}


def get_report(key: str) -> ReportDefinition:
    if key not in all_reports():
        raise UserError(f"There is no report {key!r}. The reports are {listed(all_reports())}.")
    return all_reports()[key]


def open_dataset(study: Study, filters: Mapping[str, str], only: Sequence[int] | None = None) -> Dataset:
    name = filters.get("snapshot", "")
    snapshot = next((each for each in study.snapshots.defer("methods") if each.name == name), None)
    if name and snapshot is None:
        known = study.snapshots.values_list("name", flat=True)
        raise UnknownScope(f"There is no snapshot {name!r}. The study's snapshots: {listed(known)}.")
    if only is None and (run := _chosen_run(study, filters)):
        judged = Q(id__in=run.sheets.values("episode_id")) | Q(id__in=run.sheets.values("second_id"))
        own = study.episodes.filter(Q(run=run) | judged)
        both = study.episodes.filter(Q(id__in=own.values("id")) | Q(id__in=own.values("companion_id")))
        # A subquery, since a run can hold more ids than a statement takes.
        only = cast(Sequence[int], both.values("id"))
    return Dataset(ReportSource(study, snapshot, only), filters)


def _chosen_run(study: Study, filters: Mapping[str, str]) -> Run | None:
    if not (asked := filters.get("run")):
        return None
    known = {str(id_): id_ for id_ in study.runs.values_list("id", flat=True)}
    if asked not in known:
        raise UnknownScope(f"There is no run {asked!r}. The study's runs: {listed(known)}.")
    return study.runs.get(id=known[asked])


def remembered_for(study: Study, key: object, compute: Callable[[], T]) -> T:
    """`study` was read before the stamps are, so what it says is part of the key."""
    fields = [getattr(study, field.attname) for field in Study._meta.concrete_fields]
    return remembered(study.id, (fields, key), compute)


def remembered_report(key: str, study: Study, filters: Mapping[str, str]) -> BuiltReport:
    """As `build` gives it, but built again only once the study has changed."""
    return remembered_for(study, (key, dict(filters)), lambda: build(get_report(key), study, filters))


def build(report: ReportDefinition, study: Study, filters: Mapping[str, str]) -> BuiltReport:
    dataset = open_dataset(study, filters)
    chosen_run = _chosen_run(study, filters)
    # It stays in the address, so that going on to the whole study keeps the run's version.
    own_prompts = prompts_of(chosen_run) if chosen_run else []
    filters = {**{menu.key: menu.chosen for menu in own_prompts}, **filters}
    prompts = _prompt_menus(report, dataset.source, filters)
    source = under_chosen_prompts(dataset.source, prompts)
    references = reference.reference_menus(dataset, filters) if _takes_a_reference(report) else []
    adjudicated = any(menu.chosen == reference.ADJUDICATED for menu in references)
    fields = {} if report.group == PAPER else metadata.metadata_fields(source)
    described = metadata.metadata_menus(fields, filters)
    values = {menu.title: menu.chosen for menu in described if menu.chosen}
    dataset = Dataset(metadata.narrowed_by(source, fields, values), filters, adjudicated=adjudicated)
    sections = report.build(dataset, filters)
    menus = {menu.key: menu for section in sections for menu in section.filters}
    if report.key in GROUPED and (fields or filters.get("by")):
        menus["by"] = grouping_menu(fields, filters)
        if field := menus["by"].chosen:
            sections = _by_group(report, dataset, field, filters)
    if study.simulated:
        sections = [as_simulated(section) for section in sections]
    names = {name: name for name in study.snapshots.order_by("-id").values_list("name", flat=True)}
    snapshots = Filter("snapshot", "Data", {"": "Current"} | names, filters.get("snapshot", ""))
    told_of = [menu for menu in prompts if _reads(report, protocol_of(menu))]
    # One that was chosen stays in the address, for the next report.
    prompts = [menu for menu in prompts if menu in told_of or menu.key in filters]
    notices = [*map(prompt_notice, told_of), *_notices(dataset)]
    if references and (sentence := reference.reference_sentence(dataset)):
        notices.append(sentence)
    if values:
        told = listed(f"{field} is “{value}”" for field, value in values.items())
        notices.append(f"These figures rest on the episodes whose {told}.")
    if report.protocol and not any(section.rows for section in sections):
        # A dashboard sees only what counts, so it can't tell failed work from work that was never started.
        reasons = left_out(dataset, report.protocol), unfinished_judging(dataset, report.protocol)
        notices += filter(None, reasons)
    scope = [snapshots, *dataset.version_menus, *prompts, *references, *described]
    scope += [own for own in own_prompts if all(own.key != menu.key for menu in prompts)]
    if run := filters.get("run"):
        scope.append(Filter("run", "Episodes", {"": "The whole study", run: f"Run {run}"}, run))
        notices.append(f"These figures rest on the episodes of run {run} alone.")
    return BuiltReport(sections, scope, list(menus.values()), notices)


def _reads(report: ReportDefinition, protocol: str) -> bool:
    return report.any_protocol or report.protocol in ("", protocol)


def _takes_a_reference(report: ReportDefinition) -> bool:
    """Those that set a judge beside people, and the methods that describe them."""
    return report.group == TRUST or report.key in ("corrected", "categories", "methods", "behind")


def _by_group(
    report: ReportDefinition, dataset: Dataset, field: str, filters: Mapping[str, str]
) -> list[Section]:
    fields = metadata.metadata_fields(dataset.source)
    groups = {}
    for value in fields.get(field, ()):
        part = dataset.part(metadata.narrowed_by(dataset.source, fields, {field: value}))
        groups[value] = report.build(part, filters)
    return grouped(report.key, field, groups, filters)


def _prompt_menus(report: ReportDefinition, source: ReportSource, filters: Mapping[str, str]) -> list[Filter]:
    """Reports on raters read every episode. A report without a group reads what the link to it says."""
    if report.group in (TRUST, PAPER) or report.every_version:
        return []
    return [menu for menu in prompt_menus(source, filters) if report.group or menu.key in filters]


def episode_sections(episode: Episode) -> list[Section]:
    """The protocol's charts of one episode. Only it and its companion are read."""
    dataset = open_dataset(episode.study, {}, [episode.id, *filter(None, [episode.companion_id])])
    if episode.id not in dataset.ids:
        return []
    sections = stored_protocol(episode.protocol).episode_sections(dataset, episode.id)
    return [as_simulated(section) for section in sections] if episode.study.simulated else sections


def _notices(dataset: Dataset) -> list[str]:
    notices = [
        f"The rubric {menu.title} has ratings under {len(menu.options)} versions, which are never pooled. "
        f"These figures use version {menu.chosen} ({menu.key}={menu.chosen})."
        for menu in dataset.version_menus
    ]
    if snapshot := dataset.source.snapshot:
        notices.append(
            f"These are the figures of the snapshot {snapshot.name}, of {snapshot.created_at:%d %B %Y}."
        )
        whole = replace(dataset.source, prompts={}, only=None)
        episodes = snapshot.episode_count - whole.episodes().count()
        sheets = snapshot.sheet_count - whole.sheets().count() - whole.preferences().count()
        if episodes or sheets:
            gone = f"{counted(episodes, 'episode')} and {counted(sheets, 'sheet')}"
            notices.append(f"Withdrawals have since taken {gone} out of it, so its figures may have changed.")
    return notices
