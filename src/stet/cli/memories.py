"""Commands that store, find and correct."""

import os
from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial
from typing import Annotated, Any

from typer import Argument, Option

import stet
from stet import display
from stet.cli import show
from stet.cli.app import Budget, Call, Id, Limit, Report, command, end_of, pairs_of, progress, start_of, text_of
from stet.model.results import Reading
from stet.text import dates

_PANEL = "Remember and recall"
Text = Annotated[str, Argument(help="The words, or - for standard input.")]
Tags = Annotated[list[str] | None, Option("--tag", help="A tag. May be repeated.")]
Kinds = Annotated[list[str] | None, Option("--kind", help="Only this kind. May be repeated.")]
Bindings = Annotated[list[str] | None, Option("--bind", metavar="NAME=VALUE", help="Holds only in this environment.")]
Lifetime = Annotated[str | None, Option(metavar="DURATION", help="Such as 15m, 1h or 30d.")]
AsOf = Annotated[str | None, Option(metavar="WHEN", help="What held then.")]
KnownAt = Annotated[str | None, Option(metavar="WHEN", help="What the store knew then.")]


@command(_PANEL)
def remember(
    mem: "stet.Memory",
    text: Text,
    key: Annotated[str | None, Option(help="A name for the fact. The next value under it replaces this one.")] = None,
    replaces: Annotated[list[str] | None, Option(metavar="ID", help="A memory that it ends. May be repeated.")] = None,
    kind: Annotated[str | None, Option(help="Such as decision or constraint. Else told from the wording.")] = None,
    tags: Tags = None,
    subjects: Annotated[list[str] | None, Option("--subject", help="Whom it is about. May be repeated.")] = None,
    source: Annotated[str | None, Option(help="Where it came from, such as docs/ci.md:10-14.")] = None,
    at: Annotated[str | None, Option(metavar="WHEN", help="When it was said.")] = None,
    provenance: Annotated[str | None, Option(help="user, action, observation or plan.")] = None,
    importance: Annotated[float | None, Option(help="From 0 to 1.")] = None,
    derived_from: Annotated[list[str] | None, Option(metavar="ID", help="What it rests on. May be repeated.")] = None,
    expires_in: Lifetime = None,
    bindings: Bindings = None,
    pin: Annotated[bool, Option("--pin", help="Rank it higher, and keep agents from replacing it.")] = False,
    reaffirm: Annotated[bool, Option("--reaffirm", help="Go back to a value that was corrected.")] = False,
    keep_secrets: Annotated[bool, Option("--keep-secrets", help="Do not mask credentials in this one.")] = False,
) -> Report:
    """Store a statement. It may correct an earlier one."""
    details: dict[str, Any] = {
        "key": key, "kind": kind, "tags": tags, "subjects": subjects, "source": source, "at": start_of(at),
        "provenance": provenance, "importance": importance, "derived_from": derived_from, "pinned": pin,
        "expires_in": lifetime_of(expires_in), "binding": pairs_of(bindings),
    }  # fmt: skip
    # A person who types an earlier value under its key means to go back to it.
    reaffirm = reaffirm or (key is not None and provenance in (None, "user") and at is None)
    write = mem.remember(
        text_of(text), replaces=replaces or (), reaffirm=reaffirm, keep_secrets=keep_secrets, **details
    )
    return Report(write, display.of_write(write))


@command(_PANEL)
def recall(
    call: Call,
    query: Text,
    notes: Annotated[list[str] | None, Option(metavar="DIR", help="First sync this folder of notes.")] = None,
    limit: Limit = 5,
    mode: Annotated[str, Option(help="hybrid, vector or keyword.")] = "hybrid",
    kinds: Kinds = None,
    tags: Tags = None,
    source: Annotated[str | None, Option(help="Only from this source, conversation, file or folder.")] = None,
    since: Annotated[str | None, Option(metavar="WHEN", help="Only what was said from then on.")] = None,
    until: Annotated[str | None, Option(metavar="WHEN", help="Only what was said up to then.")] = None,
    as_of: AsOf = None,
    known_at: KnownAt = None,
    explain: Annotated[bool, Option("--explain", help="Show what each score is made of.")] = False,
    fusion: Annotated[str | None, Option(help="ranker, rrf, or the vectors' share from 0 to 1.")] = None,
    reranker: Annotated[str | None, Option(metavar="MODEL", help="A local cross-encoder to blend in.")] = None,
    tier: Annotated[str | None, Option(help="filter or flagship: let a language model reorder the hits.")] = None,
    escalate: Annotated[str | None, Option(help="When to ask that model: unsure, low or always.")] = None,
) -> Report:
    """Find what was stored, word for word."""
    narrowing: dict[str, Any] = {
        "kind": kinds, "tags": tags, "source": source_of(source), "since": start_of(since), "until": end_of(until),
        "as_of": moment_of(as_of), "known_at": moment_of(known_at), "mode": mode,
    }  # fmt: skip
    weight = float(fusion) if fusion and fusion.isascii() and fusion.replace(".", "", 1).isdigit() else fusion
    with call.open(fusion=weight, reranker=reranker) as mem:
        call.warn_of_namesake(mem)
        for folder in notes or ():
            _sync(mem, folder)
        find: Callable[..., stet.Hits] = mem.recall
        if tiered := {name: value for name, value in (("tier", tier), ("escalate", escalate)) if value is not None}:
            from stet import llm

            find = partial(llm.recall, mem)
        hits = find(text_of(query), limit=limit, explain=explain, **narrowing, **tiered)
    if hits.degraded and not call.as_json:
        show.warn(hits.degraded)
    value = stet.plain(hits) | {"escalated": vars(hits)["escalated"]} if tiered else hits
    return Report(value, show.hits(hits))


