"""Every player against one baseline, on all scales and by all raters."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from socialeval.common.wording import listed
from socialeval.protocols import charts
from socialeval.protocols.comparison import (
    Difference,
    Measure,
    assignment_menu,
    differences,
    held_equal,
    statement,
    verdict,
)
from socialeval.protocols.registry import stored_protocol
from socialeval.protocols.results import HUMAN, grouped
from socialeval.protocols.sections import (
    ADJUSTED_P,
    Cell,
    Column,
    Filter,
    Section,
    choose,
    figure,
    report_link,
)
from socialeval.reports.boards import Board, compared_boards
from socialeval.reports.data.dataset import Dataset
from socialeval.reports.leaderboard import ABSENT, leaderboard
from socialeval.reports.measures import absences, measure_of

TITLE = "Against the baseline"
MOST_MARKS = 48
MOST_TASKS = 10_000
NOTES = (
    "A difference is the player minus the baseline. Wins, ties and losses count shared cells. Follow a "
    "difference to the tasks that gained and lost most. Fewer rows give narrower intervals, so choose the "
    "player, scale and rater before you look.",
    "More tasks is about how many each of the two would have to play, in new scenarios, to find a gap of the "
    "observed size in four studies of five. If there is no true gap, no number will, and none over "
    f"{MOST_TASKS:,} is shown.",
)
BY_TURN = (
    "Ratings of turns are averaged over a player's turns in each episode, so a label's difference is in the "
    "share of turns. A win is the higher value, which for a behaviour need not be the better one."
)
COLUMNS = [
    Column("player", "Player"),
    Column("scale_title", "Scale"),
    Column("rater", "Rater"),
    Column("cells", "Shared cells"),
    Column("difference", "Difference"),
    ADJUSTED_P,
    Column("wins", "Wins"),
    Column("ties", "Ties"),
    Column("losses", "Losses"),
    Column("verdict", "Result"),
    Column("more_tasks", "More tasks"),
]


class Compared(NamedTuple):
    board: Board
    measure: Measure
    gap: Difference

    @property
    def label(self) -> str:
        return f"{self.board.title} ({self.board.rater})"


def compare(dataset: Dataset, filters: Mapping[str, str]) -> list[Section]:
    if not (boards := compared_boards(dataset)):
        return [Section("compare", TITLE, leaderboard(dataset, filters)[0].sentence)]
    # A baseline may be asked for by itself, so it brings its protocol along.
    boards = sorted(boards, key=lambda board: filters.get("baseline") not in board.players)
    titles = {board.protocol: stored_protocol(board.protocol).title for board in boards}
    protocol = choose(filters, "protocol", "Protocol", titles)
    measures = [(board, measure_of(dataset, board)) for board in boards if board.protocol == protocol.chosen]
    names = {name: name for name in _players(dataset, [measure for _, measure in measures])}
    baseline = choose(filters, "baseline", "Baseline", names)
    others = {name: name for name in names if name != baseline.chosen}
    if not others:
        only = f"Only {baseline.chosen} has" if names else "No player has"
        advice = f"{only} a score in {titles[protocol.chosen]}. Run another player on the same tasks."
        if filters.get("run"):
            advice = f"{only} a score in this run. To compare across runs, choose the whole study."
        return [Section("compare", TITLE, advice, filters=[protocol, baseline])]
    player = choose(filters, "player", "Player", {"": "All"} | others)
    rater = choose(filters, "rater", "Rated by", {"": "All"} | {b.rater: b.rater for b, _ in measures})
    scale = choose(filters, "scale", "Scale", {"": "All"} | {b.scale: b.title for b, _ in measures})
    assignment = assignment_menu(filters)

    wanted = [
        (board, measure, name)
        for name in ([player.chosen] if player.chosen else others)
        for board, measure in measures
        if rater.chosen in ("", board.rater)
        and scale.chosen in ("", board.scale)
        and (name in measure.players or baseline.chosen in measure.players)
    ]
    random = bool(assignment.chosen)
    gaps = differences([(measure, name, baseline.chosen) for _, measure, name in wanted], random=random)
    found = [Compared(board, measure, gap) for (board, measure, _), gap in zip(wanted, gaps, strict=True)]
    cells = (each.cell for _, measure in measures for each in measure.observations)
    menus = [protocol, baseline, player, scale, rater, assignment]
    notes = [*held_equal(gaps, cells, random=random), *_on_turns(dataset, found)]
    return [_table(found, notes, menus), _left_out(dataset, found)]


def _on_turns(dataset: Dataset, found: Sequence[Compared]) -> list[str]:
    shown = {each.board.rubric for each in found}
    rubrics = [r for r in dataset.rubrics() if r.key in shown and any("turn" in s.per for s in r.scales)]
    return [BY_TURN] if rubrics else []


def _players(dataset: Dataset, measures: Sequence[Measure]) -> list[str]:
    """The likeliest baseline first: a plain model before the study's own players, and those oldest first.

    Among plain models it is the one that others had as their partner, or else the one that played first.
    """
    own = {version.label: version.id for version in dataset.source.study.players.all()}
    partners = {o.cell.partner for m in measures for o in m.observations if o.cell.partner != o.player}
    firsts = [m.observations[positions[0]] for m in measures for positions in m.players.values()]
    firsts.sort(
        key=lambda o: (
            o.value is None,
            o.player == HUMAN,
            own.get(o.player, 0),
            o.player not in partners,
            o.episode,
            o.player,
        )
    )
    return list(dict.fromkeys(each.player for each in firsts))


def _table(found: Sequence[Compared], notes: Sequence[str], menus: Sequence[Filter]) -> Section:
    marks = [
        charts.Interval(each.label, each.gap.estimate, each.gap.first, _tasks_link(each))
        for each in found
        if each.gap.comparable
    ]
    chart = (
        charts.intervals(marks, "Player minus baseline", reference=0) if len(marks) <= MOST_MARKS else None
    )
    lower = dict.fromkeys(each.board.title for each in found if each.board.lower_is_better)
    direction = [f"On {listed(lower)} lower is better, so the lower score wins."] if lower else []
    sentence = _answers(found) or "Neither player has a score for this choice of scale and rater."
    rows = [_row(each) for each in sorted(found, key=lambda each: not each.gap.comparable)]
    return Section("compare", TITLE, sentence, COLUMNS, rows, chart, [*notes, *NOTES, *direction], menus)


def _answers(found: Sequence[Compared]) -> str:
    claims, undecided, caveats = [], [], []
    for player, own in grouped(found, lambda each: each.gap.first).items():
        sides = [
            f"clearly {word} on {listed(labels)}"
            for sign, word in ((1, "higher"), (-1, "lower"))
            if (labels := [each.label for each in own if each.gap.sign == sign])
        ]
        if sides:
            claims.append(f"Against {own[0].gap.second}, {player} is {', and '.join(sides)}.")
        elif any(each.gap.comparable for each in own):
            undecided.append(player)
        else:
            shown = next((each for each in own if each.gap.estimate.value is not None), own[0])
            caveats.append(f"{shown.label}: {statement(shown.gap)}")
        if doubtful := [each.label for each in own if each.gap.worst_case and not each.gap.clear]:
            caveats.append(f"Missing scores could explain {player}'s gap on {listed(doubtful)}.")
    if undecided:
        claims.append(
            f"No scale shows a clear difference from {found[0].gap.second} for {listed(undecided)}."
        )
    return " ".join([*claims, *caveats])


def _tasks_link(each: Compared) -> str:
    board, gap = each.board, each.gap
    which = {"protocol": board.protocol, "rubric": board.rubric, "scale": board.scale, "rater": board.rater}
    return report_link("compare-tasks", player=gap.first, baseline=gap.second, **which) if gap.paired else ""


def difference_cells(board: Board, gap: Difference, link: str = "") -> dict[str, Cell]:
    return {
        "baseline": gap.second,
        "rater": board.rater,
        "scale": board.scale,
        "cells": gap.cells,
        **figure("difference", gap.estimate, link),
        "p_adjusted": gap.p_adjusted,
        "wins": gap.wins,
        "ties": gap.ties,
        "losses": gap.losses,
        "clear": gap.clear,
        "verdict": verdict(gap),
    }


def _row(each: Compared) -> dict[str, Cell]:
    board, gap = each.board, each.gap
    return {
        "player": gap.first,
        **difference_cells(board, gap, _tasks_link(each)),
        "more_tasks": gap.more_cells if (gap.more_cells or 0) <= MOST_TASKS else None,
        "paired": gap.paired,
        "left_out": gap.left_out,
        "missing": gap.missing,
        "worst_case": gap.worst_case.value if gap.worst_case else None,
        "scenarios": gap.estimate.clusters,
        "scale_title": board.title,
        "protocol": board.protocol,
        "rubric": board.rubric or None,
    }


def _left_out(dataset: Dataset, found: Sequence[Compared]) -> Section:
    """Scales that were rated together have the same counts, and share a row."""
    scales: dict[tuple[tuple[str, Cell], ...], list[str]] = {}
    absent = {id(board): absences(dataset, board) for board in {id(e.board): e.board for e in found}.values()}
    for board, measure, gap in found:
        for player, other in ((gap.first, gap.second), (gap.second, gap.first)):
            unshared = len(measure.cells(player)) - gap.cells if gap.left_out else 0
            row: dict[str, Cell] = {
                "player": player,
                "other": other,
                "rater": board.rater,
                "cells": gap.cells,
            }
            row |= {"left_out": unshared, **absent[id(board)].counts(player)}
            scales.setdefault(tuple(row.items()), []).append(board.title)
    rows = [{**dict(row), "scales": listed(titles)} for row, titles in scales.items()]
    titles = {"player": "Player", "other": "Against", "rater": "Rater", "scales": "Scales"}
    titles |= {"cells": "Shared cells", "left_out": "Cells that only it has"}
    sentence = "Nothing was left out: each player has a score wherever the baseline has one, and only there."
    if any(each.gap.left_out or each.gap.missing for each in found):
        sentence = (
            "Cells that only one of the two has are left out of a difference. Failed, silent and unrated "
            "seats have no score, and count against any claim."
        )
    elif not all(each.gap.paired for each in found):
        sentence = "Every score is used, though not in pairs."
    columns = [Column(key, title) for key, title in titles.items()]
    return Section("left_out", "What was left out", sentence, [*columns, *ABSENT], rows)
