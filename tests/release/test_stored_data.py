"""The database, backup and archive that release 0.1 wrote open whole, and their work goes on."""

import hashlib
import io
import json
import zipfile
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from socialeval.crowd.pay import ledger
from socialeval.db.prepare import prepare_database
from socialeval.explorer.filters import select
from socialeval.formats import limits
from socialeval.migrations import __path__ as migration_folders
from socialeval.models.connections import Connection
from socialeval.models.episodes import Event
from socialeval.models.ratings import Sheet
from socialeval.models.studies import Study
from socialeval.ratings import annotation
from socialeval.reports import catalog
from tests.ratings.builders import rate
from tests.release import stored

pytestmark = pytest.mark.both_databases


@pytest.fixture
def database_of_0_1(transactional_db, tmp_path):
    """Puts a database as 0.1 left it in the place of the test's own."""
    if connection.vendor == "sqlite":
        own = connection.settings_dict["NAME"]
        connection.close()
        connection.settings_dict["NAME"] = str(stored.unpack("database", tmp_path / "socialeval.sqlite3"))
        yield
        connection.close()
        connection.settings_dict["NAME"] = own
        return
    rows, options = stored.rows_of_0_1(), connection.settings_dict["OPTIONS"]
    connection.cursor().execute("DROP SCHEMA IF EXISTS release CASCADE; CREATE SCHEMA release")
    _reconnect(options | {"options": "-c search_path=release"})
    try:
        MigrationExecutor(connection).migrate(stored.MIGRATIONS)
        with transaction.atomic():
            for model in rows:
                model._base_manager.bulk_create(model(**row) for row in rows[model])
            for statement in connection.ops.sequence_reset_sql(no_style(), rows):
                connection.cursor().execute(statement)
        yield
    finally:
        _reconnect(options)
        connection.cursor().execute("DROP SCHEMA release CASCADE")


def _reconnect(options):
    connection.close()
    connection.close_pool()
    connection.settings_dict["OPTIONS"] = options


def test_the_database_is_migrated(database_of_0_1, models):
    prepare_database()
    assert stored.changes() == {}
    assert_work_goes_on(models)


def test_the_backup_is_restored(transactional_db, models, tmp_path):
    call_command("restore", stored.unpack("backup", tmp_path / "backup"), stdout=io.StringIO())
    assert stored.changes() == {}
    assert_work_goes_on(models)


def test_the_archive_is_imported(transactional_db, import_archive, models):
    import_archive()
    assert stored.changes(stored.archived_columns()) == {"recruitment.status": ("open", "paused")}
    assert_work_goes_on(models)


def assert_work_goes_on(endpoint):
    """Pay, reports of abuse and the snapshot read as they did. The draft and the run get finished."""
    study = Study.objects.existing("Pilot")
    said = Event.objects.filter(episode__in=study.episodes.countable(), turn=2).exclude(text="").first()
    assert said.episode in select(study, {"q": f'"{said.text[:400]}*"'})
    assert select(study, {"score": "goal:humans"}).exists()
    owed = {pay.worker.submission.platform_id: f"{pay.total:.2f}" for pay in ledger(study.recruitments.get())}
    assert owed == stored.surface()["pay"]
    reports = study.episodes.get(ending="reported").abuse_reports.all()
    assert [report.words for report in reports] == ["They insulted me.\nTwice.", "I was threatened."]
    assert [report.reporter for report in reports] == [report.reported.participant for report in reports][
        ::-1
    ]
    frozen = catalog.build(catalog.get_report("leaderboard"), study, {"snapshot": "submitted"})
    assert frozen.sections[0].rows and not any("Withdrawals" in notice for notice in frozen.notices)

    draft = Sheet.objects.filter(status="open").exclude(draft={}).get()
    assert draft.draft[annotation.load_form(draft).step.fields[0].name] == ["4"]
    rate(draft, 4)
    assert draft.ratings.get().value == 4

    run = study.runs.exclude(paused_because="").get()
    episodes = run.episodes.order_by("id")
    assert list(episodes.values_list("status", "turns")) == [("ended", 4), ("running", 2), ("running", 0)]
    judge, before = run.sheets.get().rater, (study.runs.count(), study.raters.count(), study.rubrics.count())
    Connection.objects.update(base_url=endpoint.url)
    flags = "--study Pilot --model agent --judge judge --limit 3 --option turns=4"
    call_command("run", "sotopia", *flags.split(), stdout=io.StringIO(), stderr=io.StringIO())
    assert list(episodes.values_list("status", "turns")) == [("ended", 4)] * 3
    assert list(run.sheets.values_list("rater", "status")) == [(judge.id, "done")] * 3
    assert (study.runs.count(), study.raters.count(), study.rubrics.count()) == before
    assert sum(request.model == "agent" for request in endpoint.requests) == 6


