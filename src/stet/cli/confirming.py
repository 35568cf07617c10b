"""Commands that confirm, reword and move statements by hand."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import stet
from stet import display
from stet.cli import show
from stet.cli.app import Call, Id, Limit, Report, command, is_at_terminal, text_of
from stet.model.reasons import Seen
from stet.model.records import Record
from stet.model.results import Shared, Write

_PANEL = "Review"
_KEYS = "[k]eep  [d]rop  [e]dit  make [g]lobal  share with the [t]eam  [s]kip  [q]uit"
_AN_ASIDE = 100  # tokens
_NOTHING = "Nothing waits for review."
_HOW = "Run `stet review` in a terminal, or give an id to --keep, --drop or --make-global, or to `stet edit`."


def _ids(help: str) -> Any:
    return Option(metavar="ID", help=f"{help} May be repeated.")


@command(_PANEL)
def review(
    call: Call,
    keep: Annotated[list[str] | None, _ids("Confirm this one.")] = None,
    drop: Annotated[list[str] | None, _ids("Drop this one. Its turn stays.")] = None,
    make_global: Annotated[list[str] | None, _ids("Confirm this one for every project.")] = None,
    limit: Limit = 100,
) -> Report:
    """Go through what Stet noticed or an agent quoted: keep, drop, edit, make global or share."""
    with call.open() as mem:
        decisions = [(key, id) for key, ids in (("k", keep), ("d", drop), ("g", make_global)) for id in ids or ()]
        if decisions:
            for _, id in decisions:  # so that a mistyped id changes nothing
                mem.review.read(id, around=0)
            done = [_decide(mem, key, id) for key, id in decisions]
            return Report({"writes": [write for write, _ in done]}, [said for _, said in done])
        if trouble := next((write.degraded for write in _catch_up(mem) if write.degraded), None):
            show.warn(trouble)
        waiting = mem.review.unreviewed(limit=limit)
        if call.as_json or not waiting:
            return Report({"unreviewed": waiting}, [_NOTHING])
        if not is_at_terminal() or not os.isatty(1):
            return Report(None, [*(line for record in waiting for line in (*_card(mem, record), "")), _HOW])
        return Report(None, [_go_through(mem, waiting)])


@command(_PANEL)
def edit(
    mem: "stet.Memory",
    id: Id,
    text: Annotated[str | None, Argument(help="The new words, or - for standard input. Else you are asked.")] = None,
) -> Report:
    """Replace one memory with your own words. The old ones stay in its history."""
    if text is None:
        record = mem.review.read(id, around=0).memory
        id, text = record.id, _reworded(record.text)
        if text is None:
            return Report(Write(id, "duplicate", "it was left as it is"), ["Nothing was changed."])
    else:
        text = text_of(text)
    write = mem.review.correct(id, text)
    return Report(write, display.of_write(write))


@command(_PANEL)
def move(
    call: Call,
    id: Id,
    to: Annotated[str | None, Option(help="global or project. Else the one that it is not in.")] = None,
) -> Report:
    """Move a statement between this project and the global scope."""
    if call.is_global and to not in (None, "global"):
        raise stet.InvalidInputError("Both --global and --to were given. Give one.")
    destination: Any = "global" if call.is_global else to
    with replace(call, is_global=False).open() as mem:
        write = mem.review.move(id, to=destination)
        if write.id is None:
            return Report(write, display.of_write(write))
        project = mem.review.read(write.id, around=0).memory.project
    place = f"the project {project}" if project else "the global scope"
    if write.outcome == "duplicate":
        return Report(write, [f"{write.id} is in {place} already."])
    rivals = f" It replaces {', '.join(write.related[1:])} there." if write.related[1:] else ""
    return Report(write, [f"Moved to {place}, as {write.id}.{rivals}"])


@command(_PANEL)
def share(mem: "stet.Memory", id: Id) -> Report:
    """Write a statement under .stet/ in the repository, for your team. Stet never commits it."""
    shared = mem.review.share(id)
    return Report(shared, [_of_shared(shared)])


def _of_shared(shared: Shared) -> str:
    if not shared.changed:
        return f"{shared.id} is shared already, in {shared.path}."
    return f"Wrote {shared.path}. Commit it, and your team's Stet will read it."


def _catch_up(mem: "stet.Memory") -> list[Write]:
    try:
        return mem.review.notice()
    except (stet.NotPermittedError, stet.StoreError):  # a reader's token or a read-only store can still list
        return []


def _go_through(mem: "stet.Memory", waiting: list[Record]) -> str:
    """Ask about each statement in turn, and return a summary. Each decision is stored as it is made."""
    decided = 0
    for place, record in enumerate(waiting, 1):
        show.echo([show.title(f"\n{place} of {len(waiting)}"), *_card(mem, record)])
        try:
            decided += _ask_about(mem, record)
        except (KeyboardInterrupt, EOFError, typer.Abort):
            break
        except (stet.InvalidInputError, stet.NotFoundError) as error:  # another process changed it meanwhile
            show.warn(str(error))
    return f"\nReviewed {decided} of {len(waiting)}."


def _ask_about(mem: "stet.Memory", record: Record) -> bool:
    """Wait for a key, and act on it. Return False if the statement was skipped."""
    while True:
        key = _next_key()
        if key == "q":
            raise typer.Abort
        if key == "s":
            return False
        if key in ("k", "d", "g"):
            show.echo([_decide(mem, key, record.id)[1]])
            return True
        if key == "t":
            write, said = _decide(mem, "k", record.id)
            show.echo([said])
            show.echo([_of_shared(mem.review.share(write.id or record.id))])
            return True
        if key == "e" and (text := _reworded(record.text)):
            show.echo(display.of_write(mem.review.correct(record.id, text)))
            return True


def _next_key() -> str:
    """Show the keys, and return the first of them that is pressed. Keys that were typed ahead count."""
    if sys.platform == "win32":
        show.echo([show.faint(_KEYS)])
        return typer.getchar().lower()
    import termios
    import tty

    before = termios.tcgetattr(0)
    tty.setcbreak(0, termios.TCSANOW)
    try:
        show.echo([show.faint(_KEYS)])
        while True:
            key = os.read(0, 1).lower()
            if key in (b"", b"\x04"):
                return "q"
            if key == b"\x1b":  # an arrow key ends in a letter
                termios.tcflush(0, termios.TCIFLUSH)
            elif key in b"kdegtsq":
                return key.decode()
    finally:
        termios.tcsetattr(0, termios.TCSANOW, before)


def _decide(mem: "stet.Memory", key: str, id: str) -> tuple[Write, str]:
    """Carry out one decision, and return its outcome with a sentence about it."""
    write = mem.review.drop(id) if key == "d" else mem.review.keep(id, everywhere=key == "g")
    if write.id is None or write.outcome == "duplicate":
        return write, f"Nothing changed: {write.reason}."
    if key == "d":
        return write, f"Dropped {write.id}." + "".join(
            f" What it replaced holds again, as {id}." for id in write.related
        )
    kept = mem.review.read(write.id, around=0).memory
    said = f"Kept{'' if kept.project else ' for every project'}: {kept.kind} {kept.id}."
    return write, said + (f" It replaces {', '.join(write.related[1:])}." if write.related[1:] else "")


def _card(mem: "stet.Memory", record: Record) -> Iterator[str]:
    """Yield the statement, the turn that it came from, and what it replaced."""
    yield from show.memory(record)
    links = mem.review.read(record.id, around=0).links
    turns = [link.memory for link in links if link.relation == Seen.DERIVED_FROM]
    if not record.is_noticed:
        yield "  An agent pointed at these words of yours. Dropping undoes that."
    if len(turns) > 1:
        yield show.faint(f"  Said {len(turns)} times.")
    asides = [("From", turn) for turn in turns[-1:] if turn.text != record.text]
    asides += [("Replaced", link.memory) for link in links if link.relation == "replaces"]
    for label, other in asides:
        if other.text != record.text and not other.is_noticed:
            yield show.faint(f"  {label} {display.line(other, _AN_ASIDE).removeprefix('- ')}")


def _reworded(text: str) -> str | None:
    """Return the text as the user rewrites it, in their editor or else at a prompt. None if they leave it."""
    if editor := os.environ.get("VISUAL") or os.environ.get("EDITOR"):
        new = _edited(editor, text)
    elif is_at_terminal():
        show.echo([f"Now: {text}"])
        new = typer.prompt("New (empty leaves it)", default="", show_default=False)
    else:
        raise stet.InvalidInputError("No new words were given. Give them after the id, or set EDITOR.")
    return new.strip() if new.strip() not in ("", text.strip()) else None


def _edited(editor: str, text: str) -> str:
    with tempfile.TemporaryDirectory(prefix="stet-") as folder:
        file = Path(folder, "memory.txt")
        file.write_text(f"{text}\n", encoding="utf-8")
        try:
            subprocess.run([*shlex.split(editor), str(file)], check=True)
            return file.read_text(encoding="utf-8-sig")
        except (OSError, ValueError, subprocess.CalledProcessError) as error:
            raise stet.InvalidInputError(f"The editor {editor!r} failed, and nothing was changed: {error}") from None
