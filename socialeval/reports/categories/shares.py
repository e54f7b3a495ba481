"""Each category's share for each player, which takes the place of a mean."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from socialeval.common.wording import listed
from socialeval.protocols import charts
from socialeval.protocols.rating.general_rubrics import VALENCE_AROUSAL
from socialeval.protocols.results import HUMANS, rated_by
from socialeval.protocols.rubrics import Scale
from socialeval.protocols.sections import Cell, Column, Section, behind_link, choose, figure, report_link
from socialeval.reports.agreement.sections import INTERVALS
from socialeval.reports.boards import Board
from socialeval.reports.categories.course import course
from socialeval.reports.categories.credit import Credit, credit
from socialeval.reports.corrected_samples import Samples
from socialeval.reports.data.categories import categories_of, choosing
from socialeval.reports.data.dataset import Dataset
from socialeval.reports.data.items import RatedItems
from socialeval.stats import Estimate
from socialeval.stats.ppi import corrected_mean

NO_CATEGORIES = (
    "No finished episode has been rated on a scale of categories. Judge or annotate some with the rubric "
    "“Emotion of each turn” or one of your own, or import their labels."
)
NO_PLAYERS = "No rated seat has a named player. Import the episodes with their players' names."
CORRECTED = (
    "A corrected share is what people would have chosen, by PPI++ on the items that they rated at random. "
    "Each category is corrected by itself, so a player's shares may not add up to exactly 1."
)


class Share(NamedTuple):
    player: str
    category: str
    rater: str
    protocol: str
    raw: Estimate
    # Only a judge's, and only where people rated a random sample.
    corrected: Estimate | None
    link: str


def categories(dataset: Dataset, filters: Mapping[str, str]) -> list[Section]:
    emotion = dataset.items(VALENCE_AROUSAL.key) if VALENCE_AROUSAL.key in dataset.stored_rubrics else []
    found = [*_category_items(dataset, turns=True), *(i for i in emotion if not i.is_unordered)]
    if not (found := [items for items in found if _raters(items)]):
        return [Section("shares", "Each category's share", NO_CATEGORIES)]
    keys = [items.scale.key for items in found]
    scales = {i.scale.key if keys.count(i.scale.key) == 1 else f"{i.rubric}.{i.scale.key}": i for i in found}
    titles = {
        name: i.scale.title if name == i.scale.key else f"{i.scale.title} ({i.rubric})"
        for name, i in scales.items()
    }
    scale = choose(filters, "scale", "Scale", titles)
    items = scales[scale.chosen]
    rater = choose(filters, "rater", "Rated by", {name: name for name in _raters(items)})
    whose = credit(dataset, items)
    sections = [_section(items, list(_shares(dataset, items, whose)), rater.chosen)] * items.is_unordered
    if items.turn.any():
        partner = course(dataset, items, rater.chosen, whose.partners, filters)
        sections += [partner] if partner.rows else []
    first, *others = sections or [Section("shares", items.scale.title, NO_PLAYERS)]
    return [replace(first, filters=[scale, rater, *first.filters]), *others]


def leaderboard_shares(dataset: Dataset, *, turns: bool) -> list[Section]:
    """A section for each scale of categories. Those of turns are left out, unless `turns` is set."""
    sections: list[Section] = []
    for items in _category_items(dataset, turns=turns):
        if shares := list(_shares(dataset, items, credit(dataset, items))):
            section = _section(items, shares, _raters(items)[0])
            key = f"shares-{len(sections) + 1}" if sections else section.key
            more = ("More on categories", report_link("categories", scale=items.scale.key))
            sections.append(replace(section, key=key, action=more))
    return sections


def _category_items(dataset: Dataset, *, turns: bool) -> Iterator[RatedItems]:
    def wanted(scale: Scale) -> bool:
        nominal = scale.level == "nominal" and scale.kind not in ("yes_no", "multi_label")
        return nominal and (turns or "turn" not in scale.per)

    for rubric in dataset.rubrics():
        if any(map(wanted, rubric.scales)):
            yield from (i for i in dataset.items(rubric.key) if i.is_unordered and wanted(i.scale))


def _raters(items: RatedItems) -> list[str]:
    """The one who covers the most comes first."""
    covered = {HUMANS: items.people.rated_items}
    covered |= {judge: int(np.isfinite(values).sum()) for judge, values in items.judges.items()}
    return sorted((rater for rater, n in covered.items() if n), key=lambda rater: -covered[rater])


def _boards(dataset: Dataset, items: RatedItems, whose: Credit) -> Iterator[Board]:
    """For each protocol, category and rater, a board of whether that category was chosen."""
    protocols = np.array([episode.protocol for episode in dataset.episodes()])[items.episode]
    credited = np.array([seat is not None for seat in whose.own], bool)
    seats = [seat.key if seat else "" for seat in whose.own]
    players = [seat.player if seat else "" for seat in whose.own]
    for code, name in categories_of(items).items():
        people = choosing(items, None, code)
        for rater in _raters(items):
            board = Board(
                protocol="",
                rubric=items.rubric,
                scale=str(code),
                title=name,
                bounds=(0, 1),
                rater=rater,
                episode=items.episode,
                cluster=items.cluster,
                seat=seats,
                player=players,
                value=people if rater == HUMANS else choosing(items, rater, code),
                sampled=None if rater == HUMANS else np.where(items.at_random, people, np.nan),
            )
            for protocol in np.unique(protocols).tolist():
                if (keep := credited & np.isfinite(board.value) & (protocols == protocol)).any():
                    yield replace(board, protocol=protocol).where(keep)


def _shares(dataset: Dataset, items: RatedItems, whose: Credit) -> Iterator[Share]:
    boards = list(_boards(dataset, items, whose))
    samples = Samples(dataset, boards) if items.at_random.any() else None
    for board in boards:
        said = "people_said" if board.rater == HUMANS else "judge_said"
        for player, positions in board.players.items():
            corrected = None
            if samples and board.rater != HUMANS:
                own = samples.of(board, player)
                corrected = corrected_mean(own.sample).estimate.within(0, 1).warned(*own.warnings)
            where = {"protocol": board.protocol, "rubric": items.rubric, "scale": items.scale.key}
            link = behind_link(**where, rater=board.rater, player=player, own="yes", **{said: board.title})
            yield Share(
                player, board.title, board.rater, board.protocol, board.mean(positions), corrected, link
            )


def _section(items: RatedItems, shares: Sequence[Share], rater: str) -> Section:
    """The sentence and the chart are of one rater. The table has them all, that one first."""
    title = f"{items.scale.title}: each category's share"
    if not shares:
        return Section("shares", title, NO_PLAYERS)
    shares = sorted(shares, key=lambda s: (s.rater != rater, s.rater, s.protocol, s.player))
    several = len({share.protocol for share in shares}) > 1
    shown: dict[str, list[Share]] = {}
    for share in (share for share in shares if share.rater == shares[0].rater):
        shown.setdefault(f"{share.player} ({share.protocol})" if several else share.player, []).append(share)
    marks = [charts.Interval(s.category, s.raw, name, s.link) for name, own in shown.items() for s in own]
    told = "; ".join(f"for {name}, {_commonest(own)}" for name, own in shown.items())
    titles = {"rater": "Rater", "player": "Player", **({"protocol": "Protocol"} if several else {})}
    titles |= {"category": "Category", "n": "n", "scenarios": "Scenarios", "share": "Share"}
    corrected = any(share.corrected for share in shares)
    if corrected:
        titles |= {"corrected_n": "Rated by people", "corrected": "Corrected share"}
    return Section(
        "shares",
        title,
        f"The commonest category, {rated_by(shares[0].rater)}: {told}.",
        [Column(key, title) for key, title in titles.items()],
        [_row(items, share) for share in shares],
        charts.intervals(marks, f"Share, {rated_by(shares[0].rater)}", domain=(0, 1)),
        notes=[
            f"Each item weighs 1, and is divided where people differ. {INTERVALS}",
            *[CORRECTED] * corrected,
        ],
    )


def _commonest(shares: Sequence[Share]) -> str:
    most = max(round(share.raw.value or 0, 9) for share in shares)
    names = [f"“{share.category}”" for share in shares if round(share.raw.value or 0, 9) == most]
    return f"{listed(names)} ({most:.0%}{' each' if names[1:] else ''})"


def _row(items: RatedItems, share: Share) -> dict[str, Cell]:
    return {
        "player": share.player,
        "rater": share.rater,
        "scale": items.scale.key,
        "category": share.category,
        "n": share.raw.n,
        "scenarios": share.raw.clusters,
        **figure("share", share.raw, share.link),
        "corrected_n": share.corrected.n if share.corrected else None,
        **figure("corrected", share.corrected or Estimate(None)),
        "scale_title": items.scale.title,
        "protocol": share.protocol,
        "rubric": items.rubric,
    }
