"""The `socialeval` command. `python manage.py` is the same program.

Listing the commands loads neither them nor Django, so that it is quick.
"""

import ast
import os
import sys
from pathlib import Path

from socialeval import __version__
from socialeval.common.terminal import guard_output

COMMANDS = Path(__file__).with_name("management") / "commands"
# Loading the protocols would be much of their start.
WITHOUT_PROTOCOLS = ("backup", "model", "token")


def main() -> None:
    if sys.argv[1:] in ([], ["help"], ["--help"], ["-h"]):
        print(_overview())
    elif sys.argv[1:] == ["--version"]:
        print(__version__)
    else:
        _run(sys.argv[1])


def _run(command: str) -> None:
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line, get_commands

    # Idle BLAS threads busy-wait, which would take CPU from live episodes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ["DJANGO_SETTINGS_MODULE"] = "socialeval.settings"
    if command in _own_commands():
        # Before logging takes hold of standard error.
        guard_output()
    try:
        django.setup()
    except ImproperlyConfigured as error:
        sys.exit(f"Error: {error}")
    if command not in (*get_commands(), "help", "version"):
        sys.exit(f"CommandError: There is no command {command!r}. Choose from {', '.join(_own_commands())}.")
    if command not in WITHOUT_PROTOCOLS:
        _warn_of_protocols_left_out()
    execute_from_command_line(["socialeval", *sys.argv[1:]])


def _warn_of_protocols_left_out() -> None:
    # Imported late, since numpy reads its number of threads on import.
    from socialeval.protocols.registry import loading_problems

    for problem in loading_problems():
        print(f"Warning: {problem}", file=sys.stderr)


def _own_commands() -> list[str]:
    """This app's commands. Django's own still run, but are left out of the list so that these stand out."""
    return sorted(path.stem for path in COMMANDS.glob("[a-z]*.py"))


def _overview() -> str:
    lines = [f"  {name:<14} {_help(name).splitlines()[0]}" for name in _own_commands()]
    return "\n".join(["usage: socialeval COMMAND [--help]", "", *lines])


def _help(command: str) -> str:
    """The `help` of the command's class, read from its source."""
    module = ast.parse((COMMANDS / f"{command}.py").read_bytes())
    body = next(
        each.body for each in module.body if isinstance(each, ast.ClassDef) and each.name == "Command"
    )
    text = next(
        each for each in body if isinstance(each, ast.Assign) and ast.unparse(each.targets[0]) == "help"
    )
    return str(ast.literal_eval(text.value))
