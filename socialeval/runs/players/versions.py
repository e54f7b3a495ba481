"""Finding and saving the versions of a study's players."""

import json
import re

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from socialeval.common.errors import UserError
from socialeval.common.storable import storable
from socialeval.common.words import without_marks
from socialeval.models.connections import Connection, validate_name
from socialeval.models.episodes import STAND_IN, Seat
from socialeval.models.players import PlayerVersion
from socialeval.models.runs import Run
from socialeval.models.studies import Study
from socialeval.runs.connections import find_connection, model_names
from socialeval.runs.players.code import delete_copies, registered_code

LONGEST_PROMPT = 100_000
_NAME = re.compile(r"\w[\w .+-]*")
_OURS_TO_SET = ("model", "messages", "stream", "n", "response_format", "max_completion_tokens")
# A change to any of these is a new version.
_DEFINING = ("model", "prompt", "parameters", "replies", "code_digest")


def find_player(study: Study, label: str) -> PlayerVersion | None:
    """The version that a seat or a run calls `label`. None for the name of a model."""
    return next((p for p in study.players.filter(name=label.partition("@")[0]) if p.label == label), None)


def current_version(study: Study, name: str) -> PlayerVersion | None:
    return study.players.filter(name=name).order_by("-saved_at", "-number").first()


def pinned(study: Study, typed: str) -> str:
    """The label for what a user typed: a player's name means its current version, and NAME@N version N."""
    name, at, number = typed.partition("@")
    if not (current := current_version(study, name)):
        return typed
    if not at:
        return current.label
    versions = {str(player.number): player for player in study.players.filter(name=name).order_by("number")}
    if number not in versions:
        raise UserError(f"{name} has no version {number!r}. Its versions are {', '.join(versions)}.")
    return versions[number].label


def player_choices(study: Study) -> list[tuple[str, str]]:
    """For forms: the study's players, the models, and last the players' earlier versions."""
    current: dict[str, tuple[str, str]] = {}
    earlier = []
    for player in study.players.order_by("name", "-saved_at", "-number"):
        if player.name in current:
            earlier.append((player.label, f"{player} (an earlier version)"))
        else:
            current[player.name] = (player.label, f"{player} ({player.model or 'Python'})")
    return [*current.values(), *((name, name) for name in model_names() if name not in current), *earlier]


def connection_of(study: Study, label: str) -> Connection | None:
    """None for the stand-in and for code, which call no model of ours. Raises UserError if it can't play."""
    if label == STAND_IN:
        return None
    player = find_player(study, label)
    if player and player.is_code:
        registered_code(player)
        return None
    return find_connection(player.model if player else label)


def connections_of(run: Run) -> list[Connection]:
    """Those that its players and judges call, each once. Raises UserError."""
    playing = [connection_of(run.study, label) for label in run.players]
    return list(dict.fromkeys([*filter(None, playing), *map(find_connection, run.judges)]))


def is_used(study: Study, label: str) -> bool:
    runs = study.runs.only("study", "tested", "partners", "seat_partners")
    return (
        Seat.objects.filter(episode__study=study, player=label).exists()
        or study.recruitments.filter(model=label).exists()
        or any(label in run.players for run in runs)
    )


@transaction.atomic
def save_player(wanted: PlayerVersion) -> PlayerVersion:
    """Makes a definition the current version. That is a new one, unless an earlier one is the same."""
    study = wanted.study
    study.lock()
    check_player(wanted)
    if not wanted.is_code:
        find_connection(wanted.model)
    earlier = list(study.players.filter(name=wanted.name))
    same = next((p for p in earlier if all(getattr(p, f) == getattr(wanted, f) for f in _DEFINING)), None)
    wanted.id = same.id if same else None
    wanted.number = same.number if same else max((p.number for p in earlier), default=0) + 1
    if not same and is_used(study, wanted.label):
        raise UserError(f"The study already has results under the name {wanted}. Choose another.")
    wanted.saved_at = timezone.now()
    wanted.save()
    return wanted


def check_player(wanted: PlayerVersion) -> None:
    """Raises UserError. Tidies the prompt, so that a browser and a file give the same version."""
    _check_name(wanted)
    if not wanted.is_code and find_player(wanted.study, wanted.model):
        raise UserError(f"{wanted.model} is a player. Give the name of a model.")
    wanted.prompt = storable(wanted.prompt).replace("\r\n", "\n").strip()
    if len(wanted.prompt) > LONGEST_PROMPT:
        raise UserError(f"A system prompt holds at most {LONGEST_PROMPT:,} characters.")
    _check_parameters(wanted.parameters)


def _check_name(wanted: PlayerVersion) -> None:
    name = wanted.name
    if not (len(name) <= 100 and name.isprintable() and _NAME.fullmatch(without_marks(name))):
        raise UserError("A player's name is up to 100 letters, digits, spaces and . + - _, such as planner.")
    try:
        validate_name(wanted.name)
    except ValidationError as error:
        raise UserError(error.messages[0]) from None
    if wanted.name in (wanted.model, *model_names()) and not current_version(wanted.study, wanted.name):
        raise UserError(f"{wanted.name} is a model's name. Give the player a name of its own.")


def _check_parameters(parameters: object) -> None:
    try:
        text = json.dumps(parameters, allow_nan=False, ensure_ascii=False)
    except ValueError:
        text = ""
    if not isinstance(parameters, dict) or not text or "\\u0000" in text or text != storable(text):
        raise UserError('Parameters are a JSON object, such as {"temperature": 0.7}.')
    if taken := [name for name in _OURS_TO_SET if name in parameters]:
        raise UserError(f"socialeval sets {', '.join(taken)} itself.")
    if type(longest := parameters.get("max_tokens", 1)) is not int or longest < 1:
        raise UserError("max_tokens is a whole number of 1 or more.")


@transaction.atomic
def delete_player(study: Study, name: str) -> None:
    study.lock()
    versions = study.players.filter(name=name)
    if any(is_used(study, player.label) for player in versions):
        raise UserError(f"{name} has been used, so it is kept.")
    delete_copies(versions)
    versions.delete()
