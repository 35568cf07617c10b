"""Making and reading tombstones. One keeps an erased record's place and size, so that a re-import leaves it out."""

from typing import NamedTuple

from stet.model.records import Record

_UNDONE = -1
"""The position of a record that is gone without keeping anything out, since its import was undone."""
_FROM_SOURCE, _UNSOURCED = 1, 2


class Remains(NamedTuple):
    """What the tombstone of a turn or an imported statement says. It is kept in the two numbers of `lines`."""

    length: int
    had_source: bool


def tombstone(record: Record, thread: int) -> Record:
    """Return what takes an erased record's row. `thread` is the conversation or file that it can be looked for in."""
    position, lines = record.position, None
    if record.form == "passage":
        lines = None if record.status == "superseded" else record.lines
    elif position != _UNDONE and (record.form == "turn" or thread):
        lines = _FROM_SOURCE if record.source else _UNSOURCED, len(record.text)
    if record.form == "turn" and position is None:
        position = len(record.text)
    return Record(
        id=record.id,
        number=record.number,
        scope=record.scope,
        thread=thread,
        position=position,
        form=record.form,
        role=record.role,
        channel=record.channel,
        at=record.recorded_at,
        recorded_at=record.recorded_at,
        text="",
        status="erased",
        lines=lines,
    )


def as_undone(record: Record) -> Record:
    """Return a record to erase so that its tombstone keeps nothing out, as when its import is undone."""
    return record._replace(position=_UNDONE, thread=0, lines=None)


def is_undone(record: Record) -> bool:
    """Tell whether this is the tombstone of a record whose import was undone."""
    return record.status == "erased" and record.position == _UNDONE


def kept_length(hole: Record) -> int | None:
    """Return the length of the erased text, for the tombstone of a passage or of a turn that had no place.

    Any other tombstone gives a hash, `_UNDONE` or None, which is the length of no text.
    """
    return hole.position


def remains(hole: Record) -> Remains | None:
    """Return what a tombstone says of its text. One that an older release left says nothing."""
    if hole.form == "passage" or not hole.lines or (hole.form == "statement" and not hole.thread):
        return None
    origin, length = hole.lines
    return Remains(length, origin == _FROM_SOURCE)


def may_have_been(hole: Record, record: Record) -> bool:
    """Tell whether a record that stands in a tombstone's place can be the text that was erased there."""
    left = remains(hole)
    return hole.role == record.role and (left is None or left.length == len(record.text))


def file_of(record: Record) -> str | None:
    """Return the name of the thread that gathers the erased statements of the file that this was imported from."""
    is_imported = record.form == "statement" and record.channel == "import" and not record.is_noticed
    name = record.meta.get("rule_file") or record.source  # a rule's file has one name in every checkout
    return statements_of(name) if is_imported and name and record.position != _UNDONE else None


def statements_of(source: str) -> str:
    """Return the name of the thread that gathers a file's erased statements."""
    return f"statements {source}"
