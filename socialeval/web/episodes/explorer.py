"""The explorer: one table for a study's episodes and for those behind any figure."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django_htmx.http import HttpResponseClientRefresh

from socialeval.common.errors import UserError
from socialeval.explorer.index import catch_up
from socialeval.models.studies import Study
from socialeval.reports.catalog import UnknownScope
from socialeval.web.access import Request, researcher
from socialeval.web.episodes.listing import Listing, listing_of
from socialeval.web.episodes.menus import menus
from socialeval.web.episodes.rows import table
from socialeval.web.reports.views import report

PAGE_SIZE = 50
# A page waits this long for the index. If that is not enough, it says so and asks again.
INDEXING_SECONDS = 4


@dataclass(frozen=True, slots=True)
class Heading:
    title: str
    by: str
    # The address that sorts by it, or the other way if the table already is.
    address: str
    # A value for `aria-sort`, or "".
    order: str


@researcher
def episodes(request: Request, study: Study) -> HttpResponse:
    return explore(request, request.GET)


@researcher
def behind_figure(request: Request, study: Study) -> HttpResponse:
    """A report's link names a figure. The explorer's own links keep that query whole, as `figure`."""
    if "format" in request.GET or "view" in request.GET:
        return cast(HttpResponse, report(request, study=study.slug, name="behind"))
    if "figure" not in request.GET:
        wrapped = QueryDict(mutable=True)
        wrapped["figure"] = request.GET.urlencode() or "page=1"
        request.GET = wrapped  # type: ignore[assignment]
    return explore(request, request.GET)


def explore(request: Request, asked: QueryDict) -> HttpResponse:
    study, query = request.study, _without(asked, "page", "ticked")
    if any("" in values for _, values in asked.lists()):
        return redirect(f"{request.path}?{query.urlencode()}")
    unindexed = catch_up(study, INDEXING_SECONDS)
    if request.htmx and not unindexed:
        # The menus have grown too.
        return HttpResponseClientRefresh()
    listing = Listing(study, query)
    offered = {menu.name: menu for menu in menus(listing.selection)}
    score = offered.pop("score", None)
    context: dict[str, Any] = {
        "unindexed": unindexed,
        "filters": listing.selection.filters,
        "menus": [menu for menu in offered.values() if menu.is_prominent],
        "more_menus": [menu for menu in offered.values() if not menu.is_prominent],
        "score": score,
        "kept": _pairs(query, lambda name: name in ("sort", "column", "figure")),
        "kept_by_columns": _pairs(query, lambda name: name != "column"),
        "cleared": _without(query, *listing.selection.filters).urlencode(),
        "query": query.urlencode(),
        "all_columns": listing.selection.columns,
        "tags": list(offered["tag"].options or ()) if "tag" in offered else [],
    }
    try:
        context |= _results(listing, asked.get("page"))
    except UnknownScope:
        raise Http404 from None
    except UserError as error:
        context["error"] = str(error)
    return render(request, "episodes/list.html", context)


def _results(listing: Listing, number: str | None) -> dict[str, Any]:
    found = listing.episodes()
    ids = listing.ordered_ids(found)
    # Paging over ids alone lets the database skip rows without reading them. A search is run only once.
    pages = Paginator(list(ids) if listing.selection.phrases else ids, PAGE_SIZE)
    if not listing.selection.phrases:
        pages.count = found.count()
    page = pages.get_page(number)
    columns, rows = table(listing, list(page))
    return {
        "page": page,
        "rows": rows,
        "columns": columns,
        "figure": listing.figure,
        "headings": [_heading(listing, column.key, column.title, column.by) for column in columns],
        "by": {name: _heading(listing, name, name.capitalize()) for name in ("title", "turns", "stored")},
    }


def _heading(listing: Listing, key: str, title: str, by: str = "") -> Heading:
    order = {key: "ascending", f"-{key}": "descending"}.get(listing.sort, "")
    query = listing.query.copy()
    query["sort"] = f"-{key}" if order == "ascending" else key
    return Heading(title, by, f"?{query.urlencode()}", order)


def _without(query: QueryDict, *names: str) -> QueryDict:
    pairs = _pairs(query, lambda name: name not in names)
    return QueryDict(urlencode([(name, value) for name, value in pairs if value]))


def _pairs(query: QueryDict, keep: Callable[[str], bool]) -> list[tuple[str, str]]:
    return [(name, value) for name, values in query.lists() if keep(name) for value in values]


@researcher
def neighbour(request: Request, study: Study, episode: int, step: int) -> HttpResponse:
    """Leads to the next or previous episode of the list. One that has just left it keeps its place."""
    found = get_object_or_404(study.episodes.only("id"), id=episode)
    try:
        listing = listing_of(request)
        listed = listing.current_episodes(to_sort=True)
        ids = list(listing.ordered_ids(listed | study.episodes.filter(id=found.id)))
    except UserError as error:
        messages.error(request, str(error))
        return redirect("episode", study.slug, found.id)
    place = ids.index(found.id) + step
    if not 0 <= place < len(ids):
        messages.info(request, f"This is the {'first' if place < 0 else 'last'} episode of the list.")
        place -= step
    return redirect(f"{reverse('episode', args=[study.slug, ids[place]])}?{request.GET.urlencode()}")
