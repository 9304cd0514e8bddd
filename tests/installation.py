"""Caption Jury as a user runs it: real processes, on a data folder and a database of their own."""

import csv
import io
import json
import os
import secrets
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
import urllib.request
from contextlib import closing
from pathlib import Path

import psycopg

MANAGE = str(Path(__file__).resolve().parents[1] / "manage.py")


def eventually(check, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.2)
    return result


def own_broker():
    """Tests that run side by side each get a Redis database, so that no worker takes another's messages."""
    url, process = os.environ.get("TEST_BROKER_URL", ""), os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]
    return url and f"{url.rpartition('/')[0]}/{process}"


class Installation:
    def __init__(self, folder, like=None):
        """`like` is another installation whose database this one starts with, which saves migrating."""
        self.folder, self.server, self.like = folder, None, like
        self.postgres, self.database = os.environ.get("TEST_DATABASE_URL"), f"test_{secrets.token_hex(6)}"
        self.environment = os.environ | {
            "DJANGO_SETTINGS_MODULE": "captionjury.settings",
            "CAPTIONJURY_HOME": str(folder / "home"),
            "DATABASE_URL": f"{self.postgres.rpartition('/')[0]}/{self.database}" if self.postgres else "",
            "BROKER_URL": own_broker(),
        }

    def __enter__(self):
        template = self.like.database if self.like else "template1"
        self._on_postgres(f"CREATE DATABASE {self.database} TEMPLATE {template}")
        if self.like:
            shutil.copytree(self.like.folder / "home", self.folder / "home")
        return self

    def __exit__(self, *_):
        self.stop()
        self._on_postgres(f"DROP DATABASE {self.database} WITH (FORCE)")

    def _on_postgres(self, statement):
        if self.postgres:
            with psycopg.connect(self.postgres, autocommit=True) as connection:
                connection.execute(statement)

    def attempt(self, *arguments):
        command = [sys.executable, MANAGE, *map(str, arguments)]
        return subprocess.run(
            command, env=self.environment, cwd=self.folder, capture_output=True, text=True, timeout=180
        )

    def run(self, *arguments):
        result = self.attempt(*arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def python(self, code):
        subprocess.run(
            [sys.executable, "-c", code], env=self.environment, cwd=Path(MANAGE).parent, check=True
        )

    def value(self, query):
        """Read straight from the database, which is far quicker than a command."""
        if self.postgres:
            connection = psycopg.connect(self.environment["DATABASE_URL"])
        else:
            connection = sqlite3.connect(self.folder / "home" / "database.sqlite3", timeout=30)
        with closing(connection):
            return connection.execute(query).fetchone()[0]

    def export(self, slug, table):
        return list(csv.DictReader(io.StringIO(self.run("export", slug, table))))

    def start(self, *arguments):
        """Returns what it printed, by label."""
        self.output = self.folder / "server.log"
        with self.output.open("w") as log:
            command = [sys.executable, MANAGE, *arguments, "--port", "0"]
            self.server = subprocess.Popen(
                command, env=self.environment, cwd=self.folder, stdout=log, stderr=log
            )
        eventually(lambda: "Dashboard" in self.output.read_text() or self.server.poll() is not None)
        assert self.server.poll() is None, self.output.read_text()
        lines = (line.split(":", 1) for line in self.output.read_text().splitlines() if line.startswith("  "))
        printed = {label.strip(): value.strip() for label, value in lines}
        self.address = "/".join(printed["Dashboard"].split("/")[:3])
        return printed

    def stop(self):
        if self.server and self.server.poll() is None:
            self.server.send_signal(signal.SIGINT)
            self.server.wait(30)

    def post(self, path, body, token=""):
        headers = {"Content-Type": "application/json", "Authorization": f"Bearer {token}"}
        request = urllib.request.Request(self.address + path, json.dumps(body).encode(), headers)
        with urllib.request.urlopen(request, timeout=90) as reply:
            return json.load(reply)

    def join(self, link):
        body = {"invite": link.strip().rpartition("/")[2], "consent": True, "simulated": True}
        token = self.post("/api/v1/join", body)["token"]
        return lambda *answers: self.post("/api/v1/next", {"answers": answers}, token)
