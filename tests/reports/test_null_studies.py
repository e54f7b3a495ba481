"""How often each headline claims a difference: between equal players on uneven data, and across a true gap.

The studies are seeded and held in memory. Run with -s to see the figures that docs/statistics.md states.
"""

from collections import defaultdict

import numpy as np
import pytest

from socialeval.protocols.comparison import Cell, Measure, Observation, Ranking
from socialeval.protocols.results import EpisodeResult, Missing, RatingResult, SeatResult
from socialeval.protocols.sage.dashboards import leaderboard as sage
from socialeval.protocols.sage.dialogue import SEEKER, SUPPORTER
from socialeval.protocols.sage.rubrics import CHANGE
from socialeval.protocols.socrates import dashboards as socrates
from socialeval.protocols.socrates.judges import RUBRIC as AGREEMENT
from socialeval.protocols.sotopia import hard_table
from socialeval.protocols.sotopia.rubric import RUBRIC as SOTOPIA
from socialeval.protocols.state import Setup, State
from socialeval.reports.boards import Board
from socialeval.reports.data.dataset import Dataset
from socialeval.reports.measures import ranking_of
from socialeval.stats import Estimate
from tests.protocols.socrates.talks import played, task

NULL_STUDIES, GAP_STUDIES = 300, 100
TALKS = played(task(), "a")


class Study(Dataset):
    def __init__(self):
        self._episodes, self._cells, self.settings, self.rated = [], {}, {}, []
        self.missing = Missing([], set(), defaultdict(set))
        self.players_asked = {}

    def ratings(self, rubric):
        return self.rated

    def states(self, episodes):
        return dict.fromkeys(episodes, self.state)

    def add(self, protocol, scenario, variant, players, fate="", rubric="", companion=None):
        """The first of `players` is under test. Gives the episode's id, unless its fate leaves it unrated."""
        seats = tuple(SeatResult(k, k, p, "model", not n, None) for n, (k, p) in enumerate(players.items()))
        key = len(self._episodes) + len(self.missing.failed) + 1
        tags = {"set": "hard", "set_seats": "1"}
        episode = EpisodeResult(key, protocol, str(scenario), str(variant), "", tags, seats, "", 2, companion)
        (self.missing.failed if fate == "failed" else self._episodes).append(episode)
        if fate == "skipped":
            self.missing.sheets[rubric, "judge"].add(key)
        return None if fate else key


def uneven(rng):
    """Equal players as (player, scenario, variant, partner, score from 0 to 10, fate).

    B plays only the harder scenarios, and C also meets an easy partner. In half the studies some of C's bad
    episodes fail, and the sheets of some of B's are skipped.
    """
    levels, lossy = np.sort(rng.normal(5, 1.5, 20)), rng.random() < 0.5
    for player, scenarios, partners in [("A", 20, "p"), ("B", 12, "p"), ("C", 20, "pq")]:
        for scenario in range(scenarios):
            knack = rng.normal(0, 0.7)
            for partner in partners:
                for variant in range(1 + scenario % 2):
                    luck = knack + rng.normal(0, 1.8)
                    lost = lossy and luck < -1 and rng.random() < 0.6
                    fate = {"B": "skipped", "C": "failed"}.get(player, "") if lost else ""
                    score = min(10, max(0, round(levels[scenario] + 2 * (partner == "q") + luck)))
                    yield player, scenario, variant, partner, score, fate


def one_point_apart(rng):
    """100 paired tasks in 50 scenarios, with the same noise."""
    for scenario, level in enumerate(rng.normal(4.5, 1.5, 50)):
        for player, gap in [("A", 1), ("B", 0)]:
            knack = rng.normal(0, 0.7)
            for variant in range(2):
                score = min(10, max(0, round(level + gap + knack + rng.normal(0, 1.8))))
                yield player, scenario, variant, "p", score, ""


def narrowed(ranks):
    ranks = [rank for rank in ranks if rank]
    return any(rank != f"1–{len(ranks)} (tie)" for rank in ranks)


