"""The command that keeps one memory on several machines."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import stet
from stet.cli import show
from stet.cli.app import Report, command, is_at_terminal, progress

if TYPE_CHECKING:
    from stet.model.machines import SyncReport, SyncStatus


@command("Look after the store")
def sync(
    mem: "stet.Memory",
    folder: Annotated[
        Path | None, Argument(help="One that Dropbox, Syncthing or the like carries. It is remembered.", readable=False)
    ] = None,
    leave_out: Annotated[list[str] | None, Option(metavar="PROJECT", help="Neither send nor receive it.")] = None,
    include: Annotated[list[str] | None, Option(metavar="PROJECT", help="Sync it again.")] = None,
    retire: Annotated[str | None, Option(metavar="MACHINE", help="Stop waiting for a machine that is gone.")] = None,
    stop: Annotated[bool, Option("--stop", help="Stop syncing on this machine.")] = False,
) -> Report:
    """Keep one memory on all your machines, through an encrypted folder."""
    if stop:
        if folder or leave_out or include or retire:
            raise stet.InvalidInputError("--stop goes with no folder and no other option. Give it alone.")
        mem.machines.stop()
        return Report(mem.machines.status(), ["This machine no longer syncs. The folder is left as it is."])
    lines = []
    for project in leave_out or ():
        mem.machines.leave_out(project)
        lines.append(f"Left out {project}. What was sent before stays on the other machines until you erase it.")
    for project in include or ():
        mem.machines.include(project)
    if retire is not None:
        machine = mem.machines.retire(retire)
        lines.append(f"Retired {machine.name} ({machine.id}). It keeps what it has, and still knows the passphrase.")
    if folder is None and (leave_out or include) and mem.machines.status().folder is None:
        return Report(mem.machines.status(), lines)
    done = _sync_asking(mem, folder)
    for warning in filter(None, (*done.problems, done.degraded)):
        show.warn(warning)
    return Report(done, [*lines, _summary(done)], status=int(bool(done.problems)))


def _sync_asking(mem: "stet.Memory", folder: Path | None) -> "SyncReport":
    """Sync, and ask for the passphrase if this machine has none. A new one is asked for twice."""
    from stet.model.machines import PassphraseNeededError

    try:
        with progress("Syncing") as advance:
            return mem.machines.sync(folder, progress=advance)
    except PassphraseNeededError as error:
        if not is_at_terminal():
            raise
        question = "Choose a passphrase for the folder" if error.is_first else "The folder's passphrase"
        passphrase = typer.prompt(question, hide_input=True, confirmation_prompt=error.is_first, err=True)
    with progress("Syncing") as advance:
        return mem.machines.sync(folder, passphrase=passphrase, progress=advance)


def _summary(done: "SyncReport") -> str:
    counts = {"received": done.received, "updated": done.updated, "erased": done.erased, "sent": done.sent}
    changes = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    return f"Synced with {done.folder}: {changes or 'nothing new'}."


def status_lines(status: "SyncStatus") -> Iterator[str]:
    """Yield what `stet status` says of syncing."""
    if status.folder:
        yield f"Sync      {status.folder}"
    for machine in status.machines:
        notes = {
            "this machine": machine.is_this,
            "retired": machine.retired,
            "has yet to apply an erasure": machine.erasures_pending,
        }
        seen = f"last seen {machine.last_seen.astimezone():%Y-%m-%d %H:%M}"
        yield f"Machine   {machine.name} ({machine.id}): {', '.join([seen, *(note for note in notes if notes[note])])}"
    if status.left_out:
        yield f"Left out  {', '.join(status.left_out)}"
    yield from (f"Problem   {problem}" for problem in status.problems)
