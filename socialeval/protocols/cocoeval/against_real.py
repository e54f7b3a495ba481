"""The main dashboard: each model's continuations beside what people really said at the same cuts."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from socialeval import stats
from socialeval.protocols import charts
from socialeval.protocols.cocoeval.labels import Labelling, labelling, rater_title, raters
from socialeval.protocols.cocoeval.rates import Count, finding, rate, rate_chart, rate_difference, verdict
from socialeval.protocols.cocoeval.rubrics import OVERALL
from socialeval.protocols.cocoeval.rules import LIVE, SCRIPT
from socialeval.protocols.results import EpisodeResult, Results, pooled
from socialeval.protocols.rubrics import Label, Scale
from socialeval.protocols.sections import (
    Cell,
    Column,
    Dashboard,
    Filter,
    Section,
    behind_link,
    choose,
    episode_link,
    figure,
    report_link,
)
from socialeval.stats import Estimate

ORIGINS = {"people": "Real conversations", "model": "Model-written conversations"}
NO_REFERENCE = "These conversations are model-written, so there is no human rate to compare with."
Row = dict[str, Cell]


class Simulation(NamedTuple):
    """The continuations by one model in one mode. A model-written script counts as one, with no player."""

    player: str
    condition: str
    episodes: list[EpisodeResult]
    # The address's filters that choose these episodes.
    chosen_by: dict[str, str]

    @property
    def title(self) -> str:
        return f"{self.player} ({self.condition})" if self.player else self.condition


class Compared(NamedTuple):
    own: Estimate
    human: Estimate
    difference: Estimate
    own_total: Count = (0, 0)
    human_total: Count = (0, 0)


def _build(results: Results, filters: Mapping[str, str]) -> list[Section]:
    episodes = [e for e in results.episodes("cocoeval") if e.condition != LIVE]
    present = {e.tags.get("origin") for e in episodes}
    origin = choose(filters, "origin", "Conversations", {k: v for k, v in ORIGINS.items() if k in present})
    episodes = [e for e in episodes if e.tags.get("origin") == origin.chosen]
    settings = {name: name.capitalize() for name in sorted({e.tags["setting"] for e in episodes})}
    setting = choose(filters, "setting", "Setting", {"": "All", **settings})
    episodes = [e for e in episodes if setting.chosen in ("", e.tags["setting"])]
    if not episodes:
        advice = "Nothing has been continued yet. Import or fetch conversations, then start a CoCoEval run."
        return [Section("rates", "Behaviours", advice)]
    tags = {f"tag_{menu.key}": menu.chosen for menu in (origin, setting) if menu.chosen}
    simulations = _simulations(episodes, tags)
    real = origin.chosen == "people"
    found = labelling(results, filters, {e.id for e in episodes})
    overall = _overall(results, simulations, real=real)
    if found is None:
        advice = "No turn has been labelled yet. Have a judge or annotators fill the behaviour rubric."
        return [Section("rates", "Behaviours", advice, filters=[origin, setting]), overall]
    return [_rates(simulations, found, [origin, setting], real=real), overall]


def _simulations(episodes: Sequence[EpisodeResult], tags: dict[str, str]) -> list[Simulation]:
    groups = defaultdict(list)
    for episode in episodes:
        player = next((seat.player for seat in episode.seats if seat.tested and seat.is_machine), "")
        if player or episode.condition == SCRIPT:
            groups[player, episode.condition].append(episode)
    found = []
    for (player, condition), own in sorted(groups.items(), key=lambda group: (not group[0][0], group[0])):
        chosen_by = {"protocol": "cocoeval", "condition": condition, **tags}
        found.append(Simulation(player, condition, own, chosen_by | ({"player": player} if player else {})))
    return found


def _pairs(simulation: Simulation, rated: Container[int]) -> list[tuple[EpisodeResult, int]]:
    return [
        (e, e.companion)
        for e in simulation.episodes
        if e.id in rated and e.companion and e.companion in rated
    ]


def _compare(simulation: Simulation, totals: Mapping[int, Count], *, real: bool) -> Compared:
    """`totals` holds each rated episode's sum and count. Where there are pairs, only pairs count."""
    pairs = _pairs(simulation, totals) if real else []
    own = [episode for episode, _ in pairs] or [e for e in simulation.episodes if e.id in totals]
    meetings = [episode.scenario for episode in own]
    sums, counts = [totals[e.id][0] for e in own], [totals[e.id][1] for e in own]
    mean, total = stats.ratio(sums, counts, meetings), (sum(sums), sum(counts))
    if not pairs:
        none = Estimate.undefined("the real continuations are not rated" if real else "no human reference")
        return Compared(mean, none, none, total)
    human_sums, human_counts = zip(*(totals[reference] for _, reference in pairs), strict=True)
    human = stats.ratio(human_sums, human_counts, meetings)
    difference = stats.ratio_difference(sums, counts, human_sums, human_counts, meetings)
    return Compared(mean, human, difference, total, (sum(human_sums), sum(human_counts)))


