"""What every playable protocol must do, checked on its bundled tasks with a stand-in in every seat."""

import json
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache

import pytest

from socialeval.protocols.moves import Cue, Ending
from socialeval.protocols.registry import playable_protocols
from socialeval.protocols.sheets import slots
from socialeval.protocols.state import EVERYONE, RATERS, Event, Setup, State, afterwards_group, seat_group
from socialeval.protocols.tasks import Task
from socialeval.protocols.views import Viewer, view

pytestmark = pytest.mark.parametrize("name", playable_protocols())
MOST_MOVES = 400


@dataclass
class Played:
    task: Task
    # Before each move: the state, the cue and the cued seat's prompt.
    moves: list
    state: State
    ending: Ending


def tasks_of(name, **options):
    protocol = playable_protocols()[name]
    return list(protocol.tasks(protocol.bundled_library(), protocol.options(**options)))


def play(name, task):
    protocol, state, moves = playable_protocols()[name], State(task.setup).extended(task.opening), []
    while isinstance(cue := protocol.cue(state), Cue):
        seen = view(state, Viewer.player(cue.seat))
        moves.append((state, cue, protocol.messages(seen, cue)))
        reply = cue.reply.model_validate_json(protocol.stand_in(seen, cue).model_dump_json())
        events = protocol.apply(state, cue, reply).events
        assert events
        assert len(moves) < MOST_MOVES
        state = state.extended(events)
    return Played(task, moves, state, cue)


@cache
def episodes(name):
    """The first tasks, one of every condition, and their companions."""
    tasks = [task for task in tasks_of(name) if isinstance(task, Task)]
    chosen = [*tasks[:4], *{task.condition: task for task in tasks}.values()]
    chosen += [task.companion for task in chosen[:2] if task.companion]
    return [play(name, task) for task in {task.key: task for task in chosen}.values()]


def test_bundled_tasks_are_distinct_and_follow_from_the_seed(name):
    tasks = tasks_of(name, seed=3)
    playable = [task for task in tasks if isinstance(task, Task)]
    assert playable
    assert tasks == tasks_of(name, seed=3)
    assert len({task.key for task in playable}) == len(playable)
    for task in playable:
        assert set(task.parts) == {seat.key for seat in task.setup.seats}
        assert "tested" in task.parts.values()


def test_stand_ins_reach_the_end_within_the_expected_calls(name):
    protocol = playable_protocols()[name]
    assert episodes(name)[0].moves
    for played in episodes(name):
        assert played.ending.reason and played.ending.text
        expected = protocol.expected_calls(played.task)
        for seat, calls in Counter(cue.seat for _, cue, _ in played.moves).items():
            assert played.task.parts[seat] in ("tested", "partner")
            assert calls <= expected[seat]


def test_the_same_moves_give_the_same_episode(name):
    first = episodes(name)[0]
    again = play(name, first.task)
    assert (again.state, again.ending) == (first.state, first.ending)
    assert [prompt for *_, prompt in again.moves] == [prompt for *_, prompt in first.moves]


def test_prompts_start_with_the_user_alternate_and_grow_only_at_the_end(name):
    for played in episodes(name):
        earlier = {}
        for _, cue, prompt in played.moves:
            assert [m["role"] for m in prompt] == ["user", "assistant"] * (len(prompt) // 2) + ["user"]
            assert all(message["content"].strip() for message in prompt)
            text = "".join(f"\0{message['role']}\0{message['content']}" for message in prompt)
            assert text.startswith(earlier.get((cue.seat, cue.kind), ""))
            earlier[cue.seat, cue.kind] = text


def test_nothing_private_reaches_another_seat(name):
    """Marks every text that the cued seat may not see, and looks for the mark in all that it is given."""
    protocol, marked = playable_protocols()[name], 0

    def mark(things, seat):
        allowed = {EVERYONE, seat_group(seat)}
        return tuple(
            t if allowed & set(t.audience) else t.model_copy(update={"text": f"{t.text} PRIVATE-MARK"})
            for t in things
        )

    for played in episodes(name):
        for state, cue, _ in [*played.moves[:6], *played.moves[-3:]]:
            setup = state.setup.model_copy(update={"facts": mark(state.setup.facts, cue.seat)})
            tainted = State(setup, mark(state.events, cue.seat))
            marked += tainted != state
            again, seen = protocol.cue(tainted), view(tainted, Viewer.player(cue.seat))
            assert "PRIVATE-MARK" not in repr([again, protocol.messages(seen, again)])
            assert "PRIVATE-MARK" not in repr(protocol.stand_in(seen, again))
    private = any(fact.private for played in episodes(name) for fact in played.task.setup.facts)
    assert marked or not private


def test_audiences_name_groups_that_exist(name):
    """A misspelt group would hide a fact from the very seat that needs it."""
    rubrics = playable_protocols()[name].rubrics
    groups = {EVERYONE, RATERS, *(group for rubric in rubrics for group in rubric.sees)}
    groups |= {group for rubric in rubrics for scale in rubric.scales for group in scale.reveals}
    for played in episodes(name):
        setup = played.state.setup
        seats = {group(seat.key) for seat in setup.seats for group in (seat_group, afterwards_group)}
        assert {g for thing in (*setup.facts, *played.state.events) for g in thing.audience} <= groups | seats


def test_a_state_survives_json_and_plays_on(name):
    protocol = playable_protocols()[name]
    for played in episodes(name):
        for state, cue, prompt in played.moves[:1] + played.moves[-1:]:
            # PostgreSQL keeps no order among an object's keys.
            parts = [
                part.model_dump(mode="json", exclude_defaults=True) for part in (state.setup, *state.events)
            ]
            setup, *events = json.loads(json.dumps(parts, sort_keys=True, allow_nan=False))
            restored = State(Setup.model_validate(setup), tuple(map(Event.model_validate, events)))
            assert restored == state
            again = protocol.cue(restored)
            assert replace(again, reply=None) == replace(cue, reply=None)
            assert protocol.messages(view(restored, Viewer.player(cue.seat)), again) == prompt


def test_the_usual_rubrics_have_something_to_ask(name):
    protocol = playable_protocols()[name]
    rubrics = {rubric.key: rubric for rubric in protocol.rubrics}
    assert set(protocol.judged) <= set(rubrics)
    for key in protocol.judged:
        assert slots(rubrics[key], view(episodes(name)[0].state, Viewer.rater(rubrics[key].sees)))
