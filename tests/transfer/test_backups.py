import os
import sqlite3
import subprocess
from contextlib import closing

import pytest
from django.db import connection

from socialeval.db import prepare
from socialeval.models.studies import Study
from tests.processes import SOCIALEVAL
from tests.transfer.files import chat, import_files, jsonl


def embedded(home, *arguments):
    """Runs the command on another installation, with an embedded database of its own."""
    env = {**os.environ, "SOCIALEVAL_HOME": str(home), "DATABASE_URL": ""}
    return subprocess.run([*SOCIALEVAL, *map(str, arguments)], env=env, capture_output=True, text=True)


def change(path, *statements):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        return [database.execute(statement).fetchall() for statement in statements][-1]


def test_a_backup_restores_everything_and_keeps_what_it_replaces(command, researcher, study, tmp_path):
    """On PostgreSQL this also moves the data to SQLite and back."""
    import_files(study, {"e": jsonl(chat("e1", "é😀")), "ann.csv": "episode,pace\ne1,2.5\n"})
    episode, backup = study.episodes.values().get(), tmp_path / "backup.sqlite3"
    command("backup", backup)
    study.raters.update(name="changed")
    assert "--replace" in command("restore", backup, check=False).stderr
    kept = command("restore", backup, "--replace").stderr.split()[-1]
    assert change(kept, "SELECT name FROM socialeval_rater") == [("changed",)]
    assert study.episodes.values().get() == episode
    assert (study.raters.get().name, study.memberships.get().user) == ("ann", researcher)
    assert Study.objects.named("Next").id > study.id

    change(
        backup,
        "INSERT INTO django_migrations (app, name, applied) VALUES ('socialeval', '9999_x', '2030-01-01')",
    )
    assert "from a newer version" in command("restore", backup, "--replace", check=False).stderr
    backup.write_bytes(backup.read_bytes()[:20_000])
    assert "is damaged" in command("restore", backup, "--replace", check=False).stderr
    assert Study.objects.count() == 2


def test_a_copy_shows_one_moment_though_others_write_between_its_steps(tmp_path, monkeypatch):
    path, flushes = tmp_path / "live.sqlite3", []
    change(path, "PRAGMA journal_mode=WAL", "CREATE TABLE t AS SELECT zeroblob(40000) AS x")

    def write_meanwhile(file):
        flushes.append(file)
        assert len(flushes) < 50, "It keeps beginning again."
        change(path, "INSERT INTO t VALUES (1)")

    monkeypatch.setattr(prepare, "PAGES_A_FLUSH", 2)
    monkeypatch.setattr(os, "fsync", write_meanwhile)
    with closing(sqlite3.connect(path)) as source:
        prepare.copy_sqlite(source, tmp_path / "copy")
    assert len(flushes) > 3
    assert change(tmp_path / "copy", "SELECT count(*) FROM t") == [(1,)]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="it uses an embedded database either way")
def test_the_embedded_database_is_backed_up_before_a_migration_and_refused_if_newer(tmp_path):
    database, backup = tmp_path / "socialeval.sqlite3", ("backup", tmp_path / "b")
    assert embedded(tmp_path, *backup).returncode == 0
    assert not (tmp_path / "backups").exists()
    change(database, "DROP TABLE django_session", "DELETE FROM django_migrations WHERE app = 'sessions'")
    before = embedded(tmp_path, *backup).stderr.split()[-1]
    sessions = "SELECT count(*) FROM sqlite_master WHERE name = 'django_session'"
    assert (change(before, sessions), change(database, sessions)) == ([(0,)], [(1,)])
    change(
        database,
        "INSERT INTO django_migrations (app, name, applied) VALUES ('socialeval', '9999_x', '2030-01-01')",
    )
    refused = embedded(tmp_path, *backup)
    assert refused.returncode == 1 and "newer version of socialeval" in refused.stderr
