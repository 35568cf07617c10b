"""Commands that bring in what is kept elsewhere."""

import json
import signal
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, get_args

import typer
from typer import Argument, Option

import stet
from stet import config, display
from stet.cli import show
from stet.cli.app import Call, DryRun, Report, command, progress
from stet.display import counted
from stet.ingest.source_records import Format
from stet.model.reasons import Skip
from stet.model.results import Imported, Synced
from stet.text import dates

_PANEL = "Bring in"
_FORMATS = ", ".join(get_args(Format))
_PROBLEMS_SHOWN = 20


@command(_PANEL, "import")
def import_(
    call: Call,
    path: Annotated[Path | None, Argument(help="A file, a folder or a ZIP.", readable=False)] = None,
    format: Annotated[
        str | None, Option("--from", metavar="FORMAT", help=f"In place of detection: {_FORMATS}.")
    ] = None,
    order: Annotated[str | None, Option("--dates", metavar="dmy|mdy", help="How to read 01/02/2024.")] = None,
    dry_run: DryRun = False,
    undo: Annotated[str | None, Option(metavar="BATCH", help="Take back an import, by its id or `last`.")] = None,
    listed: Annotated[bool, Option("--list", help="Show the imports so far.")] = False,
) -> Report:
    """Bring in transcripts, rule files, notes, exports or another tool's store. Running it twice adds nothing."""
    if [path is not None, undo is not None, listed].count(True) != 1 or (dry_run and path is None):
        raise stet.InvalidInputError("Give one of PATH, --undo BATCH and --list. Only PATH goes with --dry-run.")
    with call.open() as mem:
        if path is None:
            return _batches(mem) if undo is None else _undo(mem, undo)
        options: dict[str, Any] = {"format": format, "dates": order, "here": call.is_global or call.project is not None}
        with progress("Importing") as advance:
            done = mem.sources.load(path, dry_run=dry_run, progress=advance, **options)
    for warning in filter(None, (*done.problems[:_PROBLEMS_SHOWN], done.degraded)):
        show.warn(warning)
    return Report(done, _summary(done, dry_run), status=int(Skip.INCOMPLETE in done.skipped))


def _summary(done: Imported, dry_run: bool) -> Iterator[str]:
    read = ", ".join(f"{counted(count, 'file')} as {format}" for format, count in done.formats.items())
    yield f"{'Would store' if dry_run else 'Stored'} {done.stored:,}; {done.known:,} were known."
    yield f"Read {read}." if read else "No file there is in a known format. `stet import --help` lists them."
    if done.projects:
        shares = {**done.projects, "the global scope": done.stored - sum(done.projects.values())}
        yield f"By project: {', '.join(f'{count:,} in {name}' for name, count in shares.items() if count)}."
    if done.noticed:
        yield f"Noticed {counted(done.noticed, 'lasting sentence')}. `stet review` shows them."
    if done.retired:
        yield f"Superseded {counted(done.retired, 'memory', 'memories')}, kept as history."
    if done.skipped:
        yield "Skipped:"
        yield from (f"{count:9,}  {reason}" for reason, count in done.skipped.items())
    yield from display.of_masked(done.masked)
    if done.batch:
        yield f"To take it back: stet import --undo {done.batch}"


def _undo(mem: "stet.Memory", batch: str) -> Report:
    done = mem.sources.undo(None if batch == "last" else batch)
    return Report(done, [f"Removed {done.removed:,} of the import {done.batch}; {done.restored:,} hold again."])


def _batches(mem: "stet.Memory") -> Report:
    found = mem.sources.batches()
    lines = [
        f"{b.id}  {b.at.astimezone():%Y-%m-%d %H:%M} {b.stored:11,} stored{', undone' if b.undone else ''}"
        for b in found
    ]
    return Report({"batches": found}, lines or ["Nothing has been imported."])


@command(_PANEL)
def watch(
    call: Call,
    folders: Annotated[list[Path] | None, Argument(help="By default, `watch` in config.toml.", readable=False)] = None,
    once: Annotated[bool, Option("--once", help="Scan them and stop.")] = False,
    every: Annotated[str, Option(metavar="DURATION", help="How often to scan, beside file events.")] = "1m",
) -> Report:
    """Keep folders of notes in sync, until stopped. Notes are never written to."""
    pause, is_configured = dates.duration(every), not folders
    if not (folders := folders or list(config.load().watch)):
        raise stet.InvalidInputError(
            'There is no folder to watch. Name one, or set watch = ["~/notes"] in config.toml.'
        )

    def tell(folder: Path, result: Synced | stet.StetError) -> None:
        lines = _told(folder, result)
        if not call.as_json:
            show.echo(lines)
        elif isinstance(result, Synced):
            typer.echo(json.dumps({"folder": str(folder), **stet.plain(result)}))

    with call.open() as opened:
        # As under `stet serve`, the configured folders belong to no project.
        mem = opened.for_project(None) if is_configured and call.project is None else opened
        scans = {folder: _scan(mem, folder, alone=len(folders) == 1 and not is_configured) for folder in folders}
        if once:
            good = [{"folder": str(folder), **stet.plain(s)} for folder, s in scans.items() if isinstance(s, Synced)]
            lines = [line for scan in scans.items() for line in _told(*scan)]
            return Report({"folders": good}, lines, status=int(len(good) < len(scans)))
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            for scan in scans.items():
                tell(*scan)
            with mem.sources.watch(folders, every=pause, on_scan=tell):
                while True:
                    time.sleep(60)
    return Report(None)


def _scan(mem: "stet.Memory", folder: Path, *, alone: bool) -> Synced | stet.StetError:
    """Sync one folder, and return the result or the error, so that it does not stop the others.

    If `alone`, raise it.
    """
    try:
        with progress(f"Reading {display.printable(folder.name)}") as advance:
            return mem.sources.sync(folder, progress=advance, watched=True)
    except stet.InvalidInputError as error:
        if alone:
            raise
        return error


def _told(folder: Path, result: Synced | stet.StetError) -> list[str]:
    if isinstance(result, stet.StetError):
        show.warn(f"{result} Nothing was removed.")
        return []
    for warning in filter(None, (*(f"Skipped {path}: {why}" for path, why in result.skipped.items()), result.degraded)):
        show.warn(warning)
    if result.erased:
        show.warn(display.of_withheld(result.erased))
    changes = f"{result.read:,} read, {counted(result.added, 'passage')} added, {result.retired:,} retired"
    return [f"{folder}: {counted(result.files, 'note')}, {changes}.", *display.of_masked(result.masked)]
