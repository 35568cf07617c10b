"""Commands that look after the store."""

import io
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import stet
from stet import config, display
from stet.cli import show
from stet.cli.app import Call, DryRun, Report, command, is_at_terminal, pairs_of, progress
from stet.text import dates

_PANEL = "Look after the store"
_PROJECT_VERBS = {"list": (0,), "rename": (2,), "merge": (2,), "on": (0, 1), "off": (0, 1)}
Cap = Annotated[int | None, Option(help="Keep at most so many, or 0 for no cap.")]


@command(_PANEL)
def projects(
    mem: "stet.Memory",
    verb: Annotated[str, Argument(help="list, rename OLD NEW, merge FROM INTO, on NAME or off NAME.")] = "list",
    names: Annotated[list[str] | None, Argument(help="For on and off, this project by default.")] = None,
) -> Report:
    """List, rename, merge, and switch projects on or off."""
    names = names or []
    if len(names) not in _PROJECT_VERBS.get(verb, ()):
        raise stet.InvalidInputError("That is not understood. Use list, rename OLD NEW, merge FROM INTO, on or off.")
    if verb in ("rename", "merge"):
        (mem.projects.rename if verb == "rename" else mem.projects.merge)(*names)
    elif verb != "list":
        mem.projects.switch(*names, enabled=verb == "on")
    found = mem.projects.list()
    lines = [f"{p.name:24} {p.memories:9,} {'on ' if p.enabled else 'off'} {', '.join(p.paths)}" for p in found]
    return Report({"projects": found}, lines or ["No project has a memory yet."])


@command(_PANEL)
def reindex(
    mem: "stet.Memory",
    embedder: Annotated[str | None, Option(help="default, multilingual, none, a hub name or a folder.")] = None,
) -> Report:
    """Change the embedder, or fill in missing vectors. If it is stopped, run it again."""
    with progress("Embedding") as advance:
        count = mem.upkeep.reindex(embedder, progress=advance)
    name = mem.upkeep.status().embedder
    if embedder and config.load().embedder not in (None, embedder):
        show.warn("STET_EMBEDDER or config.toml names another embedder. Change or remove that, to use this one.")
    done = f"Embedded {display.counted(count, 'memory', 'memories')}. The store's embedder is {name}."
    return Report({"embedded": count, "embedder": name}, [done])


@command(_PANEL)
def policy(
    mem: "stet.Memory",
    revision: Annotated[bool | None, Option(help="Whether a statement without a key may revise others.")] = None,
    judge: Annotated[
        str | None, Option(metavar="MODEL", help="What tells corrections: default, none or an NLI model.")
    ] = None,
    max_records: Cap = None,
    expire: Annotated[
        list[str] | None, Option(metavar="KIND=DURATION", help="Such as event=90d, or event=never.")
    ] = None,
) -> Report:
    """Show or change the rules that every surface runs with."""
    changes: dict[str, Any] = {} if revision is None else {"revision": revision}
    changes |= {} if judge is None else {"judge": None if judge == "none" else judge}
    changes |= {} if max_records is None else {"max_records": max_records or None}
    if lifetimes := pairs_of(expire):
        kept = {kind: span for kind, span in mem.upkeep.policy().expire_after.items() if kind not in lifetimes}
        changes["expire_after"] = kept | {kind: dates.duration(s) for kind, s in lifetimes.items() if s != "never"}
    now = mem.upkeep.policy(**changes)
    expiry = ", ".join(f"{kind} after {seconds / 86_400:g} days" for kind, seconds in now.expire_after.items())
    shown = {
        "Revision": "on" if now.revision else "off",
        "Judge": now.judge or "default",
        "Cap": now.max_records,
        "Expiry": expiry,
    }
    return Report(now, [f"{name:9} {value or 'none'}" for name, value in shown.items()])


@command(_PANEL)
def prune(mem: "stet.Memory", max_records: Cap = None, dry_run: DryRun = False) -> Report:
    """Erase what has expired, then the least valuable beyond the cap."""
    gone = mem.upkeep.prune(max_records=max_records or None, dry_run=dry_run)
    if dry_run:
        return Report({"would_erase": gone}, [*show.memories(gone[:50]), f"{len(gone):,} would be erased."])
    return Report({"erased": [record.id for record in gone]}, [f"Erased {len(gone):,}."])


