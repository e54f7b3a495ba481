"""Tokens, limits, errors and jobs."""

import io
import json
import re
import time
import zipfile
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.test import Client
from django.utils import timezone

from socialeval.api import jobs
from socialeval.api.tokens import add_token, reveal
from socialeval.background import sizes
from socialeval.crowd.withdrawal import withdraw
from socialeval.models.crowd import Worker
from socialeval.models.tokens import ApiToken
from socialeval.transfer.exports import exports
from socialeval.web.api import guard
from tests.api.samples import RUBRIC, conversations, labels
from tests.transfer.files import import_files
from tests.web.site import build_site

ROOT = "/api/v1/studies/pilot"


def bearing(secret):
    return Client(headers={"Authorization": f"Bearer {secret}"}, enforce_csrf_checks=True)


@pytest.fixture
def api(study, researcher):
    return bearing(reveal(add_token(study, researcher, "script")))


def post(api, path, body):
    return api.post(ROOT + path, body, "application/json")


def finished(api, answer):
    assert answer.status_code == 202, answer.text
    while (job := api.get(f"{ROOT}/jobs/{answer.json()['id']}").json())["status"] == "running":
        time.sleep(0.05)
    return job


def test_the_page_shows_a_token_once_and_revokes_it(study, researcher, client_of):
    client = client_of(researcher)
    page = client.post("/s/pilot/tokens/", {"name": "nightly", "days": 5}, follow=True)
    secret = re.search(r'value="(socialeval_.*?)"', page.text)[1]
    assert page["Cache-Control"] == "no-store"
    assert secret not in client.get("/s/pilot/tokens/").text + str(ApiToken.objects.values().get())
    assert "already a token" in client.post("/s/pilot/tokens/", {"name": "nightly", "days": 5}).text
    assert bearing(secret).get(ROOT).json()["name"] == "Pilot"
    client.post(f"/s/pilot/tokens/{study.tokens.get().id}/revoke/")
    assert bearing(secret).get(ROOT).status_code == 401


@pytest.mark.parametrize("end", ["expiry", "removal", "demotion", "revocation"])
def test_a_token_ends(end, api, study):
    assert api.get(ROOT).status_code == 200
    {
        "expiry": lambda: study.tokens.update(expires_at=timezone.now() - timedelta(seconds=1)),
        "removal": lambda: study.memberships.all().delete(),
        "demotion": lambda: study.memberships.update(role="annotator"),
        "revocation": lambda: call_command("token", "revoke", "script", "--study", "pilot"),
    }[end]()
    assert api.get(ROOT).status_code == 401


def test_the_reference_links_only_to_what_it_holds(client, db):
    page = client.get("/api/v1/").text
    assert set(re.findall(r'href="#(\w+)"', page)) <= set(re.findall(r'id="(\w+)"', page))
    assert 'href="#check_gate"' in page and "<code>running</code>" in page


def test_an_annotator_gets_no_token(study, annotator):
    with pytest.raises(CommandError, match="not one of this study's researchers"):
        call_command("token", "add", "x", "--study", "pilot", "--member", "annotator")


def test_errors_are_json_that_names_the_field(api):
    for answer, status, field in [
        (post(api, "/judging", {"judges": ["a", 1]}), 422, "judges.1"),
        (post(api, "/judging", {"judges": ["a"], "rubrik": []}), 422, "rubrik"),
        (post(api, "/judging", {"judges": ["a"], "episodes": []}), 422, "episodes"),
        (post(api, "/judging", {"judges": ["unknown"]}), 422, "judges"),
        (post(api, "/runs", {"protocol": "sotopia", "models": ["a"], "options": {"x": 1}}), 422, "options"),
        (post(api, "/snapshots", {"name": "a\0"}), 422, "name"),
        (post(api, "/exports", {"name": "archive", "platform_ids": True}), 422, "platform_ids"),
        (post(api, "/rounds", "{"), 400, ""),
        (api.post(f"{ROOT}/imports"), 422, "files"),
        (api.get(f"{ROOT}/episodes?size=0"), 422, "size"),
        (api.get(f"{ROOT}/episodes?status=odd"), 422, "status"),
        (api.get(f"{ROOT}/runs/{10**30}"), 404, "run"),
        (api.get(f"{ROOT}/reports/none"), 404, "name"),
        (api.get(f"{ROOT}/connections"), 404, ""),
        (api.delete(f"{ROOT}/runs"), 405, ""),
    ]:
        assert (answer.status_code, answer.json()["field"]) == (status, field), answer.text


def test_limits_on_size_and_rate(api, monkeypatch):
    assert post(api, "/episodes", {"records": [{"text": "x" * 3_000_000}]}).status_code == 413
    monkeypatch.setattr(guard, "UPLOAD_BYTES", 500)
    assert api.post(f"{ROOT}/imports", {"files": SimpleUploadedFile("a.csv", b"x" * 501)}).status_code == 413
    monkeypatch.setattr(guard.TokenRate, "timer", lambda self: 0)
    answers = [api.get(f"{ROOT}/exports") for _ in range(guard.REQUESTS_A_MINUTE + 1)]
    assert [answer.status_code for answer in answers[-2:]] == [200, 429]
    assert answers[-1]["Retry-After"] == "60"


