import csv
import io
import json
import shutil
import zipfile
from pathlib import Path

import pytest
from django.apps import apps
from django.core.management import call_command
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from socialeval.formats.errors import FormatError
from socialeval.models.ratings import Rating
from socialeval.models.studies import Study
from socialeval.ratings.assignment import next_sheet
from socialeval.ratings.rounds import create_round
from socialeval.ratings.rubrics import save_rubric
from socialeval.transfer.archives import MANIFEST
from socialeval.transfer.importing import import_sources, sources_at
from socialeval.transfer.study_tables import study_tables
from tests.ratings import builders
from tests.transfer.files import chat, import_files, jsonl
from tests.transfer.studies import exported, figures, fill

SMALL = {"e.jsonl": jsonl(chat("e1", "=Hi", "é")), "ann.csv": "episode,turn,pace\ne1,2,-2\n"}


def files_of(study, tmp_path, *names):
    return {file: content for name in names for file, content in exported(study, name, tmp_path).items()}


def test_every_protocol_comes_back_whole_from_the_files_and_from_the_archive(study, tmp_path):
    fill(study)
    files, reported = files_of(study, tmp_path, "episodes", "ratings"), figures(study)
    assert len(reported["leaderboard", "leaderboard"]) > 7
    assert not import_files(study, files).added
    for name, source in {"files": files, "archive": exported(study, "archive", tmp_path)}.items():
        copy = Study.objects.named(name)
        import_files(copy, source)
        assert files_of(copy, tmp_path, "episodes", "ratings") == files
        # The methods summary says that the files' episodes were imported, and has none of their calls.
        differing = {key for (key, part), rows in figures(copy).items() if rows != reported[key, part]}
        assert differing == ({"methods"} if name == "files" else set())
        assert not import_files(copy, source).added


TEXT = st.text(st.sampled_from("=+-'\",;\t\r\n \x00\ud83d\u2028é😀a1"), max_size=6)
NAME = st.text(st.sampled_from("=-'\",;é01."), min_size=1, max_size=5).map(lambda text: text + "x")


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(NAME, st.tuples(TEXT, NAME, st.floats(-1e6, 1e6), TEXT), min_size=1, max_size=3))
def test_any_ids_texts_and_values_survive_the_round_trip(db, tmp_path, rows):
    first, second = (Study.objects.named(f"Study {Study.objects.count()}") for _ in range(2))
    ratings = [
        {"episode": key, "rater": rater, "scale": "pace", "value": value, "rationale": why}
        for key, (_, rater, value, why) in rows.items()
    ]
    import_files(
        first, {"e": jsonl(*(chat(key, row[0], "Quite.") for key, row in rows.items())), "r": jsonl(*ratings)}
    )
    files = files_of(first, tmp_path, "episodes", "ratings")
    import_files(second, files)
    assert files_of(second, tmp_path, "episodes", "ratings") == files
    stored = Rating.objects.filter(sheet__episode__study=second)
    assert dict(stored.values_list("sheet__episode__key", "value")) == {k: row[2] for k, row in rows.items()}


def test_ratings_under_two_wordings_stay_apart(study, tmp_path):
    import_files(study, {"e": jsonl(chat("e1"))})
    for high in (5, 7):
        save_rubric(study, builders.rubric({"low": 1, "high": high}))
        import_files(study, {"ann.csv": f"episode,s0\ne1,{high}\n"})
    files, copy = files_of(study, tmp_path, "episodes", "ratings"), Study.objects.named("Copy")
    with pytest.raises(FormatError, match="Import the rubrics with this file"):
        import_files(copy, files)
    import_files(copy, files | exported(study, "rubrics", tmp_path))
    assert files_of(copy, tmp_path, "episodes", "ratings") == files


def test_the_command_writes_tidy_tables_and_a_corpus(study, tmp_path):
    import_files(study, SMALL)
    for name in ("ratings", "turns", "adjudications", "convokit"):
        call_command(
            "export", name, "--study", study.name, "--out", str(tmp_path / name), stderr=io.StringIO()
        )
    [rating] = csv.DictReader(io.StringIO((tmp_path / "ratings").read_text()))
    assert [rating[key] for key in ("episode", "rater_kind", "turn", "value")] == ["e1", "human", "2", "-2"]
    assert [row["text"] for row in csv.DictReader(io.StringIO((tmp_path / "turns").read_text()))] == [
        "'=Hi",
        "é",
    ]
    first, second = map(json.loads, (tmp_path / "convokit/utterances.jsonl").read_text("ascii").splitlines())
    assert (second["reply-to"], second["text"], second["meta"]["ratings"][0]["value"]) == (
        first["id"],
        "é",
        -2,
    )
    assert set(json.loads((tmp_path / "convokit/speakers.json").read_text())) == {"e1/Ann", "e1/Bob"}


