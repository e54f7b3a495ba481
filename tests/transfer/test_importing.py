import io
import json

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command

from socialeval.common.errors import UserError
from socialeval.formats.errors import FormatError
from socialeval.models.ratings import Rating, Sheet
from socialeval.models.studies import Study
from socialeval.transfer.importing import import_sources, sources_at
from tests.reference import reference
from tests.transfer.files import chat, import_files, jsonl

EPISODES = jsonl(chat("007"), chat("e2", "One", "Two", "Three"))
RUBRIC = {
    "key": "care",
    "title": "Care",
    "scales": [
        {"key": "warmth", "title": "Warmth", "question": "Warm?", "low": 1, "high": 5, "per": ["seat"]},
        {"key": "apt", "title": "Apt", "question": "Apt?", "per": ["seat", "turn"], "not_applicable": "N/A"},
    ],
}
HEADER = "episode,seat,turn,rater,rater_kind,scale,value\n"
RATINGS = HEADER + "007,ann,,r1,human,Warmth,4\ne2,,2,r1,human,apt,\ne2,Ann,,m,judge,warmth,NA\n"
FILES = {"r.csv": RATINGS, "e.jsonl": EPISODES, "care.json": json.dumps(RUBRIC)}


def counts():
    return {model: model.objects.count() for model in apps.get_app_config("socialeval").get_models()}


def stored():
    return list(
        Rating.objects.order_by("id").values_list("sheet__episode__key", "scale", "seat", "turn", "value")
    )


def test_files_are_ordered_by_content_and_a_second_import_changes_nothing(study):
    report = import_files(study, FILES)
    assert report.added == {"rubrics": 1, "episodes": 2, "ratings": 2}
    assert stored() == [("007", "warmth", "Ann", 0, 4), ("e2", "apt", "Bob", 2, None)]
    assert "taken as not rated: 1" in report.files[-1].notes[0]
    before = counts()
    assert not import_files(study, FILES).added
    assert counts() == before


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("e2,Ann,,r1,human,warmth,6", "r.csv, line 5, field 'value': warmth runs from 1 to 5"),
        ("e2,Ann,,r1,human,warmth,2.5", "whole numbers"),
        ("007,Ann,,r1,human,warmth,3", "line 5, field 'value': 'r1' already gave 4"),
        ("7,Ann,,r1,human,warmth,3", "line 5, field 'episode': there is no episode '7'"),
        ("e2,Cy,,r1,human,warmth,3", "field 'seat': the episode has no seat 'Cy'"),
        ("e2,,,r1,human,warmth,3", "field 'seat': a rating of 'warmth' needs seat"),
        ("e2,,4,r1,human,apt,1", "field 'turn': the episode has only 3 turns"),
        ("e2,Bob,1,r1,human,apt,1", "'apt' is not asked of seat Bob, turn 1"),
        ("e2,Bob,,r1,judge,warmth,3", "field 'rater_kind'"),
    ],
)
def test_one_bad_rating_refuses_every_file(study, row, message):
    before = counts()
    with pytest.raises(FormatError, match=message):
        import_files(study, FILES | {"r.csv": RATINGS + row})
    assert counts() == before


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            chat("007", "Other", "words"),
            "line 3, field 'id': there is already an episode '007', with other turns",
        ),
        (chat("e3", protocol="chess"), "line 3, field 'protocol'"),
        (chat("e3", status="over"), "line 3, field 'status'"),
        (chat("e3", companion="e9"), "line 3, field 'companion'"),
        ({"turns": []}, "line 3, field 'id': it is missing"),
    ],
)
def test_one_bad_episode_refuses_the_file(study, line, message):
    with pytest.raises(FormatError, match=message):
        import_files(study, {"e.jsonl": EPISODES + jsonl(line)})
    assert not study.episodes.exists()


def test_a_scales_name_keeps_its_vowel_signs(study):
    import_files(study, {"e.jsonl": EPISODES, "ann.csv": "episode,गर्मजोशी,ความสุภาพ\n007,2,3\ne2,4,1\n"})
    assert [scale.title for scale in study.rubrics.get().wording.scales] == ["गर्मजोशी", "ความสุภาพ"]


def test_later_ratings_join_a_scale_that_was_stored_without_its_vowel_signs(study):
    import_files(study, {"e.jsonl": EPISODES, "ann.csv": "episode,गर_मज_श\n007,2\ne2,4\n"})
    import_files(study, {"bob.csv": "episode,गर्मजोशी\n007,3\ne2,4\n"})
    assert list(Sheet.objects.values_list("ratings__scale", flat=True)) == ["गर_मज_श"] * 4


