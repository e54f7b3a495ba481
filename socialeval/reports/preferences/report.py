"""A study's preferences: the report, the pairs behind its figures, and their part of the agreement report."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from socialeval.common.wording import counted
from socialeval.protocols.results import HUMANS
from socialeval.protocols.rubrics import PREFERENCES
from socialeval.protocols.sections import Column, Filter, Row, Section, choose, report_link
from socialeval.reports.data.dataset import Dataset
from socialeval.reports.listing import EXPLORE
from socialeval.reports.preferences.judgments import Preferences
from socialeval.reports.preferences.sections import ORIENTATION, preference_sections
from socialeval.reports.preferences.stored import stored_preferences, why_no_preferences
from socialeval.stats.arrays import Mask

MOST_LISTED = 500
PAIR_FILTERS = (
    *("rubric", "scale", "split", "rater", "judge", "player", "opponent"),
    *("outcome", "people_said", "judge_said"),
)


def pairs_link(found: Preferences, **filters: str) -> str:
    return report_link("pairs", rubric=found.items.rubric, scale=found.items.scale.key, **filters)


def _chosen(dataset: Dataset, filters: Mapping[str, str]) -> tuple[list[Preferences], list[Filter]]:
    found = stored_preferences(dataset, filters)
    titles = {each.items.rubric: dataset.pairwise_rubrics[each.items.rubric].wording.title for each in found}
    rubric = choose(filters, "rubric", "Rubric", {"": "All rubrics"} | titles)
    found = [each for each in found if rubric.chosen in ("", each.items.rubric)]
    scales = {each.items.scale.key: each.items.scale.title for each in found}
    scale = choose(filters, "scale", "Question", {"": "All questions"} | scales)
    return [each for each in found if scale.chosen in ("", each.items.scale.key)], [rubric, scale]


def preferences(dataset: Dataset, filters: Mapping[str, str]) -> list[Section]:
    found, menus = _chosen(dataset, {key: value for key, value in filters.items() if key != "split"})
    if not found:
        return [Section("preferences", "Who is preferred?", why_no_preferences(dataset))]
    raters = {name: name for each in found for name in each.scores}
    rater = choose(filters, "rater", "Rater", {"": "All raters"} | raters)
    first, *others = preference_sections(found, pairs_link, rater.chosen)
    notes = list(first.notes)
    if failed := dataset.source.failed_preferences().count():
        notes.append(
            f"Judging failed on {counted(failed, 'sheet')}, whose pairs are left out for that judge."
        )
    return [replace(first, filters=[*menus, rater], notes=notes), *others]


def pairs_behind(dataset: Dataset, filters: Mapping[str, str]) -> list[Section]:
    questions, _ = _chosen(dataset, filters)
    if not questions:
        return [Section("pairs", "Pairs", why_no_preferences(dataset))]
    found, items = questions[0], questions[0].items
    kept = _kept(found, filters)
    rows = [_pair_row(found, position, filters) for position in np.flatnonzero(kept)[:MOST_LISTED].tolist()]
    columns = [Column("scenario", "Scenario"), Column("first", "First"), Column("second", "Second")]
    columns += [Column("people", "People"), *(Column(f"judge[{name}]", name) for name in items.judges)]
    shown = f", of which the first {MOST_LISTED} are listed" if kept.sum() > MOST_LISTED else ""
    sentence = f"{counted(int(kept.sum()), 'pair')}{shown}. A scenario's name opens the two side by side."
    chosen = {key: filters[key] for key in PAIR_FILTERS if filters.get(key)}
    action = (EXPLORE, report_link("behind", of="pairs", **chosen)) if rows else None
    title = f"Pairs: {items.scale.title}"
    return [Section("pairs", title, sentence, columns, rows, notes=[ORIENTATION], action=action)]


def episodes_of_pairs(dataset: Dataset, filters: Mapping[str, str]) -> tuple[list[int], str]:
    """Both episodes of every pair that `pairs_behind` counts, and what they are."""
    questions, _ = _chosen(dataset, filters)
    ids = [
        found.pairs[position].ids
        for found in questions[:1]
        for position in np.flatnonzero(_kept(found, filters)).tolist()
    ]
    return [id_ for both in ids for id_ in both], counted(len(ids), "pair")


def _kept(found: Preferences, filters: Mapping[str, str]) -> Mask:
    scores = found.scores
    items, judge, nobody = found.items, filters.get("judge", ""), np.full(len(found.pairs), np.nan)
    wanted = {filters[key] for key in ("player", "opponent") if filters.get(key)}
    kept = np.array([wanted <= set(pair.players) for pair in found.pairs])
    for name in filter(None, [filters.get("rater"), judge, judge and HUMANS]):
        kept &= np.isfinite(scores.get(name, nobody))
    if filters.get("outcome") == "changed":
        kept &= found.changed.get(filters.get("rater", ""), nobody) == 1
    if said := filters.get("judge_said"):
        kept &= items.judges.get(judge, nobody) == items.scale.code(said)
    if said := filters.get("people_said"):
        kept &= np.isin(np.arange(len(kept)), items.people.item[items.people.value == items.scale.code(said)])
    return kept


def _pair_row(found: Preferences, position: int, filters: Mapping[str, str]) -> Row:
    pair, items = found.pairs[position], found.items
    people = items.people.value[items.people.item == position]
    votes = [f"{word} ({n})" for code, word in enumerate(PREFERENCES) if (n := int((people == code).sum()))]
    return {
        "scenario": pair.scenario,
        "scenario_link": report_link(f"episodes/{pair.ids[0]}/{pair.ids[1]}"),
        **dict(zip(("first", "second"), pair.players, strict=True)),
        **dict(zip(("first_episode", "second_episode"), pair.episodes, strict=True)),
        "people": ", ".join(votes) or None,
        **{
            f"judge[{name}]": None if np.isnan(values[position]) else PREFERENCES[int(values[position])]
            for name, values in items.judges.items()
        },
    }
