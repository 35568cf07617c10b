"""Commands that look over the memory, and settle what waits in it."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any

from typer import Argument, Option

import stet
from stet import display
from stet.cli import show
from stet.cli.app import Budget, Id, Limit, Report, command
from stet.cli.memories import AsOf, Kinds, KnownAt, Tags, moment_of
from stet.model.results import Change
from stet.text import dates

_PANEL = "Review"
Undo = Annotated[bool, Option("--undo", help="Do the opposite.")]


@command(_PANEL)
def brief(mem: "stet.Memory", budget: Budget = 600) -> Report:
    """Print what someone who resumes the work must know, rules first."""
    text = mem.review.brief(budget=budget)
    return Report({"brief": text}, text.splitlines())


@command(_PANEL)
def state(
    mem: "stet.Memory",
    limit: Limit = 20,
    kinds: Kinds = None,
    tags: Tags = None,
    as_of: AsOf = None,
    known_at: KnownAt = None,
) -> Report:
    """Show the statements that hold, by kind."""
    only: dict[str, Any] = {"kind": kinds, "tags": tags, "as_of": moment_of(as_of), "known_at": moment_of(known_at)}
    found = mem.review.state(limit=limit, **only)
    lines = [line for kind, hits in found.items() for line in (show.title(kind.capitalize()), *show.memories(hits), "")]
    return Report(found, lines[:-1] or ["No statement holds here."])


@command(_PANEL)
def changes(
    mem: "stet.Memory",
    since: Annotated[str, Option(metavar="WHEN", help="Such as yesterday, 3d or 2025-03-01.")] = "7d",
    limit: Limit = 50,
) -> Report:
    """Show what was stated, replaced or closed lately."""
    found = mem.review.changes(dates.moment(since, datetime.now()).start, limit=limit)
    return Report(
        {"changes": found}, [line for change in found for line in _change(change)] or ["Nothing has changed."]
    )


@command(_PANEL)
def conflicts(mem: "stet.Memory") -> Report:
    """Show the memories that disagree."""
    found = mem.review.conflicts()
    lines = [
        line for c in found for line in (show.title(c.reason.capitalize()), *show.memories([c.earlier, c.later]), "")
    ]
    return Report({"conflicts": found}, [*lines, "Settle one with `stet resolve ID`."] if found else ["No conflicts."])


@command(_PANEL)
def resolve(
    mem: "stet.Memory",
    id: Annotated[str, Argument(help="The memory that is right.")],
    keep_both: Annotated[bool, Option("--keep-both", help="Both are right.")] = False,
) -> Report:
    """Settle a conflict."""
    write = mem.review.resolve(id, keep_both=keep_both)
    return Report(
        write, [f"{write.id} stands, {'beside' if keep_both else 'and replaces'} {', '.join(write.related)}."]
    )


@command(_PANEL)
def commitments(mem: "stet.Memory", limit: Limit = 100) -> Report:
    """Show the open commitments."""
    found = mem.review.commitments(limit=limit)
    return Report({"commitments": found}, show.memories(found, "No open commitments."))


@command(_PANEL)
def close(mem: "stet.Memory", id: Id, undo: Undo = False) -> Report:
    """Mark a commitment as met."""
    record = mem.review.close(id, closed=not undo)
    return Report(record, show.memory(record))


@command(_PANEL)
def pin(mem: "stet.Memory", id: Id, undo: Undo = False) -> Report:
    """Rank a memory higher, and keep it from eviction and from agents."""
    record = mem.review.pin(id, pinned=not undo)
    return Report(record, show.memory(record))


def _change(change: Change) -> Iterator[str]:
    yield from show.memory(change.memory, f"{change.what:8}")
    if change.previous:
        yield show.faint(f"{'':9}was {display.line(change.previous, 100).removeprefix('- ')}")
