"""Reading an agent's file, and finding its registered copy.

The database can be filled from a page, by an archive or a backup, so it never holds code and no path in it is
ever opened. What runs is a copy in the home folder, found by a digest of the study, the player and the code.
"""

import json
import shlex
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from importlib.util import decode_source
from pathlib import Path

from django.conf import settings
from django.db import transaction

from socialeval.common.digests import digest
from socialeval.common.errors import UserError
from socialeval.models.players import PlayerVersion
from socialeval.runs.players.processes import AgentCode, AgentError, AgentProcess

LARGEST_FILE = 5_000_000


def read_code(agent: str) -> AgentCode:
    """`agent` is FILE.py:CLASS. Nothing is run."""
    file, _, class_name = agent.rpartition(":")
    if not file or not class_name.isidentifier():
        raise UserError(f"Name the agent as FILE.py:CLASS, such as agent.py:Agent, not {agent!r}.")
    path = Path(file).expanduser().resolve()
    if not path.is_file():
        raise UserError(f"There is no file {file}.")
    if path.stat().st_size > LARGEST_FILE:
        raise UserError(f"An agent's file holds at most {LARGEST_FILE:,} bytes. Load its data from another.")
    try:
        return AgentCode(str(path), class_name, decode_source(path.read_bytes()), str(Path.cwd()))
    except (SyntaxError, UnicodeDecodeError) as error:
        raise UserError(f"{file} is not Python source: {error}") from None


def digest_of(code: AgentCode) -> str:
    return digest([code.class_name, code.source])


def check_loads(code: AgentCode, timeout: float) -> None:
    """Imports the file, in a process of its own. Raises UserError."""
    process = AgentProcess(code)
    try:
        process.send("load").result(timeout)
    except AgentError as error:
        raise UserError(f"{code.path} can't be loaded. {error}") from None
    except TimeoutError:
        raise UserError(f"{code.path} did not load within {timeout:g} s. Raise --timeout.") from None
    finally:
        process.kill()


def is_registered(player: PlayerVersion) -> bool:
    return copy_of(player).is_file()


def registered_code(player: PlayerVersion) -> AgentCode:
    if not is_registered(player):
        raise UserError(
            f"The code of {player} is not registered on this machine. Register the same file with "
            f"`socialeval player add {shlex.quote(player.name)} --study {shlex.quote(player.study.name)} "
            "--agent FILE.py:CLASS`."
        )
    return AgentCode(**json.loads(copy_of(player).read_text()))


def changed_code(player: PlayerVersion) -> AgentCode | None:
    """What the registered file holds now, if it is still there and differs."""
    if not is_registered(player) or not Path((copy := registered_code(player)).path).is_file():
        return None
    code = read_code(f"{copy.path}:{copy.class_name}")
    return replace(code, folder=copy.folder) if code.source != copy.source else None


def delete_copies(players: Iterable[PlayerVersion]) -> None:
    """Call it before the rows are deleted. The files go once that is committed."""
    for player in players:
        if player.is_code:
            transaction.on_commit(partial(copy_of(player).unlink, missing_ok=True))


def copy_of(player: PlayerVersion) -> Path:
    # A later study may take a deleted one's name, but not its code.
    study = [player.study.slug, player.study.created_at.timestamp()]
    return Path(settings.HOME, "agents", f"{digest([study, player.name, player.code_digest])}.json")
