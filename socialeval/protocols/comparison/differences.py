"""Differences between players: like for like, claimed together, and tried against what is missing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from socialeval.protocols.comparison.cells import Cell, Match, Measure
from socialeval.stats import Estimate
from socialeval.stats.arrays import TOLERANCE, Floats, Ints, sums_by
from socialeval.stats.bootstrap import Bootstrap
from socialeval.stats.simultaneous import Contrast, Family


@dataclass(frozen=True)
class Difference:
    first: str
    second: str
    # First minus second. Its interval holds together with those of the other differences.
    estimate: Estimate
    lower_is_better: bool = False
    # Whether it is over shared cells. If not, it is a claim only where assignment was random.
    paired: bool = False
    comparable: bool = False
    # 1 or -1 where the first is clearly higher or lower.
    sign: int = 0
    p_adjusted: float | None = None
    # The shared cells, and those that only one of the two has.
    cells: int = 0
    left_out: int = 0
    # The shared cells in which the first did better, equally well and worse.
    wins: int = 0
    ties: int = 0
    losses: int = 0
    # The two players' missing observations.
    missing: int = 0
    # For a gap that the scores show: what is left when each missing one takes the value worst for it.
    worst_case: Estimate | None = None
    # For an open case: how many more cells would find a gap of this size in four studies of five.
    more_cells: int | None = None
    # Without a shared cell: the fields of `Cell` that keep the two apart.
    apart: tuple[str, ...] = ()

    @property
    def clear(self) -> bool:
        return self.sign != 0

    @property
    def better(self) -> int:
        """1 or -1 where the first is clearly better or worse."""
        return -self.sign if self.lower_is_better else self.sign

    def reversed(self) -> "Difference":
        return replace(
            self,
            first=self.second,
            second=self.first,
            estimate=_negated(self.estimate),
            sign=-self.sign,
            wins=self.losses,
            losses=self.wins,
            worst_case=self.worst_case and _negated(self.worst_case),
        )


def differences(pairs: Sequence[tuple[Measure, str, str]], *, random: bool = False) -> list[Difference]:
    """First minus second, for each measure and two players. All of them together are wrong 5% of the time.

    `random` is the researcher's word that conversations were assigned to players at random.
    """
    measures = {id(measure): measure for measure, _, _ in pairs}
    scenarios = sorted({each.cell.scenario for measure in measures.values() for each in measure.observations})
    draws = Bootstrap(scenarios or [""])
    position = {scenario: index for index, scenario in enumerate(scenarios)}
    items = {
        key: np.array([position[each.cell.scenario] for each in measure.observations], np.intp)
        for key, measure in measures.items()
    }
    found = [_Pair(measure, a, b, draws, items[id(measure)], random) for measure, a, b in pairs]
    family = Family([pair.contrast for pair in found if pair.comparable])
    return [pair.difference(family) for pair in found]


class _Side(NamedTuple):
    positions: Ints
    # For each position its cell, and a weight with which each cell counts once.
    cell: Ints
    weights: Floats


class _Pair:
    def __init__(
        self, measure: Measure, first: str, second: str, draws: Bootstrap, items: Ints, random: bool
    ) -> None:
        self.measure, self.players, self.draws, self.items = measure, (first, second), draws, items
        self.matches = [] if random else measure.matches(first, second)
        self.comparable = bool(self.matches) or random
        self.sides = _sides(self.matches) if self.matches else self._unpaired(with_missing=False)
        self.contrast = self._contrast(self.sides)

    def difference(self, family: Family) -> Difference:
        measure, contrast = self.measure, self.contrast
        own = [measure.cells(player) for player in self.players]
        found = Difference(
            *self.players,
            contrast.estimate,
            measure.lower_is_better,
            cells=len(self.matches),
            left_out=0
            if self.comparable and not self.matches
            else sum(map(len, own)) - 2 * len(self.matches),
            missing=sum(map(measure.missing, self.players)),
        )
        if contrast.estimate.value is None:
            return found
        if not self.comparable:
            estimate = self._on_scale(contrast.estimate).warned("is unpaired: the conversations differ")
            return replace(found, estimate=estimate, apart=_apart(*own))
        sign, worst_case, more = family.sign(contrast), None, None
        if not sign and self.matches and (growth := family.growth_needed(contrast)):
            more = max(1, math.ceil(found.cells * (growth - 1)))
        if sign and found.missing:
            worst = self._worst_case(sign)
            worst_case, sign = family.interval(worst), sign if family.sign(worst) == sign else 0
        wins, ties, losses = self._outcomes()
        return replace(
            found,
            estimate=self._on_scale(family.interval(contrast)),
            paired=bool(self.matches),
            comparable=True,
            sign=sign,
            p_adjusted=family.p_adjusted(contrast),
            wins=wins,
            ties=ties,
            losses=losses,
            worst_case=worst_case,
            more_cells=more,
        )

    def _on_scale(self, estimate: Estimate) -> Estimate:
        low, high = self.measure.bounds or (-math.inf, math.inf)
        return estimate.cut(low - high, high - low)

    def _unpaired(self, *, with_missing: bool) -> list[_Side]:
        held = [self.measure.of(player) for player in self.players]
        held = held if with_missing else [own[self.measure.scored[own]] for own in held]
        return [_Side(own, np.arange(len(own)), np.ones(len(own))) for own in held]

    def _contrast(self, sides: Sequence[_Side], fills: Sequence[float] = (0, 0)) -> Contrast:
        for player, side in zip(self.players, sides, strict=True):
            if not len(side.positions):
                return Contrast(Estimate.undefined(f"there is no score for {player}"), np.zeros(0))
        items = [self.items[side.positions] for side in sides]
        used = np.unique(np.concatenate(items))

        def resampled(draws: Bootstrap, places: Sequence[Ints]) -> Floats:
            first, second = (
                self.measure.replicates(draws, own, side.positions, side.weights, fill)
                for own, side, fill in zip(places, sides, fills, strict=True)
            )
            return np.where(np.abs(first - second) < TOLERANCE, 0, first - second)

        # Over its own scenarios alone, or other players' episodes would change its interval.
        narrower = len(used) < self.draws.clusters
        draws = Bootstrap(used) if narrower else self.draws
        replicates = resampled(draws, [np.searchsorted(used, own) for own in items])
        n, clusters = sum(map(len, items)), min(map(self.draws.clusters_among, items))
        estimate = draws.estimate(replicates, "it is undefined", n=n, clusters=clusters)
        return Contrast(estimate, replicates, partial(resampled, self.draws, items) if narrower else None)

    def _worst_case(self, sign: int) -> Contrast:
        if self.matches:
            sides = _sides(self.measure.matches(*self.players, with_missing=True))
        else:
            sides = self._unpaired(with_missing=True)
        return self._contrast(sides, self.measure.extremes[::sign])

    def _outcomes(self) -> tuple[int, int, int]:
        if not self.matches:
            return 0, 0, 0
        first, second = (
            sums_by(side.cell, self.measure.values[side.positions] * side.weights, len(self.matches))
            for side in self.sides
        )
        gains = second - first if self.measure.lower_is_better else first - second
        wins, losses = int((gains > TOLERANCE).sum()), int((gains < -TOLERANCE).sum())
        return wins, len(gains) - wins - losses, losses


def _sides(matches: Sequence[Match]) -> list[_Side]:
    sides = []
    for cells in ([match.first for match in matches], [match.second for match in matches]):
        sizes = np.fromiter(map(len, cells), np.intp)
        cell = np.repeat(np.arange(len(cells)), sizes)
        sides.append(_Side(np.fromiter(chain.from_iterable(cells), np.intp), cell, 1 / sizes[cell]))
    return sides


def _apart(ours: Sequence[Cell], theirs: Sequence[Cell]) -> tuple[str, ...]:
    """Going through a cell's fields in order, those without which the two would still have shared one."""
    kept: list[int] = []
    for index in range(len(Cell._fields)):
        a, b = ({tuple(cell[i] for i in (*kept, index)) for cell in cells} for cells in (ours, theirs))
        if a & b:
            kept.append(index)
        elif Cell._fields[index] == "scenario":
            return ("scenario",)
    return tuple(name for index, name in enumerate(Cell._fields) if index not in kept)


def _negated(estimate: Estimate) -> Estimate:
    value, low, high = (None if x is None else 0 - x for x in (estimate.value, estimate.high, estimate.low))
    return replace(estimate, value=value, low=low, high=high)
