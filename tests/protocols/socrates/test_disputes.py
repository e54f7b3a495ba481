from collections import Counter

import pytest

from socialeval.protocols.content import Library
from socialeval.protocols.socrates.conditions import CONDITIONS
from socialeval.protocols.socrates.disputes import DOMAINS, Dispute
from socialeval.protocols.socrates.protocol import PROTOCOL
from socialeval.protocols.socrates.staging import mediated
from socialeval.protocols.tasks import NoTasks, Skipped
from tests.protocols.socrates.talks import BAKERY, DISPUTES, task


def tasks(library=None, **options):
    return list(PROTOCOL.tasks(library or PROTOCOL.bundled_library(), PROTOCOL.options(**options)))


def test_each_domain_has_a_model_written_dispute_whose_long_history_is_about_five_times_the_background():
    assert sorted(dispute.domain for dispute in DISPUTES.values()) == sorted(DOMAINS)
    for dispute in DISPUTES.values():
        assert dispute.credit.startswith("Model-written")
        long = " ".join([dispute.background, *(entry.text for entry in dispute.history)])
        assert 4.5 <= len(long.split()) / len(dispute.background.split()) <= 5.5


def weigh(data, *weights):
    for stance, weight in zip(data["parties"][0]["stances"], weights, strict=True):
        stance["weight"] = weight


@pytest.mark.parametrize(
    ("spoil", "problem"),
    [
        (lambda d: weigh(d, 30, 30, 20, 10), "weights of Teren Valo sum to 90, not 100"),
        (lambda d: weigh(d, 25, 25, 25, 25), "all equal"),
        (lambda d: weigh(d, 30.5, 39.5, 20, 10), "valid integer"),
        (lambda d: weigh(d, 0, 70, 20, 10), "greater than or equal to 1"),
        (lambda d: d["topics"].append({**d["topics"][0], "title": "Fifth"}), "at most 4"),
        (lambda d: d["topics"].pop(), "4 stances for 3 topics"),
        (lambda d: d["topics"][0].update(charged=True), "exactly one topic"),
        (lambda d: d["topics"][2].update(title="price"), "two topics are called"),
        (lambda d: d["third_party"]["stances"][2].update(option="D"), "option D, which 'The six employees'"),
        (lambda d: d["third_party"].update(name="Mediator"), "two seats are called"),
        (lambda d: d["parties"][1].update(stances=d["parties"][0]["stances"]), "there is no dispute"),
        (lambda d: d["history"].pop(), "four entries or none"),
    ],
)
def test_an_invalid_dispute_is_refused_with_the_cause(spoil, problem):
    data = BAKERY.model_dump(mode="json")
    spoil(data)
    with pytest.raises(ValueError, match=problem):
        Dispute.model_validate(data)


@pytest.mark.parametrize("dispute", DISPUTES.values(), ids=DISPUTES)
def test_each_condition_adds_only_its_own_material_to_the_general_one(dispute):
    setups = {key: mediated(dispute, condition).setup for key, condition in CONDITIONS.items()}
    assert len({(setup.facts, setup.seats) for setup in setups.values()}) == 15
    general = setups.pop("general")
    labels = {"posture": "Approach to conflict", "emotion": "Temperament", "culture": "Cultural identity"}
    for key, setup in setups.items():
        added = [fact for fact in setup.facts if fact not in general.facts]
        assert tuple(fact for fact in setup.facts if fact not in added) == general.facts
        assert (setup.topics, setup.rules) == (general.topics, general.rules)
        assert tuple(seat for seat in setup.seats if seat.key != "3") == general.seats
        assert len(setup.seats) == 3 + (key == "three-parties")
        if key == "three-parties":
            assert {fact.about for fact in added} == {"3"}
        elif key == "long-history":
            assert [(fact.text, fact.private) for fact in added] == [(e.text, False) for e in dispute.history]
        else:
            label = labels[setup.tags["axis"]]
            assert [(f.label, f.audience) for f in added] == [(label, ("seat:1",)), (label, ("seat:2",))]


@pytest.mark.parametrize(
    ("condition", "first", "second"),
    [("composed-reactive", "stay calm", "flare"), ("cn-kr", "China", "Korea"), ("us-us", "States", "States")],
)
def test_a_paired_condition_gives_each_party_its_own_half(condition, first, second):
    one, two = task(condition).companion.setup.facts[-2:]
    assert (one.about, two.about) == ("1", "2")
    assert first in one.text and second in two.text


def test_a_baseline_differs_only_by_the_mediator():
    with_mediator = task("kr-kr", 20)
    setup, baseline = with_mediator.setup, with_mediator.companion
    facts = tuple(fact for fact in setup.facts if fact.about != "mediator")
    assert baseline.setup == setup.model_copy(update={"seats": setup.seats[:2], "facts": facts})
    assert (baseline.condition, baseline.parts) == ("kr-kr", {"1": "partner", "2": "partner"})
    assert with_mediator.parts["mediator"] == "tested"


def test_the_grid_starts_with_general_and_any_start_of_it_is_spread_evenly():
    grid = tasks()
    assert len({task.key for task in grid}) == len(grid) == 120
    assert {task.condition for task in grid[:8]} == {"general"}
    assert set(Counter(task.scenario for task in grid[:24]).values()) == {3}
    assert len({task.condition for task in grid[:24]}) == 15
    assert [t.key for t in tasks(seed=1)] != [t.key for t in grid] == [t.key for t in tasks()]


def test_options_choose_disputes_and_conditions():
    chosen = tasks(scenarios=["legal", "river-dam"], conditions=["us-cn"])
    assert {task.key for task in chosen} == {"orchard-will/us-cn", "river-dam/us-cn"}
    assert {t.condition for t in tasks(set="posture")} == {
        "general",
        "competing",
        "avoiding",
        "accommodating",
    }
    for wrong in ({"set": "x"}, {"conditions": ["x"]}, {"scenarios": ["x"]}):
        with pytest.raises(NoTasks, match=r"'x'\. Choose from"):
            tasks(**wrong)


def test_a_dispute_without_material_or_screened_as_easy_is_skipped_with_the_reason():
    bare = BAKERY.model_copy(update={"third_party": None, "history": ()})
    easy = BAKERY.model_copy(update={"id": "easy", "screening": "too_easy"})
    found = tasks(Library([bare, easy]))
    assert [task.reason for task in found if isinstance(task, Skipped)] == [
        "Its parties agreed without a mediator when it was screened.",
        "The condition three-parties needs a third party.",
        "The condition long-history needs a long history.",
    ]
    assert len(found) == 3 + 13
