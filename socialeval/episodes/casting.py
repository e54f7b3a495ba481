"""Makes an episode from a task and the players of its seats."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from django.db import IntegrityError, transaction

from socialeval.common.digests import digest
from socialeval.db.bulk import insert_objects
from socialeval.episodes.broadcast import wake_runners
from socialeval.episodes.moves import LiveEpisode, progress_fields
from socialeval.episodes.people import try_again
from socialeval.models.accounts import new_token
from socialeval.models.episodes import STAND_IN, Episode, Seat
from socialeval.models.states import event_rows, setup_columns
from socialeval.models.studies import Participant, Study
from socialeval.protocols.interface import PlayableProtocol
from socialeval.protocols.prompts import FIRST_VERSION
from socialeval.protocols.results import HUMAN
from socialeval.protocols.state import State
from socialeval.protocols.tasks import Task


@dataclass(frozen=True, slots=True)
class Player:
    kind: Seat.Kind
    name: str
    participant: Participant | None = None

    @classmethod
    def person(cls, participant: Participant | None = None) -> Self:
        """Without a participant, the seat waits for whoever opens its link."""
        return cls(Seat.Kind.PERSON, HUMAN, participant)

    @classmethod
    def machine(cls, name: str) -> Self:
        """A player that is a model or the stand-in."""
        return cls(Seat.Kind.STAND_IN if name == STAND_IN else Seat.Kind.MODEL, name)


def cast(task: Task, tested: Player, partner: Player) -> dict[str, Player]:
    """The players of the seats that need one."""
    by_part = {"tested": tested, "partner": partner}
    return {seat: by_part[part] for seat, part in task.parts.items() if part in by_part}


@transaction.atomic
def create_episode(
    study: Study, protocol: PlayableProtocol, task: Task, players: Mapping[str, Player], **fields: Any
) -> Episode:
    """`fields` go to the Episode. An episode with a person in it is live, and any other is a batch's."""
    people = frozenset(seat for seat, player in players.items() if player.kind == Seat.Kind.PERSON)
    if people:
        task = protocol.with_people(task, people)
    state = State(task.setup).extended(task.opening)
    episode = Episode(
        study=study,
        protocol=protocol.name,
        origin=Episode.Origin.LIVE if people else Episode.Origin.BATCH,
        scenario=task.scenario,
        task=task.key,
        condition=task.condition,
        prompts=protocol.prompts_name,
        prompt_version=protocol.prompts_digest(),
        **setup_columns(task.setup),
        **fields,
    )
    # A simulated study is labelled as such throughout, and its dashboards are meant to fill.
    episode.practice |= not study.simulated and any(
        player.kind == Seat.Kind.STAND_IN for player in players.values()
    )
    episode.companion = companion_for(episode, protocol, task, players)
    seats = {seat.key: _seat(episode, task, seat.key, seat.name, players) for seat in task.setup.seats}
    for name, value in progress_fields(LiveEpisode(episode, seats, state, protocol)).items():
        setattr(episode, name, value)
    if any(seat.token for seat in seats.values()):
        episode.status, episode.due_at = Episode.Status.WAITING, None
    episode.save()
    Seat.objects.bulk_create(seats.values())
    insert_objects(event_rows(episode, state))
    wake_runners(live=bool(people))
    return episode


def _seat(episode: Episode, task: Task, key: str, name: str, players: Mapping[str, Player]) -> Seat:
    part = task.parts[key]
    unplayed = Player.person() if part == "recorded" else Player(Seat.Kind.NOBODY, "")
    player = players[key] if part in ("tested", "partner") else players.get(key, unplayed)
    empty = key in players and player.kind == Seat.Kind.PERSON and not player.participant
    return Seat(
        episode=episode,
        key=key,
        name=name,
        kind=player.kind,
        player=player.name,
        participant=player.participant,
        tested=part == "tested",
        token=new_token() if empty else "",
    )


def companion_for(
    episode: Episode, protocol: PlayableProtocol, task: Task, players: Mapping[str, Player]
) -> Episode | None:
    """The episode to compare with, which is made once in a study and then shared.

    One that models play is played anew if it was stopped or excluded.
    """
    if task.companion is None:
        return None
    needed = [seat for seat, part in task.companion.parts.items() if part in ("tested", "partner")]
    if any(seat not in players or players[seat].kind == Seat.Kind.PERSON for seat in needed):
        # A person who has played the task already knows it, so they can't play its companion too.
        return None
    shared = {seat: players[seat] for seat in needed}
    names = {seat: player.name for seat, player in shared.items()}
    key, stopped = companion_key(protocol, task.companion, names, episode.repeat), []
    episodes = episode.study.episodes
    while (found := episodes.filter(key=key).first()) and shared and _is_unusable(found):
        if found.status == Episode.Status.ABANDONED:
            stopped.append(found.id)
        key = replacement_key(key)
    try:
        found = found or create_episode(
            episode.study, protocol, task.companion, shared, key=key, run=episode.run
        )
    except IntegrityError:
        # Another process made it in the meantime.
        found = episodes.get(key=key)
    # An excluded one keeps its pairs, since the exclusion can be undone and a snapshot may hold them.
    episodes.filter(companion__in=stopped).update(companion=found)
    if found.status == Episode.Status.FAILED and not episode.run:
        try_again(found.id)
    return found


def companion_key(protocol: PlayableProtocol, task: Task, players: Mapping[str, str], repeat: int) -> str:
    """`task` is the companion's own, and `players` names those of its seats that are played."""
    identity = [
        task.key,
        task.setup.model_dump(mode="json", exclude_defaults=True),
        [event.text for event in task.opening],
        dict(players),
        protocol.prompts_digest() if players else "",
        repeat if players else 1,
    ]
    # Reports read one version's episodes at a time, so each version has its own companions.
    if protocol.prompts_name != FIRST_VERSION:
        identity.append(protocol.prompts_name)
    return digest(identity)[:16]


def replacement_key(key: str) -> str:
    """Of the companion that is played in place of a stopped or excluded one."""
    return digest(key)[:16]


def _is_unusable(companion: Episode) -> bool:
    return companion.status == Episode.Status.ABANDONED or bool(companion.excluded_because)
