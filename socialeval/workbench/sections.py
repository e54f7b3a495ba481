"""The workbench's tables, for its page and its command."""

from collections.abc import Sequence
from urllib.parse import urlencode

from django.db.models import Count, Q, Sum
from django.utils.text import Truncator

from socialeval.common.wording import counted
from socialeval.models.calls import ModelCall
from socialeval.models.episodes import Event
from socialeval.models.ratings import Rater, Rubric
from socialeval.protocols.sections import Column, Row, Section, figure
from socialeval.reports.data.sources import ReportSource
from socialeval.reports.splits import judges_edited_before_split, tried_on_held_out
from socialeval.workbench.changes import NOTICEABLE, Change, agreement, pearson
from socialeval.workbench.examples import keys_of
from socialeval.workbench.labels import (
    HELD_OUT,
    LabelledItem,
    disagreements,
    labelled_items,
    reasons,
    reference_notes,
)
from socialeval.workbench.versions import adopted, summary, versions_of

MOST_LISTED = 15
MOST_QUOTED = 200
AGREEMENT = (
    "Agreement runs from 0 to 100. For a number it is 100 less the distance from people's mean, in percent "
    "of the scale's range. For a category or a preference it is the share of people who chose the same. "
    "Intervals are 95%, and resample scenarios."
)


def _columns(**titles: str) -> list[Column]:
    return [Column(key, title) for key, title in titles.items()]


def versions_section(rubric: Rubric, tuning: Sequence[LabelledItem]) -> Section:
    chosen, tried, rows = adopted(rubric), tried_on_held_out(rubric), list[Row]()
    for rater in versions_of(rubric):
        own = rater.sheets.filter(rubric=rubric)
        spent = ModelCall.objects.filter(sheet__in=own).aggregate(
            dollars=Sum("cost"), unpriced=Count("id", filter=Q(cost=None, error=""))
        )
        cost = 0.0 if rater.derived else None if spent["unpriced"] else spent["dollars"]
        sheets, found = own.countable_under(rubric).count(), agreement(tuning, rater.name)
        standing = ["adopted"] * (rater == chosen) + ["tried on held-out"] * (rater.name in tried)
        rows.append(
            {
                "judge": rater.name,
                "wording": summary(rater),
                "based_on": rater.based_on.name if rater.based_on else None,
                "n": found.n,
                **figure("agreement", found.scaled(100)),
                "sheets": sheets,
                "cost": cost,
                "cost_per_100": 100 * cost / sheets if cost is not None and sheets else None,
                "standing": ", ".join(standing) or None,
            }
        )
    columns = _columns(judge="Version", wording="What it is", n="n", agreement="Agreement", sheets="Sheets")
    columns += [Column("cost", "Spent, $", 3), Column("cost_per_100", "$ per 100 sheets", 3)]
    sentence = "Agreement is on the labelled tuning items that each has judged."
    return Section(
        "versions",
        "Versions",
        sentence,
        [*columns, Column("standing", "Standing")],
        rows,
        notes=[AGREEMENT, *reference_notes(rubric)],
    )


def item_link(rubric: Rubric, item: LabelledItem) -> str:
    """Relative to the study's reports."""
    version = {f"version_{rubric.key}": rubric.version}
    if len(item.episodes) == 2:
        return f"episodes/{item.episodes[0]}/{item.episodes[1]}/?{urlencode(version)}"
    return f"item/{item.episodes[0]}/?{urlencode({'rubric': rubric.key, **item.slot._asdict(), **version})}"


def about(item: LabelledItem) -> str:
    axes = {"seat": item.slot.seat, "turn": item.slot.turn, "topic": item.slot.topic}
    return ", ".join([item.scale.title, *(f"{axis} {value}" for axis, value in axes.items() if value)])


def _said(item: LabelledItem) -> str:
    """The start of the rated turn. "" for an item that is about no turn."""
    if not item.slot.turn:
        return ""
    turn = Event.objects.filter(episode=item.episodes[0], turn=item.slot.turn).first()
    return Truncator(turn.text).chars(MOST_QUOTED) if turn else ""


def _item_columns(rows: Sequence[Row]) -> list[Column]:
    text = {"text": "Text"} if any(row["text"] for row in rows) else {}
    return _columns(episode="Episode", item="Item", **text)


def _item_row(rubric: Rubric, item: LabelledItem) -> dict[str, str]:
    return {
        "episode": " and ".join(keys_of(item.episodes)),
        "episode_link": item_link(rubric, item),
        "item": about(item),
        "text": _said(item),
        "people": ", ".join(map(item.written, item.people)),
    }


