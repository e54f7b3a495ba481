"""The filters that choose episodes. The explorer's address, `export` and `judge` all take these."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from math import isfinite
from typing import Self

from django.db.models import F, FilteredRelation, Q, QuerySet

from socialeval.common.errors import UserError
from socialeval.common.storable import typed
from socialeval.common.wording import listed
from socialeval.db.bulk import among
from socialeval.explorer import full_text, words
from socialeval.explorer.columns import Column, named, one_named, study_columns
from socialeval.explorer.index import (
    METADATA,
    SETUP_TAG,
    catch_up,
    facets_of_waiting,
    partner_field,
    stored_facet,
)
from socialeval.models.abuse import AbuseReport
from socialeval.models.comments import Comment, EpisodeTag
from socialeval.models.episode_index import EpisodeFacet, EpisodeScore
from socialeval.models.episodes import Episode
from socialeval.models.ratings import Sheet
from socialeval.models.studies import Study
from socialeval.protocols.results import HUMAN

YES_OR_NO = {
    "excluded": ~Q(excluded_because=""),
    "practice": Q(practice=True),
    "reported": Q(id__in=AbuseReport.objects.values("episode_id")),
    "commented": Q(id__in=Comment.objects.values("episode_id")),
}
# The filters that read the index's words and scores.
OF_RATINGS = ("q", "score", "label")
NAMES = (
    *("q", "player", "partner", "run", "protocol", "scenario", "condition", "status", "ending"),
    *("score", "at_least", "at_most", "label", "tag", *YES_OR_NO),
)
ORDERS = {"stored": "id", "turns": "turns", "title": "title"}


def is_filter(name: str) -> bool:
    return name in NAMES or name.startswith((METADATA, SETUP_TAG))


def _is_facet(name: str) -> bool:
    return name in ("player", "partner", "protocol", "condition", "ending") or name not in NAMES


def select(study: Study, filters: Mapping[str, str]) -> QuerySet[Episode]:
    """The study's episodes that pass every filter. It writes the index, so call it outside a snapshot."""
    return Selection(study, filters).up_to_date().episodes()


