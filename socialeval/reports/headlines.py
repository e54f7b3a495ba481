"""A study's results in brief. Each says what the report that its action opens says first."""

from collections import Counter
from dataclasses import replace

from socialeval.common.wording import listed
from socialeval.protocols.registry import stored_protocol
from socialeval.protocols.results import rated_by
from socialeval.protocols.sections import Row, Section, report_link
from socialeval.reports.board_menus import BoardChoice, choose_board
from socialeval.reports.boards import all_boards
from socialeval.reports.data.dataset import Dataset
from socialeval.reports.data.prompt_menus import prompt_menus, prompt_notice, under_chosen_prompts
from socialeval.reports.empty import why_no_scores
from socialeval.reports.measures import ranking_of
from socialeval.reports.preferences.report import preferences
from socialeval.reports.reference import ADJUDICATED, reference_sentence, usual_reference
from socialeval.reports.simulated import as_simulated
from socialeval.reports.trust.agreement import agreement

MOST_PLAYERS = 5


def who_leads(dataset: Dataset) -> list[Section]:
    """One for each protocol, the most played first, and one for preferences."""
    if prompts := prompt_menus(dataset.source, {}):
        dataset = Dataset(under_chosen_prompts(dataset.source, prompts), {})
    boards, found = all_boards(dataset), []
    for name, _ in Counter(episode.protocol for episode in dataset.episodes()).most_common():
        protocol = stored_protocol(name)
        if any(board.protocol == name for board in boards):
            found.append(_ranked(dataset, choose_board(dataset, boards, {"protocol": name})))
        elif dashboard := next(iter(protocol.dashboards), None):
            # Its results may be other than scores of seats.
            for first in dashboard.build(dataset, {})[:1]:
                found.append(_brief(dashboard.key, f"{protocol.title}: {first.title}", first.sentence))
    if dataset.pairwise_rubrics:
        first = preferences(dataset, {})[0]
        found.append(_brief("preferences", first.title, first.sentence))
    *others, last = found or [_brief("leaderboard", "No scores yet", why_no_scores(dataset))]
    last = replace(last, notes=[*last.notes, *map(prompt_notice, prompts)])
    return [_marked(dataset, section) for section in (*others, last)]


def trust_in_judges(dataset: Dataset) -> Section:
    if usual_reference(dataset) == ADJUDICATED:
        dataset = Dataset(dataset.source, {}, adjudicated=True)
    brief = _brief("agreement", "Agreement", agreement(dataset, {})[0].sentence)
    return _marked(dataset, replace(brief, notes=[reference_sentence(dataset)] * dataset.adjudicated))


def _ranked(dataset: Dataset, choice: BoardChoice) -> Section:
    board, ranking = choice.board, ranking_of(dataset, choice.board)
    scored = [player for player in ranking.players if player in ranking.means]
    means = {player: ranking.means[player] for player in scored[:MOST_PLAYERS]}
    rows: list[Row] = [
        {"rank": ranking.rank(player), "player": player, "mean": str(mean), "n": mean.n}
        for player, mean in means.items()
    ]
    notes = list(choice.notes)
    for caveat in dict.fromkeys(mean.note for mean in means.values() if mean.note):
        notes.append(f"{listed(player for player, mean in means.items() if mean.note == caveat)}: {caveat}.")
    if len(means) < len(scored):
        notes.append(f"These are the first {len(means)} of {len(scored)} players.")
    title = f"{stored_protocol(board.protocol).title}: {board.title}, {rated_by(board.rater)}"
    brief = _brief("leaderboard", title, ranking.sentence(), protocol=board.protocol)
    return replace(brief, rows=rows, notes=notes)


def _brief(report: str, title: str, sentence: str, **filters: str) -> Section:
    return Section(report, title, sentence, action=("Open the report", report_link(report, **filters)))


def _marked(dataset: Dataset, section: Section) -> Section:
    return as_simulated(section) if dataset.source.study.simulated else section
