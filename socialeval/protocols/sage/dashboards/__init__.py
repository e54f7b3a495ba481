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
    Dashboard("sage-trajectories", "Trajectories", trajectories.build),
    Dashboard("sage-tokens", "Tokens", tokens.build),
    Dashboard("sage-strategies", "Strategies", strategy_use.build),
    Dashboard("sage-instruments", "Instruments", instruments.build),
    Dashboard("sage-people", "Simulator against people", people.build),
    Dashboard("sage-seekers", "Seeker ranks", seekers.build),
)
