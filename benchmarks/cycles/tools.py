"""Each tool in the race: how it is started on the pairs, answered, and read back from its own files."""

import csv
import itertools
import json
import re
import secrets
import sqlite3
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from benchmarks.cycles import jury
from benchmarks.cycles.driving import Annotator, Client, Refused
from benchmarks.flickr import FOLDER, expert_items
from benchmarks.processes import Site, free_port


class Pair(NamedTuple):
    image: str
    a: str
    b: str


def expert_pairs() -> list[Pair]:
    """Every two captions of one image in Flickr8k-Expert."""
    by_image = expert_items().groupby("image", sort=False)["caption"]
    return [Pair(image, *two) for image, texts in by_image for two in itertools.combinations(texts, 2)]


class Tool:
    name: str

    def __init__(self, site: Site, pairs: list[Pair], environments: Path) -> None:
        self.site, self.pairs, self.environments, self.port = site, pairs, environments, free_port()

    def start(self) -> None:
        raise NotImplementedError

    def join(self) -> Annotator:
        raise NotImplementedError

    def stored(self) -> list[str]:
        """Named as in `Annotator.acknowledged`."""
        raise NotImplementedError

    def over_dealt(self) -> int | None:
        """None where no question has a quota."""
        return None


class CaptionJury(Tool):
    name = "Caption Jury"

    def start(self) -> None:
        self.fill()
        self.port = self.site.serve()

    def fill(self) -> None:
        """Make the study, with the pairs as its list of questions."""
        # The default of three answers a pair would run out before the clock does.
        self.invite = jury.create_study(
            self.site, tasks=["same_image"], selection="fixed", audit_share=0, answers_per_question=5
        )
        items = {key: at for at, key in enumerate({(p.image, text): 0 for p in self.pairs for text in p[1:]})}
        tables: dict[str, list[tuple[object, ...]]] = {
            "items": [("id", "image", "caption"), *((at, *key) for key, at in items.items())],
            "questions": [
                ("item_a", "item_b"),
                *((items[p.image, p.a], items[p.image, p.b]) for p in self.pairs),
            ],
        }
        for name, rows in tables.items():
            with (self.site.folder / f"{name}.csv").open("w", newline="") as file:
                csv.writer(file).writerows(rows)
        self.site.run("import_items", jury.SLUG, "items.csv", "--images", FOLDER)
        self.site.run("import_questions", jury.SLUG, "questions.csv")

    def join(self) -> Annotator:
        return jury.Juror(self.port, self.invite)

    def stored(self) -> list[str]:
        return jury.stored(self.site)

    def over_dealt(self) -> int:
        return jury.over_dealt(self.site)


class Floor(Tool):
    name = "Floor: one commit"
    flags: tuple[str, ...] = ()

    class Visitor:
        def __init__(self, port: int) -> None:
            self.client, self.acknowledged = Client(port), list[str]()

        def cycle(self) -> None:
            self.client.post("/", answer := secrets.token_hex(12))
            self.acknowledged.append(answer)

    def start(self) -> None:
        command = [sys.executable, "-m", "benchmarks.cycles.floor", self.port, *self.flags]
        self.site.start("floor", command, self.port)

    def join(self) -> Annotator:
        return self.Visitor(self.port)

    def stored(self) -> list[str]:
        with jury.database(self.site) as db:
            return [answer for (answer,) in db.execute("SELECT answer FROM floor")]


class BatchedFloor(Floor):
    name, flags = "Floor: shared commits", ("--batches",)


class Peer(Tool):
    """A peer saves with one request and shows the next question with others."""

    class Visitor:
        def __init__(self, tool: "Peer") -> None:
            self.tool, self.client, self.acknowledged = tool, Client(tool.port), list[str]()
            self.name, self.saved = f"{secrets.token_hex(4)}@example.com", False
            tool.register(self.client, self.name, secrets.token_urlsafe(12))
            self.item = tool.next(self.client, None)

        def cycle(self) -> None:
            if not self.saved:
                self.tool.save(self.client, self.item)
                self.acknowledged.append(f"{self.name} {self.item}")
                self.saved = True
            self.item, self.saved = self.tool.next(self.client, self.item), False

    def join(self) -> Annotator:
        return self.Visitor(self)

    def register(self, client: Client, name: str, password: str) -> None:
        raise NotImplementedError

    def save(self, client: Client, item: str) -> None:
        raise NotImplementedError

    def next(self, client: Client, item: str | None) -> str:
        raise NotImplementedError


