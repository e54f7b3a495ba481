"""A study with one of everything, and a working address for every route."""

from dataclasses import dataclass
from datetime import timedelta

from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import get_resolver, reverse
from django.utils import timezone

from socialeval.api.tokens import add_token
from socialeval.crowd.entry import PlatformIds, enter
from socialeval.crowd.setup import launch, set_consent
from socialeval.episodes.casting import Player, cast, create_episode
from socialeval.library.drafting import queue_drafts
from socialeval.models.connections import Connection
from socialeval.models.content import DraftedItem
from socialeval.models.prompt_versions import save_prompts
from socialeval.protocols.rating.questionnaires import READY
from socialeval.protocols.registry import get_playable, playable_protocols
from socialeval.ratings import annotation
from socialeval.ratings.assignment import next_sheet
from socialeval.ratings.questionnaires import save_questionnaire
from socialeval.ratings.responses import Occasion, next_response
from socialeval.ratings.rounds import create_round
from socialeval.ratings.rubrics import study_rubrics
from socialeval.rehearsal.opinions import Opinions
from socialeval.reports.snapshots import take_snapshot
from socialeval.transfer.uploads import save_files
from socialeval.web.accounts.invitations import invite, new_guest
from tests.runner.draining import drain, play

RATINGS = b"episode,rater,scale,value\n1,kim,tact,2\n1,lee,tact,3\n2,kim,tact,5\n2,lee,tact,4\n"


def routes():
    return get_resolver().url_patterns


@dataclass
class Site:
    # By the name of an address's parameter, or by (route, parameter) where routes differ.
    values: dict
    player: object
    # A paid worker's user.
    worker: object
    # By route, what it needs in the query to find anything.
    queries: dict

    def address(self, route, **replaced):
        known = {**self.values, **replaced}
        names = route.pattern.converters
        kwargs = {n: known.get((route.name, n)) or known[n] for n in names}
        return reverse(route.name, kwargs=kwargs, query=self.queries.get(route.name))


def fill_sheet(sheet):
    form, opinions = annotation.load_form(sheet), Opinions(sheet.episode)
    for _ in form.steps:
        entries = {}
        for field in form.step.fields:
            for name, value in opinions.entries(field, sheet.rater.name):
                entries.setdefault(name, []).append(value)
        annotation.submit(form, sheet.step, entries)


