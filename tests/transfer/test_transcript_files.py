"""Transcripts as people have them: with their own numbers, labels, metadata and tool calls."""

import io
import json
import shlex
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from socialeval.formats.errors import FormatError
from socialeval.models.episodes import Event
from socialeval.models.ratings import Rating
from socialeval.models.states import load_state
from socialeval.models.studies import Study
from socialeval.protocols.state import EVERYONE, RATERS
from socialeval.protocols.views import Viewer, view
from socialeval.transfer.table_exports import write_ratings
from tests.transfer.files import import_files, jsonl

SAID = [("Al", "Rain again."), ("Bo", "Take my coat."), ("Al", "Sure?"), ("Bo", "Go on.")]


def turn_rows(ids, *more):
    return "".join(f"c,{n},{who},{text},{','.join(more)}\n" for n, (who, text) in zip(ids, SAID, strict=True))


def rated(study):
    """Each rating as the words that it is about, its rater, its scale and its value as written."""
    found = []
    for r in Rating.objects.filter(sheet__episode__study=study).order_by("turn", "scale", "id"):
        turn = r.sheet.episode.events.filter(turn=r.turn).first() if r.turn else None
        scale = next(scale for scale in r.sheet.rubric.wording.scales if scale.key == r.scale)
        found.append((turn.text if turn else "", r.sheet.rater.name, r.scale, scale.written(r.value)))
    return found


def said(study):
    return list(study.episodes.get().events.filter(turn__gt=0).values_list("speaker", "text"))


@pytest.mark.parametrize("ids", [(0, 1, 2, 3), (1, 2, 3, 4), (2, 3, 7, 10), ("k", "d", "x", "a")])
def test_ratings_find_their_turn_by_its_own_number_and_come_back_from_an_export(study, ids, tmp_path):
    turns = "episode,turn,speaker,text,\n" + turn_rows(ids)
    header = "episode,turn,rater,care\n"
    import_files(study, {"t.csv": turns})
    import_files(study, {"r.csv": f"{header}c,{ids[0]},cy,2\nc,{ids[1]},cy,5\nc,{ids[3]},cy,1\n"})
    right = [
        ("Rain again.", "cy", "care", 2),
        ("Take my coat.", "cy", "care", 5),
        ("Go on.", "cy", "care", 1),
    ]
    assert rated(study) == right
    with pytest.raises(FormatError, match=r"has no turn '5'|has only 4 turns"):
        import_files(study, {"r.csv": f"{header}c,5,cy,2\n"})
    write_ratings(study, tmp_path / "out.csv")
    assert not import_files(study, {"out.csv": (tmp_path / "out.csv").read_text()}).added


def test_a_number_that_two_turns_share_needs_the_seat(study):
    import_files(study, {"t.csv": "episode,turn,speaker,text,\n" + turn_rows((1, 1, 2, 2))})
    with pytest.raises(FormatError, match="2 turns have the number 2"):
        import_files(study, {"r.csv": "episode,turn,rater,care\nc,2,cy,4\n"})
    import_files(study, {"r.csv": "episode,turn,seat,rater,care\nc,2,Bo,cy,4\n"})
    assert rated(study) == [("Go on.", "cy", "care", 4)]


def test_labels_go_by_their_words_where_the_stored_turns_are_numbered_otherwise(study):
    import_files(study, {"t.csv": "episode,turn,speaker,text,\n" + turn_rows((1, 2, 3, 4))})
    header = "episode,turn,speaker,text,annotator,care\n"
    import_files(
        study, {"r.csv": header + turn_rows((0, 1, 2, 3), "cy", "").replace("coat.,cy,", "coat.,cy,5")}
    )
    assert rated(study) == [("Take my coat.", "cy", "care", 5)]
    with pytest.raises(FormatError, match="other words in this turn"):
        import_files(study, {"r.csv": header + "c,2,Bo,Go on.,di,3\n"})


def test_the_same_turns_with_their_numbers_give_them_to_a_stored_episode(study):
    import_files(study, {"t.csv": "episode,turn,speaker,text,\n" + turn_rows((1, 2, 3, 4))})
    import_files(study, {"t.csv": "episode,turn,speaker,text,\n" + turn_rows((0, 1, 2, 3))})
    assert list(Event.objects.values_list("source_id", flat=True)) == ["0", "1", "2", "3"]


