"""Episodes between stand-ins and a made-up judge's ratings, so that the dashboards have something to show."""

from itertools import islice

from django.db import transaction

from socialeval.episodes.casting import Player, cast, create_episode
from socialeval.episodes.moves import commit_moves, load_table, make_move
from socialeval.episodes.states import load_state
from socialeval.library.content import load_library
from socialeval.models.episodes import STAND_IN, Episode, Seat
from socialeval.models.ratings import Rater, Sheet
from socialeval.models.studies import Study
from socialeval.protocols.interface import PlayableProtocol
from socialeval.protocols.moves import Cue
from socialeval.protocols.registry import all_protocols
from socialeval.protocols.sheets import slots
from socialeval.protocols.tasks import Task
from socialeval.protocols.views import Viewer, view
from socialeval.ratings.rubrics import fitting_episodes, store_rubric, usual_rubrics
from socialeval.ratings.sheets import finish_sheet
from socialeval.rehearsal import opinions

TASKS = 8
JUDGE = "simulated-judge"
_PLAYERS = [Player(Seat.Kind.STAND_IN, f"{STAND_IN}-{letter}") for letter in "ab"]


def play_samples(study: Study, protocol: PlayableProtocol) -> None:
    found = protocol.tasks(load_library(study, protocol), protocol.options())
    for task in islice((task for task in found if isinstance(task, Task)), TASKS):
        for tested in _PLAYERS:
            # In one transaction, so that no runner finds an episode due and plays it too.
            with transaction.atomic():
                episode = create_episode(study, protocol, task, cast(task, tested, _PLAYERS[0]))
                for each in filter(None, [episode, episode.companion]):
                    _play_out(each)


def _play_out(episode: Episode) -> None:
    table = load_table(episode)
    while isinstance(cue := table.cue, Cue):
        move = make_move(table, table.protocol.stand_in(view(table.state, Viewer.player(cue.seat)), cue))
        commit_moves([move])
        table = move.after


def judge_everything(study: Study) -> None:
    judge, _ = Rater.objects.get_or_create(study=study, kind=Rater.Kind.JUDGE, name=JUDGE)
    for protocol in all_protocols():
        for wording in usual_rubrics(study, protocol):
            rubric = store_rubric(study.id, wording)
            for episode in fitting_episodes(study, wording).filter(protocol=protocol):
                asked = slots(wording, view(load_state(episode), Viewer.rater(wording.sees)))
                with transaction.atomic():
                    sheet = Sheet.objects.create(episode=episode, rubric=rubric, rater=judge)
                    finish_sheet(sheet, opinions.answers(wording, episode.key, asked, JUDGE))
