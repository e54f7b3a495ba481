import asyncio
import threading

from socialeval.db.database_thread import MOST_AT_ONCE, DatabaseThread


def test_writes_that_come_during_a_commit_share_the_next_up_to_a_limit():
    commits, committing, all_sent = [], threading.Event(), threading.Event()

    def commit(writes):
        commits.append(list(writes))
        committing.set()
        all_sent.wait(30)
        return [True] * len(writes)

    async def main():
        first = asyncio.create_task(database.write(0))
        await asyncio.to_thread(committing.wait, 30)
        later = asyncio.gather(*(database.write(n) for n in range(1, MOST_AT_ONCE + 2)))
        await asyncio.sleep(0)
        all_sent.set()
        assert await first and all(await later)

    database = DatabaseThread(commit)
    database.host(main())
    assert commits == [[0], list(range(1, MOST_AT_ONCE + 1)), [MOST_AT_ONCE + 1]]
