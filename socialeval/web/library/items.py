"""Browsing, reading and editing items."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from socialeval.library.content import store_item, unused_id, uses_bundled, versions_of
from socialeval.models.content import Content
from socialeval.models.studies import Study
from socialeval.protocols.content import Item
from socialeval.web.access import Request, researcher
from socialeval.web.library.item_form import ID, ItemForm
from socialeval.web.library.previews import panes, sample_of
from socialeval.web.library.shapes import shape_of, shown
from socialeval.web.library.shelves import Shelf, library_protocols

ITEMS_A_PAGE = 30
BUNDLED = "Bundled, model-written"


class Card(NamedTuple):
    item: Item
    heading: str
    url: str
    origin: str


@researcher
def library(request: Request, study: Study) -> HttpResponse:
    latest = study.contents.filter(protocol__in=library_protocols()).order_by("-id").first()
    return redirect(
        Shelf.at(study, latest.protocol if latest else next(iter(library_protocols()))).url("shelf")
    )


@researcher
def browse(request: Request, study: Study, protocol: str, kind: str) -> HttpResponse:
    shelf = Shelf.at(study, protocol, kind)
    rows = study.contents.filter(protocol=protocol, kind=kind).defer("body").order_by("id")
    latest = {row.key: row for row in rows}
    words = request.GET.get("q", "").casefold().split()
    cards = []
    for item in shelf.library.of(shelf.kind.item).values():
        heading = shelf.heading(item)
        text = " ".join([heading, item.summary, *_texts(item.model_dump())]).casefold() if words else ""
        if all(word in text for word in words):
            origin = latest[item.id].get_origin_display() if item.id in latest else BUNDLED
            cards.append(Card(item, heading, shelf.url("item", id=item.id), origin))
    cards.sort(key=lambda card: (card.origin == BUNDLED, card.heading.casefold()))
    context = {
        "shelf": shelf,
        "tab": kind,
        "page": Paginator(cards, ITEMS_A_PAGE).get_page(request.GET.get("page")),
        "bundled": uses_bundled(study, shelf.protocol),
        "removed": [(key, shelf.url("item", id=key)) for key, row in latest.items() if row.removed],
    }
    return render(request, "library/shelf.html", context)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)
    elif isinstance(value, str):
        yield value


class History:
    """The item that the address names, in the version that it names. Version 0 is the bundled one."""

    def __init__(self, request: Request, shelf: Shelf) -> None:
        key = request.GET.get("id", "")
        if "\0" in key:
            raise Http404
        self.rows = list(versions_of(shelf.study, shelf.protocol, shelf.kind, key))
        self.bundled = shelf.protocol.bundled_library().of(shelf.kind.item).get(key)
        self.latest = len(self.rows)
        numbers = {str(number): number for number in range(not self.bundled, self.latest + 1)}
        asked = request.GET.get("version", str(self.latest))
        if asked not in numbers:
            raise Http404
        self.version = numbers[asked]
        self.row = self.rows[self.version - 1] if self.version else None
        self.item: Item = (
            self.bundled
            if self.bundled and not self.row
            else shelf.kind.item.model_validate(self.rows[self.version - 1].body)
        )
        self.in_use = self.version == self.latest and key in shelf.library.of(shelf.kind.item)


def described(shelf: Shelf, item: Item, task: str = "") -> dict[str, Any]:
    """The context of `library/described.html`."""
    shape = shape_of(shelf.kind.item, shelf.names)
    context = {
        "heading": shelf.heading(item),
        "values": shown(shape, shape.filled(item.model_dump(mode="json"))),
    }
    if shelf.kind.key != "scenario":
        return context
    found = sample_of(shelf.protocol, shelf.library, item)
    return context | {
        "sample": found,
        "task": found.chosen(task),
        "panes": panes(shelf.protocol, found.chosen(task)),
    }


@researcher
def item_page(request: Request, study: Study, protocol: str, kind: str) -> HttpResponse:
    shelf = Shelf.at(study, protocol, kind)
    history = History(request, shelf)
    context = {
        "shelf": shelf,
        "history": history,
        **described(shelf, history.item, request.GET.get("task", "")),
    }
    return render(request, "library/item.html", context)


@researcher
def new(request: Request, study: Study, protocol: str, kind: str) -> HttpResponse:
    """Starts blank, from a copy of the item `id`, or from the JSON in `start`."""
    shelf = Shelf.at(study, protocol, kind)
    if "id" in request.GET:
        body = History(request, shelf).item.model_dump(mode="json", exclude={"id"})
    else:
        try:
            body = json.loads(request.GET.get("start", "{}"))
        except (ValueError, RecursionError):
            raise Http404 from None
    form = ItemForm(shelf, body, request.POST)
    if form.wants_saving and (item := form.item()):
        with transaction.atomic():
            study.lock()
            key = unused_id(study, shelf.protocol, shelf.kind, item.id)
            if key == item.id or not form.has_own_id:
                return _save(request, shelf, item.model_copy(update={"id": key}))
        form.add_error(ID, f"This id is taken. “{key}” is free.")
    title = f"New {shelf.kind.title.lower()}"
    return render(request, "library/edit.html", {"shelf": shelf, "form": form, "title": title})


@researcher
def edit(request: Request, study: Study, protocol: str, kind: str) -> HttpResponse:
    shelf = Shelf.at(study, protocol, kind)
    history = History(request, shelf)
    form = ItemForm(shelf, history.item.model_dump(mode="json"), request.POST, key=history.item.id)
    # The version that the editor started from travels with the form.
    seen = request.POST.get("seen", str(history.latest))
    if form.wants_saving and (item := form.item()):
        with transaction.atomic():
            study.lock()
            latest = str(versions_of(study, shelf.protocol, shelf.kind, item.id).count())
            if item == shelf.library.of(shelf.kind.item).get(item.id):
                messages.info(request, "Nothing was changed.")
                return redirect(shelf.url("item", id=item.id))
            if seen == latest:
                return _save(request, shelf, item)
        seen = latest
        form.root.errors.append(
            f"Someone saved version {latest} while you were editing. Save again to put yours after it."
        )
    context = {"shelf": shelf, "form": form, "seen": seen, "title": f"Edit {shelf.heading(history.item)}"}
    return render(request, "library/edit.html", context | {"back": shelf.url("item", id=history.item.id)})


def _save(request: Request, shelf: Shelf, item: Item) -> HttpResponse:
    store_item(shelf.study, shelf.protocol, item, Content.Origin.WRITTEN, request.user.username)
    messages.success(request, "Saved. Episodes that were already played keep the version they had.")
    return redirect(shelf.url("item", id=item.id))


@researcher
@require_POST
def put(request: Request, study: Study, protocol: str, kind: str) -> HttpResponse:
    """Takes an item out of use, or brings a version back."""
    shelf = Shelf.at(study, protocol, kind)
    item, removed = History(request, shelf).item, "remove" in request.POST
    with transaction.atomic():
        study.lock()
        store_item(
            study, shelf.protocol, item, Content.Origin.WRITTEN, request.user.username, removed=removed
        )
    messages.success(
        request, "Removed. You can bring it back here." if removed else "This version is in use."
    )
    return redirect(shelf.url("item", id=item.id))
