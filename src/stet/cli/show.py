"""Formats results as lines for a terminal. Whatever a person wrote is made printable on its way out."""

import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

import typer

from stet.display import printable, status_labels
from stet.model.records import Record
from stet.model.results import Hit, Hits

_LONGEST = 1600  # characters of one text
_SOFT_BREAK = re.compile(r"(?<=[^\n]{59}[^\n.:|])\n(?=[^\W\d])")  # within a sentence of a hard-wrapped paragraph


class Styled(str):
    """A line that is printable already, and may hold colours."""


def echo(lines: Iterable[str]) -> None:
    """Print lines to standard output, made safe for a terminal."""
    for line in lines:
        typer.echo(line if isinstance(line, Styled) else printable(line))


def warn(message: str) -> None:
    """Print a message to standard error, on one line and in yellow."""
    typer.secho(" ".join(printable(message).splitlines()), err=True, fg="yellow")


def title(text: str) -> Styled:
    """Return the text as a bold line."""
    return Styled(typer.style(printable(text), bold=True))


def faint(text: str) -> Styled:
    """Return the text as a dim line."""
    return Styled(typer.style(printable(text), dim=True))


def memory(record: Record, label: str = "-", *, whole: bool = False) -> Iterator[str]:
    """Yield the lines for one memory: its heading, its text, and its origin.

    A long text is cut unless `whole` is set.
    """
    indent, text = " " * (len(label) + 1), record.text
    start = record.span[0] if isinstance(record, Hit) and record.span and record.span[1] > _LONGEST else 0
    is_cut = len(text) > _LONGEST and not whole
    if is_cut:
        before = "…" if start else ""
        after = "…" if start + _LONGEST < len(text) else ""
        text = before + text[start : start + _LONGEST] + after
    who = record.speaker or (record.role if record.form == "turn" else None)
    if record.whose:
        who = " ".join(filter(None, (who, f"about {', '.join(record.whose)}")))
    first, *rest = _fitted(f"{who}: {text}" if who else text, len(indent), is_note=record.form == "passage")
    if record.heading:
        yield title(f"{label} {record.heading}")
    yield f"{indent if record.heading else label + ' '}{first}"
    yield from (f"{indent}{line}" if line else "" for line in rest)
    sort = record.kind if record.form == "statement" else record.form
    facts = (f"{record.at.astimezone():%Y-%m-%d %H:%M}", sort, record.key, _nearby(record.citation), record.id)
    yield faint(indent + " · ".join(filter(None, (*facts, "pinned" if record.pinned else None))))
    notes = status_labels(record)
    if is_cut:
        notes.append(f"cut: `stet read {record.id}` shows all")
    if notes:
        yield Styled(indent + typer.style(printable("; ".join(notes)), fg="yellow"))


def memories(records: Iterable[Record], otherwise: str = "") -> Iterator[str]:
    """Yield the lines for several memories, or the line `otherwise` if there are none."""
    lines = [line for record in records for line in memory(record)]
    yield from lines or filter(None, [otherwise])


def hits(found: Hits) -> Iterator[str]:
    """Yield the lines for a recall's hits, numbered, and then its confidence."""
    if found and found.confidence == "none":
        yield faint("Nothing matches well. The nearest:\n")
    for place, hit in enumerate(found, 1):
        yield from memory(hit, f"{place}.")
        if hit.explanation is not None:
            parts = ", ".join(f"{name} {value:+.2f}" for name, value in hit.explanation.items() if abs(value) >= 0.005)
            yield faint(f"   score {hit.score:.2f}: {parts}")
        yield ""
    yield faint(f"Confidence: {found.confidence}") if found else "Nothing was found."


def _fitted(text: str, indent: int, *, is_note: bool) -> Iterator[str]:
    """Yield a text's lines, broken between words to fit a terminal. In a pipe they stay as they are."""
    width = shutil.get_terminal_size().columns - indent if sys.stdout and sys.stdout.isatty() else len(text)
    lines = text.replace("\r\n", "\n").split("\n")
    if is_note and max(map(len, lines)) > width and "```" not in text:  # wrapped twice, it would be ragged
        lines = _SOFT_BREAK.sub(" ", text).split("\n")
    for line in lines:
        if len(line) <= width or line.isspace():
            yield line
        else:
            yield from textwrap.wrap(line, max(width, 20), break_long_words=False, break_on_hyphens=False)


def _nearby(citation: str | None) -> str | None:
    """Return a citation relative to the working folder, if it lies under that."""
    try:
        return citation and str(Path(citation).relative_to(Path.cwd()))
    except (ValueError, OSError):
        return citation