def test_a_file_that_was_not_understood_names_its_encoding(study):
    with pytest.raises(FormatError, match="It was read as utf-16"):
        import_files(study, {"notes.txt": "Some notes".encode("utf-16")})


def test_unknown_scales_get_an_inferred_rubric_that_later_files_widen(study):
    import_files(study, {"e.jsonl": EPISODES, "ann.csv": "episode,pace,rude\n007,2,0\ne2,4,1\n"})
    report = import_files(study, {"gpt-4.csv": "episode,Pace,depth\n007,5,0.25\ne2,3,7\n"})
    assert any("'pace' has 5, outside the 2 to 4" in note for note in report.notes)
    [rubric] = {sheet.rubric.wording.model_dump_json() for sheet in Sheet.objects.all()}
    rubric = json.loads(rubric)
    assert rubric["inferred"]
    assert [(s["key"], s["kind"], s["low"], s["high"]) for s in rubric["scales"]] == [
        ("pace", "likert", 2, 5),
        ("rude", "yes_no", 0, 1),
        ("depth", "numeric", 0.25, 7),
    ]
    assert dict(study.raters.values_list("name", "kind")) == {"ann": "human", "gpt-4": "judge"}
    assert not import_files(study, {"ann.csv": "episode,pace,rude\n007,2,0\ne2,4,1\n"}).added


def test_no_rater_is_taken_for_a_person_unsaid(study):
    table = "episode,rater,pace\ne2,ann,1\ne2,kimi,2\ne2,sonnet-4,3\ne2,o3-mini,3\n"
    files = {"e.jsonl": EPISODES, "r.csv": table}
    notes = "\n".join(import_files(study, files, dry_run=True).notes)
    assert "'ann', 'kimi' are taken to be people" in notes
    assert "'sonnet-4', 'o3-mini' are taken to be judges" in notes
    notes = "\n".join(import_files(study, files, judges=["kimi"], dry_run=True).notes)
    assert "'sonnet-4' is named like a model" in notes
    with pytest.raises(UserError, match="no judge named 'Kimi'"):
        import_files(study, files, judges=["Kimi"])
    assert not study.raters.exists()


def test_a_raters_sheet_brings_the_transcripts_that_stand_beside_the_scores(study):
    report = import_files(study, {"ann.csv": 'id,conversation,pace\nc1,"A: Hi\nB: Hello",3\n'})
    assert report.added == {"episodes": 1, "inferred rubrics": 1, "ratings": 1}


def test_the_command_skips_what_a_folder_holds_but_not_what_is_named(db, tmp_path):
    def run(*arguments):
        out, err = io.StringIO(), io.StringIO()
        call_command("import", *map(str, arguments), "--study", "New", stdout=out, stderr=err)
        return out.getvalue(), err.getvalue()

    messages = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    (tmp_path / "chats.jsonl").write_text(jsonl({"messages": messages}))
    (tmp_path / "notes.json").write_text('{"id": 1, "size": 3}')
    (tmp_path / "photo.png").write_bytes(bytes(range(256)))
    out, err = run(tmp_path, "--dry-run")
    assert "episodes: 1 new" in out and "notes.json" in err and "photo.png" in err
    with pytest.raises(
        CommandError, match=r"notes.json, line 1: its fields \(id, size\) fit no known format"
    ):
        run(tmp_path / "notes.json")
    assert not Study.objects.exists()
    run(tmp_path, "--player", "tiny")
    assert list(Study.objects.get().episodes.get().seats.values_list("player", flat=True)) == ["", "tiny"]
    (tmp_path / "cut.jsonl").write_text('{"id": "e1", "tur')
    with pytest.raises(CommandError, match=r"cut.jsonl, line 1: not valid JSON"):
        run(tmp_path)


def test_episodes_that_came_first_get_their_scenarios_later(study):
    together = Study.objects.named("Together")
    episodes, profiles = reference("sotopia/rated/episodes.jsonl"), reference("sotopia/profiles")
    import_sources(together, sources_at([episodes, profiles]))
    import_sources(study, sources_at([episodes]))
    report = import_sources(study, sources_at([profiles]))
    assert "154 episodes imported earlier now have their scenarios" in report.notes
    assert dict(study.episodes.values_list("key", "setup")) == dict(
        together.episodes.values_list("key", "setup")
    )


def test_published_wide_tables_hold_the_same_as_the_long_one(study):
    original = import_sources(study, sources_at([reference("lend-an-ear/original")]))
    assert (original.added["episodes"], original.added["ratings"]) == (50, 1800)
    assert not import_sources(study, sources_at([reference("lend-an-ear")])).added
