"""Run a whole study on Flickr8k-Expert through an installed `captionjury`, with simulated annotators.

    python -m benchmarks.whole_study /path/to/bin/captionjury WORK_FOLDER

A work folder that is used again keeps its vectors, so only the first run spends minutes encoding.
"""

import io
import json
import os
import re
import shutil
import subprocess
import sys
import time
import urllib.request
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from playwright.sync_api import expect, sync_playwright
from scipy.stats import spearmanr

from benchmarks import flickr

ANSWERS, IN_BROWSER = 500, 12
# Run inside the installation: waits for the encoder, then saves what only the server may know.
PROBE = """
import json, time, numpy as np
from annotation.images.storage import signed_url
from annotation.models import Study
from captionjury.accounts import reset_admin
from learning import scheduling, vectors
study = Study.objects.get(slug="{slug}")
for _ in range(3600):
    if not scheduling.needs_encoding(study) and not scheduling.needs_round(study):
        break
    time.sleep(1)
parts = vectors.load_vectors(study, vectors.entries(study)).parts
np.savez("vectors.npz", **{{name: part.vectors[part.rows] for name, part in parts.items()}})
urls = {{signed_url(image): image.name for image in study.images.all()}}
print(json.dumps([urls, reset_admin("benchmark")]))
"""


def post(url: str, body: dict[str, Any], token: str = "") -> Any:
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {token}"}
    with urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)) as reply:
        return json.load(reply)


def simulate_annotators(link: str, image_names: dict[str, str], items: pd.DataFrame) -> None:
    """Each draws one of an item's three ratings, and compares by drawing one for each side."""
    address, invite = link.split("/join/")
    ratings = dict(
        zip(zip(items.image, items.caption, strict=True), items[flickr.RATINGS].values, strict=True)
    )
    rng = np.random.default_rng(0)
    for _ in range(10):
        token = post(f"{address}/api/v1/join", {"invite": invite, "consent": True, "simulated": True})[
            "token"
        ]
        reply = post(f"{address}/api/v1/next", {}, token)
        for _ in range(ANSWERS // 10):
            question = reply["questions"][0]
            seen = [
                int(rng.choice(ratings[image_names[s["image"]], s["caption"]])) for s in question["sides"]
            ]
            value = seen[0] if len(seen) == 1 else ("tie", "left", "right")[np.sign(seen[0] - seen[1])]
            answer = {"ticket": question["ticket"], "values": {"match": value}, "ms": rng.lognormal(8.7, 0.4)}
            reply = post(f"{address}/api/v1/next", {"answers": [answer]}, token)
            time.sleep(0.1)


def use_the_browser(link: str, slug: str, login: list[str]) -> str:
    """Give a few arbitrary answers, then retrain from the jobs page. Returns what the job's page says."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{link}?simulated")
        page.check("#consent")
        page.click("text=Start")
        for answered in range(1, IN_BROWSER + 1):
            page.locator(".options button").nth(1).click()
            expect(page.locator("#count")).to_contain_text(f"{answered} of")
        page.goto(f"{link.split('/join/')[0]}/jobs/")
        page.fill("[name=username]", login[0])
        page.fill("[name=password]", login[1])
        page.click("button.primary")
        page.select_option("[name=study]", slug)
        page.click("button.primary")
        page.wait_for_selector(".badge.done", timeout=120_000)
        return page.inner_text("#live")


def main(program: str, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    os.chdir(folder)
    os.environ["CAPTIONJURY_HOME"] = str(folder / "data")

    def run(*arguments: str) -> str:
        return subprocess.run([program, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout

    slug, items = f"flickr-{int(time.time())}", flickr.expert_items()
    with subprocess.Popen([program, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout and re.search("is running", server.stdout.readline())
            link = run("create_study", slug, "--scale", "1-4").split()[-1]
            began = time.monotonic()
            print(run("import_items", slug, str(flickr.FOLDER / "expert.csv")), end="")
            image_names, login = json.loads(run("shell", "-v0", "-c", PROBE.format(slug=slug)))
            print(f"Imported and encoded in {time.monotonic() - began:.0f} s")
            with np.load("vectors.npz") as ours:
                for name, part in flickr.reference_vectors(items).parts.items():
                    theirs = part.vectors[part.rows].astype(float)
                    cosines = (ours[name] * theirs).sum(1) / np.linalg.norm(theirs, axis=1)
                    cosines = cosines[np.unique(part.rows, return_index=True)[1]]
                    print(
                        f"Cosine of {name}s to the reference: mean {cosines.mean():.5f}, lowest "
                        f"{cosines.min():.5f}, {(cosines < 0.999).sum()} of {len(cosines)} below 0.999"
                    )
            simulate_annotators(link, image_names, items)
            print(use_the_browser(link, slug, login))
            answers, scores, exported = (
                pd.read_csv(io.StringIO(run("export", slug, table)), low_memory=False)
                for table in ("answers", "scores", "items")
            )
            print(answers[answers.annotator_kind == "simulated"].groupby(["origin", "task"]).size())
            joined = scores.merge(exported, on="id")
            print(
                f"Spearman to the mean, {len(joined)} items: {spearmanr(joined.score, joined.truth)[0]:.4f}"
            )
            print("Report:", json.loads(run("report", slug, "--format", "json"))["answers"])
        finally:
            server.terminate()


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]).resolve())
