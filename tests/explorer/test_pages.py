import csv
import io
import json

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils.http import urlencode

from socialeval.background import jobs
from socialeval.models.connections import Connection
from socialeval.models.ratings import Sheet
from socialeval.web.episodes import explorer
from tests.reports.studies import play, populate, rate

LIST = "/s/pilot/episodes/"


@pytest.fixture
def host(client_of, researcher):
    return client_of(researcher)


@pytest.fixture
def three(study):
    texts = {"a": "It is <b>forty</b> dollars", "b": "Forty dollars? No", "c": "Hello"}
    episodes = [play(study, name, ("alpha", "human"), (text, "Hm"), key=name) for name, text in texts.items()]
    for episode, score in zip(episodes, (5, 9, 1), strict=True):
        rate(episode, "judge", [score, score], rationale=f"Reads as {episode.key}ish.")
    rate(episodes[0], "pat", [8, 8])
    return episodes


def shown(page):
    return [(row.episode.key, *row.scores) for row in page.context["rows"]]


def act(host, query, **data):
    return host.post(f"{LIST}act/?{urlencode({'list': query})}", data, follow=True)


def test_the_table_searches_sorts_and_offers_what_exists(host, three):
    page = host.get(LIST, {"q": "forty dollars", "sort": "-warmth:judge:manners:1"})
    assert shown(page) == [("b", "9", "", ""), ("a", "5", "8", "−3")]
    assert "&lt;b&gt;<mark>forty</mark>&lt;/b&gt; <mark>dollars</mark>" in page.text
    assert '<option value="human">person</option>' in page.text
    assert "Reason by judge" in host.get(LIST, {"q": "cish"}).text
    chosen = host.get(LIST, {"column": "warmth:humans:manners:1", "player": "person"})
    assert shown(chosen) == [("c", ""), ("b", ""), ("a", "8")] and "Forty dollars? No" in chosen.text
    assert "No episode has the score" in host.get(LIST, {"sort": "wit"}).text
    assert host.get(LIST, {"q": "x", "player": ""}).url == f"{LIST}?q=x"


def test_the_number_of_queries_does_not_grow(study, host):
    counts = []
    for size in (2, 30):
        populate(study, size)
        for _ in range(2):
            with CaptureQueriesContext(connection) as queries:
                host.get(LIST, {"q": "there", "sort": "warmth:judge"})
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_a_page_says_how_much_is_not_indexed_yet(host, three, monkeypatch):
    with connection.cursor() as cursor:  # Django doesn't empty this table between tests.
        cursor.execute(
            "DELETE FROM socialeval_unindexed WHERE episode_id NOT IN (SELECT id FROM socialeval_episode)"
        )
        # As a deleted episode leaves it.
        cursor.execute("INSERT INTO socialeval_unindexed (episode_id) VALUES (0)")
    monkeypatch.setattr("socialeval.explorer.index.FIRST_BATCH", 2)
    monkeypatch.setattr(explorer, "INDEXING_SECONDS", -1)
    assert "1 episode to go" in host.get(LIST, {"q": "forty"}).text
    page = host.get(LIST, {"q": "forty"})
    assert "to go" not in page.text and len(shown(page)) == 2


def test_a_server_leaves_many_episodes_to_one_job(transactional_db, study, host, three, monkeypatch):
    monkeypatch.setattr("socialeval.explorer.index.FEW", 2)
    monkeypatch.setattr(jobs.supervised, "is_set", lambda: True)
    for _ in range(2):
        page = host.get(LIST, {"q": "forty"})
        assert "to go" in page.text and shown(page) == []
    assert "Tagged 2 episodes" in act(host, "q=forty", all=2, do="tag", tag="price").text
    assert list(study.jobs.values_list("kind", "status")) == [("index", "done")]


