"""Parses times, as programs, spreadsheets and people write them in files."""

import re
import warnings
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from stet.errors import InvalidInputError
from stet.model import checks

DateOrder = Literal["dmy", "mdy"]
_NONE = frozenset({"", "null", "none", "nan", "nat", "n/a", "na", "never", "-", "\\n"})
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_COMPACT = re.compile(r"(?:19|20)\d\d[01]\d[0-3]\d(?:\d{6})?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?!\d)")
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
_WORD = re.compile(r"(?:\bde )?([^\W\d]+)(?:\.| de\b)?")
_OFFSET_OF_GMT = re.compile(r"(?:GMT|UTC)(?=[-+]\d)|\s*\([^()]*\)$")  # dateutil would take GMT+2 for two hours behind
_SPREADSHEET_DAYS, _SPREADSHEET_START = (20_000, 80_000), datetime(1899, 12, 30)
_HOURS_AHEAD = {  # CST, IST and BST each name several zones
    "PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CDT": -5, "EST": -5, "EDT": -4, "CET": 1, "CEST": 2, "EET": 2,
    "EEST": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11,
}  # fmt: skip
_LONGEST = 80


def moment(value: Any, order: DateOrder | None = None) -> datetime | None:
    """Return a value as a time in UTC, or `None` for a blank.

    A time with no zone is local. One that is unclear, or can be read in two ways, raises `InvalidInputError`.
    """
    if isinstance(value, datetime):
        return checks.moment(value, "time")
    text = " ".join(str(value).split()).lstrip("'") if value else ""
    if text.lower() in _NONE:
        return None
    found = _YEAR_LAST.match(text)
    if found and not (order or order_in(text)) and 12 >= int(found[1]) != int(found[3]):
        raise InvalidInputError(f"{found[0]!r} could have its day or its month first. Add --dates dmy or mdy.")
    with suppress(ValueError, OSError, ArithmeticError):
        if isinstance(value, str | int | float) and len(text) <= _LONGEST:
            return checks.moment(_read(text, order or order_in(text)), "time")
    raise InvalidInputError(
        f"{text[:_LONGEST]!r} is not a date with a clear year, day and zone. "
        "Write it as 2024-05-08, 2024-05-08T14:30 or 2024-05-08T14:30+02:00."
    )


def order_in(text: str) -> DateOrder | None:
    """Return whether a date has its day first (`dmy`) or its month (`mdy`), or `None` if it cannot tell."""
    if not (found := _YEAR_LAST.match(text.strip())):
        return None
    first, second = int(found[1]), int(found[3])
    if second <= 12 and (first > 12 or found[2] == "."):
        return "dmy"
    return "mdy" if first <= 12 < second else None


def _read(text: str, order: DateOrder | None) -> datetime:
    if _NUMBER.fullmatch(text) and not _COMPACT.fullmatch(text):
        return _counted(float(text.replace(",", ".")))
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    return _spelled(text, day_first=order == "dmy" and bool(_YEAR_LAST.match(text)))


def _counted(number: float) -> datetime:
    """Return the time for a number: a spreadsheet's days, or seconds or any thousandth part of them since 1970."""
    if _SPREADSHEET_DAYS[0] < number < _SPREADSHEET_DAYS[1]:
        return _SPREADSHEET_START + timedelta(seconds=round(number * 86_400))
    while number >= 1e11:
        number /= 1000
    if number < 1e8:
        raise ValueError(number)
    return datetime.fromtimestamp(number, UTC)


def _spelled(text: str, *, day_first: bool) -> datetime:
    from dateutil import parser

    from stet.text import dates, lexicon

    text = _OFFSET_OF_GMT.sub("", text)
    months = {name: month for month, names in lexicon.load("columns")["months"].items() for name in names}
    english = _WORD.sub(lambda word: months.get(word[1].lower(), word[0]), text)
    with warnings.catch_warnings(action="error"), suppress(ValueError, Warning):  # it only warns of an unknown zone
        defaults = datetime(2000, 1, 1), datetime(2004, 3, 2)
        zones = {name: hours * 3600 for name, hours in _HOURS_AHEAD.items()}
        one, other = (parser.parse(english, default=day, dayfirst=day_first, tzinfos=zones) for day in defaults)
        if one == other:  # so it has a year, a month and a day of its own
            return one
    with suppress(InvalidInputError):  # as a question may give it, in any language of the lexicon
        period = dates.moment(text, datetime.now()) if _YEAR.search(text) else None
        if period is not None and period.end - period.start < timedelta(days=2):
            return period.start
    raise ValueError(text)
