"""What all commands share: a prepared database, and a one-line cause for a mistake."""

import sys
from argparse import ArgumentParser, ArgumentTypeError
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import DatabaseError

from socialeval.database import prepare_database


class SocialevalCommand(BaseCommand):
    """A ValueError raised anywhere below is a user's mistake. `--traceback` shows where it came from."""

    needs_database = True
    requires_system_checks = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }

    def execute(self, *args: Any, **options: Any) -> Any:
        # Progress goes to standard error, and should not look like a failure.
        self.stderr.style_func = None
        try:
            if self.needs_database:
                prepare_database()
            return super().execute(*args, **options)
        except BrokenPipeError:
            sys.exit(1)
        except (ValueError, OSError) as error:
            raise CommandError(_one_line(error)) from error
        except DatabaseError as error:
            raise CommandError(f"The database failed: {_one_line(error)}") from error
        except KeyboardInterrupt:
            raise CommandError("Interrupted. What was stored is kept.", returncode=130) from None


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())


def add_study_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--study", required=True, metavar="S", help="the study's name")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"must be a whole number of 1 or more, not {text!r}")
    return int(text)