def test_a_row_per_turn_with_labels_and_two_columns_that_could_be_the_episode(study):
    table = (
        "Episode,Dialogue_ID,Utterance_ID,Speaker,Utterance,Emotion,Season,StartTime\n"
        "4,0,0,Al,Rain again.,gloom,2,0:01\n4,0,1,Bo,Take my coat.,warmth,2,0:04\n"
        "4,1,0,Cy,Late!,anger,2,3:00\n"
    )
    report = import_files(study, {"show.csv": table})
    assert (
        "Dialogue_ID is taken for the episode. For Episode, add --column episode=Episode" in report.notes[0]
    )
    assert study.episodes.get(key="0").metadata == {"episode": "4", "season": "2"}
    assert Event.objects.get(text="Late!").metadata == {"start_time": "3:00"}
    assert {row[::3] for row in rated(study)} == {
        ("Rain again.", "gloom"),
        ("Take my coat.", "warmth"),
        ("Late!", "anger"),
    }


def test_a_row_per_turn_and_annotator(study):
    rows = [
        f"c,{n},{who},{text},{rater},{kind},{overall},weather\n"
        for rater, kinds, overall in (("cy", ["n/a", "offer"], 4), ("di", ["n/a", "order"], 2))
        for n, ((who, text), kind) in enumerate(zip(SAID, kinds, strict=False))
    ]
    header = "transcript_id,utterance_id,interlocutor,utterance_text,annotator_id,talk_type,overall,topic\n"
    import_files(study, {"t.csv": header + "".join(rows)})
    assert said(study) == SAID[:2] and study.episodes.get().metadata == {"topic": "weather"}
    assert rated(study) == [
        *[("", "cy", "overall", 4), ("", "di", "overall", 2)],
        *[("Take my coat.", "cy", "talk_type", "offer"), ("Take my coat.", "di", "talk_type", "order")],
    ]


@pytest.mark.parametrize("name", ["turns", "log"])
def test_nested_turns_under_any_name_bring_background_ratings_and_metadata(study, name):
    panel = [{"annotator": "cy", "care": 5}, {"annotator": "di", "care": 3}]
    turns = [
        {"speaker": "Al", "content": "Rain again.", "annotation": {}, "device": "phone"},
        {"speaker": "Bo", "content": "Take my coat.", "annotation": {"strategy": "Offer"}, "votes": panel},
    ]
    talk = {"situation": "A wet day.", "site": {"town": "Ely"}, "survey_score": {"relief": "4"}, name: turns}
    import_files(study, {"wet.json": json.dumps([talk])})
    episode = study.episodes.get()
    assert load_state(episode).setup.facts[0].text == "A wet day." and episode.metadata == {
        "site.town": "Ely"
    }
    assert episode.events.first().metadata == {"device": "phone"}
    assert [row[1:] for row in rated(study)] == [
        *[("wet", "relief", 4), ("cy", "care", 5), ("di", "care", 3), ("wet", "strategy", "Offer")]
    ]


def test_a_chat_log_keeps_calls_and_refusals_and_hides_reasoning(study):
    call = {"function": {"name": "forecast", "arguments": '{"day": 1}'}}
    parts = [{"type": "thinking", "thinking": "Be brief."}, {"type": "text", "value": "Wet."}]
    messages = [
        {"role": "user", "content": "Tomorrow?"},
        {
            "role": "assistant",
            "content": "Looking.",
            "tool_calls": [call],
            "reasoning_content": "Use the tool.",
        },
        {"role": "tool", "content": "rain"},
        {"role": "assistant", "content": parts},
        {"role": "user", "content": ""},
        {"role": "assistant", "content": None, "refusal": "I can't."},
        {"role": "assistant", "content": "<think>Soften it.</think> Sorry."},
    ]
    blank = {"id": "blank", "messages": [{"role": "user", "content": " "}]}
    ratings = "episode,rater,care\nblank,cy,1\nc,cy,3\n"
    report = import_files(
        study, {"c.jsonl": jsonl({"id": "c", "messages": messages}, blank), "r.csv": ratings}, player="m"
    )
    state = load_state(study.episodes.get())
    assert [event.text for event in view(state, Viewer.rater((EVERYONE, RATERS))).events] == [
        *["Tomorrow?", 'Looking.\n[tool call] forecast({"day": 1})', "rain", "Wet.", "", "I can't.", "Sorry."]
    ]
    assert [e.text for e in state.events if not e.turn] == ["Use the tool.", "Be brief.", "Soften it."]
    assert dict(study.episodes.get().seats.values_list("key", "player")) == {
        "user": "",
        "assistant": "m",
        "tool": "",
    }
    notes = "\n".join(report.notes)
    assert "no words at all, skipped: 1 ('blank')" in notes and "with no words left out: 1" in notes


