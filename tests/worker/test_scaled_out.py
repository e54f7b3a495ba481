"""One study across two Daphnes and Celery workers, on a PostgreSQL and a Redis that crash during play."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest
from celery import Celery
from django.conf import settings
from django.urls import reverse
from playwright.sync_api import expect

from socialeval.episodes.casting import Player, cast, create_episode
from socialeval.models.connections import Connection
from socialeval.models.runs import Run
from socialeval.protocols.registry import get_playable
from socialeval.runs.planning import Plan
from tests import services
from tests.endpoint import Fault
from tests.processes import SOCIALEVAL, require, serving
from tests.services import wait_for

pytestmark = pytest.mark.skipif(bool(os.environ.get("TEST_ON_POSTGRES")), reason="brings its own PostgreSQL")


def test_nothing_is_lost_when_each_part_crashes(
    study, researcher, client_of, endpoint, command, process_env, chromium, tmp_path
):
    require(services.POSTGRES, "PostgreSQL's server")
    require(services.REDIS, "redis-server")
    Connection.objects.create(name="a", base_url=endpoint.url)
    task = next(iter(Plan(Run(study=study, protocol="sotopia", tested=["a"])))).task
    players = cast(task, Player.person(study.participant(researcher)), Player.machine("a"))
    episode = create_episode(study, get_playable("sotopia"), task, players)
    session = client_of(researcher).cookies[settings.SESSION_COOKIE_NAME]
    command("backup", tmp_path / "moved.sqlite3")
    log = tmp_path / "log"

    with ExitStack() as stack:
        postgres, redis = (
            stack.enter_context(services.postgres()),
            stack.enter_context(services.redis_server()),
        )
        env = {**process_env, "DATABASE_URL": postgres.url, "REDIS_URL": redis.url}
        command("restore", tmp_path / "moved.sqlite3", **env)

        def worker(*arguments, program=SOCIALEVAL):
            output = stack.enter_context(log.open("a"))
            options = {"env": env, "cwd": Path(__file__).parents[2], "stdout": output, "stderr": output}
            process = stack.enter_context(subprocess.Popen([*program, "worker", *arguments], **options))
            stack.callback(process.kill)
            return process

        def rows(sql):
            with psycopg.connect(postgres.url) as database:
                return database.execute(sql).fetchall()

        live = worker("--queue", "live")
        dying = worker("--queue", "batch", program=[sys.executable, "-m", "tests.worker.dying"])
        servers = [stack.enter_context(serving(env, log)) for _ in range(2)]
        context = chromium.new_context()
        context.add_cookies([{"name": session.key, "value": session.value, "url": servers[0].url}])
        page, other_tab, runs = (context.new_page() for _ in range(3))
        page.goto(servers[0].url + reverse("room", args=[episode.id]))
        other_tab.goto(servers[1].url + reverse("room", args=[episode.id]))
        said = []

        def say(text):
            expect(page.locator("#state")).to_have_attribute("data-state", "mine")
            page.get_by_label("Your message").fill(text)
            page.get_by_role("button", name="Send").click()
            said.append(text)

        def expect_answer():
            for tab in (page, other_tab):
                expect(tab.get_by_role("log")).to_contain_text(f"Answer to {said[-1]}")

        def health(path):
            return context.request.get(servers[1].url + path)

        def answer(request):
            heard = [text for text in said if text in request.text]
            return {"action": "speak", "text": f"Answer to {heard[-1]}"} if heard else None

        endpoint.reply = answer
        say("all is well")
        expect_answer()
        wait_for(lambda: health("/health/workers/").ok)

        runs.goto(servers[1].url + reverse("new-run", args=[study.slug, "sotopia"]))
        for group in ("Models under test", "Judges"):
            runs.get_by_role("group", name=group, exact=True).get_by_label("a", exact=True).check()
        runs.get_by_label("Turn limit").fill("6")
        runs.get_by_role("button", name="See calls and cost").click()
        runs.get_by_role("button", name="Start the run").click()
        assert dying.wait() == -signal.SIGKILL
        batch = [worker("--queue", "batch", "--concurrency", "4") for _ in range(2)]

        redis.crash()
        assert health("/health/").json() == {"database": True, "channels": False}
        say("Redis is down")
        redis.start()
        expect_answer()

        expect(page.locator("#state")).to_have_attribute("data-state", "mine")
        postgres.crash()
        say("PostgreSQL is down")
        postgres.start()
        expect_answer()

        with Celery(broker=redis.url, fixups=[], set_as_current=False) as twice:
            twice.conf.broker_transport_options = {"global_keyprefix": "socialeval:"}
            for queue in ("live", "batch") * 2:
                twice.send_task("socialeval.look_again", [queue], queue=queue, task_id=queue)

        endpoint.reply = lambda request: Fault(hang=True) if "both die" in request.text else answer(request)
        say("both die")
        wait_for(lambda: any("both die" in request.text for request in endpoint.requests))
        live.kill()
        servers[0].kill()
        servers[0].wait()
        endpoint.reply = answer
        live = worker("--queue", "live")
        stack.enter_context(serving(env, log, urlsplit(servers[0].url).port))
        expect_answer()

        wait_for(lambda: rows("SELECT 1 FROM socialeval_run WHERE finished_at IS NOT NULL"))
        texts = rows(f"SELECT text FROM socialeval_event WHERE episode_id = {episode.id} ORDER BY sequence")
        exchanged = [line for text in said for line in (text, f"Answer to {text}")]
        assert [text for (text,) in texts][-len(exchanged) :] == exchanged
        assert page.get_by_role("log").inner_text().count("PostgreSQL is down") == 2
        assert rows(f"SELECT count(*) FROM socialeval_event WHERE episode_id <> {episode.id}") == [(20 * 6,)]
        assert rows("SELECT count(*) FROM socialeval_rating") == [(20 * 14,)]
        assert health("/health/").ok
        for process in (live, *batch):
            process.terminate()
        assert [process.wait() for process in (live, *batch)] == [0, 0, 0]