def build_site(study, annotators, endpoint, protocols=("sotopia",), limit=2):
    """Needs a transactional database. `annotators` rate everything, and the first has a sheet open."""
    connection = Connection.objects.create(name="model", base_url=endpoint.url)
    Connection.objects.create(name="other", base_url=endpoint.url)
    for protocol in protocols:
        options = {"turns": 4} if "turns" in get_playable(protocol).options.model_fields else {}
        play(
            study,
            protocol,
            "model",
            "other",
            partners=["model"],
            judges=["model"],
            limit=limit,
            options=options,
        )
    sotopia = get_playable("sotopia")
    queue_drafts(study, sotopia, sotopia.drafters[0], "model", ["Two neighbours share a hedge."])
    drain()
    for key in [key for protocol in protocols for key in playable_protocols()[protocol].judged]:
        round = create_round(study, study_rubrics(study)[key])
        for annotator in annotators:
            while not isinstance(sheet := next_sheet(round, study.participant(annotator)), str):
                fill_sheet(sheet)
    spare = create_round(study, study_rubrics(study)["sotopia"].model_copy(update={"title": "Again"}))
    sheet = next_sheet(spare, study.participant(annotators[0]))
    task = next(sotopia.tasks(sotopia.bundled_library(), sotopia.options()))
    player = new_guest()
    live = create_episode(
        study, sotopia, task, cast(task, Player.person(study.participant(player)), Player.person())
    )
    recruitment = study.recruitments.create(name="Crowd", protocol="sotopia", model="model", task_limit=3)
    set_consent(recruitment, "Do you agree?")
    launch(recruitment.id)
    worker = enter(recruitment.id, PlatformIds("a" * 24, "b" * 24), None, new_guest)
    paid_round = study.recruitments.create(name="Raters", round=spare)
    set_consent(paid_round, "Do you agree?")
    paid_rater = paid_round.workers.create(participant=worker.participant, units=1)
    judged = study.episodes.countable().first().sheets.get(rater__kind="judge")
    rated = judged.ratings.first()
    # A second person, who is known from a file, and differs from the first annotator.
    imported = study.raters.create(kind="human", name="kim")
    own = (
        judged.episode.sheets.filter(rater__kind="human")
        .first()
        .ratings.get(scale=rated.scale, seat=rated.seat)
    )
    theirs = judged.episode.sheets.create(rubric=judged.rubric, rater=imported, status="done")
    theirs.ratings.create(scale=own.scale, seat=own.seat, value=0 if own.value else 1)
    upload = save_files(study, [SimpleUploadedFile("ratings.csv", RATINGS)])
    save_prompts(study, sotopia, "mine", {})
    invitation = invite("annotator", study=study)
    drafted = DraftedItem.objects.first()
    snapshot = take_snapshot(study, "Frozen")
    link = snapshot.share_links.create(transcripts=True, expires_at=timezone.now() + timedelta(days=1))
    save_questionnaire(study, READY)
    response = next_response(Occasion(study.participant(player), "guests", "sotopia", "episode", live))
    values = {
        "response": response.id,
        "study": study.slug,
        "episode": judged.episode_id,
        "rater": judged.rater_id,
        "first": judged.episode_id,
        "second": study.episodes.countable().last().id,
        "rubric": judged.rubric_id,
        "round": spare.id,
        "sheet": sheet.id,
        "item": sheet.item_id,
        ("exclude-rater", "rater"): sheet.rater_id,
        ("withdraw-rater", "rater"): imported.id,
        **{(name, "token"): upload for name in ("import-preview", "compare-upload")},
        "run": study.runs.first().id,
        "connection": connection.id,
        "recruitment": recruitment.id,
        "worker": worker.id,
        "batch": recruitment.bonus_batches.create().id,
        ("recruitment-approval-batch", "batch"): recruitment.approval_batches.create().id,
        "participant": worker.participant_id,
        "member": study.memberships.get(user=annotators[0]).id,
        "invitation": invitation.id,
        "snapshot": snapshot.id,
        "link": link.id,
        "api_token": add_token(study, None, "Nightly").id,
        "job": study.jobs.create(kind="api-export", title="Export of ratings").key,
        "rest": "unknown",
        **{(route.name, "token"): link.token for route in routes() if route.name.startswith("shared")},
        ("import-undo", "number"): study.imports.create(number=1, files=["notes.csv"]).number,
        "draft": drafted.draft_id,
        "protocol": "sotopia",
        "kind": "scenario",
        "outcome": spare.qualifications.create(rater=judged.rater, passed=False).id,
        "name": "methods",
        "token": invitation.token,
        ("fetch", "name"): "sotopia",
        ("export-file", "name"): "ratings",
        ("review-draft", "item"): drafted.id,
        ("edit-draft", "item"): drafted.id,
        ("enter", "token"): recruitment.token,
        ("seat-invitation", "token"): live.seats.exclude(token="").get().token,
        **{(route.name, "episode"): live.id for route in routes() if route.name.startswith("room")},
    }
    slot = {"scale": own.scale, "seat": own.seat}
    queries = {
        **{name: {"id": study.episodes.first().scenario} for name in ("item", "edit-item")},
        **{name: {"key": READY.key} for name in ("questionnaire", "edit-questionnaire")},
        **{name: {"key": "sotopia"} for name in ("rubric", "edit-rubric", "download-rubric")},
        **{name: {"worker": worker.id} for name in ("work", "work-news")},
        "work-paused": {"worker": paid_rater.id},
        "recruitment-new": {"protocol": "sotopia"},
        "edit-prompts": {"name": "mine"},
        "adjudicate": slot,
        "report-item": {"rubric": "sotopia", **slot},
    }
    return Site(values, player, worker.participant.user, queries)
