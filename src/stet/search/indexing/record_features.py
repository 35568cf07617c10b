"""The features of a record that ranking needs without its text. They are worked out once, when it is written."""

import re
from enum import IntFlag
from pathlib import PurePath
from zlib import crc32

from stet.language.changes import CUES, announcements
from stet.language.disclosure import disclosures
from stet.language.tagging import phrase_tags
from stet.model.records import Record
from stet.model.times import to_ticks
from stet.text import words
from stet.text.dates import periods

DAY = 86_400_000_000
"""In ticks."""

TRAITS = [
    ("speaker", "<u4"),
    ("about_from", "<i4"),
    ("about_until", "<i4"),
    ("importance", "u1"),
    ("names", "u1"),
    ("deeds", "u1"),
    ("belongings", "u1"),
    ("wording", "u1"),
    ("revises", "u1"),
]
"""The columns that `traits_of` fills. `about_from` and `about_until` are the days of the first period that it names."""

_OPENING = 1000
_CAPITALISED = re.compile(r"(?<=[a-z] )[A-Z][a-z]|\"\w")
_DIGIT = re.compile(r"\d")


class Wording(IntFlag):
    """Flags for how a record is worded."""

    ASKS = 1
    ENDS_ASKING = 2
    OF_SELF = 4
    NUMBER = 8
    CHANGE = 16
    HEDGE = 32
    PAST = 64
    TIME = 128


def traits_of(record: Record) -> tuple[int, ...]:
    """Return a record's value for each column of its features."""
    text, speaker = record.text[:_OPENING], words.tokens(record.speaker or "")
    is_said = record.role == "user" and record.form != "passage"
    named = periods(text, record.at) if is_said else []
    about = (to_ticks(named[0].start) // DAY, -(-to_ticks(named[0].end) // DAY)) if named else (0, 0)
    tags = phrase_tags(text)
    wording = {
        Wording.ASKS: "?" in text or "？" in text,
        Wording.ENDS_ASKING: record.text.rstrip().endswith(("?", "？")),
        Wording.OF_SELF: "self" in tags,
        Wording.NUMBER: _DIGIT.search(text),
        Wording.CHANGE: tags & CUES,
        Wording.HEDGE: "hedge" in tags,
        Wording.PAST: tags & {"past", "former", "was"},
        Wording.TIME: named,
    }
    may_revise = (is_said or record.form == "statement") and bool(tags & CUES or len(record.text) > _OPENING)
    return (
        name_hash(speaker[0]) if speaker else 0,
        *about,
        round(record.importance * 255),
        min(len(_CAPITALISED.findall(text)), 255),
        *(min(count, 255) for count in (disclosures(text) if is_said else (0, 0))),
        sum(flag for flag, holds in wording.items() if holds),
        may_revise and bool(announcements(record.text)),
    )


def name_hash(word: str) -> int:
    """Return the hash by which the index knows a speaker's first name."""
    return crc32(words.fold(word).removesuffix("'s").encode())


def title_of(record: Record) -> str:
    """Return a record's heading, or else its note's name or its key.

    It is indexed and embedded with each part of the text.
    """
    note = PurePath(record.source).stem if record.lines and record.source else None
    return record.heading or note or record.key or ""
