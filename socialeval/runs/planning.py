"""Which episodes a run consists of, and making them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

from django.db.models import Q, QuerySet
from django.utils import timezone

from socialeval.common.digests import digest
from socialeval.episodes.casting import Player, cast, companion_for, create_episode
from socialeval.library.content import load_library
from socialeval.models.episodes import Episode
from socialeval.models.prompt_versions import under_prompts
from socialeval.models.ratings import Sheet
from socialeval.models.runs import Run
from socialeval.protocols.refusals import items_from
from socialeval.protocols.registry import get_playable
from socialeval.protocols.tasks import NoTasks, Skipped, Task
from socialeval.ratings.judging import queue_judging
from socialeval.runs.judges import judges_of
from socialeval.runs.options import read_options

MOST_KEPT_TASKS = 2000


@dataclass(frozen=True, slots=True)
class Planned:
    task: Task
    players: dict[str, Player]
    repeat: int


class Plan:
    """A run's episodes in order, worked out as they are asked for. The run need not be stored."""

    def __init__(self, run: Run, *, resuming: bool = True) -> None:
        self.run = run
        self.protocol = under_prompts(run.study, get_playable(run.protocol), run.prompts)
        self.skipped: dict[Skipped, None] = {}
        self._library = load_library(run.study, self.protocol)
        self.options = read_options(self.protocol, run.options)
        if unknown := set(run.scenarios) - set(self._scenarios()):
            if unknown == set(run.scenarios) or run.pk is None:
                raise NoTasks(f"The library has no scenario {min(unknown)!r}.")
            self.skipped = {Skipped(key, "It is no longer in the library."): None for key in sorted(unknown)}
        # By key, the status of each episode that the run holds already, apart from companions.
        held = run.study.episodes.filter(run__key=run.key, accompanied=None)
        self.held: dict[str, str] = dict(held.values_list("key", "status")) if resuming else {}
        # How many tasks the limit leaves out, because episodes of since edited scenarios fill it.
        self.crowded_out = 0
        self._kept: list[Task | Skipped] | None = None

    def _scenarios(self) -> list[str]:
        return list(self._library.of(self.protocol.kinds[0].item)) if self.protocol.kinds else []

    def __iter__(self) -> Iterator[Planned]:
        room, self.crowded_out = (self.run.limit or math.inf) - len(self.held), 0
        for planned in islice(self.unlimited(), self.run.limit):
            if self.held and self.key(planned) in self.held:
                yield planned
            elif room > 0:
                room -= 1
                yield planned
            else:
                self.crowded_out += 1

    def unlimited(self) -> Iterator[Planned]:
        """Pairings vary fastest and repeats slowest, so that a limit leaves every model the same tasks."""
        for repeat in range(1, self.run.repeats + 1):
            for task in self._tasks():
                if self.run.scenarios and task.scenario not in self.run.scenarios:
                    continue
                if isinstance(task, Skipped):
                    self.skipped[task] = None
                    continue
                open_seats = {seat for seat, part in task.parts.items() if part == "partner"}
                seated = {s: Player.machine(p) for s, p in self.run.seat_partners.items() if s in open_seats}
                partners = self.run.partners if open_seats - seated.keys() else []
                for tested in self.run.tested:
                    for partner in partners or [tested]:
                        players = cast(task, Player.machine(tested), Player.machine(partner))
                        yield Planned(task, players | seated, repeat)

    def _tasks(self) -> Iterator[Task | Skipped]:
        """Every repeat has the same ones, so they are made once, unless there are too many to hold."""
        if self._kept is not None:
            yield from self._kept
            return
        made: list[Task | Skipped] = []
        for task in items_from(self.protocol, self.protocol.tasks, self._library, self.options):
            if self.run.repeats > 1 and len(made) < MOST_KEPT_TASKS:
                made.append(task)
            yield task
        if 0 < len(made) < MOST_KEPT_TASKS:
            self._kept = made

    def make(self, planned: Sequence[Planned]) -> None:
        """Creates those of these episodes that don't exist yet, and has the ended ones judged."""
        run, by_key = self.run, {self.key(one): one for one in planned}
        stored = set(run.study.episodes.filter(key__in=by_key).values_list("key", flat=True))
        create = partial(create_episode, run.study, self.protocol, run=run)
        episodes = [
            create(one.task, one.players, key=key, repeat=one.repeat)
            for key, one in by_key.items()
            if key not in stored
        ]
        if stored:
            earlier = run.study.episodes.filter(key__in=stored)
            unpaired = earlier.filter(companion__status=Episode.Status.ABANDONED)
            for episode in unpaired.exclude(status=Episode.Status.ABANDONED):
                companion_for(episode, self.protocol, by_key[episode.key].task, by_key[episode.key].players)
            episodes += earlier.select_related("companion")
        companions = {episode.companion for episode in episodes if episode.companion}
        if ended := [e for e in (*episodes, *companions) if e.status == Episode.Status.ENDED]:
            queue_judging(ended, judges_of(run), run)
        if companions:
            self._take_over([companion.id for companion in companions])

    def judge_the_rest(self) -> None:
        """Episodes of a since edited scenario are in no plan, but a new judge is to rate them too."""
        if self.crowded_out:
            ended = self.run.episodes.filter(status=Episode.Status.ENDED).only("id", "protocol")
            queue_judging(ended, judges_of(self.run), self.run)

    def key(self, planned: Planned) -> str:
        task, players = planned.task, {seat: player.name for seat, player in planned.players.items()}
        # The key includes the setup, so that an edited scenario is played again instead of counting as done.
        setup = task.setup.model_dump(mode="json", exclude_defaults=True)
        return digest([self.run.key, task.key, setup, players, planned.repeat])[:16]

    def _take_over(self, companions: list[int]) -> None:
        """Adopts a shared companion that another run left unfinished, since this run's results need it."""
        elsewhere = ~Q(run=self.run) | Q(run=None)
        episodes = Episode.objects.filter(elsewhere, id__in=companions)
        sheets = Sheet.objects.filter(
            elsewhere, episode__in=companions, rater__connection__name__in=self.run.judges
        )
        retry_failed(episodes, sheets)
        for unfinished in (episodes, sheets):
            unfinished.filter(due_at__isnull=False).update(run=self.run)


def retry_failed(episodes: QuerySet[Episode], sheets: QuerySet[Sheet]) -> None:
    """An episode goes on from its last stored move."""
    again = {"due_at": timezone.now(), "lease": "", "error": ""}
    episodes.filter(status=Episode.Status.FAILED).update(status=Episode.Status.RUNNING, attempts=0, **again)
    sheets.filter(status=Sheet.Status.FAILED).update(status=Sheet.Status.OPEN, **again)
