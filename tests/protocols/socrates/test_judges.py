import pytest

from socialeval.protocols.sheets import check_answers, slots
from socialeval.protocols.socrates.judges import EVERY_TURN, RUBRIC, TOPIC_LOCALIZED
from socialeval.protocols.views import Viewer, view
from tests.protocols.socrates.talks import PASS, played, task, trace

# Turn 3 is the mediator's.
STATE = played(task(), "one", PASS, "two", "three", "four", PASS, "five", PASS, "six")
SEEN = view(STATE, Viewer.rater(RUBRIC.sees))


def read(call, reply):
    return call.read(call.reply.model_validate(reply))


def test_the_localized_judge_reads_once_a_topic_and_leaves_other_turns_undiscussed():
    calls = TOPIC_LOCALIZED.plan(RUBRIC, STATE, "Be strict.")
    prompts = [call.messages[0]["content"] for call in calls]
    assert all("Be strict." in prompt and '"six"' in prompt for prompt in prompts)
    assert 'whole transcript: "Price"' in prompts[0] and 'whole transcript: "Handover"' in prompts[3]
    replies = [trace({2: 3, 5: 4}), trace({}), trace({}), trace({6: 5})]
    answers = [answer for call, reply in zip(calls, replies, strict=True) for answer in read(call, reply)]
    check_answers(RUBRIC, slots(RUBRIC, SEEN), answers)
    given = {(a.slot.topic, a.slot.turn): a.value for a in answers if a.value is not None}
    assert given == {("1", 2): 3, ("1", 5): 4, ("4", 6): 5}
    assert answers[1].rationale == "They said so.\nTeren Valo: Holds out."


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (trace({7: 2}), "There is no turn 7"),
        (trace({0: 2}), "There is no turn 0"),
        (trace({3: 2}), "Turn 3 is the mediator's"),
        (trace({1: 6}), "less than or equal to 5"),
        (trace({1: True}), "a score is a number"),
        ({"moments": trace({1: 2})["moments"] + trace({1: 3})["moments"]}, "listed twice"),
    ],
)
def test_the_localized_judge_is_refused_an_answer_that_fits_no_turn(reply, problem):
    with pytest.raises(ValueError, match=problem):
        read(TOPIC_LOCALIZED.plan(RUBRIC, STATE)[0], reply)


def test_the_every_turn_judge_rates_all_topics_after_each_party_turn_without_reading_ahead():
    calls = EVERY_TURN.plan(RUBRIC, STATE)
    assert '"four"' in calls[2].messages[0]["content"] and '"five"' not in calls[2].messages[0]["content"]
    reply = {f"topic_{n}": {"reason": "Because.", "agreement": n} for n in range(1, 5)}
    answers = [answer for call in calls for answer in read(call, reply)]
    check_answers(RUBRIC, slots(RUBRIC, SEEN), answers)
    assert len(answers) == 20 and all(answer.value == int(answer.slot.topic) for answer in answers)


def test_people_rate_each_exchange_and_an_unfinished_last_one():
    assert sorted({slot.turn for slot in slots(RUBRIC, SEEN, person=True)}) == [2, 5, 6]
