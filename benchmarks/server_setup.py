"""Run docker-compose.yml's own commands and settings as local processes, and take a study through them.

    python -m benchmarks.server_setup --weed PATH [--encoder NAME] [--screenshots DIR]

Two web servers and two `train` workers stand behind the file's nginx. Every process has an empty data folder
of its own, so they share only PostgreSQL, Redis and a SeaweedFS bucket. It stops at the first broken promise.
"""

import argparse
import csv
import io
import json
import re
import secrets
import shlex
import shutil
import ssl
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPConnection, HTTPMessage, HTTPSConnection
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

import boto3
import numpy as np
import psycopg
from botocore.exceptions import BotoCoreError, ClientError
from PIL import Image
from playwright.sync_api import sync_playwright
from urllib3 import encode_multipart_formdata

from benchmarks.compose import read_compose, start_nginx, swapped
from benchmarks.processes import Process, Site, free_port, listens, until
from benchmarks.servers import start_postgres

IMAGES, BUCKET, PARTICIPANT = 40, "captionjury", "worker-Q7"
PAGES = """/ /new-study/ /import-bundle/ /tokens/ /jobs/ /jobs/1/ /server/ /admin/ /admin/auth/user/
    /admin/auth/user/1/change/ /admin/auth/user/add/ /admin/axes/accessattempt/ /admin/annotation/study/ /nowhere"""
STUDY_PAGES = "upload/ preview/ settings/ report/ people/ models/ simulate/ experiments/ bundle/"


def holds(promise: str, kept: object, seen: object = "") -> None:
    if not kept:
        raise AssertionError(f"Broken: {promise}. {seen}")
    print(f"ok  {promise}", flush=True)


