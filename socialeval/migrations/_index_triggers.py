"""Triggers that list the episodes whose rows have changed, for `explorer.index` to read again.

A migration that alters one of these tables runs `drop_triggers` first and `create_triggers` last: SQLite
alters a table by making it anew, which loses its triggers, and PostgreSQL refuses to retype their columns.
"""

from collections.abc import Iterator

from django.apps.registry import Apps
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

_OWN = "SELECT {row}.episode_id AS id"
_OF_SHEETS = "SELECT episode_id AS id FROM socialeval_sheet WHERE "
# By table: the episodes that a row bears on, whether inserts and deletions matter, and which columns do.
WATCHED = {
    "episode": ("SELECT {row}.id AS id", "INSERT DELETE", "status ending condition tags metadata"),
    "seat": (_OWN, "INSERT", "player tested"),
    "event": (_OWN, "INSERT DELETE", "text"),
    "sheet": (_OWN, "INSERT DELETE", "status purpose rubric_id rater_id round_id"),
    "rating": (_OF_SHEETS + "id = {row}.sheet_id", "INSERT DELETE", "scale value rationale sheet_id"),
    "rater": (_OF_SHEETS + "rater_id = {row}.id", "", "name kind excluded_because participant_id"),
    "qualification": (_OF_SHEETS + "rater_id = {row}.rater_id", "INSERT DELETE", "passed"),
    "participant": (
        _OF_SHEETS + "rater_id IN (SELECT id FROM socialeval_rater WHERE participant_id = {row}.id)",
        "",
        "withdrawn_at",
    ),
}
# A judge's queue or a round's sheets change no score until they are answered, which updates them.
_ANSWERED = " WHERE {row}.status <> 'open'"


def triggers() -> Iterator[tuple[str, str, str]]:
    """Each trigger's name, table and operation."""
    for table, (_, operations, _) in WATCHED.items():
        for operation in (*operations.split(), "UPDATE"):
            yield f"socialeval_index_{table}_{operation.lower()}", table, operation


def create_triggers(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    write = _on_sqlite if editor.connection.vendor == "sqlite" else _on_postgresql
    for name, table, operation in triggers():
        episodes, _, columns = WATCHED[table]
        if table == "sheet" and operation != "UPDATE":
            episodes += _ANSWERED
        quoted = [f'"{column}"' for column in columns.split()] if operation == "UPDATE" else []
        event = f"AFTER {operation}{' OF ' if quoted else ''}{', '.join(quoted)} ON socialeval_{table}"
        for statement in write(name, event, operation, episodes, quoted):
            editor.execute(statement)


def drop_triggers(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    embedded = editor.connection.vendor == "sqlite"
    for name, _, _ in triggers():
        editor.execute(f"DROP TRIGGER {name}" if embedded else f"DROP FUNCTION {name} CASCADE")


def _when(columns: list[str], differs: str) -> str:
    return f"WHEN ({' OR '.join(f'OLD.{c} {differs} NEW.{c}' for c in columns)})" if columns else ""


def _on_sqlite(name: str, event: str, operation: str, episodes: str, columns: list[str]) -> list[str]:
    found = episodes.format(row="OLD" if operation == "DELETE" else "NEW")
    body = f"INSERT OR IGNORE INTO socialeval_unindexed {found}"
    return [f"CREATE TRIGGER {name} {event} {_when(columns, 'IS NOT')} BEGIN {body}; END"]


def _on_postgresql(name: str, event: str, operation: str, episodes: str, columns: list[str]) -> list[str]:
    if columns:
        found = f"({episodes.format(row='NEW')}) found"
        scope = f"FOR EACH ROW {_when(columns, 'IS DISTINCT FROM')}"
    else:
        found = f"changed, LATERAL ({episodes.format(row='changed')}) found"
        scope = f"REFERENCING {'OLD' if operation == 'DELETE' else 'NEW'} TABLE AS changed FOR EACH STATEMENT"
    body = f"INSERT INTO socialeval_unindexed SELECT DISTINCT found.id FROM {found} ON CONFLICT DO NOTHING"
    return [
        f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {body}; RETURN NULL; END $$",
        f"CREATE TRIGGER {name} {event} {scope} EXECUTE FUNCTION {name}()",
    ]