def test_only_the_answering_seat_of_sharegpt_is_the_model(study):
    talk = [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Hello"}]
    import_files(study, {"s.json": json.dumps([{"system": "Be kind.", "conversations": talk}])}, player="m")
    episode = study.episodes.get()
    assert dict(episode.seats.values_list("key", "player")) == {"human": "", "gpt": "m"}
    assert load_state(episode).setup.facts[0].text == "Be kind."


@pytest.mark.parametrize("cue", ["{who}: {text}", "<v {who}>{text}</v>"], ids=["Zoom", "Teams"])
def test_captions_become_turns(study, cue):
    spoken = [("Al Roe", "Rain"), ("Al Roe", "&amp; wind."), ("Bo (host)", "Note: a coat.")]
    cues = [
        f"{n}\r\n00:00:0{n}.000 --> 00:00:0{n}.900\r\n{cue.format(who=who, text=text)}\r\n\r\n"
        for n, (who, text) in enumerate(spoken)
    ]
    import_files(study, {"call.vtt": "\ufeffWEBVTT\r\n\r\n" + "".join(cues)})
    assert said(study) == [("Al Roe", "Rain & wind."), ("Bo (host)", "Note: a coat.")]
    assert Event.objects.first().metadata == {"start": "00:00:00.000", "end": "00:00:01.900"}
    with pytest.raises(FormatError, match="1 of its cues"):
        import_files(study, {"bad.vtt": "WEBVTT\n\n" + cues[0] + "soon --> later\nAl: Lost\n"})


@pytest.mark.parametrize("zipped", [False, True])
def test_an_inspect_log_gives_episodes_and_its_scorers_ratings(study, zipped):
    header = {"eval": {"task": "coat", "task_id": "T", "model": "lab/m"}, "plan": {}}
    messages = [{"role": "user", "content": "attachment://a"}, {"role": "assistant", "content": "Take mine."}]
    sample = {"id": 1, "epoch": 2, "messages": messages, "attachments": {"a": "Rain again."}, "events": []}
    sample["scores"] = {"kindness": {"value": "C", "explanation": "An offer."}}
    content = json.dumps(header | {"samples": [sample, {"id": 2, "error": {"message": "Timed out"}}]})
    if zipped:
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            archive.writestr("header.json", json.dumps(header))
            archive.writestr("samples/1_epoch_2.json", json.dumps(sample))
        content = packed.getvalue()
    import_files(study, {"log": content})
    episode = study.episodes.get()
    assert (episode.key, episode.scenario, episode.seats.last().player) == ("T-1-2", "coat-1", "lab/m")
    assert said(study) == [("user", "Rain again."), ("assistant", "Take mine.")]
    assert list(Rating.objects.values_list("sheet__rater__kind", "scale", "value", "rationale")) == [
        ("judge", "kindness", 1, "An offer.")
    ]


def test_the_command_that_the_preview_shows_imports_the_same(
    study, researcher, client_of, tmp_path, monkeypatch
):
    table = "Chat;Who;What was said;Mood\nc;Zoë;Déjà vu, she said;-9\nc;Bo;Quite so;3\n".encode("cp1252")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my talks.csv").write_bytes(table)

    def run(*arguments):
        call_command("import", *arguments, stdout=io.StringIO(), stderr=(said := io.StringIO()))
        return said.getvalue()

    with pytest.raises(CommandError, match=r"lacks a text, likeliest What was said: .*--column speaker=Who"):
        run("my talks.csv", "--study", "other")
    with pytest.raises(CommandError, match=r"no column 'Whoo'\. Did you mean 'Who'"):
        run("my talks.csv", "--study", "other", "--column", "speaker=Whoo")
    client = client_of(researcher)
    preview = client.post("/s/pilot/import/", {"files": SimpleUploadedFile("my talks.csv", table)}).url
    roles = {"chat": "episode", "who": "speaker", "what_was_said": "text", "mood": "scores"}
    choices = {f"column-0-{name}": role for name, role in roles.items()} | {
        "missing-0": "-9",
        "encoding-0": "cp1252",
    }
    command = client.post(preview, choices).context["files"][0]["command"]
    client.post(preview, choices | {"action": "import"})
    printed = run(*shlex.split(command.replace("Pilot", "other"))[2:])
    assert "speaker: Who (2)" in printed and "1. Zoë: Déjà vu, she said" in printed
    assert rated(study) == rated(Study.objects.existing("other")) == [("Quite so", "my talks", "mood", 3)]
