"""Resolving the times that words name: "last week", "el martes pasado", "去年三月", --since and --until."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

from stet.errors import InvalidInputError
from stet.text.time_phrases import Fields, Phrase, phrases

# The calendar is reckoned on the wall clock, in naive times, and the zone is applied last: so a day may have 23 hours.
Range = tuple[datetime, datetime]

_DAY = timedelta(days=1)
_INSTANT = timedelta(microseconds=1)
_CLOCK_UNITS = {"minute": timedelta(minutes=1), "hour": timedelta(hours=1)}
_DAYS_IN = {"day": 1, "week": 7, "weekend": 7, "fortnight": 14}
_MONTHS_IN = {"month": 1, "quarter": 3, "half": 6, "year": 12, "decade": 120}
_YEARS_AHEAD = 15  # a bare number beyond this, such as 2048, is seldom a year

_SECONDS_IN = {
    spelling: seconds
    for spellings, seconds in {
        "s sec secs second seconds": 1,
        "m min mins minute minutes": 60,
        "h hr hrs hour hours": 3600,
        "d day days": 86400,
        "w wk week weeks": 7 * 86400,
        "mo month months": 30 * 86400,
        "y yr year years": 365 * 86400,
    }.items()
    for spelling in spellings.split()
}
_AMOUNT = re.compile(r"(\d{1,10}(?:\.\d{1,6})?) ?([a-z]+) ?")
_LONGEST_DURATION = timedelta(days=100 * 365)
_LONGEST_ARGUMENT = 100
_ISO_TIME = re.compile(r"\d{4}-?\d\d-?\d\d[T ]\d")
_DAY_AND_MONTH = re.compile(r"(0?[1-9]|1[0-2])[-/.](?!\1\D)(0?[1-9]|1[0-2])[-/.]\d{2,4}")
_PADDING = re.compile(r"(?:(?:in|on|the|en|el|la|los|las|a|about) )*", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Period:
    """From `start` up to, but not including, `end`. Both know their time zone."""

    start: datetime
    end: datetime


def periods(text: str, now: datetime) -> list[Period]:
    """Return the periods that a text names, in order, as meant by someone who says it at `now` and in its time zone.

    A naive `now` is in the machine's zone. A bare "in March" is the latest one, unless the sentence looks ahead.
    """
    found = phrases(text)
    return _Calendar(now).periods(found) if found else []


def moment(text: str, now: datetime) -> Period:
    """Return the one period that an argument names.

    A time of day is a period of a microsecond, and "7d" is that long ago.
    """
    text = " ".join(text.split())
    calendar = _Calendar(now, exact=True)
    try:
        if len(text) <= _LONGEST_ARGUMENT and (period := _instant(text, calendar) or _phrase(text, calendar)):
            return period
    except (ValueError, OverflowError):
        pass
    if _DAY_AND_MONTH.fullmatch(text):
        raise InvalidInputError(f"{text!r} could have its day or its month first. Write it as YYYY-MM-DD.")
    raise InvalidInputError(
        f"{text[:_LONGEST_ARGUMENT]!r} is not a time. Try 2024-05-08, 2024-05-08T14:30, yesterday or '3 weeks ago'."
    )


def duration(text: str) -> timedelta:
    """Return the length of time that a text names, such as "90s", "15m", "1h30m", "30d" or "2 weeks"."""
    length = _length(text.strip())
    if length is None:
        raise InvalidInputError(f"{text[:_LONGEST_ARGUMENT]!r} is not a duration. Try 90s, 15m, 1h, 30d or 2w.")
    if not timedelta() < length <= _LONGEST_DURATION:
        raise InvalidInputError(f"The duration {text!r} is out of range. Give more than zero and at most 100 years.")
    return length


def _length(text: str) -> timedelta | None:
    """Return the length of time that a text names, or None if it names none."""
    # "6M" is months to some and minutes to others.
    if len(text) > _LONGEST_ARGUMENT or re.search(r"\dM\b", text) or _AMOUNT.sub("", text.lower()):
        return None
    amounts = _AMOUNT.findall(text.lower())
    if not amounts or any(unit not in _SECONDS_IN for _, unit in amounts):
        return None
    seconds = sum(float(count) * _SECONDS_IN[unit] for count, unit in amounts)
    return timedelta(seconds=min(seconds, 2 * _LONGEST_DURATION.total_seconds()))


def _instant(text: str, calendar: "_Calendar") -> Period | None:
    """Return the microsecond that "now", an ISO time or a duration ago names, or None for any other text."""
    if text.lower() == "now":
        time = calendar.instant
    elif _ISO_TIME.match(text.upper()):
        time = datetime.fromisoformat(text.upper())
    elif not phrases(text) and (length := _length(text.removesuffix(" ago"))):
        time = calendar.instant - length
    else:
        return None
    start = calendar.in_zone(time)
    return Period(start, calendar.in_zone(start.astimezone(UTC) + _INSTANT))


def _phrase(text: str, calendar: "_Calendar") -> Period | None:
    """Return the period that a text names, if all of it is one date or one phrase of time."""
    if re.fullmatch(r"\d{4}-\d\d-\d\d|\d{8}", text):
        return calendar.period(_span(datetime.fromisoformat(text), "day"))
    found = phrases(text, alone=True)
    if len(found) != 1 or found[0].end < len(text) or not _PADDING.fullmatch(text[: found[0].start]):
        return None
    return next(iter(calendar.periods(found)), None)


class _Calendar:
    """Each public rule of the lexicon is the method of the same name here. One that raises ValueError names no time."""

    def __init__(self, now: datetime, *, exact: bool = False) -> None:
        self.zone: tzinfo | None = now.tzinfo
        self.now = now
        self.today = datetime(now.year, now.month, now.day)
        self.exact = exact
        """Whether "three weeks ago" is that very day, and not the week around it."""

    @property
    def instant(self) -> datetime:
        """Return the present, in UTC."""
        return datetime.fromtimestamp(0, UTC) + timedelta(seconds=self.now.timestamp())

    def in_zone(self, time: datetime) -> datetime:
        """Return a time in the calendar's zone.

        It goes by way of the timestamp, which moves a time that the clocks skipped to one that happened.
        """
        if time.tzinfo is None and self.zone is None:
            time = datetime.fromtimestamp(time.timestamp(), UTC)
        elif time.tzinfo is None:
            time = time.replace(tzinfo=self.zone)
        return time.astimezone(UTC).astimezone(self.zone)

    def period(self, span: Range) -> Period:
        """Return a range of wall-clock times as a period in the calendar's zone."""
        return Period(self.in_zone(span[0]), self.in_zone(span[1]))

    def periods(self, found: list[Phrase]) -> list[Period]:
        """Return the distinct periods that these phrases name, with the two ends of a range joined."""
        named: list[Period] = []
        previous = None
        for phrase, following in zip(found, [*found[1:], None], strict=True):
            try:
                period = self._resolve(phrase, following, previous if phrase.continues else None)
            except (ValueError, OverflowError, OSError):
                period = None
            if period and previous and phrase.continues and previous.start < period.end:
                period = Period(named.pop().start, period.end)
            if period:
                named.append(period)
            previous = period
        return list(dict.fromkeys(named))

    def _resolve(self, phrase: Phrase, following: Phrase | None, opening: Period | None) -> Period:
        """Return the period that one phrase names. `opening` is the start of the range that it ends, if it ends one."""
        fields = {**phrase.fields, "future": phrase.future}
        if following and following.continues and "y" in following.fields:  # "from March to May 2023"
            fields.setdefault("y", following.fields["y"])
        calendar = self
        if opening and not fields.keys() & {"shift", "year"} and phrase.rule in ("date", "weekday", "season"):
            calendar, fields["future"] = _Calendar(opening.start.replace(tzinfo=None)), True
        rule: Callable[[Fields], Range] = getattr(calendar, phrase.rule)
        span = rule(fields)
        for name, modifier in phrase.modifiers:
            span = (span[0], self.today + _DAY) if name == "since" else _MODIFIERS[name](span, modifier)
        period = self.period(span)
        if period.start.timestamp() >= period.end.timestamp():
            raise ValueError("an empty period")
        return period

    def day(self, fields: Fields) -> Range:
        """Return the day for "today", "yesterday" and their like."""
        return _span(self.today + fields["day"] * _DAY, "day")

    def night(self, fields: Fields) -> Range:
        """Return the twelve hours from six in the evening, for "tonight" or "last night"."""
        evening = self.today + fields["night"] * _DAY + timedelta(hours=18)
        return evening, evening + timedelta(hours=12)

    def lately(self, fields: Fields) -> Range:
        """Return the seven days before today."""
        return self.today - 7 * _DAY, self.today

    def year(self, fields: Fields) -> Range:
        """Return the calendar year that is so many years from this one."""
        return _around(self.today, "year", fields["year"])

    def shifted(self, fields: Fields) -> Range:
        """Return the calendar unit for "last week", "this month" or "next year"."""
        unit, shift = fields["unit"], fields["shift"]
        if unit in ("minute", "hour", "day", "half"):
            raise ValueError('"last minute" and "next day" are not counted from now')
        return _around(self.today, unit, shift)

    def before_last(self, fields: Fields) -> Range:
        """Return the calendar unit for "the week before last"."""
        return self.shifted({**fields, "shift": -2})

    def weekend(self, fields: Fields) -> Range:
        """Return the last weekend, or this week's if it has begun or the sentence looks ahead."""
        return _around(self.today, "weekend", 0 if fields["future"] or self.today.weekday() >= 5 else -1)

    def ago(self, fields: Fields) -> Range:
        """Return the range for "three weeks ago"."""
        fewest, most = fields.get("n", (1, 1))
        return self._away(fields["unit"], -most)[0], self._away(fields["unit"], -fewest)[1]

    def ahead(self, fields: Fields) -> Range:
        """Return the range for "three weeks from now"."""
        fewest, most = fields.get("n", (1, 1))
        return self._away(fields["unit"], fewest)[0], self._away(fields["unit"], most)[1]

    def ahead_if_future(self, fields: Fields) -> Range:
        """Return the range for "in two weeks", if the sentence looks ahead."""
        if not (fields["future"] or self.exact):
            raise ValueError('"done in two weeks" is a length of time')
        return self.ahead(fields)

    def _away(self, unit: str, count: int) -> Range:
        """Return the range that lies so many units from now.

        People round, so "three weeks ago" is the week centred on that day.
        """
        if unit in _CLOCK_UNITS:
            time = self.instant + count * _CLOCK_UNITS[unit]
            slack = _CLOCK_UNITS[unit] * max(0.5, abs(count) / 4)
            return (time, time + _INSTANT) if self.exact else (time - slack, time + slack)
        if unit == "weekend" or (unit == "year" and not self.exact):
            return _around(self.today, unit, count)
        slack = _DAY * (
            0 if self.exact or unit == "day" else 3 if unit in _DAYS_IN else 365 if unit == "decade" else 15
        )
        day = _moved(self.today, unit, count)
        return day - slack, day + slack + _DAY

    def rolling(self, fields: Fields) -> Range:
        """Return the range for "the past two weeks", which takes in all of today."""
        unit, count, shift = fields["unit"], fields.get("n", (1, 1))[1], fields.get("shift", -1)
        if "n" not in fields and unit in ("minute", "day") and not self.exact:
            raise ValueError('"the last day" is usually the last of something')
        if shift == 0 or (unit == "weekend" and count == 1):
            return self.shifted({**fields, "shift": shift})
        if unit in _CLOCK_UNITS:
            far = self.instant + shift * count * _CLOCK_UNITS[unit]
            return min(far, self.instant), max(far, self.instant) + _INSTANT
        far = _moved(self.today, unit, shift * count)
        return min(far, self.today), max(far, self.today) + _DAY

    def weekday(self, fields: Fields) -> Range:
        """Return the day for "on Tuesday" or "last Tuesday"."""
        day = _around(self.today, "week")[0] + fields["weekday"] * _DAY
        return self._pick(lambda weeks: _span(day + 7 * weeks * _DAY, "day"), fields)

    def weekday_of_week(self, fields: Fields) -> Range:
        """Return the day for "Tuesday of last week"."""
        return _span(_around(self.today, "week", fields["shift"])[0] + fields["weekday"] * _DAY, "day")

    def season(self, fields: Fields) -> Range:
        """Return a season of the northern hemisphere, in whole months.

        A winter belongs to the year in which it begins.
        """
        if fields["season"] == 12 and fields.get("shift") == 0 and self.today.month < 3:
            fields = {**fields, "year": -1}
        return self._yearly(lambda year: _span(datetime(year, fields["season"], 1), "quarter"), fields)

    def quarter(self, fields: Fields) -> Range:
        """Return a numbered quarter of a year."""
        return self._yearly(lambda year: _span(datetime(year, fields["quarter"] * 3 - 2, 1), "quarter"), fields)

    def half(self, fields: Fields) -> Range:
        """Return the first or the second half of a year."""
        return self._yearly(lambda year: _span(datetime(year, fields["half"] * 6 - 5, 1), "half"), fields)

    def date(self, fields: Fields) -> Range:
        """Return the day, the run of days, the month or the year that a date names."""
        month = fields.get("month", fields.get("m"))
        days = sorted(fields[name] for name in ("d", "d2") if name in fields)
        if not all(isinstance(number, int) for number in (month or 0, fields.get("y", 0), *days)):
            raise ValueError("a range where one number belongs")
        if month is None and days:
            return _span(_around(self.today, "month", fields["shift"])[0].replace(day=days[0]), "day")
        if month is None:
            if fields["y"] > self.today.year + _YEARS_AHEAD and not self.exact:
                raise ValueError("not a year")
            return _span(datetime(fields["y"], 1, 1), "year")
        if not days:
            return self._yearly(lambda year: _span(datetime(year, month, 1), "month"), fields)
        return self._yearly(
            lambda year: (datetime(year, month, days[0]), datetime(year, month, days[-1]) + _DAY), fields
        )

    def either_order(self, fields: Fields) -> Range:
        """Return the day for a date in digits, if only one of its two numbers can be the month."""
        month, day = sorted((fields["d"], fields["d2"]))
        if month != day <= 12:
            raise ValueError("ambiguous")
        return _span(datetime(fields["y"], month, day), "day")

    def _yearly(self, in_year: Callable[[int], Range], fields: Fields) -> Range:
        """Return a yearly range in the year that the phrase names, or else in the year that it most likely means."""
        if "y" in fields or "year" in fields:
            return in_year(fields["y"] if "y" in fields else self.today.year + fields["year"])
        return self._pick(lambda years: in_year(self.today.year + years), fields)

    def _pick(self, occurrence: Callable[[int], Range], fields: Fields) -> Range:
        """Return the occurrence of a recurring time that is meant. `occurrence(0)` is that of this week or year."""
        shift = fields.get("shift")
        if shift == 0 and not fields["future"]:
            return occurrence(0)
        forwards = shift > 0 if shift else fields["future"]
        for step in range(-1, 9):  # far enough for 29 February
            try:
                start, end = occurrence(step if forwards else -step)
            except ValueError:
                continue
            # "Last March" is over and "next March" has not begun, but a bare "March" may be under way.
            if forwards and (start if shift else end) > self.today:
                return start, end
            if not forwards and (end if shift else start) <= self.today:
                return occurrence(-step - 1) if shift == -2 else (start, end)
        raise ValueError("no such day")


