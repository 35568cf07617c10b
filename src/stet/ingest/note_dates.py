"""Finds when a note was written, from the note itself. A file's time changes with every copy and checkout."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

from stet.errors import InvalidInputError
from stet.ingest.front_matter import FrontMatter
from stet.ingest.inputs import parts_of_path
from stet.ingest.times import moment

_YEAR = r"(?:19[7-9]\d|20\d\d)"
_YEAR_FIRST = re.compile(rf"(?<![^\W_])({_YEAR})([-_. ]?)(\d\d)\2(\d\d)(?:\d{{4}}|\d{{6}})?(?!\d)")
_IN_FOLDERS = re.compile(rf"(?:^|/)({_YEAR})[-/](\d\d)(?:[- ][^\W\d]+)?/(\d\d)(?:\.\w+|/index\.\w+)$")
_YEAR_LAST = re.compile(rf"(?<![^\W_])\d\d?([-_.])\d\d?\1{_YEAR}(?!\d)")
_DAY, _MONTH = r"\d\d?(?:st|nd|rd|th)?", r"[^\W\d_]{3,9}"
_SPELLED = re.compile(rf"(?<![^\W_])(?:{_DAY}\.?[-_ ]{_MONTH}|{_MONTH}[-_ ]{_DAY}),?[-_ ]{_YEAR}(?!\d)")
_LABELLED = re.compile(r"(?:#\+|[-*] |:)?\**(?:date|created)\**::?\**\s+[<\[]*(.{6,40}?)[>\]]*\s*", re.IGNORECASE)
_OPENING = 8  # lines


def date_of(name: str, text: str, settings: FrontMatter) -> datetime | None:
    """Return a note's date: from its front matter, its name, or a line near its top such as "Date: 2024-05-08".

    A date that can be read in two ways, or is yet to come, is passed over. That of the last change counts least.
    """
    if created := settings.created:
        return created
    for spelling in (*_in_name(name), *_in_opening(text, settings.length)):
        with suppress(InvalidInputError):
            at = moment(spelling)
            if at and at <= datetime.now(UTC):
                return at
    return settings.date


def _in_name(name: str) -> Iterator[str]:
    parts = parts_of_path(name)
    for found in _YEAR_FIRST.finditer(parts[-1]):
        yield f"{found[1]}-{found[3]}-{found[4]}"
    for found in _YEAR_LAST.finditer(parts[-1]):
        yield found[0].replace("_", "-")
    for found in _SPELLED.finditer(parts[-1]):
        yield re.sub("[-_]", " ", found[0])
    for found in _IN_FOLDERS.finditer("/".join(parts[-4:])):
        yield "-".join(found.groups())


def _in_opening(text: str, skipped: int) -> Iterator[str]:
    for line in text.split("\n", skipped + _OPENING)[skipped : skipped + _OPENING]:
        if found := _LABELLED.fullmatch(line[:100]):
            yield found[1]
