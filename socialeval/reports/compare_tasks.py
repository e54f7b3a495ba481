"""The tasks on which a player gained and lost most against a baseline."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from socialeval.common.wording import counted
from socialeval.protocols.comparison import Measure, Observation
from socialeval.protocols.results import rated_by
from socialeval.protocols.sections import Cell, Column, Filter, Section, choose, report_link
from socialeval.reports.board_menus import BoardChoice, choose_board
from socialeval.reports.boards import Board, compared_boards
from socialeval.reports.data.dataset import BATCH, Dataset
from socialeval.reports.listing import EXPLORE
from socialeval.reports.measures import measure_of
from socialeval.stats.arrays import TOLERANCE

OUTCOMES = {"gained": 1, "lost": -1}


class Task(NamedTuple):
    """A cell that both players played."""

    # How much better the player did than the baseline.
    gain: float
    row: dict[str, Cell]
    episodes: list[int]


def compare_tasks(dataset: Dataset, filters: Mapping[str, str]) -> list[Section]:
    if not (boards := compared_boards(dataset)):
        return [Section("gained", "Tasks", "No player has a score, so there is nothing to compare.")]
    choice, baseline, player, tasks = _compared(dataset, boards, filters)
    board, menus = choice.board, [*choice.menus, baseline, player]
    columns = [
        Column("task", "Task"),
        Column("seat", "Seat"),
        Column("partner", "Partner"),
        *([Column("condition", "Condition")] if any(task.row["condition"] for task in tasks) else []),
        Column("player_score", player.chosen),
        Column("baseline_score", baseline.chosen),
        Column("difference", "Difference"),
    ]
    chosen = {menu.key: menu.chosen for menu in menus if menu.chosen}
    return [
        Section(
            key,
            f"{heading} on {board.title}, {rated_by(board.rater)}",
            f"{player.chosen or 'No other player'} {how} than {baseline.chosen} in {len(own):,} of "
            f"{counted(len(tasks), 'shared cell')}.",
            columns,
            [task.row for task in own],
            notes=["A task opens the two episodes side by side: of repeats, those nearest to each mean."]
            if own
            else [],
            filters=menus,
            action=(EXPLORE, report_link("behind", of=key, **chosen)) if own else None,
        )
        for key, (heading, how) in _wording(board).items()
        for own in [_with_outcome(tasks, key)]
    ]


def episodes_of_tasks(dataset: Dataset, filters: Mapping[str, str]) -> tuple[list[int], str]:
    """Both players' episodes, repeats included, in the cells that `of` names, and what they are."""
    if not (boards := compared_boards(dataset)):
        return [], "no task"
    choice, baseline, player, tasks = _compared(dataset, boards, filters)
    own, (_, how) = _with_outcome(tasks, filters["of"]), _wording(choice.board)[filters["of"]]
    return [id_ for task in own for id_ in task.episodes], (
        f"{counted(len(own), 'shared cell')} in which {player.chosen} {how} than {baseline.chosen} "
        f"on {choice.board.title}, {rated_by(choice.board.rater)}"
    )


def _wording(board: Board) -> dict[str, tuple[str, str]]:
    """A rubric need not say which end of a scale is the good one: more contradictions are no gain."""
    if board.rubric and not board.lower_is_better:
        return {"gained": ("Higher", "scored higher"), "lost": ("Lower", "scored lower")}
    return {"gained": ("Gained most", "did better"), "lost": ("Lost most", "did worse")}


def _compared(
    dataset: Dataset, boards: Sequence[Board], filters: Mapping[str, str]
) -> tuple[BoardChoice, Filter, Filter, list[Task]]:
    choice = choose_board(dataset, boards, filters)
    board, measure = choice.board, measure_of(dataset, choice.board)
    baseline = choose(filters, "baseline", "Baseline", {name: name for name in board.players})
    player = choose(filters, "player", "Player", {n: n for n in board.players if n != baseline.chosen})
    return choice, baseline, player, _tasks(dataset, board, measure, player.chosen, baseline.chosen)


def _with_outcome(tasks: Sequence[Task], outcome: str) -> list[Task]:
    sign = OUTCOMES[outcome]
    return sorted((task for task in tasks if sign * task.gain > TOLERANCE), key=lambda task: -abs(task.gain))


def _tasks(dataset: Dataset, board: Board, measure: Measure, player: str, baseline: str) -> list[Task]:
    def typical(positions: Sequence[int]) -> tuple[float, Observation]:
        """The figure of a cell's repeats, and the one that is nearest to their mean."""
        mean, per = (fmean(column[list(positions)]) for column in (measure.values, measure.denominators))
        return mean / (per or 1), measure.observations[
            min(positions, key=lambda at: abs(measure.values[at] - mean))
        ]

    found = [(m, typical(m.first), typical(m.second)) for m in measure.matches(player, baseline)]
    ids = [first.episode for _, (_, first), _ in found]
    titles: dict[int, str] = {}
    for start in range(0, len(ids), BATCH):
        titles.update(dataset.source.episodes().filter(id__in=ids[start:][:BATCH]).values_list("id", "title"))
    names = {(e.id, seat.key): seat.name for e in dataset.episodes(board.protocol) for seat in e.seats}
    which = {"protocol": board.protocol, "rubric": board.rubric, "scale": board.scale, "rater": board.rater}
    tasks = []
    for match, (ours, first), (theirs, second) in found:
        cell = match.cell
        pair = report_link(f"episodes/{first.episode}/{second.episode}", seat=cell.seat, **which)
        row: dict[str, Cell] = {
            "task": titles.get(first.episode) or cell.scenario,
            "task_link": pair,
            "scenario": cell.scenario,
            "seat": names.get((first.episode, cell.seat), cell.seat),
            "partner": cell.partner or None,
            "condition": cell.condition or None,
            "player_score": ours,
            "baseline_score": theirs,
            "difference": ours - theirs,
        }
        episodes = [measure.observations[at].episode for at in (*match.first, *match.second)]
        tasks.append(Task(theirs - ours if board.lower_is_better else ours - theirs, row, episodes))
    return tasks