def _rate(simulation: Simulation, found: Labelling, label: Label, *, real: bool) -> Compared:
    totals = {episode: (sum(marks.values()), len(marks)) for episode, marks in found.marks[label.key].items()}
    own, human, difference, own_total, human_total = _compare(simulation, totals, real=real)
    difference = rate_difference(difference, own_total, human_total)
    return Compared(rate(own, own_total), rate(human, human_total), difference)


def _cells(key: str, compared: Compared, link: str) -> Row:
    """`link` lists the simulation's own ratings."""
    paired = compared.human.value is not None
    own_link, human_link = (f"{link}&paired=own", f"{link}&paired=companion") if paired else (link, "")
    return {
        "n": compared.own.n,
        "meetings": compared.own.clusters,
        **figure(key, compared.own, own_link),
        **figure(f"human_{key}", compared.human, human_link),
        **figure("difference", compared.difference, own_link if paired else ""),
        "verdict": verdict(compared.difference),
    }


def _columns(key: str, title: str, digits: int, *, real: bool) -> list[Column]:
    against = [
        Column(f"human_{key}", "People", digits),
        Column("difference", "Difference", digits),
        Column("verdict", "Verdict"),
    ]
    size = [Column("n", "Cuts"), Column("meetings", "Meetings")]
    return [Column(key, title, digits), *(against if real else []), *size]


def _rates(simulations: list[Simulation], found: Labelling, menus: list[Filter], *, real: bool) -> Section:
    rows: list[Row] = []
    marks = []
    sentences = []
    for simulation in simulations:
        verdicts = {}
        for label in found.labels:
            compared = _rate(simulation, found, label, real=real)
            if compared.own.value is None:
                continue
            link = found.link(label, **simulation.chosen_by)
            who: Row = {"player": simulation.player or None, "condition": simulation.condition}
            what: Row = {"rater": found.rater, "scale": label.key, "behaviour": label.title}
            rows.append(who | what | _cells("rate", compared, link))
            shown = compared.difference if real else compared.own
            marks.append(charts.Interval(label.title, shown, simulation.title, str(rows[-1]["rate_link"])))
            verdicts[label.title] = verdict(compared.difference)
        sentences.append(finding(simulation.title, verdicts))
    if real:
        sentence = " ".join(filter(None, sentences)) or (
            "There is no verdict yet: it needs labels on both the simulated and the real continuation, "
            "in two or more meetings."
        )
        chart = charts.intervals(marks, "Model minus people, per 100 turns", reference=0)
    else:
        sentence, chart = f"{NO_REFERENCE} Import real ones to get a verdict.", rate_chart(marks)
    names = [Column("player", "Model"), Column("condition", "Mode"), Column("behaviour", "Behaviour")]
    notes = [
        f"Rates are turns with the behaviour per 100 turns, as labelled by {found.rater_title}. Where "
        "annotators differ, a turn counts by the share who marked it. The 95% intervals resample "
        "meetings.",
        "A good simulation is neither under nor over. A cut counts when both of its continuations are "
        "labelled, so the human rate can differ between rows. “Not distinguishable” is no proof of a match, "
        "and no allowance is made for the number of comparisons. More meetings narrow the intervals most.",
    ]
    return Section(
        "rates",
        "Behaviours per 100 turns",
        sentence,
        [*names, *_columns("rate", "Rate", 1, real=real)],
        rows,
        chart,
        notes if real else notes[:1],
        [*found.menus, *menus],
        action=("Judge against annotators", report_link("agreement", rubric=found.rubric)),
    )


