"""Read the times of a file's answers, in the usual spellings."""

import re
from datetime import UTC, datetime, timedelta

from annotation.files.tables import MISSING, Row, Table

#: Between the two readings of a date such as 01/02/2025, month first and day first, until the file decides.
_EITHER = " or "
_NUMERIC_DATE = re.compile(r"(?<![\d:./-])(\d{1,2})([./ -]) ?(\d{1,2})\2 ?(?:\d{4}|\d{2})(?![\d:])")
#: What `_in_utc` writes, which takes longer to write again than to read.
_IN_UTC = re.compile(r"\d{4}-\d\d-\d\dT(?!24)\d\d:\d\d:\d\d(?:\.(?!0{6})\d{6})?\+00:00")
_UNIX_SECONDS = re.compile(r"\d{10}(\.\d+)?")
_UNIX_MILLISECONDS = re.compile(r"\d{13}(\.\d+)?")
_SPREADSHEET_DAYS = re.compile(r"[3-6]\d{4}([.,]\d+)?")
_SPREADSHEET_START = datetime(1899, 12, 30, tzinfo=UTC)
# People and browsers mean GMT+1 to be east of Greenwich. dateutil follows POSIX, which puts it west.
_NAMED_OFFSET = re.compile(r"\s*(?:GMT|UTC) ?([+-]\d[\d:]*)(?: \(.*\))?$")
#: Hours east of Greenwich. Names that stand for several zones, such as CST and IST, are left out.
_ZONES = {
    **{"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CDT": -5, "EST": -5, "EDT": -4},
    **{"WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3},
    **{"SGT": 8, "HKT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}
_ADVICE = "Write it as 2025-01-31T14:05:00Z (ISO 8601)."


class _UnknownZone(ValueError):
    pass


class Dates:
    """One file's dates. Whether day or month comes first is decided for all of them, once all have been read."""

    def __init__(self) -> None:
        #: The first date that can only be read in each order, by whether the day comes first.
        self._clear: dict[bool, str] = {}
        self._unclear = ""
        self._day_first = False

    def read(self, row: Row, role: str) -> str:
        """Read a cell as ISO 8601 in UTC. Pass the result to `settled` after `decide`."""
        text = row.text(role)
        if text.lower() in MISSING:
            return ""
        try:
            moment = _counted(text) or _iso(text)
            if not moment:
                return self._spelled(row, text)
            return text if _IN_UTC.fullmatch(text) else _in_utc(moment)
        except _UnknownZone as zone:
            raise row.error(f"{role} is {text!r}, and the time zone {zone} is unclear. {_ADVICE}") from None
        except (ValueError, ArithmeticError):
            raise row.error(f"{role} is {text!r}, which is not a whole date. {_ADVICE}") from None

    def _spelled(self, row: Row, text: str) -> str:
        numeric = _NUMERIC_DATE.search(text)
        # What the text leaves out comes from the default, so two defaults show a date that is not whole.
        month_first = _parse(text, datetime(2000, 1, 1), day_first=False)
        day_first = _parse(text, datetime(2004, 3, 3), day_first=bool(numeric))
        if not numeric:
            if month_first != day_first:
                raise ValueError(text)
        elif month_first != day_first:
            self._unclear = self._unclear or text
            return f"{month_first}{_EITHER}{day_first}"
        elif int(numeric[1]) != int(numeric[3]):
            self._note_order(row, text, day_first=int(numeric[1]) > int(numeric[3]))
        return month_first

    def _note_order(self, row: Row, text: str, *, day_first: bool) -> None:
        self._clear.setdefault(day_first, text)
        if len(self._clear) > 1:
            raise row.error(
                f"the date {self._clear[True]!r} has the day first, but {self._clear[False]!r} the month. {_ADVICE}"
            )

    def decide(self, table: Table) -> None:
        """Take the order that some date of the file shows. If none does, say which is assumed."""
        if self._clear:
            [self._day_first] = self._clear
        elif numeric := _NUMERIC_DATE.search(self._unclear):
            # No country that writes dates with dots puts the month first.
            self._day_first = numeric[2] == "."
            table.warn(
                f"day and month are ambiguous in dates such as {self._unclear!r}. They were read with the "
                f"{'day' if self._day_first else 'month'} first. If that is wrong, write them as 2025-01-31."
            )

    def settled(self, moments: list[str]) -> list[str]:
        if not self._unclear:
            return moments
        reading = -1 if self._day_first else 0
        return [moment.split(_EITHER)[reading] for moment in moments]


def _counted(text: str) -> datetime | None:
    """Read a Unix time, or the number of days that a spreadsheet shows for a date that has lost its format."""
    if "-" in text:
        return None
    if _UNIX_SECONDS.fullmatch(text):
        return datetime.fromtimestamp(float(text), UTC)
    if _UNIX_MILLISECONDS.fullmatch(text):
        return datetime.fromtimestamp(float(text) / 1000, UTC)
    if _SPREADSHEET_DAYS.fullmatch(text):
        days = float(text.replace(",", "."))
        return _SPREADSHEET_START + timedelta(seconds=round(days * 86_400))
    return None


def _iso(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return None


def _parse(text: str, default: datetime, *, day_first: bool) -> str:
    from dateutil import parser

    plain = _NAMED_OFFSET.sub(r" \1", text)
    return _in_utc(parser.parse(plain, default=default, dayfirst=day_first, tzinfos=_zone_offset))


def _zone_offset(name: str | None, seconds: int | None) -> int:
    if seconds is not None or not name:
        return seconds or 0
    if name not in _ZONES:
        raise _UnknownZone(name)
    return _ZONES[name] * 3600


def _in_utc(moment: datetime) -> str:
    return (moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)).isoformat()
