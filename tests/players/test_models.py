import pytest
from django.core.management import CommandError
from django.urls import reverse

from socialeval.crowd.setup import launch_problems
from socialeval.llm.replies import parse, parse_text
from socialeval.models.connections import Connection
from socialeval.protocols.sotopia.rules import Move
from socialeval.runs.players.versions import pinned
from socialeval.web.crowd.forms import RecruitmentForm
from tests.players.agents import PLANNER, SHORT, add, said
from tests.runner.draining import play


def test_a_player_sends_its_prompt_its_parameters_and_where_it_sits(
    study, models, tmp_path, client_of, researcher
):
    (tmp_path / "prompt.txt").write_bytes("Be très warm, for $5.\r\n".encode("utf-16"))
    parameters = '{"temperature": 0.25, "max_tokens": 99}'
    add(study, "warm", "--model", "m", "--prompt", tmp_path / "prompt.txt", "--parameters", parameters)
    episode = play(study, "sotopia", "warm", partners=["m"], judges=["j"], **SHORT).episodes.get()
    seat = episode.seats.get(player="warm")
    own = [r for r in models.requests if r.headers.get("X-Socialeval-Seat") == seat.key]
    assert len(own) == 2 and seat.tokens
    for request in models.requests:
        mine = request in own
        assert request.messages[0]["content"].startswith("Be très warm, for $5.\n\n") == mine
        assert (request.body["temperature"] == 0.25) == (request.body.get("max_tokens") == 99) == mine
        assert request.headers.get("X-Socialeval-Episode") == (None if request.model == "j" else episode.key)
    assert not Connection.objects.filter(name="warm").exists()
    summary = client_of(researcher).get(reverse("report", args=[study.slug, "methods"])).text
    assert "warm was m with its own system prompt, " in summary and "temperature 0.25" in summary


def test_a_checkpoint_speaks_in_plain_text(study, models):
    add(study, "tuned", "--model", "m", "--replies", "text")
    models.script(
        "<think>Hm.</think> Hello.", "Hi {you}.", "", "So.", '{"action_type":"leave","argument":""}'
    )
    episode = play(study, "sotopia", "tuned", **SHORT).episodes.get()
    assert said(episode, "tuned") == ["Hello.", "Hi {you}.", "So.", ""] and episode.ending == "left"
    assert not any("response_format" in r.body or "JSON schema" in r.text for r in models.requests)
    assert {"role": "assistant", "content": "Hello."} in models.requests[2].messages


def test_a_move_that_text_cannot_make_is_asked_for_in_json(study, models):
    add(study, "tuned", "--model", "m", "--replies", "text")
    models.reply = lambda request: None if request.name else "I hear you."
    for protocol in ("sage", "cocoeval"):
        episode = play(study, protocol, "tuned", limit=1).episodes.get(accompanied=None)
        assert episode.status == "ended", episode.error
    assert {request.name for request in models.requests} == {"", "Appraisal", "Continuation"}


def test_json_is_never_taken_for_words():
    upstream = '```json\n{"action_type": "action", "argument": "waves", "to": []}\n```'
    assert parse(upstream, Move) == parse_text(upstream, Move, "text") == Move(action="action", text="waves")
    for broken in ('{"action_type": "speak", "argument": "Hel', '{"words": "Hi"}', "{}", "<think>Well"):
        with pytest.raises(ValueError, match="the reply"):
            parse_text(broken, Move, "text")


def test_a_players_name_may_have_vowel_signs(study, models):
    add(study, "सहायक सीता", "--model", "m")
    assert study.players.get().label == "सहायक सीता"


def test_each_definition_is_one_version(study, models):
    for replies, label in [("json", "p"), ("json", "p"), ("text", "p@2"), ("json", "p")]:
        add(study, "p", "--model", "m", "--replies", replies)
        assert pinned(study, "p") == label
    assert [pinned(study, typed) for typed in ("p@1", "p@2", "m", "m@3")] == ["p", "p@2", "m", "m@3"]
    for name, flags, words in [
        ("m", [], "a model's name"),
        ("human", [], "reserved"),
        ("p@3", [], "A player's name"),
        ("q", ["--parameters", '{"model": "x"}'], "sets model itself"),
        ("q", ["--parameters", '{"top_p": NaN}'], "a JSON object"),
        ("q", ["--prompt", "no-such-file"], "no-such-file"),
    ]:
        with pytest.raises(CommandError, match=words):
            add(study, name, "--model", "m", *flags)
    assert study.players.count() == 2


def test_a_player_is_written_previewed_and_edited_on_its_page(study, models, client_of, researcher):
    client, address = client_of(researcher), f"/s/{study.slug}/players/"
    typed = {"name": "warm", "model": "m", "prompt": "Be <b>warm</b>.", "replies": "text", "protocol": "sage"}
    page = client.post(f"{address}write/", {**typed, "action": "preview"}).text
    assert "Be &lt;b&gt;warm&lt;/b&gt;.\n\nAnswer with only the words" in page and not study.players.exists()
    client.post(f"{address}write/", {**typed, "action": "save"})
    edit = {**typed, "prompt": "Be kind.", "action": "save"}
    assert "already has a player" in client.post(f"{address}write/", edit).text
    client.post(f"{address}write/?name=warm", edit)
    assert [p.label for p in study.players.order_by("id")] == ["warm", "warm@2"]
    for page in ("players/", "play/", "runs/new/sotopia/"):
        assert "warm@2" in client.get(f"/s/{study.slug}/{page}").text
    play(study, "sotopia", "warm", **SHORT)
    assert "has been used" in client.post(f"{address}delete/?name=warm", follow=True).text


def test_a_recruitment_can_seat_a_player(study):
    add(study, "planner", "--agent", PLANNER)
    recruitment = study.recruitments.model(study=study, name="Crowd", protocol="sotopia", task_limit=3)
    assert "planner" in dict(RecruitmentForm(None, recruitment).fields["model"].choices)
    recruitment.model = "planner"
    recruitment.save()
    assert [p.tone for p in launch_problems(recruitment) if "planner" in p.text] == ["success"]
    study.players.update(code_digest="0")
    assert [p.tone for p in launch_problems(recruitment) if "planner" in p.text] == ["error"]
