"""Whether what a memory was drawn from still says it. A passage is checked, and not its whole file."""

import hashlib
import os
import re
from dataclasses import replace
from pathlib import Path

from stet.errors import InvalidInputError
from stet.ingest.notes import masked_text
from stet.model.governance import Freshness
from stet.model.records import Record
from stet.model.times import to_ticks
from stet.text import remembered, words

_PLACE = re.compile(r"(.+?)(?::|#L)(\d{1,9})(?:-L?(\d{1,9}))?")
_SETTLED = 5_000_000  # ticks. A file that was last touched this long before the write was read as it is now


def anchored(record: Record) -> Record:
    """If its source is a file, "path" or "path:3-9", with what is needed to find that passage again."""
    for name, first, last in _readings(record.source) if record.source else ():
        path = os.path.abspath(os.path.expanduser(name))  # noqa: PTH100, PTH111
        if (text := _text(path)) is None:
            continue
        lines = text.split("\n")
        if passage := _solid(lines[first - 1 : last] if first else _passage_like(record.text, lines)):
            anchor = {"path": path, "opening": _digest(passage[:1]), "digest": _digest(passage), "lines": len(passage)}
            return replace(record, anchor=anchor)
    return record


def path_of(record: Record) -> str | None:
    return record.source if record.form == "passage" else record.anchor.get("path")


def freshness(record: Record) -> Freshness:
    if not (path := path_of(record)):
        return "UNCHECKABLE"
    if (text := _text(path)) is None:
        return "ORPHANED" if _is_gone(path) else "UNCHECKABLE"
    if record.form == "passage":
        return "FRESH" if record.text in text else "DRIFTED"
    anchor, lines = record.anchor, _solid(text.split("\n"))
    starts = (at for at, line in enumerate(lines) if _digest([line]) == anchor["opening"])
    return "FRESH" if any(_digest(lines[at : at + anchor["lines"]]) == anchor["digest"] for at in starts) else "DRIFTED"


def mark(record: Record) -> Freshness | None:
    """For a hit. An untouched file is not read."""
    if not (path := path_of(record)) or record.until:
        return None
    stamp = _stamp(path)
    if stamp and stamp[0] // 1000 < to_ticks(record.recorded_at) - _SETTLED:
        return None
    return found if (found := freshness(record)) in ("DRIFTED", "ORPHANED") else None


def _readings(source: str) -> list[tuple[str, int, int]]:
    place = _PLACE.fullmatch(source)
    return [(source, 0, 0), *([(place[1], int(place[2]), int(place[3] or place[2]))] if place else [])]


def _passage_like(text: str, lines: list[str]) -> list[str]:
    """The paragraph that shares most of the statement's words, or else the whole file."""
    paragraphs = re.split(r"\n\s*\n", "\n".join(lines))
    counts, language = words.count_terms(text[:2000])
    wanted = counts.keys() - words.stop_stems(language)
    shared = [len(wanted & words.count_terms(paragraph)[0].keys()) for paragraph in paragraphs]
    return paragraphs[shared.index(max(shared))].split("\n") if 2 * max(shared) >= len(wanted) > 0 else lines


def _solid(lines: list[str]) -> list[str]:
    return [solid for line in lines if (solid := line.strip())]


def _digest(lines: list[str]) -> str:
    return hashlib.blake2b("\n".join(lines).encode(), digest_size=12).hexdigest()


def _is_gone(path: str) -> bool:
    try:
        Path(path).stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def _stamp(path: str) -> tuple[int, ...] | None:
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino


def _text(path: str) -> str | None:
    stamp = _stamp(path)
    return _read(path, stamp) if stamp else None


@remembered(16)
def _read(path: str, stamp: tuple[int, ...]) -> str | None:
    try:
        return masked_text(Path(path))[0]
    except InvalidInputError:
        return None
