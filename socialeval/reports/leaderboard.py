"""The leaderboard, and the matrix of players by partners."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from socialeval.protocols import charts
from socialeval.protocols.comparison import METHOD, Ranking, assignment_menu, partner_of
from socialeval.protocols.results import rated_by
from socialeval.protocols.sections import Cell, Column, Filter, Section, figure, report_link
from socialeval.reports.agreement.sections import INTERVALS
from socialeval.reports.board_menus import BoardChoice, choose_board
from socialeval.reports.boards import Board, all_boards
from socialeval.reports.categories.shares import leaderboard_shares
from socialeval.reports.data.dataset import Dataset
from socialeval.reports.data.table import encode, groups
from socialeval.reports.empty import why_no_scores
from socialeval.reports.measures import Absences, absences, means_of, measure_of, ranking_of
from socialeval.stats import Estimate
from socialeval.stats.arrays import Ints

MEAN = Column("mean", "Mean", interval=("low", "high"))
COUNTS = [Column("n", "n"), Column("scenarios", "Scenarios")]
ABSENT = [
    Column("failed", "Failed episodes"),
    Column("never_moved", "Never moved"),
    Column("unrated", "Unrated"),
]
NONE = np.zeros(0, np.intp)


def leaderboard(dataset: Dataset, filters: Mapping[str, str]) -> list[Section]:
    boards = all_boards(dataset)
    shares = leaderboard_shares(dataset, turns=not boards)
    if not boards:
        return shares or [Section("leaderboard", "Leaderboard", why_no_scores(dataset))]
    choice = choose_board(dataset, boards, filters)
    board, assignment = choice.board, assignment_menu(filters)
    random = bool(assignment.chosen)
    ranking = ranking_of(dataset, board, random=random)
    # One at a time, since a ranking holds an object for each score.
    rankings = (
        (each, ranking if each is board else ranking_of(dataset, each, random=random))
        for each in choice.same_rater
    )
    rows = [row for each in choice.boards for row in _rows(each, absences(dataset, each)).values()]
    # Offered only where it could change something.
    menus = [assignment] if assignment.chosen or any(not gap.paired for gap in ranking.gaps) else []
    return [
        _ranks(choice, ranking, _rows(board, absences(dataset, board)), menus),
        _every_scale(rankings, ranking.players, board.rater),
        *ranking.differences(board.title),
        Section(
            "leaderboard",
            "All figures",
            "Every player's mean, by each rater and on each scale.",
            [
                Column("scale_title", "Scale"),
                Column("rater", "Rater"),
                Column("player", "Player"),
                *_figures(rows),
            ],
            rows,
            notes=[*choice.notes, INTERVALS],
        ),
        *shares,
    ]


def _figures(rows: Sequence[Mapping[str, Cell]]) -> list[Column]:
    return [*COUNTS, MEAN, *(column for column in ABSENT if any(row[column.key] for row in rows))]


def _rows(board: Board, absent: Absences) -> dict[str, dict[str, Cell]]:
    """By player. One with nothing but failures has a row too."""
    players = dict.fromkeys([*board.players, *sorted({each.player for each in absent.all})])
    return {p: _row(board, p, board.players.get(p, NONE), absent) for p in players}


def _row(board: Board, player: str, positions: Ints, absent: Absences, **more: str) -> dict[str, Cell]:
    mean = board.mean(positions) if len(positions) else Estimate.undefined("none of its episodes has a score")
    return {
        "player": player,
        **more,
        "rater": board.rater,
        "scale": board.scale,
        "n": mean.n,
        "mean": mean.value,
        "low": mean.low,
        "high": mean.high,
        "mean_note": mean.note or None,
        "mean_link": board.link(player=player, **more),
        "scenarios": mean.clusters,
        "undefined": len(positions) - mean.n,
        "scale_title": board.title,
        "lower_is_better": board.lower_is_better,
        "protocol": board.protocol,
        "condition": board.condition or None,
        "rubric": board.rubric or None,
        **absent.counts(player, more.get("partner")),
    }


def _ranks(
    choice: BoardChoice, ranking: Ranking, rows: Mapping[str, Mapping[str, Cell]], menus: Sequence[Filter]
) -> Section:
    board = choice.board
    players = dict.fromkeys(
        [*ranking.players, *(name for each in choice.same_scale for name in each.players)]
    )
    marks = [
        charts.Interval(player, each.mean(each.players[player]), each.rater, each.link(player=player))
        for player in players
        for each in choice.same_scale
        if player in each.players
    ]
    return Section(
        "ranking",
        f"{board.title}, {rated_by(board.rater)}",
        ranking.sentence(),
        [Column("rank", "Rank"), Column("player", "Player"), *_figures(list(rows.values()))],
        [{"rank": ranking.rank(player), **rows[player]} for player in ranking.players],
        charts.intervals(marks, board.title),
        notes=[
            *choice.notes,
            "A mean covers all that its player played. Ranks come from the differences below, and a range "
            f"of ranks is one that the data can't narrow. {INTERVALS}",
            *ranking.notes()[1:],
        ],
        filters=[*choice.menus, *menus],
        action=("Compare with a baseline", report_link("compare", protocol=board.protocol))
        if ranking.gaps
        else None,
    )


def _every_scale(rankings: Iterable[tuple[Board, Ranking]], players: Sequence[str], rater: str) -> Section:
    rows: dict[str, dict[str, Cell]] = {player: {"player": player} for player in players}
    columns, compared = [Column("player", "Player")], False
    for board, ranking in rankings:
        compared |= bool(ranking.gaps)
        # Prefixed, so that no scale's key can pass for another column.
        key = f"mean_{board.scale}"
        columns.append(Column(key, board.title))
        marks = {
            player: "best" if ranking.means[player].value == ranking.means[ranking.best[0]].value else "tie"
            for player in ranking.best
        }
        for player, mean in ranking.means.items():
            row = rows.setdefault(player, {"player": player})
            row |= figure(key, mean, board.link(player=player))
            row |= {f"{key}_mark": marks.get(player), f"n_{board.scale}": mean.n}
    sentence = f"Each player's means, {rated_by(rater)}."
    note = (
        "On each scale the best player is marked (bold in print), and so are the ties that the data can't "
        "separate from it (underlined). A player who shares no cell with the best is not marked, "
        "and need not be worse."
    )
    notes = [note] if compared else []
    return Section("scales", "Every scale", sentence, columns, list(rows.values()), notes=notes)


def matrix(dataset: Dataset, filters: Mapping[str, str]) -> list[Section]:
    title = "Players by partners"
    boards = all_boards(dataset)
    if not boards:
        return [Section("matrix", title, why_no_scores(dataset))]
    choice = choose_board(dataset, boards, filters)
    board, episodes = choice.board, dataset.episodes()
    partners = [partner_of(episodes[e], seat) for e, seat in zip(board.episode, board.seat, strict=True)]
    codes, pairs = encode(list(zip(board.player, partners, strict=True)))
    cells = {pairs[code]: own for code, own in groups(codes) if pairs[code][1]}
    absent, measure = absences(dataset, board), measure_of(dataset, board)
    rankings = {
        other: Ranking(
            replace(measure, observations=[o for o in measure.observations if o.cell.partner == other]),
            means_of(board.where(np.array(partners) == other)),
        )
        for other in sorted({other for _, other in cells})
    }
    unscored = sorted({(o.player, o.cell.partner) for o in absent.all if o.cell.partner} - cells.keys())
    rows = [
        _row(board, player, cells.get((player, other), NONE), absent, partner=other)
        | {"rank": rankings[other].rank(player) if other in rankings and rankings[other].gaps else None}
        for player, other in [*cells, *unscored]
    ]
    tiles = [
        charts.Tile(player, other, board.mean(own).value, board.link(player=player, partner=other))
        for (player, other), own in cells.items()
    ]
    sentence = "No scored seat has a known partner."
    if rankings:
        other = max(rankings, key=lambda name: len(rankings[name].means))
        sentence = f"With {other} as the partner: {rankings[other].sentence()}"
        if not rankings[other].gaps:
            sentence = "No two players met the same partner, so these scores rank nobody."
    return [
        Section(
            "matrix",
            f"{board.title} by partner, {rated_by(board.rater)}",
            sentence,
            [
                Column("player", "Player"),
                Column("partner", "Partner"),
                *_figures(rows),
                Column("rank", "Rank with this partner"),
            ],
            rows,
            charts.heat_map(tiles, "Player", "Partner", board.title),
            notes=[
                *choice.notes,
                f"A mean is the player's own score when playing with that partner. {INTERVALS}",
                METHOD,
            ],
            filters=choice.menus,
        )
    ]