@command(_PANEL)
def context(mem: "stet.Memory", query: Text, budget: Budget = 1000) -> Report:
    """Print the answer as text for a prompt."""
    text = mem.context(text_of(query), budget=budget)
    return Report({"context": text}, text.splitlines())


@command(_PANEL)
def read(
    mem: "stet.Memory", id: Id, around: Annotated[int, Option(help="Neighbours to show on each side.")] = 2
) -> Report:
    """Show one memory whole, with its history, links and neighbours, or a whole conversation."""
    reading = mem.review.read(id, around=around)
    return Report(reading, _reading(reading))


@command(_PANEL)
def history(mem: "stet.Memory", id: Id) -> Report:
    """Show every version of a memory, oldest first."""
    versions = mem.history(id)
    return Report({"history": versions}, show.memories(versions))


@command(_PANEL)
def revert(
    mem: "stet.Memory",
    id: Id,
    to: Annotated[str | None, Option(metavar="ID", help="The version to go back to.")] = None,
    keep_both: Annotated[bool, Option("--keep-both", help="It was no correction: let both hold.")] = False,
) -> Report:
    """Undo the last correction. Safe to repeat."""
    write = mem.revert(id, to=to, keep_both=keep_both)
    return Report(write, display.of_write(write))


@command(_PANEL)
def unlink(mem: "stet.Memory", id: Id, other: Annotated[str, Argument(help="The memory at the other end.")]) -> Report:
    """Remove the links between two memories. `stet read` shows them."""
    write = mem.review.unlink(id, other)
    return Report(write, [f"{write.id}: {write.reason}."])


def lifetime_of(duration: str | None) -> timedelta | None:
    """Return the duration that an option names, such as 15m, or `None` if it was not given."""
    return None if duration is None else dates.duration(duration)


def moment_of(when: str | None) -> Any:
    """Return the last instant of the period that an option names, or `None` if it was not given."""
    end = end_of(when)
    return None if end is None else end - timedelta(microseconds=1)


def source_of(name: str | None) -> str | None:
    """Return a source as it is stored: the full path if it names a file or folder, and otherwise as it is."""
    return os.path.realpath(name) if name and os.path.exists(name) else name  # noqa: PTH110 (never raises)


def _sync(mem: "stet.Memory", folder: str) -> None:
    with progress("Reading notes") as advance:
        synced = mem.sources.sync(folder, progress=advance)
    for path, why in synced.skipped.items():
        show.warn(why if path in why else f"Skipped {path}: {why}")
    if synced.erased:
        show.warn(display.of_withheld(synced.erased))
    for message in display.of_masked(synced.masked):
        show.warn(message)
    if not synced.files:
        show.warn(f"There is no Markdown or text file in {folder}.")


def _reading(reading: Reading) -> Iterator[str]:
    if reading.conversation:
        yield show.title(display.of_conversation(reading.conversation, " · "))
        for turn in (reading.memory, *reading.after):
            yield from show.memory(turn, whole=True)
        return
    yield from show.memory(reading.memory, whole=True)
    versions = reading.history if len(reading.history) > 1 else []
    for name, records in (("Before it", reading.before), ("After it", reading.after), ("History", versions)):
        if records:
            yield show.title(f"\n{name}")
            yield from show.memories(records)
    for link in reading.links:
        yield show.title(f"\n{link.relation.capitalize()}{f' ({link.reason})' if link.reason else ''}")
        yield from show.memory(link.memory)
