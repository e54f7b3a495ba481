"""How much more data would narrow an interval to a given width?"""

import math
from bisect import bisect_left

from socialeval.stats.bootstrap import NEARLY_ONE, t_quantile
from socialeval.stats.estimate import Estimate

MOST_EPISODES = 10_000_000


def episodes_needed(found: Estimate, episodes: int, width: float, *, correlation: bool) -> int | None:
    """The total that gives this width, if new episodes bring new scenarios at the same rate as so far.

    None where there is no interval to start from, or where no study could reach the width.
    """
    if found.value is None or found.low is None or found.high is None or found.low == found.high:
        return None
    ends = (found.value, found.low, found.high)
    centre, low, high = (math.atanh(max(-NEARLY_ONE, min(x, NEARLY_ONE))) if correlation else x for x in ends)
    error = max(high - centre, centre - low) / t_quantile(found.clusters - 1)

    def narrow_enough(total: int) -> bool:
        growth = total / episodes
        margin = t_quantile(round(found.clusters * growth) - 1) * error / math.sqrt(growth)
        return (
            math.tanh(centre + margin) - math.tanh(centre - margin) if correlation else 2 * margin
        ) <= width

    needed = episodes + bisect_left(range(episodes, MOST_EPISODES), True, key=narrow_enough)
    return needed if needed < MOST_EPISODES else None