class LabelStudio(Peer):
    name, project = "Label Studio 1.23.2", None
    LAYOUT = """<View><Image name="image" value="$image"/><Text name="a" value="$a"/><Text name="b" value="$b"/>
        <Pairwise name="better" toName="a,b"/></View>"""

    def start(self) -> None:
        program = self.environments / "label-studio/bin/label-studio"
        self.site.start(
            "label-studio",
            [program, "start", "--no-browser", "--internal-host", "127.0.0.1", "-p", self.port],
            self.port,
            DJANGO_SETTINGS_MODULE="core.settings.label_studio",
            PYTHONPATH="",
            LABEL_STUDIO_BASE_DATA_DIR=str(self.site.folder),
            COLLECT_ANALYTICS="false",
            SENTRY_DSN="",
            FRONTEND_SENTRY_DSN="",
            LATEST_VERSION_CHECK="false",
        )

    def register(self, client: Client, name: str, password: str) -> None:
        client.call("GET", "/user/signup/")
        client.form("/user/signup/", email=name, password=password)
        if self.project is None:
            self.project = client.post("/api/projects/", {"title": "bench", "label_config": self.LAYOUT})[
                "id"
            ]
            client.post(f"/api/projects/{self.project}/import", [{"data": p._asdict()} for p in self.pairs])

    def save(self, client: Client, item: str) -> None:
        result = {
            "from_name": "better",
            "to_name": "better",
            "type": "pairwise",
            "value": {"selected": "left"},
        }
        client.post(f"/api/tasks/{item}/annotations", {"result": [result], "lead_time": 4})

    def next(self, client: Client, item: str | None) -> str:
        return str(client.post(f"/api/dm/actions?id=next_task&project={self.project}", {})["id"])

    def stored(self) -> list[str]:
        query = "SELECT u.email, a.task_id FROM task_completion a JOIN htx_user u ON u.id = a.completed_by_id"
        with closing(sqlite3.connect(self.site.folder / "label_studio.sqlite3")) as db:
            return [f"{name} {item}" for name, item in db.execute(query)]

    def over_dealt(self) -> int:
        return sum(count > 1 for count in Counter(each.split()[1] for each in self.stored()).values())


class Potato(Peer):
    name = "Potato 2.12.1"
    ITEM = re.compile(rb'<input[^>]* id="instance_id"[^>]* value="([^"]+)"')

    def start(self) -> None:
        scheme = {"annotation_type": "pairwise", "name": "better", "items_key": "captions"}
        config = {
            "annotation_task_name": "bench",
            "task_dir": ".",
            "output_annotation_dir": "answers",
            "data_files": ["items.jsonl"],
            "item_properties": {"id_key": "id", "text_key": "image"},
            "user_config": {"allow_all_users": True, "users": []},
            "annotation_schemes": [scheme | {"description": "Which caption is better?"}],
        }
        rows = ({"id": str(at), "image": p.image, "captions": p[1:]} for at, p in enumerate(self.pairs))
        (self.site.folder / "items.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        (self.site.folder / "potato.yaml").write_text(json.dumps(config))  # JSON is YAML too
        command = [self.environments / "potato/bin/potato", "start", "potato.yaml", "--host", "127.0.0.1"]
        self.site.start("potato", [*command, "-p", self.port], self.port, PYTHONPATH="")

    def register(self, client: Client, name: str, password: str) -> None:
        client.form("/register", **{"email": name, "pass": password})

    def save(self, client: Client, item: str) -> None:
        reply = client.post(
            "/updateinstance", {"instance_id": item, "annotations": {"better:selection": "A"}}
        )
        if reply["status"] != "success":
            raise Refused("not saved")

    def next(self, client: Client, item: str | None) -> str:
        if item is not None:
            # Potato's own page sends this header. Without it the next page is rendered twice.
            headers = {"Content-Type": "application/json", "X-Potato-Navigation": "1"}
            body = json.dumps({"action": "next_instance", "instance_id": item}).encode()
            client.call("POST", "/annotate", body, **headers)
        found = self.ITEM.search(client.call("GET", "/"))
        if found is None or found[1].decode() == item:
            raise Refused("no new question")
        return found[1].decode()

    def stored(self) -> list[str]:
        states = (
            json.loads(each.read_bytes()) for each in self.site.folder.glob("answers/*/user_state.json")
        )
        return [
            f"{state['user_id']} {item}"
            for state in states
            for item, labels in state["instance_id_to_label_to_value"].items()
            if labels
        ]


TOOLS = {"jury": CaptionJury, "floor": Floor, "potato": Potato, "label-studio": LabelStudio}
