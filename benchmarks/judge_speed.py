"""How much sooner an endpoint's judge ends when it asks several questions at once, on a slow local stand-in.

python -m benchmarks.judge_speed [--questions N] [--delay SECONDS]
"""

import argparse
import io
import json
import os
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import django
from django.core.management import call_command
from PIL import Image

from captionjury.home import make_home

VERDICT = json.dumps({"score": 50, "reason": "Simulated."})
REPLY = json.dumps({"choices": [{"message": {"content": VERDICT}}]}).encode()


class StandIn(BaseHTTPRequestHandler):
    delay = 0.0

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(self.delay)
        self.send_response(200)
        self.send_header("Content-Length", str(len(REPLY)))
        self.end_headers()
        self.wfile.write(REPLY)

    def log_message(self, *_: Any) -> None:
        pass


def command(*arguments: object) -> None:
    call_command(*map(str, arguments), stdout=io.StringIO(), stderr=io.StringIO())


def job_seconds(folder: Path, at_once: int) -> float:
    from jobs.models import Job

    slug = f"at-once-{at_once}"
    os.environ["CAPTIONJURY_JUDGE_CONCURRENCY"] = str(at_once)
    command("create_study", slug)
    command("import_items", slug, folder / "items.csv", "--images", folder)
    command("judge", slug, "--source", "image")
    job = Job.objects.filter(kind="judge").latest("pk")
    assert job.started_at and job.finished_at
    return (job.finished_at - job.started_at).total_seconds()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=100)
    parser.add_argument("--delay", type=float, default=0.5)
    given = parser.parse_args()
    StandIn.delay = given.delay
    with tempfile.TemporaryDirectory() as home, ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        os.environ.update(
            CAPTIONJURY_HOME=home,
            CAPTIONJURY_ENCODER="none",
            CAPTIONJURY_JUDGE_URL=f"http://127.0.0.1:{server.server_port}/v1",
            CAPTIONJURY_JUDGE_MODEL="stand-in",
            CAPTIONJURY_JUDGE_KEY="",
            CAPTIONJURY_JUDGE_PER_MINUTE="1000000",
            DJANGO_SETTINGS_MODULE="captionjury.settings",
            DATABASE_URL="",
            BROKER_URL="",
        )
        make_home()
        django.setup()
        command("migrate")
        folder = Path(home)
        Image.new("RGB", (500, 375), "gray").save(folder / "photo.png")
        rows = [f"photo.png,Caption {n},3" for n in range(given.questions)]
        (folder / "items.csv").write_text("\n".join(["image,caption,rating_1", *rows]))
        for at_once in (1, 4, 16):
            print(f"{at_once} at once: {job_seconds(folder, at_once):.1f} s")
        server.shutdown()


if __name__ == "__main__":
    main()
