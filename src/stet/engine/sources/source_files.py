"""Checking whether a memory's source file still says it. The passage is checked, and not the whole file."""

import hashlib
import os
import re
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from stet.errors import InvalidInputError
from stet.model.file_anchors import FileAnchor, anchored_path
from stet.model.governance import Freshness
from stet.model.records import GLOBAL, Record
from stet.model.times import to_ticks
from stet.rules.access import Caller
from stet.text import text_cache, words
from stet.text.passages import passages

_PLACE = re.compile(r"(.+?)(?::|#L)(\d{1,9})(?:-L?(\d{1,9}))?")
_REST_OF_LINE = re.compile(r"^.*")
_WIDEST = 12  # lines that a statement may be drawn from, unless it names them
_SETTLED = 5_000_000  # ticks. A file that was last touched this long before the write was read as it is now


def anchor(path: str, lines: tuple[int, int] | None) -> FileAnchor:
    """Return what is needed to find these lines of a file again. Without lines, only the file is known."""
    if lines is None:
        return FileAnchor(path)
    passage = _solid((_text(path) or "").split("\n")[lines[0] - 1 : lines[1]]) or [""]
    return _anchor_of(path, passage)


def _anchor_of(path: str, passage: list[str]) -> FileAnchor:
    """Return what is needed to find these lines in their file again."""
    return FileAnchor(path, opening=_digest(passage[:1]), digest=_digest(passage), lines=len(passage))


def in_checkout(record: Record, workspace: Path | None) -> Record:
    """Return a repository's rule with its file in this checkout, which may not be the one that it was read in."""
    if workspace is None or not record.is_from_rule_file or record.scope == GLOBAL or "rule_file" not in record.meta:
        return record
    here = replace(FileAnchor.of(record), path=str(workspace / str(record.meta["rule_file"])))
    return record._replace(anchor=here.as_stored())


def anchored(record: Record, caller: Caller) -> Record:
    """Return the record with what is needed to find its passage again, if its source is "path" or "path:3-9"."""
    if not record.source or not caller.may_read_files:
        return record
    for name, first, last in _readings(record.source):
        path = os.path.abspath(os.path.expanduser(name))  # noqa: PTH100, PTH111
        if (text := _text(path)) is None:
            continue
        lines = text.split("\n")
        start, end = (first - 1, last) if first else _passage_like(record.text, lines)
        if passage := _unique(_solid(lines[start:end]), _solid(lines[:start]), _solid(lines)):
            return replace(record, anchor=_anchor_of(path, passage).as_stored())
    return record


def path_of(record: Record) -> str | None:
    """Return the path of the file that a record came from, if it has one."""
    return record.source if record.form == "passage" else anchored_path(record)


def freshness(record: Record, caller: Caller) -> Freshness:
    """Return whether a record's file still says it, has changed, is gone, or cannot be checked."""
    path = path_of(record)
    if not path or not caller.may_read_files:
        return "UNCHECKABLE"
    if (text := _text(path)) is None:
        return "ORPHANED" if is_gone(path) else "UNCHECKABLE"
    if record.form == "passage":
        return "FRESH" if _stands_in(text, record.text, path) else "DRIFTED"
    anchor = FileAnchor.of(record)
    if not anchor.has_passage:
        return "UNCHECKABLE"
    lines, openings = _indexed(text)
    starts = openings.get(anchor.opening, ())
    return "FRESH" if any(_digest(lines[at : at + anchor.lines]) == anchor.digest for at in starts) else "DRIFTED"


def freshness_of_hit(record: Record, caller: Caller) -> Freshness | None:
    """Return DRIFTED or ORPHANED if a hit should be marked so, and otherwise None.

    A note that is untouched since it was synced is not read.
    """
    path = path_of(record)
    if not path or record.until or not caller.may_read_files:
        return None
    now = stamp(path) if record.form == "passage" else None
    if now and now[0] // 1000 < to_ticks(record.recorded_at) - _SETTLED:
        return None
    found = freshness(record, caller)
    return found if found in ("DRIFTED", "ORPHANED") else None


