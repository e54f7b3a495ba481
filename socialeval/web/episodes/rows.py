"""One page of the explorer's table, read in a fixed number of queries."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from django.db.models import Q

from socialeval.explorer import words
from socialeval.explorer.columns import Column, one_named
from socialeval.explorer.filters import ORDERS
from socialeval.explorer.index import IN_PLAY
from socialeval.models.episodes import Episode, Event, Seat
from socialeval.models.ratings import Rating
from socialeval.protocols.sections import Cell
from socialeval.web.episodes.listing import Listing

MOST_DEFAULT_COLUMNS = 5


@dataclass(frozen=True, slots=True)
class Match:
    where: str
    anchor: str
    pieces: list[tuple[str, bool]]
    # How many of the search's phrases it has.
    found: int


@dataclass(slots=True)
class Row:
    episode: Episode
    scores: list[str] = field(default_factory=list)
    opening: str = ""
    match: Match | None = None
    # Behind a figure: the first rated items, and the number of the rest.
    items: Sequence[Mapping[str, Cell]] = ()
    more_items: int = 0

    @property
    def players(self) -> list[Seat]:
        """One seat for each player, the tested ones first."""
        seats = sorted(self.episode.seats.all(), key=lambda seat: not seat.tested)
        return list({(seat.player, seat.tested): seat for seat in seats if seat.player}.values())


def table(listing: Listing, ids: Sequence[int]) -> tuple[list[Column], list[Row]]:
    episodes = Episode.objects.defer("setup").prefetch_related("seats", "own_tags").in_bulk(ids)
    rows = {id_: Row(episodes[id_]) for id_ in ids if id_ in episodes}
    needed, usual = _columns(listing)
    scores = listing.selection.scores([*needed, *usual]).filter(episode__in=ids)
    values = {(e, c): value for e, c, value in scores.values_list("episode_id", "column_id", "value")}
    filled = Counter(column for _, column in values)
    # People rate few episodes, but their gap to the judge is what error analysis starts from.
    compared = {(column.rubric, column.scale) for column in usual if column.is_gap and filled[column.id]}
    fullest = sorted(
        (column for column in usual if filled[column.id]),
        key=lambda column: ((column.rubric, column.scale) not in compared, -filled[column.id]),
    )
    wanted = {*needed, *fullest[:MOST_DEFAULT_COLUMNS]}
    columns = [column for column in listing.selection.columns if column in wanted]
    if usual:
        # A rubric's columns stay together, and the fullest rubric is the one seen without scrolling.
        most = {c.rubric: filled[c.id] for c in sorted(columns, key=lambda c: filled[c.id])}
        columns.sort(key=lambda column: -most[column.rubric])
    for id_, row in rows.items():
        row.scores = [c.written(values[id_, c.id]) if (id_, c.id) in values else "" for c in columns]
    logs = [id_ for id_, row in rows.items() if row.episode.origin == Episode.Origin.IMPORTED]
    for id_, text in Event.objects.filter(episode__in=logs, turn=1).values_list("episode_id", "text"):
        rows[id_].opening = text[:200]
    if phrases := listing.selection.phrases:
        _find_matches(rows, phrases)
    for id_, (items, more) in listing.figure.items_of(rows).items() if listing.figure else ():
        rows[id_].items, rows[id_].more_items = items, more
    return columns, list(rows.values())


def _columns(listing: Listing) -> tuple[list[Column], list[Column]]:
    """Those that were asked for, and those to show unasked if the page has values for them."""
    every, chosen = listing.selection.columns, listing.query.getlist("column")
    names = [listing.selection.filters.get("score", ""), listing.sort.removeprefix("-")]
    needed = [one_named(every, name) for name in names if name and name not in ORDERS]
    needed += [column for column in every if column.key in chosen]
    if chosen:
        return needed, []
    if listing.figure and (items := listing.figure.basis.items):
        rubric = listing.figure.dataset.stored_rubrics[items.rubric]
        return needed, [c for c in every if c.rubric == rubric and c.scale == items.scale.key]
    if listing.figure and (scale := listing.figure.filters.get("scale")):
        rubric_key = listing.figure.filters.get("rubric")
        if own := [c for c in every if c.rubric.key == rubric_key and c.scale == scale]:
            return needed, own
    if label := listing.selection.filters.get("label"):
        return needed, [column for column in every if column.scale == label]
    # Each rubric's first scale, and the first that people rated too.
    first = {(c.rubric.key, c.is_gap): (c.rubric, c.scale) for c in reversed(every)}
    return needed, [column for column in every if (column.rubric, column.scale) in first.values()]


def _find_matches(rows: Mapping[int, Row], phrases: Sequence[words.Phrase]) -> None:
    """Gives each row the turn or reason that has the most of the search."""
    # A match must not show a player the secrets of an episode in play, which its companion shares.
    playing = Episode.objects.filter(IN_PLAY, Q(id__in=rows) | Q(companion__in=rows))
    ids = set(rows).difference(*playing.values_list("id", "companion_id"))
    events = Event.objects.filter(episode__in=ids).values_list("episode_id", "turn", "text")
    reasons = Rating.objects.filter(sheet__episode__in=ids, sheet__second=None).exclude(rationale="")
    texts = [
        (id_, f"Turn {turn}" if turn else "Transcript", f"turn-{turn}" if turn else "live", text)
        for id_, turn, text in events
    ]
    texts += [
        (id_, f"Reason by {rater}", "ratings", text)
        for id_, rater, text in reasons.values_list("sheet__episode_id", "sheet__rater__name", "rationale")
    ]
    for id_, where, anchor, text in texts:
        best = rows[id_].match
        if (not best or best.found < len(phrases)) and (spans := words.matches(text, phrases)):
            found = sum(bool(words.matches(text, [phrase])) for phrase in phrases) if spans[1:] else 1
            if not best or found > best.found:
                rows[id_].match = Match(where, anchor, words.excerpt(text, spans), found)