@command(_PANEL)
def backup(mem: "stet.Memory", file: Path) -> Report:
    """Copy the store, while others go on writing."""
    mem.upkeep.backup(file)
    return Report({"backup": str(file)}, [f"Backed up to {file}."])


@command(_PANEL)
def restore(
    mem: "stet.Memory",
    file: Path,
    overwrite: Annotated[bool, Option("--overwrite", help="Give up the memories that the store holds now.")] = False,
) -> Report:
    """Put a backup in the store's place. Erasures and prohibitions stay, and approvals do not come back."""
    mem.upkeep.restore(file, overwrite=overwrite)
    return Report({"restored": str(file)}, [f"Restored {file}."])


@command(_PANEL)
def migrate(
    call: Call,
    source: Annotated[str, Argument(metavar="FROM", help="A store's file, or a postgresql:// URL.")],
    target: Annotated[str, Argument(metavar="TO", help="The same, for a new or empty store.")],
) -> Report:
    """Copy a store whole, with every tenant, to PostgreSQL or back, and verify the copy."""
    from stet import memory

    with progress("Copying") as advance:
        done = memory.migrate(source, target, advance)
    counts = f"{display.counted(done.records, 'record')} of {display.counted(done.tenants, 'tenant')}"
    if done.behind:
        show.warn(f"{done.source} was written to meanwhile, which the copy lacks. Stop its writers, and migrate anew.")
    lines = [
        f"Copied {counts} to {done.target}. Every row matches, and the audit passes.",
        f"Set STET_DB to use it. {done.source} is as it was, and later erasures do not reach it.",
    ]
    return Report(done, lines, status=int(bool(done.behind)))


@command(_PANEL)
def export(
    call: Call,
    file: Annotated[Path | None, Argument(help="A new file, in place of standard output.")] = None,
    format: Annotated[str | None, Option(help="jsonl, which imports back whole, or markdown.")] = None,
) -> Report:
    """Write out all of a tenant's memories, or with --project or --global only those."""
    chosen = format or ("markdown" if file and file.suffix == ".md" else "jsonl")
    with call.open() as mem:
        return _export(mem, file, format=chosen, everywhere=call.project is None and not call.is_global)


def _export(mem: "stet.Memory", file: Path | None, **options: Any) -> Report:
    if file is None:
        out = io.StringIO() if sys.stdout.isatty() else sys.stdout
        mem.upkeep.export(out, **options)
        if isinstance(out, io.StringIO):
            show.echo(out.getvalue().split("\n")[:-1])
        return Report(None)
    if file.exists():
        raise stet.InvalidInputError(f"{file} exists, and an export never overwrites a file. Choose another name.")
    file.touch(mode=0o600, exist_ok=False)
    try:
        with file.open("w", encoding="utf-8", newline="\n") as opened:
            mem.upkeep.export(opened, **options)
    except BaseException:
        file.unlink()
        raise
    return Report({"export": str(file)}, [f"Exported to {file}."])


@command(_PANEL)
def encrypt(call: Call) -> Report:
    """Encrypt a plain store with STET_KEY."""
    return _change_key(call, None, _key("STET_KEY"))


@command(_PANEL)
def rekey(call: Call) -> Report:
    """Change the store's key from STET_KEY to STET_NEW_KEY."""
    return _change_key(call, _key("STET_KEY", confirm=False), _key("STET_NEW_KEY"))


def _change_key(call: Call, old: str | None, new: str) -> Report:
    from stet.memory import change_key

    change_key(call.db, old, new)
    return Report({"encrypted": True}, ["Done. Set STET_KEY to this key from now on. Older backups are as they were."])


def _key(variable: str, *, confirm: bool = True) -> str:
    """Return a key from a variable, or else from a prompt.

    It is never an argument, which other users and the shell's history could see.
    """
    if key := config.variable(variable):
        return key
    if not is_at_terminal():
        raise stet.InvalidInputError(f"There is no key. Set {variable}, or run this at a terminal.")
    return str(typer.prompt(variable, hide_input=True, confirmation_prompt=confirm, err=True))
