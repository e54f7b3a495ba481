"""Each player against itself under another version of the prompts."""

from collections.abc import Mapping
from dataclasses import replace

from socialeval.common.wording import listed
from socialeval.protocols.comparison import Difference, Measure, differences
from socialeval.protocols.registry import stored_protocol
from socialeval.protocols.sections import ADJUSTED_P, Cell, Column, Section, choose
from socialeval.reports.boards import Board, compared_boards
from socialeval.reports.compare import difference_cells
from socialeval.reports.data.dataset import Dataset
from socialeval.reports.measures import measure_of

TITLE = "Against the baseline prompts"
COLUMNS = [
    Column("player", "Player"),
    Column("prompts", "Prompts"),
    Column("scale_title", "Scale"),
    Column("rater", "Rater"),
    Column("cells", "Shared cells"),
    Column("difference", "Difference"),
    ADJUSTED_P,
    Column("wins", "Wins"),
    Column("ties", "Ties"),
    Column("losses", "Losses"),
    Column("missing", "Missing"),
    Column("verdict", "Result"),
]
NOTES = (
    "A difference is a player's score under these prompts minus its score under the baseline's, in the cells "
    "that both have: the same task, seat, partner, condition and options. The 95% intervals hold all at "
    "once, and a difference is clear only if no value of the missing scores could undo it.",
    "A version applies to every seat, so the partner's prompt changed too. To change one seat's alone, write "
    "a player.",
)
ADVICE = (
    "No player has been scored by one rater under two versions of a protocol's prompts. Run the same player "
    "on the same tasks under another version, and have the same judge rate both."
)


def compare_prompts(dataset: Dataset, filters: Mapping[str, str]) -> list[Section]:
    versions = {e.id: e.prompts for e in (*dataset.episodes(), *dataset.missing.failed) if e.prompts}
    measures = [
        (board, player, own)
        for board in compared_boards(dataset)
        for player, own in _by_version(measure_of(dataset, board), versions).items()
        if len(own.players) > 1
    ]
    if not measures:
        return [Section("compare-prompts", TITLE, ADVICE)]
    titles = {board.protocol: stored_protocol(board.protocol).title for board, _, _ in measures}
    protocol = choose(filters, "protocol", "Protocol", titles)
    measures = [each for each in measures if each[0].protocol == protocol.chosen]
    played = sorted((o.episode, o.player) for _, _, own in measures for o in own.observations)
    baseline = choose(filters, "baseline", "Baseline prompts", {name: name for _, name in played})
    player = choose(filters, "player", "Player", {"": "All"} | {name: name for _, name, _ in measures})
    scale = choose(filters, "scale", "Scale", {"": "All"} | {b.scale: b.title for b, _, _ in measures})
    rater = choose(filters, "rater", "Rated by", {"": "All"} | {b.rater: b.rater for b, _, _ in measures})
    wanted = [
        (board, name, own, version)
        for board, name, own in sorted(measures, key=lambda each: each[1])
        if player.chosen in ("", name)
        and scale.chosen in ("", board.scale)
        and rater.chosen in ("", board.rater)
        for version in own.players
        if version != baseline.chosen and baseline.chosen in own.players
    ]
    gaps = differences([(own, version, baseline.chosen) for _, _, own, version in wanted])
    rows = [_row(board, name, gap) for (board, name, _, _), gap in zip(wanted, gaps, strict=True)]
    clear = [
        f"{row['player']} is clearly {row['verdict']} under {row['prompts']} "
        f"on {row['scale_title']} ({row['rater']})"
        for row in rows
        if row["clear"]
    ]
    if clear:
        sentence = f"Against the prompts {baseline.chosen}, {listed(clear)}."
    elif any(gap.comparable for gap in gaps):
        sentence = f"No scale shows a clear difference from the prompts {baseline.chosen}."
    else:
        sentence = (
            f"No task was played with the same partner and options under {baseline.chosen} and other prompts."
        )
    menus = [protocol, baseline, player, scale, rater]
    return [Section("compare-prompts", TITLE, sentence, COLUMNS, rows, notes=NOTES, filters=menus)]


def _by_version(measure: Measure, versions: Mapping[int, str]) -> dict[str, Measure]:
    """For each player, a measure in which the versions take the place of players."""
    return {
        player: replace(
            measure,
            observations=[
                each._replace(player=versions[each.episode], cell=each.cell._replace(prompts=""))
                for each in map(measure.observations.__getitem__, positions)
                if each.episode in versions
            ],
        )
        for player, positions in measure.players.items()
    }


def _row(board: Board, player: str, gap: Difference) -> dict[str, Cell]:
    return {
        "player": player,
        "prompts": gap.first,
        **difference_cells(board, gap),
        "left_out": gap.left_out,
        "missing": gap.missing,
        "scale_title": board.title,
        "protocol": board.protocol,
        "rubric": board.rubric or None,
    }
