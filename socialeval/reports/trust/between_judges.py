"""Judges against each other, which takes no human label."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from socialeval import stats
from socialeval.common.wording import counted
from socialeval.protocols.comparison import Ranking
from socialeval.protocols.sections import Column, Row, Section, figure
from socialeval.reports.agreement.figures import busiest_judges
from socialeval.reports.agreement.sections import INTERVALS, SUBJECT, subject
from socialeval.reports.boards import Board, all_boards
from socialeval.reports.data.dataset import Dataset
from socialeval.reports.data.items import RatedItems
from socialeval.reports.measures import ranking_of
from socialeval.stats import means
from socialeval.stats.categories import judge_agreement
from socialeval.stats.panel import Panel

# Comparisons grow with the square of the judges, and tuning makes many.
MOST_JUDGES = 5
NOT_VALIDITY = "Judges can share a bias, so their agreement doesn't show that they track people."


def between_judges(dataset: Dataset, scales: Sequence[RatedItems]) -> list[Section]:
    """Empty unless two judges share an item."""
    judges, every = busiest_judges(scales, MOST_JUDGES), {name for items in scales for name in items.judges}
    rows = [
        row
        for items in scales
        for pair in combinations(sorted(judges & items.judges.keys()), 2)
        if (row := _agreement(items, *pair))
    ]
    if not rows:
        return []
    titles = {"other": "Against", "n": "n", "pearson": "r", "bias": "Its mean minus the other's"}
    titles |= {"mae": "Mean distance", "same": "Same answer", "kappa": "Kappa"}
    columns = [Column(key, title) for key, title in titles.items() if any(key in row for row in rows)]
    most = [f"These are the {MOST_JUDGES} judges with most ratings."] * (judges != every)
    sentence = f"How alike two judges rate the items that they share. {NOT_VALIDITY}"
    agreement = Section(
        "between-judges",
        "Judges against each other",
        sentence,
        [*SUBJECT, *columns],
        rows,
        notes=[*most, INTERVALS],
    )
    return [agreement, *_rankings(dataset, scales, judges)]


def _agreement(items: RatedItems, first: str, second: str) -> Row | None:
    shared = np.isfinite(items.judges[first]) & np.isfinite(items.judges[second])
    if not shared.any():
        return None
    a, b, clusters = items.judges[first][shared], items.judges[second][shared], items.cluster[shared]
    row = subject(items, first, other=second, n=len(a))
    if items.scale.level != "nominal":
        row |= figure("pearson", stats.correlation(a, b, clusters, names=(first, second)))
        span = items.scale.high - items.scale.low
        row |= figure("bias", means.bias(a, b, clusters, span))
        return row | figure("mae", means.mean_error(a, b, clusters, span))
    # The mean of repeats on a yes/no scale may be a fraction.
    a, b = (np.round(a), np.round(b)) if items.scale.kind == "yes_no" else (a, b)
    found = judge_agreement(Panel("nominal", clusters, np.arange(len(b)), np.zeros(len(b), np.intp), b), a)
    assert found
    return row | figure("same", found.accuracy) | figure("kappa", found.kappa)


def _rankings(dataset: Dataset, scales: Sequence[RatedItems], judges: set[str]) -> list[Section]:
    titles = {(items.rubric, items.scale.key): items.scale.title for items in scales}
    alike: dict[tuple[str, str, str], list[Board]] = defaultdict(list)
    for board in all_boards(dataset):
        if board.rater in judges and (board.rubric, board.scale) in titles and len(board.players) > 1:
            alike[board.protocol, board.rubric, board.scale].append(board)
    rows: list[Row] = []
    pairs: Counter[str] = Counter()
    for (protocol, rubric, scale), boards in alike.items():
        for one, other in combinations(boards, 2):
            shared = np.intersect1d(one.episode, other.episode)
            first, second = (ranking_of(dataset, b.where(np.isin(b.episode, shared))) for b in (one, other))
            if counts := _pairs_of_players(first, second):
                pairs += counts
                about = {
                    "protocol": protocol,
                    "rubric": rubric,
                    "scale": scale,
                    "title": titles[rubric, scale],
                }
                whose: Row = {"judge": one.rater, "other": other.rater, "episodes": len(shared)}
                ranks = {"ranks": _ranks(first), "other_ranks": _ranks(second)}
                rows.append({**about, **whose, **ranks, **{key: counts[key] for key in _OUTCOMES}})
    sentence = "No two players share a cell that both judges rated, so there are no rankings to compare."
    if rows:
        sentence = (
            f"In {counted(pairs.total(), 'comparison')} of two players, both find the same one clearly "
            f"better in {pairs['same']}, and opposite ones in {pairs['opposite']}."
        )
    names = {"title": "Scale", "judge": "Judge", "ranks": "Its ranks", "other": "Against"}
    names |= {"other_ranks": "The other's ranks", "episodes": "Episodes"} | _OUTCOMES
    note = "Each judge ranks the players on all episodes that both rated, whatever the filters."
    columns = [Column(key, title) for key, title in names.items()]
    return [Section("rankings", "Do they rank the players alike?", sentence, columns, rows, notes=[note])]


_OUTCOMES = {
    "same": "Same winner",
    "opposite": "Opposite",
    "one": "Clear to one",
    "neither": "Clear to neither",
}


def _pairs_of_players(first: Ranking, second: Ranking) -> Counter[str]:
    counts: Counter[str] = Counter()
    for gap in first.gaps:
        if gap.comparable and second.rank(gap.first) and second.rank(gap.second):
            signs = gap.sign, second.gap(gap.first, gap.second).sign
            clear = "same" if signs[0] == signs[1] else "opposite"
            counts[clear if all(signs) else "one" if any(signs) else "neither"] += 1
    return counts


def _ranks(ranking: Ranking) -> str:
    return "\n".join(f"{rank}: {player}" for player in ranking.players if (rank := ranking.rank(player)))
