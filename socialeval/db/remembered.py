"""Results that this process keeps until a table that they were read from changes."""

import hashlib
import pickle
import re
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

from django.db import Error, connection

from socialeval.common.memory import release_freed_memory
from socialeval.db.changes import PREFIX, WATCHED, stamps_of

T = TypeVar("T")

MOST_BYTES = 64 * 2**20
MOST_RESULTS = 500
# Outdated results are dropped this often, so that words withdrawn in another process don't stay in this one.
SWEEP_SECONDS = 10
# What takes so long has probably used much memory.
LARGE_SECONDS = 0.5

_TABLE = re.compile(rf"\b{PREFIX}(\w+)")
# The rows of a running episode leave no marks until it stops, which marks this table.
_ALWAYS = ("episode",)
_read_so_far: ContextVar[set[str] | None] = ContextVar("read_so_far", default=None)


class _Kept(NamedTuple):
    study_id: int
    # Of each table that was read.
    stamps: dict[str, int | None]
    # Pickled, so that its size is known and no caller can alter it.
    result: bytes
    wordless: bool

    def holds(self, stamps: dict[str, int]) -> bool:
        return all(stamps.get(table) == stamp for table, stamp in self.stamps.items())


_kept: OrderedDict[bytes, _Kept] = OrderedDict()
_lock = threading.Lock()
_sweeping = threading.Event()


def remembered(study_id: int, key: object, compute: Callable[[], T], *, wordless: bool = False) -> T:
    """What `compute` gives. The `repr` of `key` must hold all that it depends on, besides what it queries.

    It may query only this study. If it reads a table that is not watched, it is computed every time.
    A `wordless` result holds nobody's words or name, so it is kept for `last_remembered` once outdated.
    """
    if connection.in_atomic_block:  # What it reads may yet be rolled back.
        return compute()
    # Taken first, so that a change during the reading outdates the result.
    name, stamps = _name(study_id, key), stamps_of(study_id)
    with _lock:
        if kept := _kept.get(name):
            _kept.move_to_end(name)
    if kept and kept.holds(stamps):
        _note(kept.stamps)
        result: T = pickle.loads(kept.result)
        return result
    began = time.monotonic()
    result, tables = with_tables_read(compute)
    if time.monotonic() - began > LARGE_SECONDS:
        release_freed_memory()
    if tables <= WATCHED.keys():
        try:
            pickled = pickle.dumps(result)
        except (pickle.PicklingError, AttributeError, TypeError):  # A plugin's report may hold anything.
            return result
        _keep(
            name,
            _Kept(study_id, {table: stamps.get(table) for table in (*tables, *_ALWAYS)}, pickled, wordless),
        )
    return result


def last_remembered(study_id: int, key: object) -> Any:
    """The result under this key, even if it is outdated. None if there is none."""
    kept = _kept.get(_name(study_id, key))
    return kept and pickle.loads(kept.result)


def with_tables_read(compute: Callable[[], T]) -> tuple[T, set[str]]:
    tables: set[str] = set()

    def noting(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        tables.update(_TABLE.findall(sql))
        return execute(sql, *rest)

    token = _read_so_far.set(tables)
    try:
        with connection.execute_wrapper(noting):
            result = compute()
    finally:
        _read_so_far.reset(token)
    tables.discard("change")
    _note(tables)
    return result, tables


def forget() -> None:
    with _lock:
        _kept.clear()


def drop_outdated() -> None:
    with _lock:
        own = {name: kept for name, kept in _kept.items() if not kept.wordless}
    stamps = {study_id: stamps_of(study_id) for study_id in {kept.study_id for kept in own.values()}}
    with _lock:
        for name, kept in own.items():
            if _kept.get(name) is kept and not kept.holds(stamps[kept.study_id]):
                del _kept[name]


def _name(study_id: int, key: object) -> bytes:
    return hashlib.sha256(ascii((study_id, key)).encode()).digest()


def _note(tables: Iterable[str]) -> None:
    """A result that is made from another depends on that one's tables too."""
    if (outer := _read_so_far.get()) is not None:
        outer.update(tables)


def _keep(name: bytes, kept: _Kept) -> None:
    if len(kept.result) > MOST_BYTES:
        return
    with _lock:
        _kept[name] = kept
        while len(_kept) > MOST_RESULTS or sum(len(each.result) for each in _kept.values()) > MOST_BYTES:
            _kept.popitem(last=False)
        if not _sweeping.is_set():
            _sweeping.set()
            threading.Thread(target=_sweep, name="remembered", daemon=True).start()


def _sweep() -> None:
    while True:
        time.sleep(SWEEP_SECONDS)
        try:
            drop_outdated()
        except Error:
            forget()
        finally:
            connection.close()
