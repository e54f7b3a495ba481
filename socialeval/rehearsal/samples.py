"""Episodes between stand-ins and a made-up judge's ratings, so that the dashboards have something to show."""

from itertools import islice, product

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
JUDGES = ("simulated-judge", "simulated-judge-2")
_PLAYERS = [Player(Seat.Kind.STAND_IN, f"{STAND_IN}-{letter}") for letter in "abc"]
# Reports that compare partners need a few tasks on which every player meets two of them.
_ALL_PAIRS = list(product(_PLAYERS, _PLAYERS[:2]))
_FULLY_PAIRED_TASKS = 2


def play_samples(study: Study, protocol: PlayableProtocol) -> None:
    found = protocol.tasks(load_library(study, protocol), protocol.options())
    for place, task in enumerate(islice((task for task in found if isinstance(task, Task)), TASKS)):
        pairs = _ALL_PAIRS if place < _FULLY_PAIRED_TASKS else product(_PLAYERS[:2], _PLAYERS[:1])
        for tested, partner in pairs:
            # In one transaction, so that no runner finds an episode due and plays it too.
            with transaction.atomic():
                episode = create_episode(study, protocol, task, cast(task, tested, partner))
                for each in filter(None, [episode, episode.companion]):
                    _play_out(each)


def _play_out(episode: Episode) -> None:
    table = load_table(episode)
    while isinstance(cue := table.cue, Cue):
        move = make_move(table, table.protocol.stand_in(view(table.state, Viewer.player(cue.seat)), cue))
        commit_moves([move])
        table = move.after
    # A stand-in has no tokens, so its words stand for them.
    for seat in episode.seats.filter(kind=Seat.Kind.STAND_IN):
        seat.tokens = sum(len(turn.text.split()) for turn in table.state.turns if turn.speaker == seat.key)
        seat.save(update_fields=["tokens"])


def judge_everything(study: Study) -> None:
    judges = [study.raters.create(kind=Rater.Kind.JUDGE, name=name) for name in JUDGES]
    for protocol in all_protocols():
        for wording in usual_rubrics(study, protocol):
            rubric = store_rubric(study.id, wording)
            for episode in fitting_episodes(study, wording).filter(protocol=protocol):
                asked = slots(wording, view(load_state(episode), Viewer.rater(wording.sees)))
                with transaction.atomic():
                    for judge in judges:
                        sheet = Sheet.objects.create(episode=episode, rubric=rubric, rater=judge)
                        finish_sheet(sheet, opinions.answers(wording, episode.key, asked, judge.name))