def test_records_are_added_once_and_a_report_has_the_commands_rows(api, study):
    post(api, "/episodes", {"records": [RUBRIC]})
    for added in (5, 0):
        assert (
            post(api, "/episodes", {"records": conversations(5)}).json()["added"].get("episodes", 0) == added
        )
        assert post(api, "/ratings", {"records": labels(5)}).json()["added"].get("ratings", 0) == added
        picked = post(api, "/rounds", {"rubric": "support", "episodes": ["night/1"]}).json()
        assert (picked["created"], picked["episodes"]) == (bool(added), 1)
    pages = [api.get(f"{ROOT}/episodes?size=3&page={n}").json() for n in (1, 2)]
    assert [(len(page["items"]), page["total"], page["next"]) for page in pages] == [(3, 5, 2), (2, 5, None)]
    printed = call_command("report", "leaderboard", study="pilot", format="json", stdout=io.StringIO())
    answer = api.get(f"{ROOT}/reports/leaderboard?colour=red")
    assert answer.json() == json.loads(printed) != []
    assert answer["Ignored-Filters"] == "colour"


def test_jobs_are_limited_and_can_be_cancelled(api, study, monkeypatch):
    monkeypatch.setattr(sizes, "SMALL_ROWS", -1)
    waiting = [post(api, "/exports", {"name": "ratings"}).json() for _ in range(jobs.MOST_RUNNING)]
    assert post(api, "/exports", {"name": "ratings"}).status_code == 429
    assert (
        api.post(f"{ROOT}/jobs/{waiting[0]['id']}/cancel").json()["problem"]["error"] == "It was cancelled."
    )
    assert post(api, "/exports", {"name": "ratings"}).status_code == 202


def test_many_records_are_added_by_a_job_with_the_same_answers(api, study, monkeypatch):
    refused = post(api, "/ratings", {"records": labels(2)})
    monkeypatch.setattr(sizes, "SMALL_BYTES", 0)
    again = post(api, "/ratings", {"records": labels(2)})
    assert (again.status_code, again.json()) == (422, refused.json())
    assert post(api, "/episodes", {"records": conversations(2)}).json()["added"]["episodes"] == 2
    assert [job.status for job in study.jobs.order_by("id")] == ["failed", "done"]


def test_a_large_study_is_frozen_and_gets_its_round_by_a_job(api, study, monkeypatch):
    refused = post(api, "/snapshots", {"name": "first"})
    monkeypatch.setattr(sizes, "SMALL_ROWS", -1)
    again = post(api, "/snapshots", {"name": "first"})
    assert (again.status_code, again.json()) == (422, refused.json())
    post(api, "/episodes", {"records": conversations(2)})
    import_files(study, {"rubric.json": json.dumps(RUBRIC)})
    taken = post(api, "/snapshots", {"name": "first"}).json()
    assert taken == api.get(f"{ROOT}/snapshots").json()["items"][0] | {"created": True, "episodes": 2}
    assert post(api, "/snapshots", {"name": "first"}).json() == taken | {"created": False}
    assert post(api, "/rounds", {"rubric": RUBRIC["key"]}).json()["episodes"] == 2
    assert post(api, "/rounds", {"rubric": RUBRIC["key"], "size": 1}).status_code == 409
    assert [job.title for job in study.jobs.order_by("id")] == ["Snapshot"] * 3 + ["Start of a round"] * 2


def test_a_token_cannot_reach_the_export_of_a_page(api, study, researcher, client_of):
    assert client_of(researcher).get("/s/pilot/export/participants/?platform_ids=on").status_code == 200
    assert api.get(f"{ROOT}/jobs/{study.jobs.get().key}/file").status_code == 404


@pytest.mark.filterwarnings("ignore:StreamingHttpResponse must consume")
def test_no_export_holds_a_platform_id_or_outlasts_a_withdrawal(transactional_db, study, annotator, endpoint):
    build_site(study, [annotator], endpoint, limit=2)
    api, seen = bearing(reveal(add_token(study, None, "reader", read_only=True))), {}
    for name in exports():
        job = finished(api, post(api, "/exports", {"name": name}))
        if job["status"] == "done":
            address = f"{ROOT}/jobs/{job['id']}/file"
            seen[name] = b"".join(api.get(address))
            if job["result"]["file"].endswith(".zip"):
                with zipfile.ZipFile(io.BytesIO(seen[name])) as archive:
                    seen[name] = b"".join(map(archive.read, archive.namelist()))
        else:
            assert "server failed" not in job["problem"]["error"]
    worker = Worker.objects.first().participant
    assert worker.pseudonym.encode() in seen["participants"] and worker.pseudonym.encode() in seen["archive"]
    assert [name for name, data in seen.items() if b"a" * 24 in data or endpoint.url.encode() in data] == []
    withdraw(worker)
    assert api.get(address).status_code == 409
