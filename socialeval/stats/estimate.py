"""A figure together with how far it can be trusted."""

import math
from dataclasses import dataclass, replace
from typing import Self

ENOUGH_ITEMS = 30
ENOUGH_CLUSTERS = 10
NO_SPREAD = "is the same in every resample, so its interval is too narrow"


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval. Whatever is undefined is None, and `reason` says why."""

    value: float | None
    low: float | None = None
    high: float | None = None
    n: int = 0
    clusters: int = 0
    reason: str = ""
    warnings: tuple[str, ...] = ()

    @classmethod
    def undefined(cls, reason: str, n: int = 0, clusters: int = 0) -> Self:
        return cls(None, n=n, clusters=clusters, reason=reason)

    @property
    def sign(self) -> int:
        """1 or -1 if the whole interval lies above or below zero, else 0: not distinguishable from it."""
        if self.low is None or self.high is None:
            return 0
        return (self.low > 0) - (self.high < 0)

    @property
    def note(self) -> str:
        """The reason and the warnings, in one line."""
        return "; ".join(filter(None, (self.reason, *self.warnings)))

    def scaled(self, factor: float) -> Self:
        """The same figure in other units, such as per 100 turns. The factor is positive."""
        value, low, high = (None if x is None else x * factor for x in (self.value, self.low, self.high))
        return replace(self, value=value, low=low, high=high)

    def within(self, lowest: float, highest: float) -> Self:
        """Fit the interval to the ends of the scale.

        It is cut off there. If every value lies at one end, resampling shows no spread, and the exact
        binomial bound says how many scenarios could still lie at the other.
        """
        if self.value is None or self.low is None or self.high is None:
            return self
        found, span = self, highest - lowest
        at_an_end = any(math.isclose(self.value, end, abs_tol=1e-9) for end in (lowest, highest))
        if NO_SPREAD in self.warnings and at_an_end and math.isfinite(span):
            reach = span * (1 - 0.025 ** (1 / self.clusters))
            found = self.reaching(self.value - reach, self.value + reach)
        assert found.low is not None and found.high is not None
        low, high = max(found.low, float(lowest)), min(found.high, float(highest))
        return replace(found, low=min(low, self.value), high=max(high, self.value))

    def cut(self, lowest: float, highest: float) -> Self:
        """For a difference: on a few scenarios, the t interval is far wider than any can be."""
        if self.value is None or self.low is None or self.high is None or not lowest <= self.value <= highest:
            return self
        return replace(self, low=max(self.low, float(lowest)), high=min(self.high, float(highest)))

    def reaching(self, low: float, high: float) -> Self:
        """Widen the interval, where it doesn't already hold these ends."""
        if self.low is None or self.high is None or (self.low <= low and high <= self.high):
            return self
        warnings = tuple(warning for warning in self.warnings if warning != NO_SPREAD)
        return replace(self, low=min(self.low, low), high=max(self.high, high), warnings=warnings)

    def warned(self, *warnings: str) -> Self:
        if self.value is None:
            return self
        return replace(self, warnings=tuple(dict.fromkeys(self.warnings + warnings)))

    def __str__(self) -> str:
        if self.value is None:
            return f"undefined ({self.reason})"
        if self.low is None or self.high is None:
            return f"{self.value:z.2f}"
        return f"{self.value:z.2f} [{self.low:z.2f}, {self.high:z.2f}]"


def size_warnings(n: int, clusters: int) -> tuple[str, ...]:
    warnings = []
    if n < ENOUGH_ITEMS:
        warnings.append(f"rests on fewer than {ENOUGH_ITEMS} items")
    if clusters < ENOUGH_CLUSTERS:
        warnings.append(f"rests on fewer than {ENOUGH_CLUSTERS} scenarios")
    return tuple(warnings)
