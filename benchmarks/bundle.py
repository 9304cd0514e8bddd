"""Write the bundle of a study of comparisons with the default flags, read it back, and give the peak memory.

    python -m benchmarks.bundle [--comparisons 1000000] [--no-reports]

Nearly every comparison is a question of its own, so the bundle has over two rows for each. Every figure is of a
child process, start-up included.
"""

import argparse
import json
import tempfile
import zipfile
from itertools import islice
from pathlib import Path

from benchmarks.processes import Site
from benchmarks.transfer import answer_rows, check_rows, item_rows, measure, write


def fill(site: Site, count: int) -> None:
    items = count // 10
    # Every third answer is to a pair of any two items, which seldom recurs.
    comparisons = islice(answer_rows(3 * count, items), 2, None, 3)
    site.run("create_study", "big", "--tasks", "cross_pair,same_image", "--selection", "random")
    for table, rows in (("items", item_rows(items)), ("answers", comparisons)):
        measure(site, site.command(f"import_{table}", "big", write(site.folder / "in.csv", rows)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--comparisons", type=int, default=1_000_000, help="a multiple of 50")
    parser.add_argument("--no-reports", action="store_true")
    options = parser.parse_args()
    flags = ["--no-reports"] if options.no_reports else []
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder) / "site")
        fill(site, options.comparisons)
        costs = {
            "export_bundle": measure(site, site.command("export_bundle", "big", "big.zip", *flags)),
            "import_bundle": measure(site, site.command("import_bundle", "big.zip", "--slug", "copy")),
            "export answers": measure(site, site.command("export", "copy", "answers"), "copy.csv"),
        }
        check_rows(site.folder / "copy.csv", options.comparisons)
        with zipfile.ZipFile(site.folder / "big.zip") as bundle:
            rows = sum(json.loads(bundle.read("manifest.json"))["rows"].values())
    print(f"{options.comparisons:,} comparisons made {rows:,} rows, and all came back.")
    print("| Command | Seconds | On the processor | Peak MB |\n|---|---|---|---|")
    for name, cost in costs.items():
        print(f"| {name} | {cost.wall:.0f} | {cost.processor:.0f} | {cost.megabytes:.0f} |")


if __name__ == "__main__":
    main()
