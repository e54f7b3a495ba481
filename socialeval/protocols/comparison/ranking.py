"""Ranks that claim no more than the data can separate."""

from collections.abc import Mapping
from itertools import combinations

from socialeval.common.wording import counted, listed
from socialeval.protocols.comparison.cells import Measure
from socialeval.protocols.comparison.differences import Difference, differences
from socialeval.protocols.comparison.sentences import held_equal, statement, verdict
from socialeval.protocols.sections import ADJUSTED_P, Cell, Column, Filter, Section, choose, figure
from socialeval.stats import Estimate

RESULTS = {1: "higher", 0: "tie", -1: "lower"}


def assignment_menu(filters: Mapping[str, str]) -> Filter:
    """With "random" the researcher declares that players who share no cell can be ranked."""
    options = {"": "In shared cells", "random": "Unpaired: assignment was random"}
    return choose(filters, "assignment", "Compare", options)


class Ranking:
    """`means` are the players' plain means. They are shown, but only differences make a rank."""

    def __init__(self, measure: Measure, means: Mapping[str, Estimate], *, random: bool = False) -> None:
        self.measure, self.means, self._random = measure, means, random
        direction = 1 if measure.lower_is_better else -1
        values = {player: mean.value for player, mean in means.items() if mean.value is not None}
        by_mean = sorted(values, key=lambda player: (direction * values[player], player))
        found = differences([(measure, *pair) for pair in combinations(by_mean, 2)], random=random)
        self._gaps: dict[str, dict[str, Difference]] = {player: {} for player in by_mean}
        for gap in found:
            self._gaps[gap.first][gap.second], self._gaps[gap.second][gap.first] = gap, gap.reversed()
        self._ranked = sorted(
            by_mean, key=lambda player: (not self._compared(player), self._count(player, -1))
        )
        # Best first. Those without a score come last.
        self.players = list(dict.fromkeys([*self._ranked, *means, *measure.players]))
        self.gaps = [self.gap(*pair) for pair in combinations(self._ranked, 2)]

    def gap(self, first: str, second: str) -> Difference:
        return self._gaps[first][second]

    def rank(self, player: str) -> str | None:
        """The range of ranks: below all who are clearly better, and above all who are clearly worse."""
        if player not in self._gaps or not self._compared(player):
            return None
        best = 1 + self._count(player, -1)
        worst = sum(map(self._compared, self._ranked)) - self._count(player, 1)
        return str(best) if best == worst else f"{best}–{worst} (tie)"

    @property
    def best(self) -> list[str]:
        """The first player, and then its ties: those compared with it that nobody is clearly better than."""
        unbeaten = [p for p in self._ranked if self._gaps[p] and self._compared(p) and not self._count(p, -1)]
        return [p for p in unbeaten if p == unbeaten[0] or self.gap(unbeaten[0], p).comparable]

    @property
    def leader(self) -> str | None:
        """The player who is clearly better than every other with a score."""
        top = next(iter(self.best), None)
        return top if top and self._count(top, 1) == len(self._ranked) - 1 else None

    def sentence(self) -> str:
        return " ".join(filter(None, [self._opening(), self.comparison()]))

    def comparison(self) -> str:
        """How the first player stands against its closest rival, and who has no score."""
        said = []
        if len(self._ranked) > 1:
            top, *others = self._ranked
            gaps = [self.gap(top, other) for other in others]
            said.append(statement(min(gaps, key=lambda gap: (not gap.comparable, gap.clear))))
            if self._compared(top) and (apart := [gap.second for gap in gaps if not gap.comparable]):
                said.append(f"{top} has no shared cell with {listed(apart)}.")
        if unscored := [player for player in self.players if player not in self._gaps]:
            said.append(f"There is no score for {listed(unscored)}.")
        return " ".join(said)

    def notes(self) -> list[str]:
        return held_equal(self.gaps, (each.cell for each in self.measure.observations), random=self._random)

    def differences(self, title: str) -> list[Section]:
        """A table of every pair, if there is one."""
        rows: list[dict[str, Cell]] = [
            {
                "player": gap.first,
                "other": gap.second,
                **figure("difference", gap.estimate),
                "result": RESULTS[gap.sign] if gap.comparable else None,
                "verdict": verdict(gap),
                "cells": gap.cells,
                "left_out": gap.left_out,
                "p_adjusted": gap.p_adjusted,
            }
            for gap in self.gaps
        ]
        titles = {"player": "Player", "other": "Against", "cells": "Shared cells", "left_out": "Left out"}
        columns = [Column(key, name) for key, name in (titles | {"difference": "Difference"}).items()]
        separated = sum(gap.clear for gap in self.gaps)
        section = Section(
            "differences",
            f"Differences in {title}",
            f"The data separate {separated} of {counted(len(rows), 'pair')} of players.",
            [*columns, ADJUSTED_P, Column("verdict", "Result")],
            rows,
            notes=self.notes(),
        )
        return [section] if rows else []

    def _opening(self) -> str:
        if not self._ranked:
            return "No player has a defined score."
        top, *others = self._ranked
        if self.leader:
            return f"{top} leads with {self.means[top]}, clearly ahead of the rest."
        if not others:
            return f"{top} scores {self.means[top]}."
        if not self._compared(top):
            return "These players can't be ranked."
        gaps = self._gaps[top].values()
        tied = [gap.second for gap in gaps if gap.comparable and not gap.clear]
        rivals = f", and the data can't separate it from {listed(tied)}" if tied else ""
        return f"There is no clear first place: {top} scores {self.means[top]}{rivals}."

    def _compared(self, player: str) -> bool:
        gaps = self._gaps[player].values()
        return not gaps or any(gap.comparable for gap in gaps)

    def _count(self, player: str, better: int) -> int:
        return sum(gap.better == better for gap in self._gaps[player].values())
