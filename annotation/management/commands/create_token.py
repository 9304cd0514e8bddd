from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User

from annotation.study.tokens import issue_token
from jobs import commands
from jobs.errors import UserError


class Command(commands.Command):
    help = "Print a new API token for an account. It is shown only this once."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--name", default="command line", help="what the token is for")

    def handle(self, *args: Any, username: str, name: str, **options: Any) -> None:
        if (user := User.objects.filter(username=username).first()) is None:
            raise UserError(f"There is no account called {username!r}. Make one with createsuperuser.")
        self.stdout.write(issue_token(user, name))
