"""Every route and socket, as everyone who should not reach it."""

import re

import pytest
from asgiref.sync import async_to_sync
from channels.testing import WebsocketCommunicator
from django.test import Client

from socialeval.api.tokens import add_token, reveal
from socialeval.models.accounts import User
from socialeval.models.studies import Study
from socialeval.web.asgi import application, sockets
from tests.web.site import build_site, routes

# A route that any visitor, or any signed-in one, can reach has to be listed here on purpose.
PUBLIC = {
    "login",
    "logout",
    "join",
    "enter",
    "seat-invitation",
    "health",
    "health-of-workers",
    "redraw-chart",
}
PUBLIC |= {"shared", "shared-report", "shared-episode", "shared-item", "shared-pair"}
PUBLIC |= {"api-reference", "api-schema", "api-unknown"}
SIGNED_IN = {
    "home",
    "job",
    "job-cancel",
    "job-file",
    "open-example",
    "open-experts",
    "password",
    "progress",
    "questions",
    "save-answers",
    "rehearse-default",
    "work",
    "work-news",
    "work-paused",
    "room",
    "room-afterwards",
    "room-try-again",
    "room-stop",
}
# Ids of things that all studies share.
SHARED = {"study", "connection", "protocol", "kind", "name"}


@pytest.fixture
def site(transactional_db, study, researcher, annotator, endpoint):
    return build_site(study, [annotator], endpoint)


@pytest.fixture
def outsider(member):
    return member("outsider", "researcher", Study.objects.named("Other"))


def having(*rules):
    return [route for route in routes() if getattr(route.callback, "access", None) in rules]


def answers(client, address):
    return {send(address, {"x": "1"}, follow=True).status_code for send in (client.get, client.post)}


def test_every_route_and_socket_declares_its_rule():
    assert {route.name for route in having("public")} == PUBLIC
    assert {route.name for route in having("signed_in")} == SIGNED_IN
    assert having("public", "signed_in", "administrator", "researcher", "annotator", "token") == routes()
    assert {socket.callback.consumer_class.access for socket in sockets} == {"player", "worker"}


def test_every_address_leads_somewhere_for_whoever_may_open_it(site, annotator, client_of):
    """Otherwise a stranger's 404 would prove nothing, and the walk in the browser would pass the page by."""
    users = (User.objects.create_superuser("administrator"), annotator, site.player, site.worker)
    clients = [client_of(user) for user in users]
    lost = [
        route.name
        for route in routes()
        if all(client.get(site.address(route)).status_code == 404 for client in clients)
    ]
    assert lost == ["api-unknown"]


def test_everyone_reaches_only_their_own_part(site, researcher, annotator, outsider, client_of):
    player, rater, other = client_of(site.player), client_of(annotator), client_of(outsider)
    shut_out = {
        "administrator": [player, rater, other, client_of(researcher)],
        "researcher": [player, rater, other],
        "annotator": [player, other],
    }
    for route in having("signed_in", *shut_out):
        address = site.address(route)
        assert Client().get(address).url.startswith("/login/"), address
        assert Client().post(address).url.startswith("/login/"), address
        for client in shut_out.get(route.callback.access, []):
            assert answers(client, address) == {404}, address
        if "study" in route.pattern.converters and set(route.pattern.converters) - SHARED:
            # Our ids, under the address of a study that they do belong to.
            assert answers(other, site.address(route, study="other")) <= {404, 405}, address
        if "response" in route.pattern.converters or route.name.partition("-")[0] in ("room", "work", "job"):
            for client in (rater, other, player if route.name.startswith("job") else client_of(researcher)):
                assert answers(client, address) <= {404, 405}, address
    for client in (player, rater):
        assert client.post("/", {"name": "Mine"}).status_code == client.post("/rehearse/").status_code == 404
        assert client.post("/example/").status_code == client.post("/example/experts/").status_code == 404
    sheet = next(route for route in routes() if route.name == "sheet")
    assert answers(client_of(researcher), site.address(sheet)) == {404}
    assert rater.get(site.address(sheet)).status_code == 200


def test_a_token_reaches_only_its_own_study(site, study, researcher, outsider, client_of):
    def bearing(*owner, **settings):
        return Client(headers={"Authorization": f"Bearer {reveal(add_token(*owner, **settings))}"})

    other = bearing(Study.objects.named("Other"), outsider, "Other")
    reader = bearing(study, researcher, "Reader", read_only=True)
    for route in having("token"):
        address = site.address(route)
        for client in (Client(), client_of(researcher), Client(headers={"Authorization": "Bearer guess"})):
            assert answers(client, address) - {405} == {401}, address
        if "study" in route.pattern.converters:
            assert answers(other, address) - {405} == {404}, address
        if set(route.pattern.converters) - SHARED:
            theirs = site.address(route, study="other")
            sent = other.get(theirs), other.post(theirs, {}, "application/json")
            assert {answer.status_code for answer in sent} - {405} == {404}, address
        if not address.endswith("/exports"):
            assert reader.post(address).status_code in (403, 405), address
    assert reader.get("/s/pilot/").url.startswith("/login/")


def test_every_post_needs_its_token_and_every_page_has_the_policy(site, annotator):
    client = Client(enforce_csrf_checks=True)
    client.force_login(User.objects.create_superuser("administrator"))
    for route in routes():
        address = site.address(route)
        # The API takes no cookie, and so needs no such token.
        refused = {401, 404, 405} if getattr(route.callback, "csrf_exempt", False) else {403}
        assert refused == {403} or route.name.startswith("api-")
        assert client.post(address).status_code in refused, address
        page = client.get(address)
        assert page.status_code < 500, address
        assert "default-src 'self'" in page.headers["Content-Security-Policy"]
        if page.get("Content-Type", "").startswith("text/html"):
            assert not re.search(r"<style|<[^>]+ (style|on\w+)=|<script(?![^>]* src=)", page.text), address


def test_sockets_refuse_everyone_else(site, researcher, annotator, outsider, client_of):
    async def connects(address, cookie):
        headers = [(b"host", b"testserver"), (b"origin", b"http://testserver"), (b"cookie", cookie.encode())]
        socket = WebsocketCommunicator(application, address, headers)
        connected, _ = await socket.connect(20)
        await socket.disconnect(timeout=20)
        return connected

    def admitted(user):
        cookie = f"sessionid={client_of(user).cookies['sessionid'].value}" if user else ""
        episode = str(site.values["room", "episode"])
        addresses = [f"/{socket.pattern}".replace("<int:episode>", episode) for socket in sockets]
        return [address for address in addresses if async_to_sync(connects)(address, cookie)]

    assert [admitted(user) for user in (None, researcher, annotator, outsider)] == [[]] * 4
    assert [address.split("/")[1] for address in admitted(site.player)] == ["room"]


def test_the_deployment_checks_pass_behind_https(command):
    done = command("check", "--deploy", "--fail-level", "WARNING", SOCIALEVAL_URL="https://lab.example.org")
    assert "no issues" in done.stdout
