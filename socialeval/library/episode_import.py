"""Storing the library items and episodes that files hold."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath

from socialeval.episodes.states import event_rows, load_states, setup_columns
from socialeval.formats.documents import Document, Record
from socialeval.formats.episodes import EpisodeRecord
from socialeval.formats.errors import shown
from socialeval.library.arrivals import Arrival, from_episodes_file, from_reader
from socialeval.library.bulk import batches
from socialeval.library.content import kind_of, load_library, store_item
from socialeval.library.episode_file import episode_lines
from socialeval.library.rating_store import RatingStore
from socialeval.library.recognition import ProtocolReader
from socialeval.library.tally import Tally
from socialeval.models.content import Content
from socialeval.models.episodes import Episode, Event, Seat
from socialeval.models.studies import Participant, Study
from socialeval.protocols.content import Item, Library
from socialeval.protocols.importing import ImportContext, ImportedEpisode
from socialeval.protocols.interface import Protocol
from socialeval.protocols.registry import UnknownProtocol, all_protocols, get_protocol
from socialeval.protocols.state import State

PLAIN = "conversation"


class EpisodeImport:
    """Lasts for one import, inside its transaction."""

    def __init__(self, study: Study, player: str) -> None:
        self.study, self.player = study, player
        self._libraries: dict[str, Library] = {}
        self._people: dict[str, Participant] = {}
        self._companions: list[tuple[int, str, Record]] = []
        # The protocols whose libraries grew, each with the last file that added to it.
        self._grown: dict[str, Tally] = {}

    def read_protocol_file(self, document: Document, by: ProtocolReader, tally: Tally) -> None:
        def arrivals() -> Iterator[Arrival]:
            context = ImportContext(self._library(by.protocol), self.player)
            for record, found in by.reader.read(document, context):
                if isinstance(found, ImportedEpisode):
                    yield from_reader(record, by.protocol, found)
                else:
                    self._store_item(by.protocol, found, tally)

        self._store(arrivals(), tally)

    def read_episodes(
        self, found: Iterable[tuple[Record, EpisodeRecord]], tally: Tally, *, only_new: bool = False
    ) -> None:
        """`only_new` is for the copies of transcripts that stand beside ratings."""
        known = set(self.study.episodes.values_list("key", flat=True)) if only_new else set()

        def arrivals() -> Iterator[Arrival]:
            for record, given in found:
                if given.id in known:
                    continue
                try:
                    protocol = get_protocol(given.protocol.lower() or PLAIN)
                except UnknownProtocol as error:
                    raise record.error("protocol", str(error)) from None
                yield from_episodes_file(record, given, protocol, self._library(protocol), self.player)
                if not given.protocol:
                    for adopter in all_protocols().values():
                        for item in adopter.adopt(given):
                            self._store_item(adopter, item, tally)

        self._store(arrivals(), tally)

    def finish(self) -> None:
        for episode_id, key, record in self._companions:
            if not (companion := self.study.episodes.filter(key=key).exclude(id=episode_id).first()):
                raise record.error("companion", f"there is no other episode {shown(key)}")
            Episode.objects.filter(id=episode_id).update(companion=companion)
        for name, tally in self._grown.items():
            if briefed := self._brief(get_protocol(name)):
                tally.notes.append(f"{briefed:,} episodes imported earlier now have their scenarios")

    def _library(self, protocol: Protocol) -> Library:
        if protocol.name not in self._libraries:
            self._libraries[protocol.name] = load_library(self.study, protocol)
        return self._libraries[protocol.name]

    def _store_item(self, protocol: Protocol, item: Item, tally: Tally) -> None:
        new = store_item(self.study, protocol, item, Content.Origin.IMPORTED, PurePath(tally.file).name)
        kind = kind_of(protocol, item)
        tally.count(f"{protocol.title} {kind.plural.lower()}", new=new)
        if new:
            self._library(protocol).add(item)
            self._grown[protocol.name] = tally

    def _store(self, arrivals: Iterable[Arrival], tally: Tally) -> None:
        ratings = RatingStore(self.study, tally)
        for batch in batches(arrivals, 500):
            stored = self.study.episodes.filter(key__in=[arrival.episode.key for arrival in batch])
            stored = stored.prefetch_related("seats")
            states = load_states(stored)
            known = {e.key: (e, states[e.id], list(e.seats.all())) for e in stored}
            new = []
            for arrival in batch:
                key = arrival.episode.key
                tally.count("episodes", new=key not in known)
                if key in known:
                    _check_same(arrival, *known[key])
                    arrival.episode = known[key][0]
                else:
                    known[key] = (arrival.episode, arrival.state, arrival.seats)
                    new.append(arrival)
            self._insert(new)
            for arrival in batch:
                for sheet in arrival.sheets:
                    ratings.add_sheet(arrival.record, arrival.episode.id, sheet)
        ratings.flush()

    def _insert(self, arrivals: list[Arrival]) -> None:
        for arrival in arrivals:
            arrival.episode.study = self.study
            if arrival.simulated and not self.study.simulated:
                if self.study.episodes.exists():
                    message = "a rehearsal's episodes can't join real ones. Import them into a new study"
                    raise arrival.record.error("simulated", message)
                self.study.simulated = True
                self.study.save(update_fields=["simulated"])
            for seat in arrival.seats:
                if seat.key in arrival.people:
                    seat.participant = self._person(arrival.people[seat.key])
        Episode.objects.bulk_create(arrival.episode for arrival in arrivals)
        Seat.objects.bulk_create(seat for arrival in arrivals for seat in arrival.seats)
        events = []
        for arrival in arrivals:
            for position, row in enumerate(event_rows(arrival.episode, arrival.state)):
                if len(row.kind) > 100:
                    raise arrival.record.error("action", "it is longer than 100 characters")
                row.author = arrival.authors.get(position, row.speaker)
                events.append(row)
            if arrival.companion:
                self._companions.append(
                    (arrival.episode.id, arrival.companion, replace(arrival.record, data={}))
                )
        Event.objects.bulk_create(events, batch_size=2000)

    def _person(self, pseudonym: str) -> Participant:
        if pseudonym not in self._people:
            self._people[pseudonym] = self.study.participants.get_or_create(pseudonym=pseudonym)[0]
        return self._people[pseudonym]

    def _brief(self, protocol: Protocol) -> int:
        """Give episodes that came before their scenarios the setup that they would have had after."""
        library, briefed = self._library(protocol), 0
        imported = self.study.episodes.filter(protocol=protocol.name, origin=Episode.Origin.IMPORTED)
        for line in episode_lines(imported):
            with suppress(ValueError):
                record = EpisodeRecord.model_validate(line)
                bare = protocol.restore(record, Library()).setup
                if bare.model_dump(mode="json", exclude_defaults=True) != line["setup"]:
                    continue
                setup = protocol.restore(record, library).setup
                if setup != bare:
                    briefed += imported.filter(key=record.id).update(**setup_columns(setup))
        return briefed


def _check_same(arrival: Arrival, episode: Episode, state: State, seats: list[Seat]) -> None:
    given, stored = ([(turn.speaker, turn.text) for turn in s.turns] for s in (arrival.state, state))
    if arrival.episode.status != Episode.Status.ENDED:
        stored = stored[: len(given)]  # It may have been played on since it was exported.
    players = {seat.key: seat.player for seat in seats}
    differences = {
        "another protocol": arrival.episode.protocol != episode.protocol,
        "other turns": given != stored,
        "other players": any(seat.player not in ("", players.get(seat.key)) for seat in arrival.seats),
    }
    for difference, found in differences.items():
        if found:
            message = f"there is already an episode {shown(episode.key)}, with {difference}"
            raise arrival.record.error("id", message)
