"""Brings the database up to date before a command uses it."""

import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.core.files import locks
from django.core.management import call_command
from django.db import connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from socialeval.common.atomic_files import atomic_write
from socialeval.common.errors import UserError
from socialeval.db.staging import unreachable

PAGES_A_FLUSH = 256


def prepare_database() -> None:
    # Two commands that start together must not both migrate.
    with (settings.HOME / "migration.lock").open("w") as lock:
        locks.lock(lock, locks.LOCK_EX)
        executor = checked_executor(connection, "The database")
        plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
        # A migration would refuse rows whose parents are absent.
        unreachable.clean_up(wait=bool(plan))
        if not plan:
            return
        if connection.vendor == "sqlite" and executor.loader.applied_migrations:
            path = safety_copy_path("migration")
            copy_sqlite(connection.connection, path)
            print(f"Updating the database. A backup from before is at {path}", file=sys.stderr)
        call_command("migrate", interactive=False, verbosity=0)


def checked_executor(database: BaseDatabaseWrapper, name: str) -> MigrationExecutor:
    """Refuses a database that a later version has changed, since this one would misread it."""
    executor = MigrationExecutor(database)
    known = executor.loader.disk_migrations
    replaced = {key for migration in known.values() for key in migration.replaces}
    for key in executor.loader.applied_migrations:
        if key[0] == "socialeval" and key not in known and key not in replaced:
            raise UserError(
                f"{name} is from a newer version of socialeval (it has the migration {key[1]}). "
                "Upgrade socialeval to use it. Nothing was changed."
            )
    return executor


def safety_copy_path(before: str) -> Path:
    return Path(settings.HOME, "backups", f"before-{before}-{timezone.now():%Y%m%d-%H%M%S-%f}.sqlite3")


def copy_sqlite(source: sqlite3.Connection, path: Path) -> None:
    """Makes a consistent copy of the database, while others go on writing to it."""
    with atomic_write(path) as draft, closing(sqlite3.connect(draft)) as copy:
        # Outside a transaction, the copy would begin again after every write by somebody else.
        source.execute("SAVEPOINT copying")
        try:
            source.execute("SELECT count(*) FROM sqlite_master").fetchall()
            # Flushed all at once, a large copy would hold up every commit on the same disk.
            with draft.open("r+b") as file:
                source.backup(copy, pages=PAGES_A_FLUSH, progress=lambda *_: os.fsync(file))
        finally:
            source.execute("RELEASE copying")
        copy.execute("PRAGMA journal_mode=DELETE")
        unreachable.remove(draft, shared=False)
        draft.chmod(0o600)
