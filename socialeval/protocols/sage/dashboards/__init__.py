from socialeval.protocols.sage.dashboards import (
    instruments,
    leaderboard,
    people,
    seekers,
    strategy_use,
    tokens,
    trajectories,
)
from socialeval.protocols.sections import Dashboard

DASHBOARDS = (
    Dashboard("sage-leaderboard", "Final emotion", leaderboard.build),
    Dashboard("sage-trajectories", "Emotion trajectories", trajectories.build),
    Dashboard("sage-tokens", "Emotion against tokens", tokens.build),
    Dashboard("sage-strategies", "Support strategies", strategy_use.build),
    Dashboard("sage-instruments", "Emotion against instruments", instruments.build),
    Dashboard("sage-people", "Simulator against people", people.build),
    Dashboard("sage-seekers", "Ranks across seekers", seekers.build),
)
