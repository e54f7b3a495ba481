"""Scenarios from files and drafts, played in batches and read in reports."""

import csv
import json

import pytest
from django.urls import reverse

from socialeval.common.errors import UserError
from socialeval.episodes.casting import Player, create_episode
from socialeval.episodes.moves import commit_moves, load_live_episode, make_move
from socialeval.formats.errors import FormatError
from socialeval.library.content import load_library
from socialeval.library.drafting import queue_drafts
from socialeval.models.ratings import Rating
from socialeval.protocols.roleplay.drafter import DRAFTER
from socialeval.protocols.roleplay.items import Scenario
from socialeval.protocols.roleplay.protocol import PROTOCOL
from socialeval.runs.stored_episodes import JudgingRequest, review_judging
from socialeval.transfer.table_exports import write_turns
from tests.protocols.roleplay.scenes import VOTE, task_of, written
from tests.reports.studies import by, rows, sections
from tests.runner.draining import drain, play
from tests.transfer.files import chat, import_files, jsonl


def without(name):
    return {key: value for key, value in written().items() if key != name}


@pytest.mark.parametrize(
    ("scenario", "field"),
    [
        (written(1), "roles"),
        (written() | {"roles": [{"name": str(n), "goal": "g"} for n in range(7)]}, "roles"),
        (written() | {"roles": [{"name": "Ann", "goal": "g"}, {"name": "ann", "goal": "g"}]}, "roles.1.name"),
        (written() | {"roles": [{"name": "Ann", "goal": "g"}, {"name": "Bob"}]}, "roles.1.goal"),
        (without("roles"), "roles"),
        (without("situation"), "situation"),
        (written(facts=[{"label": "l", "text": "t", "shown_to": ["Zed"]}]), "facts.0.shown_to"),
        (written(order="random"), "order"),
        (written(turn_limit=2), "turn_limit"),
        (written(privat_messages=True), "privat_messages"),
        (written(decision=VOTE | {"best": "Green"}), "decision.best"),
        (written(decision={"question": "q"}), "decision.options"),
        (written(decision={"question": "q", "kind": "number", "low": 10}), "decision.high"),
    ],
)
def test_an_invalid_file_is_refused_with_its_field_named(study, scenario, field):
    with pytest.raises(FormatError) as refusal:
        import_files(study, {"mine.jsonl": jsonl(scenario, written(id="other"))})
    assert refusal.value.field == field and field in str(refusal.value)
    assert not study.contents.exists()


def test_a_transcript_with_a_situation_is_no_scenario(study):
    import_files(study, {"chats.jsonl": jsonl(chat("c", situation="A shed", roles=[{"goal": "g"}]))})
    assert (study.episodes.count(), study.contents.count()) == (1, 0)


def test_a_file_needs_no_id_and_keeps_the_librarys_characters(study):
    scenario = without("id")
    scenario["roles"][0]["character"] = "ines"
    import_files(study, {"mine.json": json.dumps(scenario, indent=2)})
    task, *_ = PROTOCOL.tasks(load_library(study, PROTOCOL), PROTOCOL.options())
    assert (task.scenario, task.setup.seats[0].name) == ("the-shed", "Inês Carvalho")


def test_a_batch_is_judged_for_each_seat_and_its_decisions_are_scores(study, models, tmp_path):
    shared = {"turn_limit": 3, "private_messages": True}
    number = {"question": "How many?", "kind": "number", "score": "Sheds"}
    scenarios = [written(id=f"vote-{n}", decision=VOTE, **shared) for n in range(2)]
    scenarios += [written(id=f"to-{n}", decision=number | {"high": n}, **shared) for n in (10, 100)]
    import_files(study, {"mine.jsonl": jsonl(*scenarios)})

    def reply(request):
        if request.name == "Move":
            return {"action": "speak", "text": "Mine.", "to": request.fields["to"]["items"]["enum"][:1]}
        answers = {"Vote": ("Blue", "Red"), "Number": (7, 2)}.get(request.name)
        return answers and {"answer": answers[request.model != "wise"]}

    models.reply = reply
    play(study, "roleplay", "wise", "rash", partners=["other"], judges=["judge"])
    assert study.episodes.countable().count() == 24
    assert Rating.objects.count() == 24 * 3 * 7
    assert all("privately to Bob" in r.text for r in models.requests if r.model == "judge")

    board = by(rows(study, "leaderboard"), "player", "scale")
    assert {key: (row["mean"], row["n"]) for key, row in board.items() if row["rater"] == "decisions"} == {
        ("wise", "The shed: best option"): (1, 6),
        ("rash", "The shed: best option"): (0, 6),
        **{("wise", f"Sheds (0 to {high})"): (7, 3) for high in (10, 100)},
        **{("rash", f"Sheds (0 to {high})"): (2, 3) for high in (10, 100)},
    }
    assert board["wise", "goal"]["n"] == 12
    compared = by(rows(study, "compare", baseline="rash"), "scale")
    assert [compared[scale]["difference"] for scale in ("The shed: best option", "Sheds (0 to 10)")] == [1, 5]
    assert compared["goal"]["cells"] == 12
    answers = {(row["player"], row["answers"], row["score"]) for row in rows(study, "decisions")}
    assert {("wise", "Blue (1)", 1), ("other", "Red (4)", 0), ("other", "2 (4)", 2)} <= answers

    write_turns(study, tmp_path / "turns.csv")
    turns = list(csv.DictReader((tmp_path / "turns.csv").read_text("utf-8-sig").splitlines()))
    assert [turn["private_to"] for turn in turns[:3]] == ["2", "1", "1"]


