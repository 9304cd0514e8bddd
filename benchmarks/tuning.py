"""Tune SmolVLM-256M on Flickr8k images with each method, and set the results beside a better prompt.

python -m benchmarks.tuning FOLDER [--chart FILE.svg] [flags of `tune`]

Two runs go side by side, a thread each, through the commands that a user runs. One that has finished in FOLDER is not
made again. FOLDER keeps every held-out caption, and the tables are computed from those.
"""

import argparse
import base64
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import django
import numpy as np

from analysis.drawing import ACCENT, svg_address
from benchmarks.flickr import FOLDER
from captioning.core.changes import paired_change
from captioning.tuning.defaults import METHOD_NAMES

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MANAGE = Path(__file__).resolve().parents[1] / "manage.py"
STUDY = "flickr"
#: With more patience than there are checks, no run stops early.
BUDGET = (
    "--steps 20 --batch 4 --rate 0.0005 --epochs 2 --every 10 --patience 99 "
    "--training 80 --validation 16 --heldout 60 --seed 0"
)
PLAIN, PROMPTED = "Untuned", "Better prompt"
_STYLES = {"dico": ("o-", ACCENT), "scst": ("s--", "#d97706"), "ppo": ("^-.", "#0f766e")}

Result = dict[str, Any]
#: Each figure's value on each held-out image.
Figures = dict[str, np.ndarray]


def command(*arguments: object) -> str:
    line = [sys.executable, str(MANAGE), *map(str, arguments)]
    return subprocess.run(line, check=True, stdout=subprocess.PIPE, text=True).stdout


def tune(folder: Path, flags: list[str], method: str) -> Result:
    if not (path := folder / f"{method}.json").exists():
        output = ("--format", "json", "--output", folder / f"{method}.zip")
        path.write_text(command("tune", STUDY, "--method", method, *flags, *output))
    return json.loads(path.read_text())


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|")


def print_head(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def print_means(title: str, systems: dict[str, Any]) -> None:
    names = list(next(iter(systems.values())))
    print_head(title, *names)
    for system, figures in systems.items():
        print_row(system, *(f"{np.mean(figures[name]):.3f}" for name in names))


def print_changes(systems: dict[str, Figures], baseline: str) -> None:
    print_head(f"Change from: {baseline} (95% interval)", *systems[baseline])
    for system, figures in systems.items():
        if system not in (PLAIN, baseline):
            changes = [paired_change(before, figures[name]) for name, before in systems[baseline].items()]
            cell = "{change:+.3f} ({ci95[0]:+.3f} to {ci95[1]:+.3f})"
            print_row(system, *(cell.format(**each) for each in changes))


def chart(results: dict[str, Result], prompted: dict[str, float], axes: "Axes") -> None:
    figure, names = (
        axes.figure.figure,
        [results["dico"]["reward"], results["dico"]["stop_on"], "CIDEr", "Words"],
    )
    axes.remove()
    figure.set_layout_engine("constrained")
    figure.set_size_inches(2.4 * len(names), 2.9)
    for name, panel in zip(names, figure.subplots(1, len(names)), strict=True):
        for method, result in results.items():
            steps = [check["step"] for check in result["checks"]]
            values = [check["figures"][name] for check in result["checks"]]
            style, colour = _STYLES[method]
            panel.plot(steps, values, style, color=colour, markersize=4, label=METHOD_NAMES[method])
        panel.axhline(prompted[name], color="#64748b", linestyle=":", label="Untuned, better prompt")
        panel.set(title=name.partition(" (")[0], xlabel="Step", xticks=steps)
    figure.legend(*panel.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--chart", type=Path)
    given, flags = parser.parse_known_args()
    home = given.folder.resolve() / "home"
    os.environ.update(CAPTIONJURY_HOME=str(home), DATABASE_URL="", BROKER_URL="", OMP_NUM_THREADS="1")
    os.environ["DJANGO_SETTINGS_MODULE"] = "captionjury.settings"
    if not home.exists():
        command("create_study", STUDY)
        command("import_items", STUDY, FOLDER / "expert.csv")
        command("import_references", STUDY, FOLDER / "references.csv")
    django.setup()
    from benchmarks.tuning_prompts import Images  # it needs Django set up

    with ThreadPoolExecutor(2) as pool:
        # The slowest goes first.
        runs = {
            method: pool.submit(tune, given.folder, [*BUDGET.split(), *flags], method)
            for method in ("ppo", "dico", "scst")
        }
        images = Images(STUDY, runs["dico"].result()["options"], given.folder)
        tried = pool.submit(images.try_prompts).result()
        best = max(tried, key=lambda prompt: tried[prompt][images.measures.stop_on])
        prompted = images.captions("held_out", best)
    results = {method: runs[method].result() for method in METHOD_NAMES}

    captions = {PLAIN: results["dico"]["captions"]["before"], PROMPTED: prompted}
    captions |= {METHOD_NAMES[method]: result["captions"]["after"] for method, result in results.items()}
    systems = {name: images.measures.of(images.split.held_out, each) for name, each in captions.items()}
    print_means("Prompt, on validation images", tried)
    print(f"\nThe better prompt: {best}")
    for method, result in results.items():
        print(f"{METHOD_NAMES[method]} kept step {result['kept']} of {result['checks'][-1]['step']}.")
    print_means(f"{len(prompted)} held-out images", systems)
    print_changes(systems, PLAIN)
    print_changes(systems, PROMPTED)
    if given.chart:
        address = svg_address(partial(chart, results, tried[best]))
        given.chart.write_bytes(base64.b64decode(address.partition(",")[2]))


if __name__ == "__main__":
    main()
