from django.contrib.auth.management.commands import changepassword

from socialeval.management.base import SocialevalCommand


class Command(SocialevalCommand, changepassword.Command):
    """Django's command, on a prepared database and listed by `socialeval --help`."""

    help = "Set an account's password, which also unlocks it."
