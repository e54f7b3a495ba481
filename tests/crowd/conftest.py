"""Workers who go through the real pages, with time moved on by rewinding the records."""

import secrets
from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client
from django.utils import timezone

from socialeval.crowd import checks, path, setup
from socialeval.crowd.sweep import sweep_crowds
from socialeval.models.crowd import Place, Recruitment, Worker
from socialeval.models.episodes import Episode, Event
from socialeval.models.studies import Participant
from socialeval.web.play.room import find_room


class Visitor:
    def __init__(self, recruitment, pid=None):
        self.recruitment, self.client = recruitment, Client()
        self.ids = {"PROLIFIC_PID": pid or secrets.token_hex(12), "SESSION_ID": secrets.token_hex(12)}

    def enter(self):
        self.page = self.client.get(f"/enter/{self.recruitment.token}/", self.ids, follow=True)
        return self

    def send(self, **fields):
        self.page = self.client.post("/work/", {"step": self.page.context["step"], **fields}, follow=True)
        return self

    @property
    def worker(self):
        return Worker.objects.get(
            recruitment=self.recruitment, submission__platform_id=self.ids["PROLIFIC_PID"]
        )

    @property
    def place(self):
        return path.active_place(self.worker)

    def read_role(self):
        return self.enter().send(agree=self.page.context["consent"].version).send()

    def pass_check(self):
        place = self.place
        self.send(**{q.name: q.answer for q in checks.questions(place, checks.briefing_of(place))})
        Place.objects.filter(id=place.id).update(connected=True)
        return self

    def wait(self):
        return self.read_role().pass_check()

    def move(self, text="Hello, this is what I have to say.", action="speak", **frame):
        room = find_room(self.worker.participant.user, self.place.match.episode_id)
        room.play({"ticket": room.ticket, "field-action": action, "message": text, **frame})


@pytest.fixture
def recruit(study):
    def launch(**fields):
        usual = {"protocol": "sotopia", "model": "partner", "people_percent": 100, "blind": False}
        recruitment = study.recruitments.create(name="Crowd", debrief="Thanks.", **{**usual, **fields})
        setup.set_consent(recruitment, "Do you agree?")
        setup.launch(recruitment.id)
        return recruitment

    return launch


@pytest.fixture
def visitor():
    return Visitor


@pytest.fixture
def later():
    """Sweeps as if the seconds had passed, during which only the `present` visitors' pages answered."""

    def sweep(seconds=0, present=(), *, outage=False):
        ago = timedelta(seconds=seconds)
        Recruitment.objects.update(resumed_at=F("resumed_at") - ago, swept_at=timezone.now() - ago * outage)
        Participant.objects.update(seen_at=F("seen_at") - ago)
        Worker.objects.update(entered_at=F("entered_at") - ago)
        Place.objects.update(given_at=F("given_at") - ago, ready_at=F("ready_at") - ago)
        Episode.objects.update(due_at=F("due_at") - ago, created_at=F("created_at") - ago)
        Event.objects.update(created_at=F("created_at") - ago)
        here = [each.worker.participant_id for each in present]
        Participant.objects.filter(id__in=here).update(seen_at=timezone.now())
        sweep_crowds()

    return sweep


@pytest.fixture
def pair(later):
    """Two visitors in one episode, in the order of their seats."""

    def start(recruitment):
        both = [Visitor(recruitment).wait(), Visitor(recruitment).wait()]
        later(0, both)
        return sorted(both, key=lambda each: each.place.seat)

    return start
