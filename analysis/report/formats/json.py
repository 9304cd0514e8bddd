import json
from dataclasses import is_dataclass
from typing import Any

import numpy as np

from analysis.report.assembly import Report


def write_json(report: Report) -> bytes:
    return json.dumps(plain(report.figures), indent=1, ensure_ascii=False, allow_nan=False).encode() + b"\n"


def plain(value: Any) -> Any:
    if is_dataclass(value):
        value = {key: each for key, each in vars(value).items() if each != ""}
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, np.generic):
        value = value.item()
    # Ten places are more than any figure means, and hide the order in which floats were added.
    return round(value, 10) + 0.0 if isinstance(value, float) else value
