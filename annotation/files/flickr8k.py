"""Flickr8k's own text files, which have no header. The readme that comes with them gives their columns."""

import re

from annotation.files.formats import Format, Records
from jobs.errors import UserError

CAPTIONS_FILE = "Flickr8k.token.txt"
_CAPTION_ID = r"\S+\.\w+#\d+"
_PAIR = rf"(\S+)\s+({_CAPTION_ID})\s+"
# An expert's line would pass for the crowd's, so the experts' format is tried first.
_LINES = {
    Format.FLICKR_EXPERTS: re.compile(_PAIR + r"([1-4])\s+([1-4])\s+([1-4])"),
    Format.FLICKR_CAPTIONS: re.compile(rf"({_CAPTION_ID})[\t ]\s*(\S[^\t]*)"),
    Format.FLICKR_CROWD: re.compile(_PAIR + r"[\d.,]+\s+(\d{1,3})\s+(\d{1,3})"),
}


def flickr_format(text: str) -> Format | None:
    lines = [line.strip() for line in text[:20_000].splitlines() if line.strip()][:30]
    if lines and lines[0].lower().startswith(("id", "image", "caption")) and "#" not in lines[0]:
        return None
    for file_format, pattern in _LINES.items():
        if sum(bool(pattern.fullmatch(line)) for line in lines) * 2 > len(lines):
            return file_format
    return None


def flickr_records(text: str, file_format: Format, source: str) -> Records:
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if not line.strip():
            continue
        if not (match := _LINES[file_format].fullmatch(line.strip())):
            raise UserError(
                f"{source}, row {number}: the file holds {file_format}, but this line is not of that form."
            )
        if file_format == Format.FLICKR_CAPTIONS:
            yield number, {"id": match[1], "image": match[1].rpartition("#")[0], "caption": match[2]}
            continue
        image, caption_id, *counts = match.groups()
        record: dict[str, object] = {"id": f"{image} {caption_id}", "image": image, "caption_id": caption_id}
        if file_format == Format.FLICKR_EXPERTS:
            yield number, record | {f"rating_{place}": rating for place, rating in enumerate(counts, 1)}
        else:
            yes, no = map(int, counts)
            yield number, record | {"truth": yes / (yes + no) if yes + no else None, "yes": yes, "no": no}
