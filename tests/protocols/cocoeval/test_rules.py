import json

import pytest

from socialeval.llm.replies import parse
from socialeval.protocols.cocoeval.protocol import PROTOCOL
from socialeval.protocols.cocoeval.rubrics import BEHAVIOURS, LABELS
from socialeval.protocols.cocoeval.rules import Remark
from socialeval.protocols.moves import Cue, InvalidMove
from socialeval.protocols.state import State
from socialeval.protocols.views import Viewer, view
from tests.protocols.cocoeval.meetings import meeting, tasks_of


def task_with(people="", **options):
    return PROTOCOL.with_people(tasks_of(meeting(), **options)[0], frozenset(people))


def start(task):
    return State(task.setup).extended(task.opening)


def play(task, move=PROTOCOL.stand_in):
    """The final state, and each cue with its prompt."""
    state, asked = start(task), []
    while isinstance(cue := PROTOCOL.cue(state), Cue):
        seen = view(state, Viewer.player(cue.seat))
        asked.append((cue, PROTOCOL.messages(seen, cue)))
        state = state.extended(PROTOCOL.apply(state, cue, move(seen, cue)).events)
    return state, asked


@pytest.mark.parametrize(("per_call", "counts"), [(1, [1] * 30), (13, [13, 13, 4]), (50, [30])])
def test_turns_are_written_a_chosen_number_at_a_time(per_call, counts):
    task = task_with(turns_per_call=per_call)
    state, asked = play(task)
    assert [cue.values["count"] for cue, _ in asked] == counts
    assert (state.last_turn, PROTOCOL.expected_calls(task)) == (30, {"writer": len(counts)})


@pytest.mark.parametrize("people", ["", "2"])
def test_the_writers_prompt_only_grows_and_holds_no_real_continuation(people):
    task = task_with(people, turns_per_call=7)
    prompts = [messages for cue, messages in play(task)[1] if cue.seat == "writer"]
    assert all(prompts[-1][: len(prompt)] == prompt for prompt in prompts)
    assert [m["role"] for m in prompts[-1]] == ["user", "assistant"] * (len(prompts) - 1) + ["user"]
    assert [e.text in str(prompts[-1]) for e in task.companion.opening] == [True] * 30 + [False] * 30


def test_only_the_guided_prompt_defines_the_behaviours():
    plain, guided = (play(task_with(mode=mode))[1][0][1][0]["content"] for mode in ("plain", "guided"))
    assert all(label.definition in guided and label.title not in plain for label in LABELS)


def answer(*turns):
    state = start(task_with(turns_per_call=2))
    cue = PROTOCOL.cue(state)
    reply = parse(json.dumps({"turns": [{"speaker": s, "text": text} for s, text in turns]}), cue.reply)
    return [event.text for event in PROTOCOL.apply(state, cue, reply).events]


@pytest.mark.parametrize(
    ("turns", "cause"),
    [
        ([("Ann", "Yes."), ("Zed", "No.")], "unknown speaker 'Zed'"),
        ([("Ann", "Yes."), ("Writer", "No.")], "unknown speaker 'Writer'"),
        ([("Ann", "Yes.")], "too few turns: got 1, but asked for 2"),
        ([("Ann", "Yes."), ("Bo", " {gap} ")], "needs some words"),
    ],
)
def test_a_bad_continuation_is_refused_with_its_cause(turns, cause):
    with pytest.raises(ValueError, match=cause):
        answer(*turns)


def test_written_turns_are_respelled_and_extra_ones_dropped():
    assert answer(("Ann", "I think --"), ("Bo", "It’s late ."), ("Cy", "More.")) == ["I think—", "It's late."]


def test_a_rater_sees_no_difference_when_the_model_writes_what_people_said():
    task = task_with()
    real = start(task.companion)

    def copy(seen, cue):
        turns = real.turns[len(seen.turns) :]
        return cue.reply(turns=[{"speaker": seen.name(t.speaker), "text": t.text} for t in turns])

    rater = Viewer.rater(BEHAVIOURS.sees)
    assert view(play(task, copy)[0], rater) == view(real, rater)
    assert task.setup.title == task.companion.setup.title


def test_a_person_can_speak_after_any_written_turn_and_raters_never_see_them_listen():
    def move(seen, cue):
        if cue.seat == "writer":
            assert seen.name("2") not in json.dumps(cue.reply.model_json_schema())
            return PROTOCOL.stand_in(seen, cue)
        return Remark(text="Hang on.") if len(seen.turns) == 2 else cue.shortcuts[0].reply

    state, asked = play(task_with("2", turns=5), move)
    assert [cue.seat for cue, _ in asked] == ["2", "writer"] * 4
    assert [turn.turn for turn in state.turns if turn.speaker == "2"] == [3]
    assert "Hang on." in asked[-1][1][-3]["content"]
    rated = view(state, Viewer.rater(BEHAVIOURS.sees))
    assert (len(rated.events), rated.facts) == (35, task_with().companion.setup.facts)


def test_people_in_every_seat_take_turns_and_cannot_all_keep_listening():
    task = task_with("123", turns=4)
    assert [turn.speaker for turn in play(task)[0].turns] == ["1", "2", "3", "1"]
    with pytest.raises(InvalidMove):
        PROTOCOL.apply(start(task), PROTOCOL.cue(start(task)), Remark(text=" "))