def test_an_archive_opens_when_models_have_since_gained_fields_and_tables(import_archive, tmp_path):
    lacking = {"episode.jsonl": ("tags", "companion"), "sheet.jsonl": ("active_seconds",)}
    with (
        zipfile.ZipFile(stored.FOLDER / "archive.zip") as whole,
        zipfile.ZipFile(tmp_path / "a.zip", "w") as less,
    ):
        manifest = json.loads(whole.read("socialeval-archive.json"))
        del manifest["tables"]["split"]
        less.writestr("socialeval-archive.json", json.dumps(manifest))
        for name in (f"{table}.jsonl" for table in manifest["tables"]):
            rows = map(json.loads, whole.read(name).splitlines())
            kept = ({key: row[key] for key in row if key not in lacking.get(name, ())} for row in rows)
            less.writestr(name, "\n".join(map(json.dumps, kept)))
    study = import_archive(tmp_path / "a.zip")
    assert not hasattr(study, "split")
    assert (
        list(study.episodes.values_list("tags", "companion")) == [({}, None)] * manifest["tables"]["episode"]
    )
    assert set(Sheet.objects.values_list("active_seconds", flat=True)) == {0}


def archive_with_reply(path, reply):
    with zipfile.ZipFile(stored.FOLDER / "archive.zip") as whole, zipfile.ZipFile(path, "w") as longer:
        for name in whole.namelist():
            content = whole.read(name)
            if name == "modelcall.jsonl":
                first, rest = content.split(b"\n", 1)
                row = json.dumps(json.loads(first) | {"reply": "REPLY"}).replace("REPLY", reply)
                content = row.encode() + b"\n" + rest
            longer.writestr(name, content)
    return path


def test_an_archive_opens_with_a_reply_too_long_for_other_files(import_archive, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PIECE_BYTES", limits.MEGABYTE)
    monkeypatch.setattr(limits, "ARCHIVE_ROW_BYTES", 4 * limits.MEGABYTE)
    reply = "No, no. " * 400_000
    for refused, cause in ((reply * 2, "a row of more than 4 MB"), (f"{reply}é", "more than 1 MB of JSON")):
        with pytest.raises(CommandError, match=cause):
            import_archive(archive_with_reply(tmp_path / "a.zip", refused))
    (tmp_path / "a.jsonl").write_text(json.dumps({"id": 1, "text": reply}))
    with pytest.raises(CommandError, match="more than 1 MB of JSON"):
        import_archive(tmp_path / "a.jsonl")
    assert (
        import_archive(archive_with_reply(tmp_path / "a.zip", reply)).calls.filter(reply=reply).count() == 1
    )


def test_no_migration_is_missing(db):
    call_command("makemigrations", "socialeval", check=True, dry_run=True)


def test_the_released_migration_is_unchanged():
    text = Path(migration_folders[0], "0001_initial.py").read_text()
    assert (
        hashlib.sha256(text.encode()).hexdigest()
        == "57f2c7f90b2ca8fd6b0e1190f7a1f2b26951eb3cb069c4ea87c2dc3e0622f2d5"
    )
