"""Setting up a live episode."""

import random
from collections.abc import Mapping
from typing import Any

from django import forms

from socialeval.episodes.casting import Player
from socialeval.models.episodes import STAND_IN
from socialeval.models.studies import Participant
from socialeval.protocols.content import Library
from socialeval.protocols.interface import PlayableProtocol
from socialeval.protocols.tasks import Task
from socialeval.runs.connections import model_names

ME, GUEST = "person:me", "person:guest"
# Enough to choose from, and few enough to list at once.
MOST_TASKS = 3000


def tasks_by_scenario(protocol: PlayableProtocol, library: Library, options: Any) -> dict[str, list[Task]]:
    found: dict[str, list[Task]] = {}
    for task, _ in zip(protocol.tasks(library, options), range(MOST_TASKS), strict=False):
        if isinstance(task, Task):
            found.setdefault(task.scenario, []).append(task)
    return found


def choose_task(tasks: Mapping[str, list[Task]], scenario: str, key: str) -> Task:
    """The task with this key, or else any of the scenario's, or else any at all."""
    own = tasks.get(scenario) or random.choice(list(tasks.values()))
    return next((task for task in own if task.key == key), None) or random.choice(own)


class CastForm(forms.Form):
    """Who takes each seat of a task."""

    def __init__(self, task: Task, data: Any = None) -> None:
        super().__init__(data)
        self.seats = {f"seat-{n}": seat for n, seat in enumerate(task.setup.seats)}
        machines = [(name, name) for name in model_names()]
        machines.append((STAND_IN, "Stand-in (fixed rules, not a model)"))
        people = [(ME, "Me"), (GUEST, "A person I invite")]
        on_stage = [seat.key for seat in task.setup.seats if not seat.backstage]
        mine = next((key for key in on_stage if task.parts[key] == "tested"), on_stage[0])
        for name, seat in self.seats.items():
            voiced = task.parts[seat.key] == "voiced"
            others = [("", "Nobody: their lines are written for them")] if voiced else machines
            self.fields[name] = forms.ChoiceField(
                label=f"{seat.name} ({seat.role})" if seat.role not in ("", seat.name) else seat.name,
                choices=others if seat.backstage else people + others,
                initial=ME if seat.key == mine else others[0][0],
                required=not voiced,
            )

    def clean(self) -> None:
        chosen = list(self.cleaned_data.values())
        if chosen.count(ME) > 1:
            raise forms.ValidationError("You can take only one seat.")
        if not self.errors and ME not in chosen and GUEST not in chosen:
            raise forms.ValidationError("Put a person in one seat. To have models play alone, start a run.")

    def players(self, me: Participant) -> dict[str, Player]:
        people = {ME: Player.person(me), GUEST: Player.person()}
        return {
            self.seats[name].key: people.get(choice) or Player.machine(choice)
            for name, choice in self.cleaned_data.items()
            if choice
        }
