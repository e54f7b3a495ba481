"""Named prompt versions, from the wording to the reports."""

import hashlib
import io
import json

import pytest
from django.core.management import CommandError, call_command

from socialeval.models.prompt_versions import own_versions, save_prompts
from socialeval.models.studies import Study
from socialeval.protocols import contract
from socialeval.protocols.editing import edited, templates_of
from socialeval.protocols.rating.general_judge import GENERAL
from socialeval.protocols.registry import get_playable
from socialeval.protocols.sage.rubrics import EMOTION
from socialeval.reports import catalog
from socialeval.reports.snapshots import take_snapshot
from tests.runner.draining import play

SOTOPIA = get_playable("sotopia")


def played(protocol, **options):
    return contract.play(
        protocol, next(protocol.tasks(protocol.bundled_library(), protocol.options(**options)))
    )


def text_of(messages):
    return "\n".join(message["content"] for message in messages)


def call(command, flags):
    said = io.StringIO()
    call_command(command, *flags.split(), "--study", "Pilot", stdout=said, stderr=said)
    return said.getvalue()


# The digests are of what release 0.1's code gives for the same tasks.
@pytest.mark.parametrize(
    ("name", "options", "prompts", "files"),
    [
        ("sotopia", {}, "4d2d25d96b4b2e92", "ab9a6387ade0"),
        ("sage", {"set": "support"}, "c63e6ef37eee2956", "a0916dfd301e"),
        ("sage", {"set": "chitchat"}, "ec4e1ea77faa285f", "a0916dfd301e"),
        ("socrates", {}, "f12d916a75a8c828", "f87a2ff90772"),
        ("cocoeval", {}, "73d8440a435e7be0", "625c1cb65d4c"),
    ],
)
def test_v1_is_the_wording_of_release_0_1(name, options, prompts, files):
    protocol = own_versions(get_playable(name))["v1"]
    episode = played(protocol, **options)
    sent = [move.prompt for move in episode.moves]
    # Release 0.1 had no rubric for social cognition.
    for rubric in (each for each in protocol.rubrics if each.key != "sage-social-cognition"):
        method = protocol.judge_methods.get(rubric.key, (GENERAL,))[0]
        sent += [each.messages for each in method.plan(rubric, episode.state)]
    assert hashlib.sha256(json.dumps(sent).encode()).hexdigest()[:16] == prompts
    assert protocol.prompts_digest() == files


def test_the_contract_finds_what_v1_tells_only_people_or_only_judges():
    suite = contract.ProtocolContract()
    for name in ("sotopia", "sage", "socrates"):
        suite.protocol = own_versions(get_playable(name))["v1"]
        with pytest.raises(AssertionError, match="left' on its page alone"):
            suite.test_a_seats_prompt_holds_the_facts_on_its_page()
    suite.protocol = type(get_playable("sage"))()
    suite.protocol.judge_method = lambda rubric, method: method
    with pytest.raises(AssertionError, match="sage-emotion"):
        suite.test_a_judges_prompt_holds_what_the_annotators_form_shows()


def test_a_party_meets_the_same_deadline_with_and_without_a_mediator():
    socrates = get_playable("socrates")
    mediated = played(socrates)
    arms = [mediated, contract.play(socrates, mediated.task.companion)]
    with_mediator, without = (
        [move.prompt for move in arm.moves if move.cue.kind == "party"][-1] for arm in arms
    )

    def numbers(prompt):
        lines = text_of(prompt).splitlines()
        return [line.split(",")[0] for line in lines if line.startswith(('{"turn"', "At most"))]

    assert '{"speaker": "Mediator"' in text_of(with_mediator)
    assert numbers(with_mediator) == numbers(without) != []


def test_chitchat_casts_nobody_as_a_counsellor():
    for move in played(get_playable("sage"), set="chitchat").moves:
        prompt = text_of(move.prompt)
        assert not [word for word in ("Supporter", "Seeker", "feeling better") if word in prompt]


def test_the_emotion_judge_never_sees_the_seekers_next_message():
    sage = get_playable("sage")
    state = played(sage).state
    change, reasonable = [], []
    for each in sage.judge_method(EMOTION, GENERAL).plan(EMOTION, state):
        [field], prompt = each.reply.model_fields, text_of(each.messages)
        turn = int(field.removeprefix("turn_"))
        assert f'{{"turn": {turn},' in prompt and f'{{"turn": {turn + 1},' not in prompt
        (change if "## emotion_change" in prompt else reasonable).append(prompt.count('"does": "thinks"'))
    assert set(change) == {0} and set(reasonable) == {1} and len(change) == len(reasonable) > 1


