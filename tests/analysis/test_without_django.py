import subprocess
import sys
from pathlib import Path

SCRIPT = """
import sys

sys.modules["django"] = None  # so that importing it fails

from analysis.report.formats import FORMATS
from tests.analysis.reports import report, simulated

built = report(simulated(4, 12, 4))
assert all(FORMATS[name].write(built) for name in ("json", "md", "latex", "xlsx"))
print(built.figures.software)
"""


def test_a_report_is_built_and_written_without_django(settings):
    root = Path(__file__).parents[2]
    result = subprocess.run([sys.executable, "-c", SCRIPT], cwd=root, capture_output=True, text=True)
    assert (result.returncode, result.stdout.strip()) == (0, f"Caption Jury {settings.VERSION}"), (
        result.stderr
    )
