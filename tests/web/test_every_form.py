"""Finds the forms on every page and sends each twice. A new page's forms are found without being listed."""

from copy import deepcopy
from itertools import count

import pytest
from django.apps import apps
from django.db import transaction
from django.test import Client
from django.urls import resolve

from socialeval.models.accounts import User
from socialeval.models.background import BackgroundJob
from socialeval.models.sent_forms import SentForm
from socialeval.web import once
from tests.web.forms import forms_in
from tests.web.site import build_site, routes

# Their views do no harm when they are repeated.
REPEATABLE = {"redraw-chart", "save-sheet", "save-answers", "backup", "work"}
# By route, what to type where a made-up word would be refused.
TYPED = {
    "new-connection": {"base_url": "http://127.0.0.1:9/v1"},
    "login": {"username": "administrator", "password": "secret"},
    "study-settings": {"name": "Renamed"},
    "round-settings": {"name": "Renamed"},
    "round-checks": {"count": 1},
    "flag-sheet": {"note": "Odd"},
}
# These would make a second of something. The test must get each accepted, or it shows nothing.
MAKING = {
    "home",
    "people",
    "play",
    "new-round",
    "round-checks",
    "drafts",
    "new-item",
    "snapshots",
    "rehearse",
    "tokens",
}


def stored():
    models = [model for model in apps.get_app_config("socialeval").get_models(True) if model is not SentForm]
    rows = {model: model._base_manager.order_by("pk") for model in models}
    # What was refused may be tried again.
    rows[BackgroundJob] = rows[BackgroundJob].exclude(status="failed")
    return {model.__name__: list(own.values_list()) for model, own in rows.items()}


def send_twice(client, address, data):
    """Says whether the form changed anything. All of it is undone."""
    with transaction.atomic():
        browser = Client()
        browser.cookies = deepcopy(client.cookies)
        before = stored()
        first = browser.post(address, data)
        after = stored()
        second = browser.post(address, data)
        # A refusal may still note the time, as the annotator's page does when it keeps a draft.
        measure = len if first.status_code >= 400 else list
        doubled = [table for table, rows in stored().items() if measure(rows) != measure(after[table])]
        transaction.set_rollback(True)
    assert not doubled, "A view must redirect after a change: see “Forms act once” in docs/contributors.md"
    assert (second.status_code, second.get("Location")) == (first.status_code, first.get("Location"))
    return after != before


@pytest.mark.long
def test_every_form_acts_once(transactional_db, study, annotator, endpoint, client_of, subtests):
    site = build_site(study, [annotator], endpoint)
    scenario, words = study.episodes.first().scenario, (f"word{n}" for n in count())
    pages = [site.address(route) for route in routes()]
    pages.append(f"/s/pilot/library/sotopia/scenario/new/?id={scenario}")
    users = (User.objects.create_superuser("administrator", password="secret"), annotator, site.player)
    tried, changing = set(), set()
    for client in [*map(client_of, users), Client()]:
        answers = (client.get(address) for address in pages)
        shown = (
            a for a in answers if a.status_code == 200 and a.get("Content-Type", "").startswith("text/html")
        )
        for form in (form for answer in shown for form in forms_in(answer)):
            for address, button in form.buttons:
                route = resolve(address.partition("?")[0]).url_name
                if route in REPEATABLE or (kind := (address, *button.items())) in tried:
                    continue
                tried.add(kind)
                typed = {name: 1 if type == "number" else next(words) for name, type in form.wanted.items()}
                with subtests.test(str(kind)):
                    assert once.FIELD in form.data, "The form lacks {% csrf_token %}"
                    if send_twice(client, address, form.data | typed | TYPED.get(route, {}) | button):
                        changing.add(route)
    assert changing >= MAKING


def test_only_the_listed_views_go_without_the_guard():
    assert {route.name for route in routes() if getattr(route.callback, "repeatable", False)} <= REPEATABLE