def test_the_same_table_is_behind_a_figure(host, three):
    figure = "scale=warmth&rater=judge&at_least=5"
    page = host.get(f"/s/pilot/reports/behind/?{figure}")
    assert [key for key, *_ in shown(page)] == ["b", "a"]
    assert "4 items" in page.text and "Reads as bish." in page.text and "pat: 8." in page.text
    narrowed = host.get("/s/pilot/reports/behind/", {"figure": figure, "q": "no"})
    assert [key for key, *_ in shown(narrowed)] == ["b"]
    assert "Tagged 2 episodes" in act(host, page.context["query"], do="tag", tag="high", all=2).text
    assert "Its reasons" in host.get(f"/s/pilot/reports/behind/?{figure}&view=table").text
    assert len(shown(host.get("/s/pilot/reports/behind/?player=alpha"))) == 3
    assert host.get("/s/pilot/reports/behind/?snapshot=none").status_code == 404


@pytest.mark.filterwarnings("ignore:StreamingHttpResponse must consume")
def test_a_selection_is_tagged_excluded_exported_judged_and_sent_to_a_round(study, host, three):
    a, b, c = three
    assert "now has 2 episodes" in act(host, "q=forty", do="tag", tag="price", all=3).text
    act(host, "q=forty", do="tag", tag=" price ", all=2)
    assert [key for key, *_ in shown(host.get(LIST, {"tag": "price"}))] == ["b", "a"]
    assert "Give a reason" in act(host, "", do="exclude", episode=[b.id]).text
    act(host, "", do="exclude", reason="Odd", episode=[b.id])
    assert set(study.episodes.countable()) == {a, c}

    assert act(host, "tag=price", do="round", all=2).context["form"].initial["keys"] == "a"
    sent = act(host, "tag=price", do="export", all=2).context["sent"]
    file = b"".join(host.get("/s/pilot/export/ratings/", {"list": sent["query"]}))
    assert {row["episode"] for row in csv.DictReader(io.StringIO(file.decode("utf-8-sig")))} == {"a"}

    Connection.objects.create(name="m", base_url="http://127.0.0.1:9/v1")
    form = {"judge": "m", "rubric": "manners", "step": "start", "concurrency": 1}
    for ticked, judged in (([b.id], set()), ([b.id, c.id], {c.id})):
        host.post(act(host, "", do="judge", episode=ticked).redirect_chain[-1][0], form)
        assert set(Sheet.objects.filter(rater__model="m").values_list("episode", flat=True)) == judged

    act(host, "", do="include", all=3)
    act(host, "", do="untag", tag="price", episode=[a.id])
    assert [key for key, *_ in shown(host.get(LIST, {"tag": "price", "excluded": "no"}))] == ["b"]


def test_next_and_previous_follow_the_list(host, three):
    a, b, c = three
    query = "?" + urlencode({"list": "sort=warmth:judge&excluded=no"})
    host.post(f"{LIST}{a.id}/change/", {"do": "exclude", "reason": "Odd"})
    for start, way, end in ((a, "next", b), (a, "previous", c), (c, "next", b), (b, "next", b)):
        assert host.get(f"{LIST}{start.id}/{way}/{query}").url == f"{LIST}{end.id}/{query}"


def test_commands_take_the_same_filters(study, three, tmp_path):
    def run(*arguments):
        call_command(*arguments, "--study", "pilot", stdout=(out := io.StringIO()), stderr=io.StringIO())
        return out.getvalue()

    out = ["--out", str(path := tmp_path / "out")]
    run(
        "export",
        "episodes",
        *out,
        "--filter",
        "q=forty",
        "--filter",
        "score=warmth:judge",
        "--filter",
        "at_most=5",
    )
    assert [json.loads(line)["id"] for line in path.read_text().splitlines()] == ["a"]
    run("export", "turns", *out, "--filter", "q=hello")
    assert {row["episode"] for row in csv.DictReader(path.read_text("utf-8-sig").splitlines())} == {"c"}
    with pytest.raises(CommandError, match="takes no filter"):
        run("export", "archive", *out, "--filter", "q=forty")
    Connection.objects.create(name="m", base_url="http://127.0.0.1:9/v1")
    judge = ("judge", "--judge", "m", "--rubric", "manners", "--dry-run", "--filter")
    assert "in 2 episodes" in run(*judge, "q=forty")
    with pytest.raises(CommandError, match="passes these filters"):
        run(*judge, "q=fifty")
