"""The list of episodes that an address names. Other pages take that address's query as `list`."""

from functools import cached_property

from django.db.models import QuerySet
from django.http import QueryDict

from socialeval.common.errors import UserError
from socialeval.db.bulk import among
from socialeval.explorer.filters import Selection, is_filter
from socialeval.models.episodes import Episode
from socialeval.models.studies import Study
from socialeval.reports.figure_episodes import FigureEpisodes, episodes_behind
from socialeval.web.access import Request

NEWEST_FIRST = "-stored"


class Listing:
    """Besides filters, a query may have `sort`, `column`, a `figure` to start from, and `ticked` ids."""

    def __init__(self, study: Study, query: QueryDict) -> None:
        self.study, self.query = study, query
        self.selection = Selection(study, {name: query.get(name, "") for name in query if is_filter(name)})
        self.sort = query.get("sort") or NEWEST_FIRST

    @cached_property
    def figure(self) -> FigureEpisodes | None:
        if "figure" not in self.query:
            return None
        asked = QueryDict(self.query.get("figure"))
        return episodes_behind(self.study, {name: asked.get(name, "") for name in asked})

    def episodes(self) -> QuerySet[Episode]:
        if "ticked" in self.query:
            ids = self.query.get("ticked", "").split(",")
            return self.study.episodes.filter(id__in=[i for i in ids if i.isdecimal() and len(i) < 19])
        found = self.selection.episodes()
        return found.filter(id__in=among(self.figure.ids)) if self.figure else found

    def current_episodes(self, *, to_sort: bool = False) -> QuerySet[Episode]:
        """Whatever the index is behind on. `episodes` takes it as it stands."""
        self.selection.up_to_date(self.sort if to_sort else NEWEST_FIRST)
        return self.episodes()

    def ordered_ids(self, episodes: QuerySet[Episode]) -> QuerySet[Episode, int]:
        return self.selection.ordered(episodes, self.sort).values_list("id", flat=True)


def listing_of(request: Request) -> Listing:
    return Listing(request.study, QueryDict(request.GET.get("list", "")))


def sent_selection(request: Request) -> QuerySet[Episode] | None:
    """The episodes that the explorer sent to this page, if it did. One that no longer resolves is empty."""
    return selection_in(request.study, request.GET)


def selection_in(study: Study, query: QueryDict) -> QuerySet[Episode] | None:
    if "list" not in query:
        return None
    try:
        return Listing(study, QueryDict(query.get("list", ""))).current_episodes()
    except UserError:
        return Episode.objects.none()
