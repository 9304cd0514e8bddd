"""`captionjury.analyze`: the `analyze` command, for a script or a notebook."""

import os
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from analysis.drawing import drawn
from analysis.file_report import report_on_file
from analysis.options import checked_options
from analysis.report import document
from analysis.report.assembly import Options, Report
from analysis.report.formats import FORMATS, format_of
from analysis.report.layout import sections
from analysis.report.plain import plain
from annotation.files.tables import CHOICE, OTHER
from annotation.files.texts import TextEncoding
from captionjury.garbage import collection_paused
from captionjury.library.frames import spelt, write_frame
from captionjury.library.results import Results
from jobs.disk import output_file
from jobs.errors import UserError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FLAGS_IN_PYTHON = (
    'In Python, --column ROLE=NAME is columns={"ROLE": "NAME"}, --choice LABEL=VALUE is '
    'choices={"LABEL": "VALUE"}, and any other flag is a keyword of the same name.'
)


@dataclass(frozen=True)
class Chart:
    title: str
    #: Draws it on a matplotlib Axes of your own.
    draw: Callable[["Axes"], None] = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as SVG or PDF, by the suffix."""
        kind = Path(path).suffix.lower().removeprefix(".")
        if kind not in ("svg", "pdf"):
            raise UserError(f"A chart is saved as .svg or .pdf, and {path} is neither.")
        with output_file(Path(path).expanduser()) as file:
            file.write(drawn(self.draw, kind))

    def _repr_svg_(self) -> str:
        return drawn(self.draw, "svg").decode()


class Analysis(Results):
    """The whole report on a table of answers."""

    def __init__(self, report: Report, source: Path) -> None:
        super().__init__(plain(report.figures))
        self._report, self._source = report, source

    @cached_property
    def charts(self) -> dict[str, Chart]:
        """The report's charts, by "section: title". None is drawn until it is shown or saved."""
        return {
            f"{section.title}: {block.caption}": Chart(block.caption, block.draw)
            for section in sections(self._report)
            for block in section.blocks
            if isinstance(block, document.Chart)
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the report in the format that the suffix names."""
        output = Path(path).expanduser()
        if output.resolve() == self._source:
            raise UserError("The report would overwrite the answers. Choose another path.")
        content = FORMATS[format_of(output)].write(self._report)
        with output_file(output) as file:
            file.write(content)

    def _repr_html_(self) -> str:
        from analysis.report.formats.html import for_notebook  # Django's templates are slow to import

        return for_notebook(self._report)


def analyze(
    answers: pd.DataFrame | str | os.PathLike[str],
    criterion: str | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    choices: Mapping[str, str | float] | None = None,
    people: Sequence[str] = (),
    ignore: Sequence[str] = (),
    scale: tuple[int, int] | str | None = None,
    margin: float | None = None,
    epsilon: float = Options.epsilon,
    seed: int = Options.seed,
    smallest_seconds: float = Options.smallest_seconds,
    smallest_kappa: float = Options.smallest_kappa,
    encoding: str = "",
) -> Analysis:
    """Report on a DataFrame or a file of answers, in any layout that the `analyze` command reads.

    `columns` maps a role to your column, as in `{"annotator": "worker"}`. `choices` says what a label means, as in
    `{"Left": "a"}`. `people` names the columns of a wide table that are each one person. The other keywords are
    the command's flags. A mistake in the answers raises `UserError`.
    """
    roles = [f"{role}={spelt(header)}" for role, header in (columns or {}).items()]
    roles += [f"{CHOICE}{spelt(label)}={spelt(value)}" for label, value in (choices or {}).items()]
    roles += [f"{OTHER}{header}" for header in _names(ignore)]
    if encoding and isinstance(answers, pd.DataFrame):
        raise UserError("A DataFrame has no encoding. Leave that out, or give the file's path.")
    notices: list[str] = []
    try:
        options = checked_options(
            Options(criterion, _ends(scale), seed, smallest_seconds, smallest_kappa, margin, epsilon)
        )
        with collection_paused(), _as_file(answers) as path:
            text_encoding = TextEncoding(encoding, notices.append)
            report = report_on_file(path, options, roles, _names(people), text_encoding)
    except UserError as error:
        if "--" in str(error):
            error.add_note(_FLAGS_IN_PYTHON)
        raise
    finally:
        for notice in notices:
            warnings.warn(notice, stacklevel=2)
    return Analysis(report, path.resolve())


def _names(headers: Sequence[str]) -> list[str]:
    return headers.split(",") if isinstance(headers, str) else [*map(spelt, headers)]


def _ends(scale: tuple[int, int] | str | None) -> tuple[int, int] | None:
    if scale is None:
        return None
    from annotation.plan.scales import parse_scale  # pydantic is slow to import

    return parse_scale(scale if isinstance(scale, str) else "-".join(map(spelt, scale)))


@contextmanager
def _as_file(answers: object) -> Iterator[Path]:
    if isinstance(answers, pd.DataFrame):
        with tempfile.TemporaryDirectory() as folder:
            yield write_frame(answers, Path(folder))
    elif isinstance(answers, str | os.PathLike):
        yield Path(answers).expanduser()
    else:
        raise TypeError(f"analyze takes a pandas DataFrame or a path, not {type(answers).__name__}.")