def _moved(day: datetime, unit: str, count: int) -> datetime:
    """Return a day moved by so many units, and kept within the month that it lands in."""
    if unit in _DAYS_IN:
        return day + count * _DAYS_IN[unit] * _DAY
    year, month = divmod(day.year * 12 + day.month - 1 + count * _MONTHS_IN[unit], 12)
    last = datetime(year + (month == 11), (month + 1) % 12 + 1, 1) - _DAY
    return last.replace(day=min(day.day, last.day))


def _span(start: datetime, unit: str) -> Range:
    """Return the range of one unit from its start."""
    return start, _moved(start, unit, 1)


def _around(day: datetime, unit: str, shift: int = 0) -> Range:
    """Return the calendar week, month or year that holds a day, or one that many away. Weeks start on Monday."""
    if unit in _DAYS_IN:
        start = day - day.weekday() * _DAY
    else:
        year, month = divmod((day.year * 12 + day.month - 1) // _MONTHS_IN[unit] * _MONTHS_IN[unit], 12)
        start = datetime(year, month + 1, 1)
    start, end = _span(_moved(start, unit, shift), unit)
    return (end - 2 * _DAY if unit == "weekend" else start), end


def _third(span: Range, fields: Fields) -> Range:
    """Return the early, middle or late third of a period, in whole days."""
    start, end = span
    if (days := (end - start).days) < 3:
        return span
    return start + round(days * fields["third"] / 3) * _DAY, start + round(days * (fields["third"] + 1) / 3) * _DAY


def _nth(span: Range, fields: Fields) -> Range:
    """Return a numbered part of a period: its first week, its last two days or its second Friday."""
    start, end = span
    nth, unit, count = fields["nth"], fields.get("unit"), fields.get("n", (1, 1))[1]
    if unit in _CLOCK_UNITS:
        return span
    if unit is None or unit == "weekend":
        days = [start + offset * _DAY for offset in range((end - start).days)]
        matching = [day for day in days if day.weekday() == fields.get("weekday", 5)][:: 1 if nth > 0 else -1]
        if len(matching) < abs(nth):
            raise ValueError("no such day")
        return matching[abs(nth) - 1], matching[abs(nth) - 1] + (2 if unit else 1) * _DAY
    days_in_all = (end - start).days
    if unit == "half" and days_in_all < 365:
        middle = start + days_in_all // 2 * _DAY
        return (start, middle) if nth == 1 else (middle, end)
    if nth < 0:
        return max(start, _moved(end, unit, -count)), end
    return _moved(start, unit, (nth - 1) * count), min(end, _moved(start, unit, nth * count))


_MODIFIERS: dict[str, Callable[[Range, Fields], Range]] = {
    "third": _third,
    "nth": _nth,
    "week_of": lambda span, _: _around(span[0], "week") if span[1] - span[0] == _DAY else span,
}
