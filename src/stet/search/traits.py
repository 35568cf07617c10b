"""What ranking knows of a record without its text. Worked out once, when the record is written."""

from pathlib import PurePath
from zlib import crc32

from stet.model.records import Record
from stet.text import words

TRAITS = [("speaker", "<u4"), ("question", "u1")]
"""The columns that `traits_of` fills."""


def traits_of(record: Record) -> tuple[int, ...]:
    names = words.tokens(record.speaker or "")
    return name_hash(names[0]) if names else 0, record.text.rstrip().endswith(("?", "？"))


def name_hash(word: str) -> int:
    return crc32(words.fold(word).removesuffix("'s").encode())


def title_of(record: Record) -> str:
    """What is indexed and embedded with each part of the text."""
    note = PurePath(record.source).stem if record.lines and record.source else None
    return record.heading or note or record.key or ""
