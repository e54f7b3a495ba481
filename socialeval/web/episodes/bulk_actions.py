"""What can be done to the ticked episodes, or to all that match."""

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_POST

from socialeval.common.errors import UserError
from socialeval.common.storable import typed
from socialeval.common.wording import counted
from socialeval.crowd.withdrawal import REASON as WITHDRAWN
from socialeval.db.bulk import among
from socialeval.db.turns import in_turns
from socialeval.explorer import tags
from socialeval.models.episodes import Episode
from socialeval.models.studies import Study
from socialeval.web.access import Request, researcher
from socialeval.web.episodes.listing import Listing, listing_of

# The pages that take a selection as `list`.
PAGES = {"judge": "judges", "round": "new-round", "export": "export"}


@researcher
@require_POST
def act(request: Request, study: Study) -> HttpResponse:
    action, query = request.POST.get("do", ""), request.GET.get("list", "")
    try:
        listing = _chosen(request)
        if action in PAGES:
            sent = urlencode({"list": listing.query.urlencode()})
            return redirect(f"{reverse(PAGES[action], args=[study.slug])}?{sent}")
        ids = sorted(listing.current_episodes().values_list("id", flat=True))
        if "all" in request.POST and str(len(ids)) != request.POST["all"]:
            raise UserError(
                f"The list has changed, and now has {counted(len(ids), 'episode')}. Choose again."
            )
        messages.success(request, _change(request, action, study.episodes.filter(id__in=among(ids))))
    except UserError as error:
        messages.error(request, str(error))
    return redirect(f"{reverse('episodes', args=[study.slug])}?{query}")


def _chosen(request: Request) -> Listing:
    if "all" in request.POST:
        return listing_of(request)
    if not (ticked := request.POST.getlist("episode")):
        raise UserError("Tick some episodes first.")
    return Listing(request.study, QueryDict(urlencode({"ticked": ",".join(ticked)})))


def _set_reason(episodes: QuerySet[Episode], reason: str, only: Q) -> int:
    """In short transactions, since SQLite writes each episode's whole row again."""
    counts: list[int] = []
    ids = list(episodes.filter(only).values_list("id", flat=True))
    in_turns(
        ids,
        lambda own: counts.append(Episode.objects.filter(only, id__in=own).update(excluded_because=reason)),
    )
    return sum(counts)


def _change(request: Request, action: str, episodes: QuerySet[Episode]) -> str:
    name, reason = request.POST.get("tag", ""), typed(request.POST.get("reason", "")).strip()[:500]
    match action:
        case "tag":
            return f"Tagged {counted(tags.add(episodes, name), 'episode')}."
        case "untag":
            return f"Took the tag off {counted(tags.remove(episodes, name), 'episode')}."
        case "exclude" if reason:
            # An earlier reason stands, and an episode that is still being played can only be stopped.
            ended = episodes.filter(status=Episode.Status.ENDED)
            count = _set_reason(ended, reason, Q(excluded_because=""))
            return f"Left {counted(count, 'finished episode')} out of all results."
        case "exclude":
            raise UserError("Give a reason for leaving the episodes out.")
        case "include":
            left_out = ~Q(excluded_because__in=["", WITHDRAWN])
            done = f"Put {counted(_set_reason(episodes, '', left_out), 'episode')} back."
            withdrawn = episodes.filter(excluded_because=WITHDRAWN).exists()
            return f"{done} Those of a participant who withdrew stay out." if withdrawn else done
    raise UserError("Choose what to do with the episodes.")
