"""Statistics with intervals that resample whole scenarios. Plain numpy: no Django and no files.

Each function takes parallel sequences, leaves out positions where a value is None, and returns an
`Estimate`. `clusters` gives each value's scenario; without it every value counts as independent.
"""

from socialeval.stats.correlations import correlation
from socialeval.stats.estimate import Estimate
from socialeval.stats.means import difference, mean, paired_difference, ratio, ratio_difference, share

__all__ = [
    "Estimate",
    "correlation",
    "difference",
    "mean",
    "paired_difference",
    "ratio",
    "ratio_difference",
    "share",
]
