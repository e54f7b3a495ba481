"""The seats that may be trained on, and why the others may not."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from statistics import fmean
from typing import NamedTuple

import numpy as np
from django.db.models import Count
from pydantic import ValidationError

from socialeval.common.errors import UserError
from socialeval.common.wording import listed
from socialeval.library.content import load_library
from socialeval.models.episodes import Episode, Event, Seat
from socialeval.protocols.registry import playable_protocols
from socialeval.protocols.results import EpisodeResult, SeatResult, rated_by
from socialeval.protocols.tasks import Task
from socialeval.reports.board_menus import choose_board
from socialeval.reports.boards import Board, all_boards
from socialeval.reports.data.dataset import Dataset
from socialeval.reports.training.moves import Move, rebuilt_moves, sent_moves
from socialeval.reports.training.options import TrainingOptions

HARD = "hard"


class PlayedSeat(NamedTuple):
    episode: EpisodeResult
    seat: SeatResult
    score: float | None = None

    @property
    def place(self) -> tuple[int, str]:
        return self.episode.id, self.seat.key


class SeatPool:
    def __init__(self, dataset: Dataset, options: TrainingOptions) -> None:
        self.dataset, self.options, self.study = dataset, options, dataset.source.study
        # By what was left out and why, how many.
        self.left_out: Counter[str] = Counter()
        # In words, what seats were chosen or ordered by.
        self.criterion = ""
        seats = Seat.objects.filter(episode__study=self.study)
        self._withdrawn = set(
            seats.filter(participant__withdrawn_at__isnull=False).values_list("episode_id", flat=True)
        )
        imported = self.study.episodes.filter(origin=Episode.Origin.IMPORTED)
        self._imported = set(imported.values_list("id", flat=True))
        # More than an opening line that came with the task is a transcript, in which people may speak.
        given = Event.objects.filter(episode__study=self.study, author="").exclude(speaker="").order_by()
        self._transcribed = {
            episode for episode, turns in given.values_list("episode_id").annotate(Count("id")) if turns > 1
        }
        self._hard = set() if options.hard else self._hard_scenarios()

    def _hard_scenarios(self) -> set[tuple[str, str]]:
        """By the library as it is, and by what episodes recorded of it when they were played."""
        tagged = self.study.episodes.filter(tags__set__startswith=HARD)
        found = set(tagged.values_list("protocol", "scenario"))
        for name in {episode.protocol for episode in self.dataset.episodes()} & playable_protocols().keys():
            protocol = playable_protocols()[name]
            if "set" in protocol.options.model_fields:
                library = load_library(self.study, protocol)
                # A protocol refuses a set that it doesn't have, or that is empty.
                with suppress(UserError, ValidationError):
                    tasks = protocol.tasks(library, protocol.options.model_validate({"set": HARD}))
                    found |= {(name, task.scenario) for task in tasks if isinstance(task, Task)}
        return found

    def has_people(self, episode: EpisodeResult) -> bool:
        return episode.id in self._transcribed or any(seat.kind == "person" for seat in episode.seats)

    def obstacle(self, episode: EpisodeResult) -> str:
        if episode.id in self._withdrawn:
            return "a participant withdrew"
        if episode.id in self._imported:
            return "imported, with no prompt on record"
        if (episode.protocol, episode.scenario) in self._hard:
            return "in the hard set (hard=yes includes it)"
        if self.has_people(episode) and not self.options.people:
            return "a person played, or the prompt quotes a transcript (people=yes includes them)"
        return ""

    def seats(self, player: str = "") -> Iterator[PlayedSeat]:
        """Those of this player, or else the tested ones."""
        for episode in self.dataset.episodes():
            for seat in episode.seats:
                if seat.kind == "nobody" or not (seat.player == player if player else seat.tested):
                    continue
                if reason := self.obstacle(episode):
                    self.left_out[f"Seats: {reason}"] += 1
                else:
                    yield PlayedSeat(episode, seat)

    def scored(self, board: Board, player: str = "") -> Iterator[PlayedSeat]:
        self.criterion = f"the score on {board.scale} ({board.protocol}), {rated_by(board.rater)}"
        board = board.where(np.isfinite(board.value))
        values = defaultdict(list)
        places = zip(self.dataset.ids[board.episode].tolist(), board.seat, strict=True)
        for place, value in zip(places, board.value.tolist(), strict=True):
            values[place].append(value)
        for each in self.seats(player):
            if each.place in values:
                yield each._replace(score=fmean(values[each.place]))
            else:
                self.left_out["Seats: no such score"] += 1

    def board(self) -> Board:
        """What the options leave open is chosen as on a leaderboard of the episodes that can be exported."""
        if not (boards := all_boards(self.dataset)):
            raise UserError("None of these episodes has a score. Judge or annotate them first.")
        for name in ("rubric", "scale", "rater"):
            known = dict.fromkeys(getattr(board, name) for board in boards)
            if asked := getattr(self.options, name):
                if asked not in known:
                    raise UserError(f"No score here has the {name} {asked!r}. Choose from {listed(known)}.")
                boards = [board for board in boards if getattr(board, name) == asked]
        usable = np.array([not self.obstacle(episode) for episode in self.dataset.episodes()])
        narrowed = [board.where(usable[board.episode]) for board in boards]
        return choose_board(self.dataset, [each for each in narrowed if len(each.value)] or boards, {}).board

    def moves(self, played: PlayedSeat) -> list[Move]:
        episode, seat = self.study.episodes.get(id=played.episode.id), played.seat.key
        if sent := list(sent_moves(episode, seat)):
            return sent
        if not episode.events.filter(author=seat).exists():
            self.left_out["Seats: never moved"] += 1
            return []
        if not self.options.rebuilt:
            self.left_out["Seats: no model was called (rebuilt=yes rebuilds their prompts)"] += 1
            return []
        rebuilt = list(rebuilt_moves(episode, seat))
        self.left_out["Moves without a call that are more than speech"] += rebuilt.count(None)
        return [move for move in rebuilt if move]
