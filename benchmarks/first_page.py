"""How long `make demo` takes to show its first page, from an empty data folder. The floor is a bare Django site.

The time runs from the start of the program until the page that the first link leads to has arrived.

python -m benchmarks.first_page [--runs N]
"""

import argparse
import re
import sys
import tempfile
import time
from pathlib import Path
from urllib.request import urlopen

from benchmarks.cycles.load import processor_seconds
from benchmarks.processes import ROOT, Site, free_port

BARE_SITE = """
import sys, django, waitress
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse
from django.urls import path

settings.configure(ROOT_URLCONF="__main__", ALLOWED_HOSTS=["127.0.0.1"])
urlpatterns = [path("", lambda request: HttpResponse("A page"))]
server = waitress.create_server(get_wsgi_application(), host="127.0.0.1", port=sys.argv[1])
print(f"http://127.0.0.1:{sys.argv[1]}/", flush=True)
server.run()
"""
COMMANDS = {
    "Floor": [sys.executable, "-c", BARE_SITE],
    "Demo": [sys.executable, str(ROOT / "manage.py"), "demo", "--port"],
}
LIMIT_SECONDS = 120


def time_first_page(command: list[str]) -> tuple[float, float]:
    """Return the seconds by the clock, and those of the processor, workers included."""
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder)) as site:
        began = time.monotonic()
        server = site.start("server", [*command, free_port()])
        while not (link := re.search(r"(http://127\.0\.0\.1:\S+)\n", server.log.read_text())):
            if server.process.poll() is not None or time.monotonic() > began + LIMIT_SECONDS:
                raise RuntimeError(server.log.read_text())
            time.sleep(0.01)
        with urlopen(link[1], timeout=LIMIT_SECONDS) as page:
            page.read()
        return time.monotonic() - began, processor_seconds(server)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    runs = parser.parse_args().runs
    print("| Run | Floor, s | Its processor | Demo, s | Its processor |\n|---|---|---|---|---|")
    for number in range(1, runs + 1):
        seconds = [each for command in COMMANDS.values() for each in time_first_page(command)]
        print(f"| {number} |", " | ".join(f"{each:.2f}" for each in seconds), "|", flush=True)


if __name__ == "__main__":
    main()