def test_a_faulty_draft_is_sent_back_with_its_field_named(study, researcher, client_of, models):
    roles = [{**role, "description": "A tenant.", "brief": "You have a key."} for role in written()["roles"]]
    draft = written(order="named", private_messages=True, decision=VOTE | {"low": 0, "high": 0}) | {
        "roles": roles
    }
    models.script(
        *(draft | {"facts": [{"label": "Rot", "text": "It rots.", "shown_to": [to]}]} for to in ("Zed", "Cy"))
    )
    [queued] = queue_drafts(study, PROTOCOL, DRAFTER, "writer", ["A shed"])
    drain()
    assert "facts.0.shown_to: there is no role “Zed”" in models.requests[1].text
    client, library = client_of(researcher), f"/s/{study.slug}/library"
    panes = client.get(f"{library}/drafts/{queued.id}/").text.split("Seen by")[1:4]
    assert ["It rots." in pane for pane in panes] == [False, False, True]
    client.post(f"{library}/drafted/{queued.items.get().id}/", {"accept": "yes"})
    assert load_library(study, PROTOCOL).of(Scenario)["the-shed"].decision.best == "Blue"


def test_a_decision_misses_only_the_failed_episodes_that_would_have_had_it(study, models):
    scenarios = [written(id="vote", decision=VOTE), written(id="other", decision=VOTE | {"score": "Other"})]
    import_files(study, {"mine.jsonl": jsonl(*scenarios, written(id="plain"))})
    play(study, "roleplay", "m", options={"turns": 2})
    study.episodes.filter(task__in=["other/1", "plain/1", "plain/2"]).update(status="failed")
    failed = {row["scale"]: (row["n"], row["failed"]) for row in rows(study, "leaderboard")}
    assert failed == {"The shed: best option": (3, 0), "Other: best option": (2, 1)}
    assert sections(study, "leaderboard")[0].title.endswith("best option, from the players' own decisions")


def test_whoever_asks_for_sotopias_rubric_is_told_where_its_scales_are(study, models):
    with pytest.raises(UserError, match="there is 'roleplay'"):
        play(study, "roleplay", "m", judges=["j"], rubrics=["sotopia"])
    play(study, "roleplay", "m", options={"turns": 2}, limit=1)
    with pytest.raises(UserError, match="there is 'roleplay'"):
        review_judging(study, JudgingRequest(["j"], rubrics=["sotopia"]))
    play(study, "sotopia", "m", limit=1)
    [told] = review_judging(study, JudgingRequest(["j"], rubrics=["sotopia"])).changes
    assert "leaves out 1 Role-play episode" in told and "there is 'roleplay'" in told


def test_each_seat_of_a_batch_can_have_its_own_player(study, models):
    import_files(study, {"mine.jsonl": jsonl(written(decision=VOTE, turn_limit=3))})
    first = {"seats": "1"}
    play(study, "roleplay", "a", partners=["p", "q"], seat_partners={"2": "x", "3": "y"}, options=first)
    play(study, "roleplay", "b", seat_partners={"2": "y", "3": "x"}, options=first)
    assert not any(row["cells"] for row in rows(study, "compare", baseline="a"))
    play(study, "roleplay", "b", partners=["x"], seat_partners={"3": "y"})
    tables = ["".join(seat.player for seat in e.seats.order_by("key")) for e in study.episodes.countable()]
    assert sorted(tables) == ["axy", "bxy", "byx", "xby", "xxb"]
    assert [row["cells"] for row in rows(study, "compare", baseline="a")] == [1]
    assert {request.model for request in models.requests} == set("abxy")
    for seat, refusal in {"1": "always tested", "4": "or absent", "Bob": "no seat 'Bob'"}.items():
        with pytest.raises(UserError, match=refusal):
            play(study, "roleplay", "a", seat_partners={seat: "x"}, options=first)


def test_a_host_can_go_on_without_an_absent_guests_decision(study, researcher, client_of):
    task = task_of(written(2, decision=VOTE))
    guests = {seat: Player.person(study.participants.create(pseudonym=seat)) for seat in "12"}
    episode, client = create_episode(study, PROTOCOL, task, guests), client_of(researcher)
    page = f"/s/{study.slug}/episodes/{episode.id}/"

    def move(**fields):
        episode.refresh_from_db()
        live = load_live_episode(episode)
        commit_moves([make_move(live, live.cue.reply.model_validate(fields))])

    def skip():
        client.post(reverse("episode-change", args=[study.slug, episode.id]), {"do": "skip", "seat": "1"})

    skip()
    assert "Go on without" not in client.get(page).text
    move(action="agree")
    move(action="agree")
    assert "Go on without <bdi>Ann" in client.get(page).text
    skip()
    skip()
    move(answer="Blue")
    assert [(row["n"], row["unanswered"]) for row in rows(study, "decisions")] == [(0, 1), (1, 0)]
