"""A local stand-in for an OpenAI-compatible endpoint, and a study for it to judge."""

import csv
import io
import json
import re
from contextlib import suppress
from http.server import BaseHTTPRequestHandler

from annotation.models import Reference
from tests.factories import command, exported, make_study

KEY = "sk-made-up-7Hq2ZxW9mK4vB8rT"


def completion(content, ending="stop", usage=None, **message):
    choice = {"message": {"content": content, **message}, "finish_reason": ending}
    return 200, {}, json.dumps({"choices": [choice], "usage": usage})


def error(status, message, headers=None, **fields):
    return status, headers or {}, json.dumps({"error": {"message": message, **fields}})


def true_verdict(body):
    """It knows that a higher caption number is better: 0, 25 and 50 are 1, 2 and 3 on a scale to 5."""
    seen = [25 * int(n) for n in re.findall(r"Caption (\d) of image", json.dumps(body))]
    keys = ["score"] if len(seen) == 1 else ["score_1", "score_2"]
    return json.dumps(dict(zip(keys, seen, strict=True)) | {"reason": "By its number."})


def truthful(body):
    return completion(true_verdict(body))


class StandIn(BaseHTTPRequestHandler):
    """Replies from the server's `script`, and then with its `usual`. A reply of None hangs up."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.lock:
            self.server.seen.append({"path": self.path, "key": self.headers["Authorization"], "body": body})
            reply = self.server.script.pop(0) if self.server.script else self.server.usual
        if not (reply := reply(body) if callable(reply) else reply):
            return
        with suppress(ConnectionError):
            self.send_response(reply[0])
            for name, value in (reply[1] | {"Content-Length": len(reply[2].encode())}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply[2].encode())

    def log_message(self, *_):
        pass


def with_references(study):
    Reference.objects.bulk_create(Reference(image=x, text=f"A view of {x.name}") for x in study.images.all())
    return study


def rated_study(write, **config):
    """Six items, each with two earlier ratings."""
    study = with_references(make_study(images=2, **config))
    rows = [
        f"rating_{who},i{i}c{c},,{c + 1},unattributed" for who in (1, 2) for i in (0, 1) for c in range(3)
    ]
    header = "annotator,item_a,item_b,answer,annotator_kind"
    command("import_answers", "pilot", write("\n".join([header, *rows])))
    return study


def judge(*flags):
    return json.loads(command("judge", "pilot", "--format", "json", *flags))


def calls():
    return list(csv.DictReader(io.StringIO(command("judge", "pilot", "--calls"))))


def by_model(study):
    return [row for row in exported(study) if row["annotator_kind"] == "model"]
