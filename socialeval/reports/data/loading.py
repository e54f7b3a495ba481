"""One rubric's stored ratings, as a table of columns."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from socialeval.models.ratings import Rater, Rubric, Sheet
from socialeval.protocols.rating.values import is_unordered
from socialeval.protocols.rubrics import Scale, Total
from socialeval.reports.data.sources import ReportSource
from socialeval.reports.data.table import (
    RaterInfo,
    RatingColumns,
    RatingTable,
    ScaleRatings,
    encode,
    groups,
)
from socialeval.stats.arrays import Ints, combine, sums_by


def load_table(source: ReportSource, rubric: Rubric, episode_ids: Ints, scenario: Ints) -> RatingTable:
    """`episode_ids` is sorted, and the table numbers episodes by their position in it."""
    own = source.sheets_under(rubric)
    listed = own.values_list("id", "episode_id", "rater_id", "repeat", "picked")
    # Rating goes on while a report is read, so a sheet counts only if every query saw it.
    position = {episode_id: index for index, episode_id in enumerate(episode_ids.tolist())}
    sheets = {
        sheet: (position[episode], rater, repeat, picked in Sheet.AT_RANDOM)
        for sheet, episode, rater, repeat, picked in listed
        if episode in position
    }
    # Most sheets of a rubric have the same slots, so each list of slots is decoded once.
    layouts: dict[tuple[str, ...], int] = {}
    facts, layout, values = [], [], []
    for packed in source.packed(own):
        if packed.sheet_id in sheets and packed.values != "[]":
            facts.append(sheets[packed.sheet_id])
            layout.append(layouts.setdefault(packed[1:5], len(layouts)))
            values.append(packed.values[1:-1])
    decoded = [[json.loads(axis) for axis in slots] for slots in layouts]
    scales, seats, turns, topics = ([x for slots in decoded for x in slots[axis]] for axis in range(4))
    sizes = np.array([len(slots[0]) for slots in decoded], np.intp)
    slot, sheet = _expand(sizes, np.array(layout, np.intp))

    episode, rater_id, repeat, at_random = np.array(facts, np.intp).reshape(-1, 4).T
    known = Rater.objects.filter(study=source.study).values_list("id", "name", "kind")
    names = {id_: RaterInfo(name, kind) for id_, name, kind in known}  # type: ignore[arg-type]
    rater, raters = encode([names[id_] for id_ in rater_id.tolist()])
    (scale, scale_keys), (seat, seat_keys), (topic, topic_keys) = (
        encode(scales),
        encode(seats),
        encode(topics),
    )
    turn = np.array(turns, np.intp)
    value = np.fromstring(",".join(values).replace("null", "nan"), sep=",")

    def columns(positions: Ints) -> RatingColumns:
        """A scale at a time, so that no rating is held twice."""
        own_sheet, own_slot = sheet[positions], slot[positions]
        return RatingColumns(
            episode=episode[own_sheet],
            seat=seat[own_slot],
            turn=turn[own_slot],
            topic=topic[own_slot],
            rater=rater[own_sheet],
            repeat=repeat[own_sheet],
            value=value[positions],
            at_random=at_random[own_sheet].astype(bool),
        )

    by_key = {scale_keys[code]: positions for code, positions in groups(scale[slot])}
    failed = Counter(source.failed_sheets().filter(rubric=rubric).values_list("rater__name", flat=True))
    rated = [
        ScaleRatings(each, rubric.key, rubric.version, columns(by_key[each.key]), failed)
        for each in rubric.wording.stored_scales
        if each.key in by_key
    ]
    return RatingTable(scenario, seat_keys, topic_keys, raters, rated)


def _expand(sizes: Ints, layout: Ints) -> tuple[Ints, Ints]:
    """For each rating, its position among all the layouts' slots, and its sheet's position."""
    lengths = sizes[layout]
    sheet = np.repeat(np.arange(len(layout)), lengths)
    offset = (np.cumsum(sizes) - sizes)[layout] - (np.cumsum(lengths) - lengths)
    return np.arange(len(sheet)) + offset[sheet], sheet


def total_ratings(total: Total, rated: Sequence[ScaleRatings]) -> ScaleRatings | None:
    """The mean of the total's scales, wherever one sheet gives them all. Unordered categories have none."""
    parts = [each for each in rated if each.scale.key in total.scales]
    if len(parts) < len(total.scales) or any(is_unordered(p.scale, p.ratings.value) for p in parts):
        return None
    finite = [np.isfinite(part.reference.value) for part in parts]

    def column(name: str) -> NDArray[Any]:
        """One at a time, since all of them would double the table."""
        return np.concatenate([getattr(p.reference, name)[own] for p, own in zip(parts, finite, strict=True)])

    slot = column("episode")
    for name in ("seat", "turn", "topic", "rater", "repeat"):
        slot, first = combine(slot, column(name))
    value = sums_by(slot, column("value"), len(first)) / len(parts)
    low, high = np.mean([(part.scale.low, part.scale.high) for part in parts], axis=0).tolist()
    if total.percent:
        value, low, high = 100 * (value - low) / (high - low), 0, 100
    complete = np.bincount(slot, minlength=len(first)) == len(parts)
    scale = Scale(
        key=total.key,
        title=total.title,
        question=total.title,
        kind="numeric",
        low=low,
        high=high,
        level="interval",
        lower_is_better=all(part.scale.lower_is_better for part in parts),
        per=parts[0].scale.per,
    )
    given = RatingColumns(*(column(field.name)[first] for field in fields(RatingColumns)))
    ratings = replace(given, value=value).where(complete)
    return replace(parts[0], scale=scale, ratings=ratings, adjudicated=None)
