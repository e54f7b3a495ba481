import json

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from socialeval.models.accounts import User
from socialeval.models.connections import Connection
from socialeval.models.ratings import Sheet
from socialeval.protocols.registry import playable_protocols
from tests.endpoint import Fault, completion
from tests.runner.draining import play

MARKUP = "<img src=x onerror=alert(1)>"


def test_an_administrator_connects_a_model_and_steers_a_run(browse, study, endpoint):
    page = browse(User.objects.create_superuser("admin"))
    page.goto(reverse("connections", args=[study.slug]))
    page.get_by_role("link", name="Add a model").click()
    page.get_by_label("Name", exact=True).fill("small")
    page.get_by_label("Base URL").fill(endpoint.url + "/chat/completions")
    page.get_by_label("Key variable").fill("sk-pasted-by-mistake")
    page.get_by_label("Input price").fill("2")
    page.get_by_label("Output price").fill("10")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Give a variable's name")).to_be_visible()
    assert "sk-pasted" not in page.content()
    page.get_by_role("button", name="Save").click()
    endpoint.script(Fault(404, f"No model {MARKUP}"))
    page.get_by_role("button", name="Test").click()
    expect(page.get_by_text(f"No model {MARKUP}")).to_be_visible()
    page.get_by_role("button", name="Test").click()
    expect(page.get_by_text("small answered in")).to_be_visible()

    page.get_by_role("link", name="Collect").click()
    page.get_by_role("link", name="New SOTOPIA run").click()
    tested, judge = (page.get_by_label(f"{role}: small") for role in ("Under test", "Judge"))
    expect(tested).to_be_checked()
    expect(judge).to_be_checked()
    tested.uncheck()
    page.get_by_role("button", name="See calls and cost").click()
    expect(page.get_by_role("alert")).to_have_text("Choose a model under test.")
    tested.check()
    for label, value in {
        "Turn limit": 4,
        "Most episodes": 2,
        "Spending cap": 0.6,
        "Calls at once": 1,
    }.items():
        page.get_by_label(label).fill(str(value))
    page.get_by_role("button", name="See calls and cost").click()
    expect(page.get_by_text("2 episodes: about 10 model calls")).to_be_visible()
    assert len(endpoint.requests) == 2 and not study.runs.exists()

    usage = {"prompt_tokens": 100_000, "completion_tokens": 5_000}
    endpoint.reply = lambda request: completion(json.dumps(request.sample()), usage=usage)
    page.get_by_role("button", name="Start the run").click()
    expect(page.get_by_text("The spending cap of $0.60 is reached")).to_be_visible()
    endpoint.latency = 1
    page.get_by_label("Spending cap").fill("")
    page.get_by_role("button", name="Resume").click()
    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_text("A researcher paused it.")).to_be_visible()
    endpoint.latency = 0
    endpoint.script(*[MARKUP] * 3)
    page.get_by_role("button", name="Resume").click()
    retry = page.get_by_role("button", name="Retry the 1 failed")
    expect(retry).to_be_visible()
    expect(page.get_by_text("no usable reply in 3 tries")).to_be_visible()
    retry.click()
    expect(page.get_by_role("heading", level=1)).to_have_text(f"SOTOPIA run {study.runs.get().id} Finished")
    expect(page.get_by_text('"response_format": "json_schema"').first).to_be_visible()
    assert Sheet.objects.countable().count() == 2

    episode = study.calls.exclude(error="").first().episode
    page.goto(reverse("episode-calls", args=[study.slug, episode.id]))
    page.get_by_text("Not used").first.click()
    expect(page.locator("pre", has_text=MARKUP).first).to_be_visible()


@pytest.mark.parametrize("protocol", [p.name for p in playable_protocols().values() if p.kinds])
def test_each_protocols_form_starts_a_run_with_its_defaults(study, researcher, client_of, models, protocol):
    client, url = client_of(researcher), reverse("new-run", args=[study.slug, protocol])
    form = client.get(url).context["form"]
    data = {field.html_name: field.value() for field in [*form, *form.options] if field.value() is not None}
    Connection.objects.create(name="j")
    data |= {"others": "a", "judges": ["j"], "limit": 2}
    assert client.post(url, data).context["estimate"].episodes == 2
    client.post(url, {**data, "step": "start"})
    options = playable_protocols()[protocol].options
    assert options.model_validate(study.runs.get().options) == options()


def test_a_link_from_the_library_brings_its_options(study, researcher, client_of):
    client, url = client_of(researcher), reverse("new-run", args=[study.slug, "sotopia"])
    sampled = {field.html_name: field.value() for field in client.get(url).context["form"].options}
    assert client.get(url, {**sampled, "option-seed": 7}).context["form"].options["seed"].value() == 7


def test_the_sum_spent_names_the_models_that_it_leaves_out(
    transactional_db, study, researcher, client_of, endpoint
):
    for name in ("called", "idle"):
        Connection.objects.create(name=name, base_url=endpoint.url)
    play(study, "sotopia", "called", limit=1, options={"turns": 2})
    assert "Calls to <bdi>called</bdi> are not counted" in client_of(researcher).get("/s/pilot/runs/").text


def test_only_the_administrator_changes_a_connection(study, researcher, client_of, endpoint):
    connection = Connection.objects.create(name="a", base_url=endpoint.url)
    client = client_of(researcher)
    data = {"name": "b", "base_url": endpoint.url + "2", "concurrency": 1, "timeout": 1}
    for route, args in {"new": [], "edit": [connection.id], "delete": [connection.id]}.items():
        assert client.post(reverse(f"{route}-connection", args=[study.slug, *args]), data).status_code == 404
    assert list(Connection.objects.values_list("name", "base_url")) == [("a", endpoint.url)]
    assert b"answered" in client.post(reverse("test-connection", args=[study.slug, connection.id])).content


def test_a_connection_that_gave_results_keeps_its_model(study, client_of, endpoint):
    used, unused = (Connection.objects.create(name=name, base_url=endpoint.url) for name in "ab")
    play(study, "sotopia", "a", limit=1, options={"turns": 2})
    client = client_of(User.objects.create_superuser("admin"))
    data = {"base_url": endpoint.url, "model": "other", "concurrency": 1, "timeout": 1}
    assert b"not mixed" in client.post(reverse("edit-connection", args=[study.slug, used.id]), data).content
    for connection in (used, unused):
        delete = reverse("delete-connection", args=[study.slug, connection.id])
        form = client.get(reverse("edit-connection", args=[study.slug, connection.id])).text
        assert (delete in form) == (connection is unused)
        client.post(delete)
    assert Connection.objects.get().model_id == "a"