def _overall(results: Results, simulations: list[Simulation], *, real: bool) -> Section:
    ratings = pooled(results.ratings(OVERALL.key))
    rows: list[Row] = []
    for rater in raters(ratings):
        for scale in OVERALL.scales:
            own = (r for r in ratings if (r.rater, r.scale) == (rater, scale.key))
            totals = {r.episode: (r.value, 1) for r in own if r.value is not None}
            for simulation in simulations:
                if (compared := _compare(simulation, totals, real=real)).own.value is not None:
                    rows.append(_overall_row(simulation, rater, scale, compared))
    title = "Overall scores, from 1 to 5"
    if not rows:
        return Section("overall", title, f"Nobody has filled the rubric “{OVERALL.title}” yet.")
    decided = [row["verdict"] for row in rows if row["verdict"]]
    apart = sum(word != "not distinguishable" for word in decided)
    sentence = (
        f"The overall scores tell a model from people in {apart} of {len(decided)} comparisons."
        if decided
        else "There is no verdict: it needs real continuations, rated in two or more meetings."
    )
    names = {"player": "Model", "condition": "Mode", "title": "Scale", "rated_by": "Rated by"}
    columns = [*(Column(*name) for name in names.items()), *_columns("mean", "Score", 2, real=real)]
    notes = [
        "A score for a whole conversation can hide gaps in single behaviours, so read it with the rates."
    ]
    return Section("overall", title, sentence, columns, rows, notes=notes)


def _overall_row(simulation: Simulation, rater: str, scale: Scale, compared: Compared) -> Row:
    own, human = (estimate.within(scale.low, scale.high) for estimate in compared[:2])
    link = behind_link(**simulation.chosen_by, rubric=OVERALL.key, scale=scale.key, rater=rater)
    who: Row = {"player": simulation.player or None, "condition": simulation.condition}
    what: Row = {"rater": rater, "rated_by": rater_title(rater), "scale": scale.key, "title": scale.title}
    return who | what | _cells("mean", Compared(own, human, compared.difference), link)


def episode_sections(results: Results, episode: int) -> list[Section]:
    """One continuation's counts beside those of its reference."""
    own = next((e for e in results.episodes("cocoeval") if e.id == episode), None)
    if not own or not own.companion or not (found := labelling(results, {}, {episode, own.companion})):
        return []
    real = own.tags.get("origin") == "people"
    rows = []
    for label in found.labels:
        row: Row = {"behaviour": label.title}
        for key, shown in (("own", episode), ("reference", own.companion)):
            marks = found.marks[label.key].get(shown, {})
            row[key] = sum(marks.values()) if marks else None
            row[f"{key}_link"] = episode_link(
                shown, min((t for t, value in marks.items() if value), default=0)
            )
        rows.append(row)
    reference = "What people really said" if real else "The model-written script"
    columns = [Column("behaviour", "Behaviour"), Column("own", "Here", 1), Column("reference", reference, 1)]
    sentence = f"Turns with each behaviour after this cut, as labelled by {found.rater_title}."
    return [Section("behaviours", "Behaviours", sentence, columns, rows)]


DASHBOARD = Dashboard(
    "behaviours",
    "Behaviours: simulated against real",
    _build,
    "Each model's rates beside the real continuation's.",
)
