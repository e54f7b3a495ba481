"""Brings the database up to date before a command uses it."""

from django.conf import settings
from django.core.files import locks
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor


def prepare_database() -> None:
    # Two commands that start together must not both migrate.
    with (settings.HOME / "migration.lock").open("w") as lock:
        locks.lock(lock, locks.LOCK_EX)
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", interactive=False, verbosity=0)