class Selection:
    """Filters over the index as it stands. A filter that can't be raises UserError."""

    def __init__(self, study: Study, filters: Mapping[str, str]) -> None:
        if unknown := [name for name in filters if not is_filter(name)]:
            known = listed([*NAMES, f"{METADATA}FIELD"])
            raise UserError(f"There is no filter {unknown[0]!r}. The filters are {known}.")
        self.study = study
        self.filters = {typed(name): typed(value) for name, value in filters.items() if value.strip()}
        # For each episode that the index is behind on, whether it passes the filters on facets.
        self._unindexed: dict[int, bool] = {}

    def up_to_date(self, sort: str = "stored") -> Self:
        """Only words and scores have to wait for the index, which may be minutes behind."""
        if any(name in self.filters for name in OF_RATINGS) or sort.removeprefix("-") not in ORDERS:
            catch_up(self.study)
        elif self._facets:
            self._unindexed = facets_of_waiting(self.study, self._facets)
        return self

    @cached_property
    def _facets(self) -> set[tuple[str, str]]:
        given = {name: value for name, value in self.filters.items() if _is_facet(name)}
        if "player" in given:
            given["player"] = self._player("player")
        if given.pop("partner", None):
            given[partner_field(self._player("player"))] = self._player("partner")
        return {stored_facet(field, value) for field, value in given.items()}

    @cached_property
    def columns(self) -> list[Column]:
        return study_columns(self.study)

    @cached_property
    def phrases(self) -> list[words.Phrase]:
        return words.parse(self.filters.get("q", ""))

    def episodes(self) -> QuerySet[Episode]:
        tests = [self._test(name, value) for name, value in self.filters.items() if not _is_facet(name)]
        return self.study.episodes.filter(self._having_facets(), *tests)

    def ordered(self, episodes: QuerySet[Episode], sort: str) -> QuerySet[Episode]:
        """`sort` is one of ORDERS or a score, with "-" for descending. The unscored come last."""
        name, descending = sort.removeprefix("-"), sort.startswith("-")
        if name in ORDERS:
            return episodes.order_by(*dict.fromkeys(["-" * descending + ORDERS[name], "-id"]))
        own = Q(scores__column=one_named(self.columns, name).id) & self._whose("scores__")
        value = F("sorted__value")
        order = value.desc(nulls_last=True) if descending else value.asc(nulls_last=True)
        return episodes.alias(sorted=FilteredRelation("scores", condition=own)).order_by(order, "-id")

    def scores(self, columns: Sequence[Column]) -> QuerySet[EpisodeScore]:
        """With a `player` filter, these are that player's own."""
        return EpisodeScore.objects.filter(self._whose(), column__in=[column.id for column in columns])

    def _whose(self, prefix: str = "") -> Q:
        player = self._player("player")
        return Q((f"{prefix}player", player) if player else (f"{prefix}overall", True))

    def _player(self, name: str) -> str:
        """Pages call a human player a person."""
        given = self.filters.get(name, "")
        return HUMAN if given == "person" else given

    def _test(self, name: str, value: str) -> Q:
        match name:
            case "q":
                return self._searched(value.strip())
            case "run":
                return self._of_run(value)
            case "scenario":
                return Q(scenario=value)
            case "status":
                return Q(status=_one_of(name, value, Episode.Status.values))
            case "tag":
                return Q(id__in=EpisodeTag.objects.filter(name=value).values("episode_id"))
            case "label":
                labels = [column for column in self.columns if column.is_share and not column.is_gap]
                given = self.scores(named(labels, value, "label")).filter(value__gt=0)
                return Q(id__in=given.values("episode_id"))
            case "score":
                return self._scored(one_named(self.columns, value))
            case "at_least" | "at_most":
                if "score" not in self.filters:
                    raise UserError(f"Choose the score that must be {name.replace('_', ' ')} {value}.")
                return Q()
        return YES_OR_NO[name] if _one_of(name, value, ["yes", "no"]) == "yes" else ~YES_OR_NO[name]

    def _searched(self, query: str) -> Q:
        about = Q(title__icontains=query) | Q(scenario=query) | Q(key=query)
        found = Q(id__in=self.study.episodes.filter(about).values("id"))
        return found | Q(id__in=full_text.having(self.phrases)) if self.phrases else found

    def _having_facets(self) -> Q:
        own, indexed = EpisodeFacet.objects.filter(facet__study=self.study), Q()
        for field, value in sorted(self._facets):
            indexed &= Q(id__in=own.filter(facet__field=field, facet__value=value).values("episode_id"))
        if not self._unindexed:
            return indexed
        passing = [id_ for id_, passes in self._unindexed.items() if passes]
        return (indexed & ~Q(id__in=among(self._unindexed))) | Q(id__in=among(passing))

    def _of_run(self, value: str) -> Q:
        """The episodes that the run played or judged."""
        run = int(_one_of("run", value, [str(id_) for id_ in self.study.runs.values_list("id", flat=True)]))
        played = Episode.objects.filter(run=run).values("id")
        return Q(id__in=played) | Q(id__in=Sheet.objects.filter(run=run).values("episode_id"))

    def _scored(self, column: Column) -> Q:
        scores = self.scores([column])
        # A mean such as 0.1 + 0.2 must pass the bound that it is shown as.
        for name, lookup, slack in (("at_least", "value__gte", -1e-9), ("at_most", "value__lte", 1e-9)):
            if name in self.filters:
                scores = scores.filter(**{lookup: _number(name, self.filters[name]) + slack})
        return Q(id__in=scores.values("episode_id"))


def _one_of(name: str, value: str, allowed: Sequence[str]) -> str:
    if value not in allowed:
        raise UserError(f"The filter {name} can't be {value!r}. Its values: {listed(allowed)}.")
    return value


def _number(name: str, value: str) -> float:
    try:
        number = float(value.replace("−", "-"))
    except ValueError:
        number = float("nan")
    if not isfinite(number):
        raise UserError(f"The filter {name} takes a number, not {value!r}.")
    return number