def start_bucket(site: Site, weed: str) -> dict[str, str]:
    """Returns the lines for .env."""
    key, secret, port = secrets.token_hex(10), secrets.token_urlsafe(30), free_port()
    identity = {
        "name": "jury",
        "credentials": [{"accessKey": key, "secretKey": secret}],
        "actions": ["Admin"],
    }
    (site.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    (data := site.folder / "seaweed").mkdir()
    flags: dict[str, object] = {
        "dir": data,
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "s3.ip.bind": "127.0.0.1",
    }
    for part in ("master", "volume", "filer", "s3"):
        flags |= {f"{part}.port": free_port(), f"{part}.port.grpc": free_port()}
    flags |= {"s3": "true", "s3.port": port, "s3.config": "s3.json", "s3.port.iceberg": 0}
    flags |= {"master.telemetry": "false", "master.volumeSizeLimitMB": 64, "volume.preStopSeconds": 0}
    site.start("seaweed", [weed, "server", *(f"-{name}={value}" for name, value in flags.items())], port)
    endpoint = f"http://127.0.0.1:{port}"
    store = boto3.client(
        "s3", "us-east-1", endpoint_url=endpoint, aws_access_key_id=key, aws_secret_access_key=secret
    )

    def made() -> object:
        with suppress(BotoCoreError, ClientError):
            return store.create_bucket(Bucket=BUCKET)
        return None

    until(made, "the bucket")
    return {
        "CAPTIONJURY_S3_BUCKET": BUCKET,
        "CAPTIONJURY_S3_ENDPOINT": endpoint,
        "AWS_ACCESS_KEY_ID": key,
        "AWS_SECRET_ACCESS_KEY": secret,
    }


class Deployment:
    """The compose file's services, with loopback ports in place of its host names."""

    def __init__(self, site: Site, weed: str, encoder: str) -> None:
        self.site, self.port, self.plain_port = site, free_port(), free_port()
        self.address = f"https://127.0.0.1:{self.port}"
        self.dotenv = start_bucket(site, weed) | {
            "POSTGRES_PASSWORD": secrets.token_urlsafe(16),
            "CAPTIONJURY_SECRET_KEY": secrets.token_urlsafe(50),
            "CAPTIONJURY_URL": self.address,
            "CAPTIONJURY_PROXIES": "127.0.0.1",
            "CAPTIONJURY_ENCODER": encoder,
            "WEB_PROCESSES": "1",
            "TRAIN_WORKERS": "2",
        }
        compose = read_compose(self.dotenv)
        services = compose["services"]
        self.database = start_postgres(site, *(flag[2:] for flag in services["postgres"]["command"][1:]))[1]
        with psycopg.connect(self.database, autocommit=True) as database:
            database.execute("CREATE USER captionjury")
            database.execute("CREATE DATABASE captionjury OWNER captionjury")
        self.database = self.database.removesuffix("postgres") + "captionjury"
        port = free_port()
        self.redis = site.start(
            "redis", [*services["redis"]["command"], "--bind", "127.0.0.1", "--port", port], port
        )
        variables = services["web"]["environment"]
        where = self.database.partition("@")[2].partition("/")[0]
        site.environment |= variables | {
            "DATABASE_URL": swapped(variables["DATABASE_URL"], {"@postgres/": f"@{where}/"}),
            "BROKER_URL": swapped(variables["BROKER_URL"], {"redis:6379": f"127.0.0.1:{port}"}),
        }
        # All at once on an empty database, so they race to migrate it.
        self.apps: dict[str, Process] = {}
        webs = [free_port(), free_port()]
        for number, port in enumerate(webs, 1):
            changes = {"0.0.0.0": "127.0.0.1", "8000": str(port)}
            self._start(f"web-{number}", swapped(services["web"]["command"], changes))
        for name in ("select", "train", "general"):
            for number in range(1, int(services[name].get("scale", 1)) + 1):
                # A worker signs nothing, so it is not told the key.
                self._start(f"{name}-{number}", services[name]["command"], CAPTIONJURY_SECRET_KEY="")
        until(lambda: all(map(listens, webs)), f"the web servers; see {site.folder}")
        self._start_nginx(compose, webs)

    def _start(self, name: str, command: str, **variables: str) -> None:
        arguments, home = self.site.command(*shlex.split(command)[1:]), self.site.folder / f"home-{name}"
        self.apps[name] = self.site.start(name, arguments, 0, None, CAPTIONJURY_HOME=str(home), **variables)

    def _start_nginx(self, compose: dict[str, Any], webs: list[int]) -> None:
        folder = self.site.folder
        certify = """openssl req -x509 -newkey rsa:2048 -nodes -days 1 -keyout privkey.pem -out fullchain.pem
            -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"""
        subprocess.run(certify.split(), cwd=folder, check=True, capture_output=True)
        self.tls = ssl.create_default_context(cafile=folder / "fullchain.pem")
        changes = {
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "/etc/letsencrypt/live/captionjury": str(folder),
        }
        start_nginx(self.site, compose, webs, self.plain_port, changes)

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        with psycopg.connect(self.database) as database:
            return database.execute(query).fetchall()


class Reply(NamedTuple):
    status: int
    headers: HTTPMessage
    body: bytes


class Caller:
    """One connection through nginx, kept alive."""

    def __init__(self, deployment: Deployment, token: str = "", source: str = "127.0.0.1") -> None:
        self.token = token
        self.link = HTTPSConnection(
            "127.0.0.1", deployment.port, timeout=120, source_address=(source, 0), context=deployment.tls
        )

    def send(self, path: str, body: bytes | None = None, headers: dict[str, str] | None = None) -> Reply:
        headers = {"Authorization": f"Bearer {self.token}", **(headers or {})}
        self.link.request("GET" if body is None else "POST", path, body, headers)
        reply = self.link.getresponse()
        return Reply(reply.status, reply.headers, reply.read())

    def api(self, route: str, data: object = None, **files: tuple[str, bytes]) -> Any:
        body, kind = None if data is None else json.dumps(data).encode(), "application/json"
        if files:
            body, kind = encode_multipart_formdata(files)
        reply = self.send(f"/api/v1/{route}", body, {"Content-Type": kind})
        if reply.status >= 300:
            raise AssertionError(f"{route} gave {reply.status}: {reply.body[:500]!r}")
        return json.loads(reply.body)

    def finish(self, job: dict[str, Any]) -> str:
        until(lambda: self.api(f"jobs/{job['id']}")["state"] not in ("queued", "running"), "a job", 600)
        if (job := self.api(f"jobs/{job['id']}"))["state"] != "done":
            raise AssertionError(job["message"])
        return job["message"]

    def answer(self, questions: list[dict[str, Any]]) -> dict[str, Any]:
        """As one who prefers the caption that says "good"."""
        answers = []
        for question in questions:
            left, right = ("good" in side["caption"] for side in question["sides"])
            value = "tie" if left == right else "left" if left else "right"
            answers.append({"ticket": question["ticket"], "values": {"match": value}, "ms": 2500})
        return self.api("next", {"answers": answers})


def items() -> dict[str, tuple[str, bytes]]:
    table, zipped, random = ["image,caption"], io.BytesIO(), np.random.default_rng(0)
    with zipfile.ZipFile(zipped, "w") as archive:
        for number in range(IMAGES):
            with archive.open(f"{number}.png", "w") as file:
                Image.fromarray(random.integers(0, 256, (240, 320, 3), np.uint8)).save(file, "PNG")
            table += [
                f"{number}.png,a {word} caption {number} {n}" for word in ("good", "bad") for n in range(8)
            ]
    return {"file": ("items.csv", "\n".join(table).encode()), "images": ("images.zip", zipped.getvalue())}


def run_crowd(deployment: Deployment, invite: str, size: int) -> tuple[list[Caller], int]:
    """Everyone joins and stays connected, then answers twice. Returns them, and how many answers were saved."""

    def join(_: int) -> Caller:
        person = Caller(deployment)
        person.token = person.api("join", {"invite": invite, "consent": True, "simulated": True})["token"]
        return person

    def work(person: Caller) -> int:
        socket, reply, saved = person.link.sock, person.answer([]), 0
        for _ in range(2):
            reply = person.answer(reply["questions"][:1])
            saved += len(reply["saved"])
        return saved if person.link.sock is socket else 0

    with ThreadPoolExecutor(8) as pool:
        people = [*pool.map(join, range(size))]
        saved = sum(pool.map(work, people))
    holds(
        f"{size} simulated annotators saved {saved:,} answers, each on one connection",
        saved == 2 * size,
        saved,
    )
    return people, saved


def run_study(deployment: Deployment, admin: Caller, annotators: int) -> tuple[str, Caller, str]:
    """Returns the invitation code, an annotator, and an image's address."""
    admin.api("studies", {"slug": "pilot", "settings": {"tasks": ["same_image"]}})
    holds(f"upload: {admin.finish(admin.api('studies/pilot/imports', **items()))}", True)
    invite = admin.api("studies/pilot")["invitation"].rpartition("/")[2]
    people, saved = run_crowd(deployment, invite, annotators)
    image = people[-1].answer([])["questions"][0]["sides"][0]["image"]
    shown = {Image.open(io.BytesIO(Caller(deployment).send(image).body)).size for _ in range(8)}
    holds("a signed image comes from the bucket", shown == {(320, 240)}, shown)

    admin.link.close()
    for job in [admin.api("studies/pilot/models", {"seed": seed}) for seed in range(4)]:
        admin.finish(job)
    trainers = deployment.rows("SELECT DISTINCT worker FROM jobs_job WHERE queue = 'train'")
    holds("both train workers took jobs", len(trainers) == 2, trainers)
    model = np.load(io.BytesIO(admin.send("/api/v1/studies/pilot/models/1.npz").body))
    holds("a trained model downloads", len(model["scores"]) == 16 * IMAGES)
    exported = csv.DictReader(
        io.StringIO(admin.send("/api/v1/studies/pilot/exports/answers.csv").body.decode())
    )
    holds(f"the export has the {saved:,} answers", (count := len([*exported])) == saved, count)
    admin.finish(job := admin.api("studies/pilot/bundle", {"images": True}))
    bundle = zipfile.ZipFile(io.BytesIO(admin.send(f"/api/v1/jobs/{job['id']}/file").body))
    holds("a worker's bundle has every image", sum(".jpg" in name for name in bundle.namelist()) == IMAGES)
    failed = deployment.rows("SELECT title, message FROM jobs_job WHERE state = 'failed'")
    holds("no job failed", not failed, failed)
    return invite, people[-1], image


def check_https(deployment: Deployment, password: str) -> None:
    plain = HTTPConnection("127.0.0.1", deployment.plain_port, timeout=30)
    plain.request("GET", "/login/")
    holds("HTTP leads to HTTPS", plain.getresponse().headers["Location"] == "https://127.0.0.1/login/")
    page = Caller(deployment).send("/login/")
    holds(
        "HSTS, and a secure cookie",
        page.headers["Strict-Transport-Security"] and "Secure" in page.headers["Set-Cookie"],
    )
    csrf = page.headers["Set-Cookie"].partition(";")[0].partition("=")[2]

    def log_in(source: str, path: str, password: str) -> int:
        form = urlencode({"username": "admin", "password": password, "csrfmiddlewaretoken": csrf}).encode()
        headers = {
            "Content-Type": "application/x-www-form-urlencoded",
            "Cookie": f"csrftoken={csrf}",
            "Origin": deployment.address,
            "X-Forwarded-For": "127.0.0.99",
        }
        return Caller(deployment, source=source).send(path, form, headers).status

    tries = [log_in("127.0.0.2", path, "mistyped") for path in ("/login/", "/admin/login/") * 3]
    tries += [log_in(source, "/login/", password) for source in ("127.0.0.2", "127.0.0.3")]
    holds("five failed logins shut out that address alone", tries == [200] * 4 + [429] * 3 + [302], tries)
    seen = deployment.rows("SELECT DISTINCT host(ip_address) FROM axes_accessattempt")
    holds("the address is the sender's, not the proxy's or one it claims", seen == [("127.0.0.2",)], seen)
    holds("check --deploy is clean", "no issues (0 silenced)" in deployment.site.run("check", "--deploy"))


def check_pages(deployment: Deployment, password: str, invite: str, screenshots: Path | None) -> None:
    paths = [*PAGES.split(), *(f"/studies/pilot/{page}" for page in ["", *STUDY_PAGES.split()])]
    violations: list[str] = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=deployment.address, ignore_https_errors=True)
        page.on(
            "console", lambda line: violations.append(line.text) if "Content Security" in line.text else None
        )
        page.goto("/login/")
        page.fill("[name=username]", "admin")
        page.fill("[name=password]", password)
        page.click("button.primary")
        for path in paths:
            reply = page.goto(path)
            if not reply or reply.status != (404 if path == "/nowhere" else 200):
                raise AssertionError(f"{path} gave {reply and reply.status}.")
        page.goto("/server/")
        holds(
            "the server page shows four workers, and devices",
            page.locator(".jobs li").count() == 4 and re.search("Device: (cpu|cuda|mps)", page.content()),
        )
        for width in (1100, 360) if screenshots else ():
            page.set_viewport_size({"width": width, "height": 700})
            page.screenshot(path=f"{screenshots}/server-{width}.png", full_page=True)
        page.goto("/studies/pilot/report/")
        with page.expect_download() as download:
            page.click("a[href*='report.html']")
        download.value.save_as(report := deployment.site.folder / "report.html")
        page.goto(report.as_uri())
        holds(
            "the downloaded report keeps its style",
            page.evaluate("getComputedStyle(document.body).margin") == "0px",
        )
        page.goto(f"/join/{invite}?simulated&PROLIFIC_PID={PARTICIPANT}")
        page.check("#consent")
        page.click("#join button")
        page.wait_for_selector("img[src*='/images/']")
        holds(f"{len(paths) + 3} pages break no content security policy", not violations, violations)
        page.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: '1'}))")
        page.wait_for_timeout(300)
        holds("an inline script is refused", violations)