def test_a_rehearsal_never_passes_for_real_data(study, tmp_path):
    rehearsal = Study.objects.create(name="Rehearsal", slug="rehearsal", simulated=True)
    import_files(rehearsal, {"e": jsonl(chat("r1"))})
    import_files(study, SMALL)
    files = exported(rehearsal, "episodes", tmp_path)
    with pytest.raises(FormatError, match="can't join real ones"):
        import_files(study, files)
    import_files(Study.objects.named("New"), files)
    assert Study.objects.get(name="New").simulated


def test_only_the_installations_own_tables_stay_out_of_an_archive():
    left = set(apps.get_app_config("socialeval").get_models()) - {table.model for table in study_tables()}
    assert {model.__name__ for model in left} == {
        "ShareLink",
        "Facet",
        "EpisodeFacet",
        "EpisodeScore",
        "ScoreColumn",
        *("Study", "User", "Membership", "Invitation", "FailedLogin", "Connection", "ImportedArchive"),
        "SentForm",
        "ApiToken",
        "BackgroundJob",
    }


def test_an_archive_keeps_links_but_no_accounts_or_running_work(study, tmp_path):
    builders.add_episodes(study, 2)
    builders.add_episode(study, "live", status="waiting").seats.update(token="a-secret-link")
    study.runs.create()
    person = builders.add_annotator(study, "maria")
    builders.rate(next_sheet(create_round(study, builders.rubric()), person), 4)
    [content] = exported(study, "archive", tmp_path).values()
    archive = zipfile.ZipFile(io.BytesIO(content))
    text = b"".join(map(archive.read, archive.namelist()))
    assert b"maria" not in text and b"a-secret-link" not in text
    copy = Study.objects.named("Copy")
    import_files(copy, {"a.zip": content})
    sheet = copy.raters.get().sheets.get()
    assert (sheet.item.round.study, sheet.item.episode) == (copy, sheet.episode)
    assert (sheet.rater.participant.pseudonym, sheet.rater.participant.user) == (person.pseudonym, None)
    assert copy.episodes.get(key="live").status == "abandoned" and not copy.runs.active()
    with pytest.raises(FormatError, match="into a new one"):
        import_files(study, {"a.zip": content})


def test_an_unpacked_archive_opens_once_its_folder_is_zipped(study, tmp_path):
    import_files(study, SMALL)
    folder, copy = tmp_path / "unpacked" / "My study", Study.objects.named("Copy")
    zipfile.ZipFile(io.BytesIO(exported(study, "archive", tmp_path)["archive.zip"])).extractall(folder)
    with pytest.raises(FormatError, match="Zip its folder"):
        import_sources(copy, sources_at([folder]))
    zipped = shutil.make_archive(str(tmp_path / "again"), "zip", folder.parent)
    import_sources(copy, sources_at([Path(zipped)]))
    assert exported(copy, "ratings", tmp_path) == exported(study, "ratings", tmp_path)


@pytest.mark.parametrize(
    ("member", "old", "new", "message"),
    [
        (MANIFEST, b'"version": 2', b'"version": 3', "newer version"),
        ("rating.jsonl", b'"scale"', b'"colour"', "field 'colour': it was written by a newer version"),
        ("rating.jsonl", b"-2.0", b'"low"', r"\[rating.jsonl\], line 1, field 'value'"),
        ("rating.jsonl", b'"sheet": ', b'"sheet": 99', "names a row that the archive lacks"),
        ("rating.jsonl", b'"scale": "', b'"scale": "x', "has no scale 'x"),
        ("seat.jsonl", b'"Bob"', b'"Ann"', "can't be stored"),
        ("seat.jsonl", b'"Bob"', b'"Cy"', "the seats of episode e1 don't fit it"),
        ("rubric.jsonl", b'"scales"', b'"axes"', "the archive is damaged"),
        ("event.jsonl", b'"marks": []', b'"marks": 1', "the archive is damaged"),
        (MANIFEST, b'"event": 2', b'"event": 3', "does not have the rows it should"),
    ],
)
def test_a_faulty_archive_is_refused_whole(study, tmp_path, member, old, new, message):
    import_files(study, SMALL)
    original, changed = (
        zipfile.ZipFile(io.BytesIO(exported(study, "archive", tmp_path)["archive.zip"])),
        io.BytesIO(),
    )
    with zipfile.ZipFile(changed, "w") as archive:
        for name in original.namelist():
            content = original.read(name)
            archive.writestr(name, content.replace(old, new) if name == member else content)
    copy = Study.objects.named("Copy")
    with pytest.raises(FormatError, match=message):
        import_files(copy, {"a.zip": changed.getvalue()})
    assert not copy.episodes.exists()