def leaderboard_claims(plays):
    """SOTOPIA's headline, and that of any protocol whose seats are rated."""
    study, scores = Study(), []
    for player, scenario, variant, partner, score, fate in plays:
        if study.add("sotopia", scenario, variant, {"1": player, "2": partner}, fate, SOTOPIA.key):
            scores.append((len(study.episodes()) - 1, player, score))
    episode, players, values = map(np.array, zip(*scores, strict=True))
    where = episode, study.scenario[episode], ["1"] * len(episode), players.tolist()
    board = Board("sotopia", SOTOPIA.key, "goal", "Goal", (0, 10), "judge", *where, values.astype(float))
    ranking = ranking_of(study, board)
    return narrowed(map(ranking.rank, ranking.players))


def hard_table_claims(plays):
    """The partner is what this table compares, so the easy one is left out."""
    study = Study()
    study.state = State(Setup(title="", seats=()))
    pairings = {"A": ("m", "human"), "B": ("human", "m"), "C": ("human", "human")}
    for player, scenario, variant, partner, score, fate in plays:
        seats = dict(zip("12", pairings[player], strict=True))
        if partner == "p" and (key := study.add("sotopia", scenario, variant, seats, fate, SOTOPIA.key)):
            study.rated.append(RatingResult(key, "judge", "judge", 1, "goal", "1", 0, "", score))
    return "Clear differences: 0" not in hard_table.build(study, {})[1].sentence


def sage_claims(plays):
    """A point is two of emotion. The seeker rates as it plays, so a lost score is a failed dialogue."""
    study = Study()
    for player, scenario, variant, partner, score, fate in plays:
        seats = {SUPPORTER: player, SEEKER: partner}
        if key := study.add("sage", scenario, variant, seats, fate and "failed"):
            study.rated.append(RatingResult(key, partner, "simulator", 1, CHANGE, "", 2, "", 2 * score - 10))
    return narrowed(row["rank"] for row in sage.build(study, {"seeker": "p"})[0].rows)


def socrates_claims(plays):
    """A point is a tenth of the way to full consensus."""
    study, baselines = Study(), {}
    study.state = TALKS

    def rate(key, score):
        study.rated.append(
            RatingResult(key, "judge", "judge", 1, "topic_agreement", "", 1, "1", 1 + 0.4 * score)
        )

    for player, scenario, variant, partner, score, fate in plays:
        if (setting := (scenario, variant, partner)) not in baselines:
            baselines[setting] = study.add("socrates", scenario, variant, {"1": partner})
            rate(baselines[setting], (3 * scenario + variant) % 7)
        seats = {"mediator": player, "1": partner}
        if key := study.add("socrates", scenario, variant, seats, fate, AGREEMENT.key, baselines[setting]):
            rate(key, score)
    return narrowed(row["rank"] for row in socrates.leaderboard(study, {})[0].rows)


@pytest.mark.parametrize("claims", [leaderboard_claims, hard_table_claims, sage_claims, socrates_claims])
def test_a_headline_seldom_separates_equals_and_finds_a_true_gap(claims):
    rng = np.random.default_rng(0)
    false = np.mean([claims(uneven(rng)) for _ in range(NULL_STUDIES)])
    found = np.mean([claims(one_point_apart(rng)) for _ in range(GAP_STUDIES)])
    print(f"{claims.__name__}: {false:.1%} of null studies, {found:.1%} of true gaps")
    assert 0 < false <= 0.07
    assert found >= 0.8


@pytest.mark.long
@pytest.mark.parametrize(("scenarios", "lacking", "studies"), [(14, 0, 1000), (50, 0, 1000), (60, 3, 300)])
def test_eight_identical_players_seldom_get_a_narrowed_rank(scenarios, lacking, studies):
    rng, found = np.random.default_rng(0), []
    for _ in range(studies):
        table = rng.normal(5, 1.5, scenarios) + rng.normal(0, 2, (8, scenarios))
        scores = dict(zip("abcdefgh", table, strict=True))
        seen = [Observation(p, Cell(str(n)), x) for p, own in scores.items() for n, x in enumerate(own)]
        # Each player lacks other scenarios.
        seen = [
            each for n, each in enumerate(seen) if (n - lacking * (n // scenarios)) % scenarios >= lacking
        ]
        ranking = Ranking(Measure(seen), {player: Estimate(own.mean()) for player, own in scores.items()})
        found.append(narrowed(map(ranking.rank, scores)))
    print(f"eight identical players, {scenarios} scenarios: {np.mean(found):.1%}")
    assert 0.01 <= np.mean(found) <= 0.07
