import asyncio
import threading
from types import SimpleNamespace

from socialeval.db import database_thread
from socialeval.db.database_thread import MOST_AT_ONCE, DatabaseThread


def test_writes_that_come_while_it_gathers_share_a_commit_of_limited_size(monkeypatch):
    commits, gathering, all_sent = [], threading.Event(), threading.Event()

    def commit(writes):
        commits.append(list(writes))
        return [True] * len(writes)

    def sleep(seconds):
        gathering.set()
        all_sent.wait(30)

    async def main():
        first = asyncio.create_task(database.write(0))
        await asyncio.to_thread(gathering.wait, 30)
        later = asyncio.gather(*(database.write(n) for n in range(1, MOST_AT_ONCE + 2)))
        await asyncio.sleep(0)
        all_sent.set()
        assert await first and all(await later)

    monkeypatch.setattr(database_thread, "time", SimpleNamespace(sleep=sleep))
    database = DatabaseThread(commit)
    database.gathers = True
    database.host(main())
    assert commits == [list(range(MOST_AT_ONCE)), [MOST_AT_ONCE, MOST_AT_ONCE + 1]]