def test_an_edit_changes_its_own_version_alone():
    socrates = get_playable("socrates")
    changes = {"party_ask": "Speak now.", "judge_topic": "Trace $topic."}
    mine = edited(socrates, "mine", changes)
    episode, rubric = played(mine), socrates.rubrics[0]
    method = socrates.judge_methods[rubric.key][0]
    assert episode.moves[0].prompt[-1]["content"].endswith("Speak now.")
    assert "Trace " in text_of(mine.judge_method(rubric, method).plan(rubric, episode.state)[0].messages)
    assert "Speak now." not in text_of(played(socrates).moves[0].prompt)
    assert mine.prompts_digest() != socrates.prompts_digest()
    assert mine.judge_method(rubric, method).version != method.version
    assert mine.judge_method(rubric, GENERAL) is GENERAL


def test_each_version_is_its_own_run_and_is_reported_apart(study, models, researcher, client_of):
    save_prompts(study, SOTOPIA, "terse", {"player": "Be terse. " + templates_of(SOTOPIA)["player"]})
    flags = "sotopia --model agent --judge judge --option turns=2"
    call("run", f"{flags} --limit 3 --prompts v1")
    # Without a name, the same command is the run that it was under release 0.1.
    assert "Resuming run" in call("run", f"{flags} --limit 3")
    assert not any("turns left" in request.text for request in models.requests)
    assert "never pooled" in call("run", f"{flags} --limit 2 --prompts v2")
    call("run", f"{flags} --limit 1 --prompts terse")
    assert sum("Be terse. " in request.text for request in models.requests) == 2
    assert len(set(study.episodes.values_list("prompt_version"))) == 3
    assert study.runs.count() == 3 and study.raters.get().name == "judge"
    with pytest.raises(CommandError, match="Choose from v2, v1, terse"):
        call("run", f"{flags} --prompts typo")

    def seats(**filters):
        built = catalog.build(catalog.get_report("leaderboard"), study, filters)
        assert "never pooled" in built.notices[0] and "Withdrawals" not in str(built.notices)
        return {row["n"] for row in built.sections[0].rows}

    def notices(report):
        return str(catalog.build(catalog.get_report(report), study, {}).notices)

    assert "SOTOPIA" not in notices("sage-leaderboard") and "SOTOPIA" in notices("behaviours-by-player")
    take_snapshot(study, "frozen")
    assert (seats(), seats(prompts_sotopia="v2"), seats(prompts_sotopia="terse")) == ({3}, {2}, {1})
    assert seats(snapshot="frozen", prompts_sotopia="v2") == {2}
    page = client_of(researcher).get(f"/s/pilot/runs/{study.runs.get(prompts='terse').id}/")
    assert "prompts_sotopia=terse" in page.text


def test_a_judge_goes_on_as_it_was_asked_unless_prompts_are_named(study, models):
    models.reply = lambda request: request.sample(goodbye=True) if request.name == "Response" else None
    play(study, "sage", "agent", limit=1)
    flags = "--judge old --rubric sage-emotion"
    call("judge", f"{flags} --prompts v1")
    calls = len(models.requests)
    call("judge", flags)
    assert len(models.requests) == calls
    call("judge", f"{flags} --prompts v2")
    call("judge", "--judge new --rubric sage-emotion")
    judges = study.raters.filter(kind="judge", sheets__status="done").order_by("id")
    wordings = {judge.name: judge.prompts["sage-emotion"] for judge in judges}
    assert wordings["old"] == f"general@{GENERAL.version}" != wordings["old #2"] == wordings["new"]
    with pytest.raises(CommandError, match="no prompts 'typo'"):
        call("judge", f"{flags} --prompts typo")


def test_a_live_episode_is_played_under_the_chosen_prompts(study, models, researcher, client_of):
    save_prompts(study, SOTOPIA, "terse", {"player": "Be terse. " + templates_of(SOTOPIA)["player"]})
    client = client_of(researcher)
    task = client.get("/s/pilot/play/").context["task"]
    chosen = {"scenario": task.scenario, "task": task.key, "seat-0": "person:me", "seat-1": "stand-in"}
    assert client.post("/s/pilot/play/", chosen | {"prompts": "gone"}).status_code == 200
    assert client.post("/s/pilot/play/", chosen | {"prompts": "terse"}, follow=True).status_code == 200
    assert study.episodes.get().prompts == "terse"


def test_each_version_has_its_own_baseline_and_goes_into_the_archive(study, models, tmp_path):
    save_prompts(study, get_playable("socrates"), "blunt", {"party_ask": "Be blunt."})
    for prompts in ("v1", "blunt"):
        play(study, "socrates", "agent", limit=1, options={"max_turns": 4}, prompts=prompts)
    mediated = study.episodes.countable().exclude(companion=None)
    assert set(mediated.values_list("prompts", "companion__prompts")) == {("v1", "v1"), ("blunt", "blunt")}
    call("export", f"archive --out {tmp_path / 'a.zip'}")
    call_command("import", tmp_path / "a.zip", "--study", "Copy", stdout=io.StringIO(), stderr=io.StringIO())
    assert Study.objects.existing("Copy").edited_prompts.get().templates["party_ask"] == "Be blunt."