@text_cache(16)
def _indexed(text: str) -> tuple[list[str], dict[str, list[int]]]:
    """Return a text's lines that are not blank, and where the lines with each digest stand."""
    lines, places = _solid(text.split("\n")), dict[str, list[int]]()
    for at, line in enumerate(lines):
        places.setdefault(_digest([line]), []).append(at)
    return lines, places


def _readings(source: str) -> list[tuple[str, int, int]]:
    """Return each way to read a source as a path with a first and a last line.

    A name may hold a colon or a #, so the whole is tried first.
    """
    source = unquote(source.removeprefix("file://")) if source.startswith("file://") else source
    if place := _PLACE.fullmatch(source):
        return [(source, 0, 0), (place[1], int(place[2]), int(place[3] or place[2]))]
    return [(source, 0, 0), (source.rpartition("#")[0] or source, 0, 0)]


def _stands_in(text: str, passage: str, path: str) -> bool:
    """Tell whether a file's text still has a passage as whole lines.

    "port 80" is no longer said by "port 8080". A long line is cut anywhere, so it is cut again.
    """
    at = text.find(passage)
    while at >= 0:
        end = at + len(passage)
        if not (text[text.rfind("\n", 0, at) + 1 : at] + _REST_OF_LINE.findall(text[end : end + 1000])[0]).strip():
            return True
        at = text.find(passage, at + 1)
    from stet.ingest.notes import MARKDOWN

    return passage in text and passage in _cut(text, Path(path).suffix.lower() in MARKDOWN)


@text_cache(1)
def _cut(text: str, markdown: bool) -> frozenset[str]:
    """Return the texts of a note's passages."""
    return frozenset(passage.text for passage in passages(text, markdown=markdown))


def _passage_like(text: str, lines: list[str]) -> tuple[int, int]:
    """Return the range of the fewest lines of one paragraph that hold most of a statement's words, or of all."""
    counts, language = words.count_terms(text[:2000])
    wanted = counts.keys() - words.stop_stems(language)
    held = [wanted & words.count_terms(line[:2000])[0].keys() for line in lines]
    best = (0, 0, 0)
    for start in (at for at, shared in enumerate(held) if shared):
        seen: set[str] = set()
        for end in takewhile(lambda at: lines[at].strip(), range(start, min(start + _WIDEST, len(lines)))):
            seen |= held[end]
            best = max(best, (len(seen), start - end, -start))
    shared, span, start = best
    return (-start, -start - span + 1) if 2 * shared >= len(wanted) > 0 else (0, len(lines))


def _unique(passage: list[str], before: list[str], lines: list[str]) -> list[str]:
    """Return a passage with as many of the lines before it as make it unique in its file."""
    whole = "\n" + "\n\n".join(lines) + "\n"
    if not passage:
        return passage
    for line in reversed(before[-_WIDEST:]):
        if whole.count("\n" + "\n\n".join(passage) + "\n") == 1:
            break
        passage = [line, *passage]
    return passage


def _solid(lines: list[str]) -> list[str]:
    """Return the lines that are not blank, stripped."""
    return [solid for line in lines if (solid := line.strip())]


def _digest(lines: list[str]) -> str:
    """Return a short hash of some lines."""
    return hashlib.blake2b("\n".join(lines).encode(), digest_size=12).hexdigest()


def is_gone(path: str) -> bool:
    """Tell whether a path leads to nothing, as opposed to something that cannot be looked at."""
    try:
        Path(path).stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def stamp(path: str) -> tuple[int, ...] | None:
    """Return what changes with any edit of a file, or None if it cannot be found."""
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path would double the time)
    except (OSError, ValueError):
        return None
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino


def _text(path: str) -> str | None:
    """Return a file's masked text, or None if it cannot be read."""
    now = stamp(path)
    return _read(path, now) if now else None


@text_cache(16)
def _read(path: str, stamp: tuple[int, ...]) -> str | None:
    """Return a file's masked text, which is cached for as long as its stamp stays the same."""
    from stet.ingest.notes import masked_text  # slow to import, and most recalls read no file

    try:
        return masked_text(Path(path))[0]
    except InvalidInputError:
        return None