def check_without_broker(deployment: Deployment, person: Caller) -> None:
    deployment.redis.kill()
    person.link.close()
    ready = person.send("/readyz")
    holds(
        "with Redis killed, /readyz is 200 and says so",
        (ready.status, json.loads(ready.body)["broker"]) == (200, "down"),
    )
    holds("and an answer is saved", person.answer(person.answer([])["questions"][:1])["saved"])
    deployment.redis.start()
    until(lambda: json.loads(person.send("/readyz").body)["status"] == "ok", "the broker")


def check_traces(deployment: Deployment, hidden: list[str]) -> None:
    folder = deployment.site.folder
    logs = {name: process.log.read_text() for name, process in deployment.apps.items()}
    served = Counter(
        name for name, log in logs.items() for line in log.splitlines() if "/api/v1/next" in line
    )
    holds(f"both web servers took answers: {dict(served)}", len(served) == 2)
    lines = [line for log in logs.values() for line in log.splitlines()]
    odd = [line for line in lines if not line.startswith("{") or "message" not in json.loads(line)]
    holds(f"all {len(lines):,} log lines are JSON", not odd, odd[:10])
    hidden += ["127.0.0.2"]
    hidden += [value for name, value in deployment.dotenv.items() if "SECRET" in name or "PASSWORD" in name]
    everything = "\n".join([*lines, (folder / "nginx.log").read_text()])
    holds(
        "no log has a token, code, id, password or client's address",
        not [each for each in hidden if each in everything],
    )
    migrated = sum("Preparing the database" in line for line in lines)
    holds(f"one of {len(logs)} processes that started together migrated", migrated == 1, migrated)
    kept = {path.name for path in folder.glob("home-*/**/*") if path.suffix != ".lock"}
    holds("no data folder holds data", kept <= {"secret-key", "address"}, kept)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--weed", default=shutil.which("weed"), help="SeaweedFS's program")
    parser.add_argument("--encoder", default="none")
    parser.add_argument("--annotators", type=int, default=500)
    parser.add_argument("--screenshots", type=Path, help="a folder for pictures of the server page")
    options = parser.parse_args()
    if not (options.weed and shutil.which("nginx") and shutil.which("chromium")):
        sys.exit("This needs nginx and chromium on PATH, and SeaweedFS's `weed` there or in --weed.")
    folder, began = Path(tempfile.mkdtemp(prefix="captionjury-server-")), time.monotonic()
    folder.chmod(0o755)
    print(f"Logs stay in {folder} if this fails.", file=sys.stderr)
    with Site(folder, AWS_EC2_METADATA_DISABLED="true") as site:
        deployment, password = Deployment(site, options.weed, options.encoder), secrets.token_urlsafe(12)
        site.environment["DJANGO_SUPERUSER_PASSWORD"] = password
        holds("a new server has no account", not deployment.rows("SELECT 1 FROM auth_user"))
        site.run("createsuperuser", "--noinput", "--username=admin", "--email=admin@example.org")
        admin = Caller(deployment, site.run("create_token", "admin").split()[-1])
        until(lambda: deployment.rows("SELECT COUNT(*) FROM jobs_worker") == [(4,)], "the workers")
        invite, person, image = run_study(deployment, admin, options.annotators)
        check_https(deployment, password)
        check_pages(deployment, password, invite, options.screenshots)
        check_without_broker(deployment, person)
        check_traces(deployment, [password, admin.token, person.token, invite, image[-43:], PARTICIPANT])
    shutil.rmtree(folder)
    print(f"Every promise held, in {time.monotonic() - began:.0f} s.")


if __name__ == "__main__":
    main()
