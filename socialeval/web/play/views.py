from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from socialeval.common.storable import typed
from socialeval.episodes import people
from socialeval.episodes.casting import create_episode
from socialeval.library.content import load_library
from socialeval.models.episodes import Episode, Seat
from socialeval.models.studies import Study
from socialeval.protocols.move_form import LONGEST_TEXT
from socialeval.protocols.registry import playable_protocols
from socialeval.protocols.tasks import NoTasks
from socialeval.ratings.responses import guest_occasions, next_response
from socialeval.web.access import Request, public, researcher, researches, signed_in
from socialeval.web.accounts.invitations import user_or_guest
from socialeval.web.in_use import protocols_by_use
from socialeval.web.options import OptionsForm
from socialeval.web.play.forms import CastForm, choose_task, scored_seats, tasks_by_scenario
from socialeval.web.play.room import Room, find_room
from socialeval.web.prompts.choosing import PromptsChoice
from socialeval.web.reports.sections import render_sections


@researcher
def start(request: Request, study: Study) -> HttpResponse:
    asked = request.POST or request.GET
    protocols = playable_protocols()
    protocol = (
        protocols.get(asked.get("protocol", "")) or protocols_by_use(study, protocols.values()).shown[0]
    )
    seats = Seat.objects.filter(participant__user=request.user, participant__study=study)
    mine = Episode.objects.filter(id__in=seats.values("episode_id")).order_by("-id")
    context: dict[str, Any] = {
        "protocols": protocols.values(),
        "protocol": protocol,
        "mine": mine.defer("setup")[:8],
    }
    options = context["options"] = OptionsForm.in_address(
        protocol, asked if "option-seed" in asked else request.GET
    )
    prompts = context["prompts"] = PromptsChoice(study, protocol, asked)
    protocol = prompts.chosen(protocol)
    chosen = options.chosen if options.is_valid() else protocol.options()
    library = load_library(study, protocol)
    options.offer_sets(library)
    try:
        tasks = tasks_by_scenario(protocol, library, chosen)
        if not tasks:
            raise NoTasks("No scenario in the library can be played.")
    except NoTasks as why:
        return render(request, "play/start.html", {**context, "problem": str(why)})
    task = choose_task(tasks, asked.get("scenario", ""), asked.get("task", ""))
    starting = request.method == "POST" and "apply" not in request.POST
    # Options that were typed just before Start can rule out the task that the page showed.
    as_shown = request.POST.get("task") == task.key
    seats_chosen = {name: choice for name, choice in asked.items() if name.startswith("seat-")}
    scored = scored_seats(task, tasks[task.scenario])
    form = CastForm(
        study, protocol, task, scored, request.POST if starting and as_shown else None, seats_chosen
    )
    if form.is_valid() and not options.errors and not prompts.errors:
        players = form.players(study.participant(request.user))
        episode = create_episode(study, protocol, form.cast_task(), players)
        seated = episode.seats.filter(participant__user=request.user).exists()
        return redirect("room", episode.id) if seated else redirect("episode", study.slug, episode.id)
    context |= {
        "task": task,
        "missing": asked.get("scenario") not in (None, task.scenario),
        "form": form,
        "replaced": starting and not as_shown,
        "scenarios": sorted(
            (own[0].setup.title, key) for key, own in (tasks | {task.scenario: [task]}).items()
        ),
        "conditions": {own.condition: own.key for own in [*tasks[task.scenario], task] if own.condition},
        "shared": [fact for fact in task.setup.facts if not fact.private and not fact.about],
    }
    return render(request, "play/start.html", context)


@public
def invitation(request: HttpRequest, token: str) -> HttpResponse:
    seat = get_object_or_404(Seat.objects.select_related("episode__study"), token=token)
    episode = seat.episode
    own = find_room(request.user, episode.id) if request.user.is_authenticated else None
    if own:
        if own.seat != seat:
            messages.warning(
                request, "That link is for another player. It has to be opened in another browser."
            )
        return redirect("room", episode.id)
    free = people.awaits_guest(seat)
    # A user is one participant in a study, so they can't take over a second.
    known = request.user.is_authenticated and episode.study.participants.filter(user=request.user).exists()
    conflict = free and known and bool(seat.participant_id)
    # The seat is taken by a POST, since chat apps fetch a link to make its preview.
    if free and not conflict and request.method == "POST":
        if seat.participant_id:
            people.resume_seat(seat, user_or_guest(request))
        else:
            people.take_seat(seat, episode.study.participant(user_or_guest(request)))
        return redirect("seat-invitation", token)
    context = {
        "free": free,
        "conflict": conflict,
        "episode": episode,
        "instructions": playable_protocols()[episode.protocol].instructions,
    }
    return render(request, "play/invitation.html", context, status=200 if free else 410)


def _room(request: Request, episode: int) -> Room:
    room = find_room(request.user, episode)
    if room is None:
        raise Http404
    return room


def _to_questions(room: Room) -> HttpResponse | None:
    """A worker's questionnaires come among the stages of their visit instead."""
    if room.paid or not (response := next_response(*guest_occasions(room.participant, room.episode))):
        return None
    return redirect(reverse("questions", args=[response.id], query={"room": room.episode.id}))


@signed_in
def room(request: Request, episode: int) -> HttpResponse:
    room = _room(request, episode)
    if request.method == "HEAD":
        # The page asks why its socket was refused.
        return HttpResponse()
    if not room.episode.is_over and (questions := _to_questions(room)):
        return questions
    study = room.episode.study
    hosts = researches(request.user, study)
    empty = [seat for seat in room.live_episode.seats.values() if people.awaits_guest(seat)]
    context = {
        "room": room,
        "study": study,
        "view": room.view(),
        "parts": room.parts(),
        "hosts": hosts,
        "empty_seats": empty if hosts else [],
        "longest": LONGEST_TEXT,
    }
    return render(request, "play/room.html", context)


@signed_in
def afterwards(request: Request, episode: int) -> HttpResponse:
    room = _room(request, episode)
    # A model's thoughts would reveal that it is a model, both for the survey and in the worker's next
    # episode.
    at_work = room.participant.workers.filter(outcome="").exists()
    if room.episode.status != Episode.Status.ENDED or at_work:
        return redirect("room", episode)
    if questions := _to_questions(room):
        return questions
    view = room.view(afterwards=True)
    sections = render_sections(room.live_episode.protocol.debrief(view))
    return render(request, "play/afterwards.html", {"room": room, "view": view, "sections": sections})


@signed_in
@require_POST
def try_again(request: Request, episode: int) -> HttpResponse:
    people.try_again(_room(request, episode).episode.id)
    return HttpResponse(status=204)


@signed_in
@require_POST
def stop(request: Request, episode: int) -> HttpResponse:
    room = _room(request, episode)
    if "report" in request.POST:
        words = typed(request.POST["report"])[:LONGEST_TEXT]
        people.report(episode, room.participant, words)
    elif not room.paid:
        people.abandon(episode, people.STOPPED, f"{room.participant} stopped it.")
    return redirect("room", episode)
