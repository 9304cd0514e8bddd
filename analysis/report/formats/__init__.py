"""The formats that a report can be written in."""

from collections.abc import Callable
from dataclasses import dataclass

from analysis.report.assembly import Report
from analysis.report.formats.html import write_html
from analysis.report.formats.json import write_json


@dataclass(frozen=True)
class Format:
    write: Callable[[Report], bytes]
    suffix: str
    media_type: str
    label: str


FORMATS = {
    "html": Format(write_html, ".html", "text/html; charset=utf-8", "HTML"),
    "json": Format(write_json, ".json", "application/json", "JSON"),
}
