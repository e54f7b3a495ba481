"""People's ratings on one scale, as arrays."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from socialeval.stats.arrays import Floats, Ints, Mask, divide, sums_by, value_codes

Level = Literal["nominal", "ordinal", "interval"]


@dataclass(frozen=True)
class Panel:
    """`item`, `rater` and `value` are parallel, with one position for each item that a person rated.

    Items are numbered from 0, and `cluster` gives each one's scenario. A judge's scores go with a panel
    as one float for each item, NaN where it gave none.
    """

    level: Level
    cluster: Ints
    item: Ints
    rater: Ints
    value: Floats

    @cached_property
    def raters_per_item(self) -> Ints:
        return np.bincount(self.item, minlength=len(self.cluster))

    @cached_property
    def mean(self) -> Floats:
        return divide(sums_by(self.item, self.value, len(self.cluster)), self.raters_per_item)

    @cached_property
    def rest(self) -> Floats:
        """For each rating, the mean of the other people's ratings of its item."""
        totals = sums_by(self.item, self.value, len(self.cluster))
        return divide(totals[self.item] - self.value, self.raters_per_item[self.item] - 1)

    @property
    def rated_items(self) -> int:
        return int(np.count_nonzero(self.raters_per_item))

    def among(self, items: Mask) -> Self:
        """The ratings of these items. Items keep their numbers."""
        keep = items[self.item]
        return replace(self, item=self.item[keep], rater=self.rater[keep], value=self.value[keep])

    def shared(self) -> Self:
        """The ratings of items that two or more people rated."""
        return self.among(self.raters_per_item > 1)

    def by_rater(self) -> Iterator[Ints]:
        """The positions of each person's ratings."""
        order = np.argsort(self.rater, kind="stable")
        if len(order):
            yield from np.split(order, np.flatnonzero(np.diff(self.rater[order])) + 1)

    def matches(self, values: Floats) -> Ints:
        """For each rating, how many of its item's ratings equal the value at the same position."""
        codes, distinct = value_codes(np.concatenate([self.value, values]))
        cells, own = np.unique(np.tile(self.item, 2) * distinct + codes, return_inverse=True)
        return np.bincount(own[: len(values)], minlength=len(cells))[own[len(values) :]]