def disagreements_section(rubric: Rubric, tuning: Sequence[LabelledItem], judge: Rater) -> Section:
    apart, rows = disagreements(tuning, judge.name), list[Row]()
    for item in apart[:MOST_LISTED]:
        given = [reason for reason in reasons(rubric, item, judge) if reason.text]
        rows.append(
            _item_row(rubric, item)
            | {
                "judge": item.written(item.judges[judge.name]),
                "judge_reasons": " / ".join(r.text for r in given if not r.is_person),
                "people_reasons": " / ".join(
                    f"({'n/a' if r.value is None else item.written(r.value)}) {r.text}"
                    for r in given
                    if r.is_person
                ),
            }
        )
    judged = sum(judge.name in item.judges for item in tuning)
    sentence = f"{judge.name} differs from people on {len(apart):,} of {counted(judged, 'tuning item')}."
    if not judged:
        sentence = f"{judge.name} has judged no labelled tuning item yet. Try it first."
    columns = _item_columns(rows) + _columns(judge="Judge", people="People")
    columns += _columns(judge_reasons="The judge's reasons", people_reasons="People's reasons")
    return Section("disagreements", "The largest disagreements", sentence, columns, rows)


def _change_section(key: str, title: str, change: Change, sentence: str, notes: Sequence[str]) -> Section:
    rows: list[Row] = []
    for own in change.by_scale():
        row: Row = {"scale": own.items[0].scale.title, "n": len(own.items), "before": None, "after": None}
        figures = figure("before", agreement(own.items, own.before).scaled(100))
        figures |= figure("after", agreement(own.items, own.after).scaled(100))
        figures |= figure("change", own.in_agreement.scaled(100))
        if own.items[0].is_number:
            figures |= figure("pearson_before", pearson(own.items, own.before))
            figures |= figure("pearson_after", pearson(own.items, own.after))
            figures |= figure("pearson_change", own.in_pearson)
        rows.append({**row, **figures})
    columns = _columns(scale="Scale", n="n")
    columns += [
        Column(k, t, 1) for k, t in {"before": "Before", "after": "After", "change": "Change"}.items()
    ]
    if any(item.is_number for item in change.items):
        columns += _columns(pearson_before="r before", pearson_after="r after", pearson_change="Change in r")
    if len(rows) > 1:
        whole = figure("change", change.in_agreement.scaled(100)) | figure(
            "pearson_change", change.in_pearson
        )
        for side, judge in (("before", change.before), ("after", change.after)):
            whole |= figure(side, agreement(change.items, judge).scaled(100))
        rows.insert(0, {"scale": "All scales", "n": len(change.items), **whole})
        notes = [*notes, "The verdict rests on all scales together. A single scale may stand out by chance."]
    return Section(key, title, sentence, columns, rows, notes=notes)


def _nothing_to_compare(change: Change, side: str) -> str:
    if change.before == change.after:
        return "There is nothing to compare yet. Make a version from this one, or compare it with another."
    return "" if change.items else f"The two versions share no judged {side} item yet."


def trial_sections(
    rubric: Rubric, tuning: Sequence[LabelledItem], judge: Rater, against: Rater
) -> list[Section]:
    change, title = Change(tuning, against.name, judge.name), f"On tuning items, against {against.name}"
    if reason := _nothing_to_compare(change, "tuning"):
        return [Section("trial", title, reason)]
    fixed, broken = change.fixed, change.broken
    rows: list[Row] = [
        {"outcome": outcome, **_item_row(rubric, item)}
        | {"before": item.written(item.judges[against.name]), "after": item.written(item.judges[judge.name])}
        for outcome, items in (("fixed", fixed), ("broke", broken))
        for item in items[:MOST_LISTED]
    ]
    flattering = (
        "A version was written with these items in view, so they flatter it. Confirm it on the others."
    )
    return [
        _change_section("trial", title, change, change.figures, [flattering]),
        Section(
            "items",
            "What it fixed and broke",
            f"It fixed {counted(len(fixed), 'item')} and broke {len(broken):,}.",
            _columns(outcome="Outcome")
            + _item_columns(rows)
            + _columns(people="People", before="Before", after="After"),
            rows,
            notes=[
                f"Moves of {100 * NOTICEABLE:g} points or more count. Up to {MOST_LISTED} of each are listed."
            ],
        ),
    ]


def confirmation_section(rubric: Rubric, judge: Rater, against: Rater) -> Section:
    """Held-out labels are read only for a version that has been counted as tried on them."""
    title, tried = f"On held-out items, against {against.name}", tried_on_held_out(rubric)
    count = f"Versions tried on the held-out labels so far: {len(tried)}."
    if not rubric.confirmations.filter(rater=judge).exists():
        return Section("confirmation", title, f"{judge.name} has not been confirmed. {count}")
    change = Change(labelled_items(rubric, HELD_OUT), against.name, judge.name)
    if reason := _nothing_to_compare(change, "held-out"):
        return Section("confirmation", title, f"{reason} {count}")
    if len(tried) > 1:
        count += " The best of several looks better than it is, and the interval doesn't allow for that."
    if judge.name in judges_edited_before_split(ReportSource(rubric.study)):
        count += " Its wording was edited before the split, so these items are not held out from it."
    return _change_section(
        "confirmation", title, change, f"{change.verdict} {change.figures} {count}", reference_notes(rubric)
    )
