import json

from analysis.report.assembly import Report
from analysis.report.plain import plain


def write_json(report: Report) -> bytes:
    return json.dumps(plain(report.figures), indent=1, ensure_ascii=False, allow_nan=False).encode() + b"\n"
