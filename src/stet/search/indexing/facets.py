"""Indexing labels as terms, so that the postings are the only index of content, and the only one to erase from."""

from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import Literal

from stet.model.conversations import WORK_LOG
from stet.model.records import Record
from stet.text.labels import folded_words, same_key
from stet.text.words import fold

Facet = Literal["key", "wording", "tag", "subject", "source", "provenance", "branch", "worktree", "noted"]

_NORMAL: dict[Facet, Callable[[str], str]] = {"key": same_key, "wording": folded_words, "tag": fold, "subject": fold}
_PLACES: tuple[Facet, ...] = ("branch", "worktree")
"""The fields of a turn's `meta` that say where it was said. The facet "noted" tells which of them it has."""


def facet(name: Facet, value: str) -> str:
    """Return the index term for a label's value. No word holds a NUL, so no query can match a facet."""
    return f"\0{name}\0{_NORMAL.get(name, str)(value)}"


def facets_of(record: Record) -> Iterator[str]:
    """Yield the index terms for a record's wording, key, tags, subjects, source, branch and worktree."""
    if not record.thread:
        yield facet("wording", record.text)
    if record.is_noticed:
        yield facet("provenance", record.provenance)
    if record.key:
        yield facet("key", record.key)
    yield from (facet("tag", tag) for tag in record.tags)
    yield from (facet("subject", subject) for subject in record.subjects)
    yield from (facet("source", name) for name in source_names(record))
    if record.form != "turn":
        return
    for name in _PLACES:
        value = record.meta.get(name)
        if value and isinstance(value, str):
            yield facet(name, value)
            yield facet("noted", name)


def source_names(record: Record) -> set[str]:
    """Return the names that a record answers to: its source, its conversation, and a file's own name and folders."""
    names = {name for name in (record.source, record.conversation) if name}
    if record.role == "tool" and record.conversation:  # a conversation's edits and commands are part of it
        names.add(record.conversation.removesuffix(WORK_LOG))
    if record.source and (path := PurePath(record.source)).is_absolute():
        names |= {path.name, *map(str, path.parents)}
    return names
