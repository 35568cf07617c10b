"""Commands that set Stet up and check on it."""

import platform
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

import stet
from stet import config, display
from stet.cli import show
from stet.cli.app import Call, DryRun, Report, command, is_at_terminal, progress

if TYPE_CHECKING:
    from stet.clients.launch import Launch
    from stet.clients.wiring import Outcome

_PANEL = "Set up"
Clients = Annotated[
    list[str] | None,
    Option("--client", metavar="NAME", help="Only this client, such as claude-code or codex. It may be repeated."),
]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask.")]
ProjectScoped = Annotated[bool, Option("--project-scoped", help="This repository's settings, in place of the user's.")]
SettingsFile = Annotated[Path | None, Option(metavar="FILE", help="The client's file, in place of its usual one.")]


@command(_PANEL)
def init(
    call: Call,
    clients: Clients = None,
    project_scoped: ProjectScoped = False,
    settings: SettingsFile = None,
    force: Annotated[bool, Option("--force", help="Replace a `stet` entry that this command did not write.")] = False,
    past: Annotated[
        bool | None, Option("--import/--no-import", help="Whether to import the clients' past conversations.")
    ] = None,
    yes: Yes = False,
    dry_run: DryRun = False,
) -> Report:
    """Make the store, fetch the models, and wire the agents on this machine to it."""
    from stet.clients import probes, wiring
    from stet.clients.launch import Launch

    if call.is_global:
        raise stet.InvalidInputError("Clients work in projects, so --global cannot be wired. Leave it out.")
    selection = wiring.ClientSelection.of(clients or (), project_scoped, settings)
    launch = Launch.of(call.db, call.project, call.tenant)
    outcomes = wiring.wire(selection, launch, force=force, dry_run=True)
    transcripts = _transcripts(outcomes) if past or (past is None and not project_scoped) else []
    receipt: dict[str, Any] = {
        "dry_run": True, "folders": _own_folders(launch), "clients": outcomes, "transcripts": transcripts,
        "recall": None, "notes": list(_cautions(launch)),
    }  # fmt: skip
    is_asking = not (yes or call.as_json) and is_at_terminal()
    needs_leave = not yes and (past or any(outcome.state == "wired" for outcome in outcomes))
    if dry_run or (needs_leave and not is_asking):
        return _unmade(receipt, _of_init(receipt), dry_run)
    if needs_leave:
        show.echo(_of_outcomes(outcomes, dry_run=True))
        typer.confirm("Go ahead?", default=True, abort=True)
    with call.open() as mem:  # first, so that no client is wired to a store that cannot be opened
        receipt["notes"] += filter(None, [probes.judge(mem)])
        receipt |= {"dry_run": False, "recall": _proof(mem), "clients": wiring.wire(selection, launch, force=force)}
        for found in transcripts:
            if yes or past or (is_asking and typer.confirm(f"Import {_of_past(found)}?", default=True)):
                found |= _imported(mem, found)
    return Report(receipt, _of_init(receipt), status=_status(receipt))


@command(_PANEL)
def uninstall(
    call: Call,
    clients: Clients = None,
    project_scoped: ProjectScoped = False,
    settings: SettingsFile = None,
    yes: Yes = False,
    dry_run: DryRun = False,
) -> Report:
    """Take out of the clients all that `init` put in. The memories stay."""
    from stet import hooks
    from stet.clients import wiring

    selection = wiring.ClientSelection.of(clients or (), project_scoped, settings)
    outcomes = wiring.unwire(selection, dry_run=True)
    receipt = {"dry_run": True, "clients": outcomes}
    needs_leave = not yes and any(outcome.state == "removed" for outcome in outcomes)
    if dry_run or (needs_leave and (call.as_json or not is_at_terminal())):
        return _unmade(receipt, _of_outcomes(outcomes, dry_run=True), dry_run)
    if needs_leave:
        show.echo(_of_outcomes(outcomes, dry_run=True))
        typer.confirm("Go ahead?", default=True, abort=True)
    outcomes = wiring.unwire(selection)
    receipt = {"dry_run": False, "clients": outcomes}
    if not any(wiring.wired()):
        hooks.stop(db=call.db)
    lines = [*_of_outcomes(outcomes, dry_run=False), f"The memories stay. Stet's home is {config.home()}."]
    return Report(receipt, lines, status=_status(receipt))


@command(_PANEL)
def status(mem: "stet.Memory") -> Report:
    """Show the store, the scope, the embedder, the clients that are wired and the machines that sync."""
    from stet.cli.sync import status_lines
    from stet.clients import wiring

    overview, wired = mem.upkeep.status(), list(wiring.wired())
    lines = [f"Wired     {w.client}: {' and '.join(parts)} in {path}" for w in wired for path, parts in w.files.items()]
    lines = lines or ["Wired     no client; `stet init` wires them"]
    if scanned := mem.sources.last_scan():
        lines.append(f"Watched   last scanned whole at {scanned.astimezone():%Y-%m-%d %H:%M:%S}")
    syncing = None
    with suppress(stet.NotPermittedError):  # to a token that is limited to some projects
        syncing = mem.machines.status()
        lines += status_lines(syncing)
    report = stet.plain(overview) | {"clients": wired, "last_scan": scanned, "sync": syncing}
    return Report(report, [*display.of_overview(overview), *lines])


@command(_PANEL)
def doctor(call: Call) -> Report:
    """Try the store, the model, the MCP server and each hook. The report is safe to paste."""
    from stet.clients.doctor import examine
    from stet.clients.launch import Launch

    checks = list(examine(call.open, Launch.of(call.db, call.project, call.tenant)))
    system = f"Python {platform.python_version()} on {platform.system()} {platform.machine()}"
    lines = [f"{'ok' if check.ok else 'FAILED':7}{check.name}: {check.detail}" for check in checks]
    is_ok = all(check.ok for check in checks)
    report = {"ok": is_ok, "version": stet.__version__, "system": system, "checks": checks}
    return Report(report, [f"Stet {stet.__version__}, with {system}", *lines], status=int(not is_ok))


@command(_PANEL)
def update(call: Call, dry_run: DryRun = False) -> Report:
    """Upgrade Stet from where it was installed, with the tool that installed it."""
    from stet import hooks
    from stet.clients import update

    commands, before = update.plan(), stet.__version__
    shown = list(map(update.shown, commands))
    report = {"dry_run": dry_run, "commands": shown, "before": before}
    if dry_run:
        return Report(report | {"after": None}, [f"Would run: {line}" for line in shown])
    hooks.stop(db=call.db)  # the warm process would go on with the old code
    after = update.run(commands)
    return Report(report | {"after": after}, [f"Stet was {before}, and is {after}. `stet init` renews its wiring."])


def _unmade(receipt: dict[str, Any], lines: Iterator[str], dry_run: bool) -> Report:
    if not dry_run:
        show.warn("Nothing was changed. Add --yes to do what is shown.")
    return Report(receipt, lines, status=_status(receipt) if dry_run else 1)


def _status(receipt: dict[str, Any]) -> int:
    return int(any(outcome.state == "refused" for outcome in receipt["clients"]))


def _own_folders(launch: "Launch") -> dict[str, str]:
    from stet.clients.launch import without_credentials
    from stet.encoders import cache

    places = {"home": config.home().absolute(), "store": without_credentials(launch.db or config.load().store)}
    return {name: str(at) for name, at in (places | {"models": cache.downloads(), "assets": cache.assets()}).items()}


def _cautions(launch: "Launch") -> Iterator[str]:
    if not find_spec("mcp"):
        yield str(stet.MissingExtraError.of("The MCP server", "mcp"))
    for name in launch.secrets:
        yield f"{name} is never copied into a client's file. Start each client with it in its environment."


def _proof(mem: "stet.Memory") -> dict[str, object]:
    from stet.clients import probes

    try:
        return {"ok": True, "detail": probes.recall(mem)}
    except stet.ModelError as error:  # the clients are wired all the same: recall works by keyword until it is mended
        return {"ok": False, "detail": str(error)}


def _transcripts(outcomes: Sequence["Outcome"]) -> list[dict[str, Any]]:
    from stet.ingest.readers.transcripts import READERS, past

    wired = [o.client for o in outcomes if o.client in READERS and o.state in ("wired", "unchanged")]
    found = {client: past(client) for client in wired}
    return [
        {"client": client, "folder": str(folder), "files": len(files), "stored": None, "problem": None}
        for client, (folder, files) in found.items()
        if files
    ]


def _imported(mem: "stet.Memory", found: dict[str, Any]) -> dict[str, object]:
    try:
        with progress("Importing") as advance:
            done = mem.sources.load(found["folder"], format=found["client"], progress=advance)
    except stet.StetError as error:
        return {"problem": str(error)}
    return {"stored": done.stored}


def _of_past(found: dict[str, Any]) -> str:
    return f"{display.counted(found['files'], 'past conversation')} from {found['folder']}"


def _of_init(receipt: dict[str, Any]) -> Iterator[str]:
    folders, recall = receipt["folders"], receipt["recall"]
    yield f"Store     {folders['store']}"
    yield f"Home      {folders['home']}, with a backup of each file that is changed"
    yield f"Model     {folders['models']} and {folders['assets']}"
    if recall:
        yield f"Recall    works: {recall['detail']}" if recall["ok"] else f"Recall    {recall['detail']}"
    yield ""
    yield from _of_outcomes(receipt["clients"], dry_run=receipt["dry_run"])
    for found in receipt["transcripts"]:
        if found["stored"] is not None:
            yield f"Imported {_of_past(found)}: {display.counted(found['stored'], 'new memory', 'new memories')}."
        elif receipt["dry_run"]:
            yield f"Would import {_of_past(found)}, unless given --no-import."
        else:
            yield f"Did not import {_of_past(found)}. {found['problem'] or '`stet import` takes that folder.'}"
    yield from receipt["notes"]


def _of_outcomes(outcomes: Sequence["Outcome"], *, dry_run: bool) -> Iterator[str]:
    skipped: dict[str | None, list[str]] = {}
    for outcome in outcomes:
        if outcome.state == "skipped":
            skipped.setdefault(outcome.reason, []).append(outcome.client)
            continue
        is_pending = dry_run and outcome.state in ("wired", "removed")
        state = f"would be {outcome.state}" if is_pending else outcome.state
        yield show.title(f"{outcome.client}: {state}")
        yield from (f"  {change.action:7}{change.path} ({' and '.join(change.parts)})" for change in outcome.files)
        yield from (f"  {line}" for line in (outcome.reason, *outcome.notes) if line)
    yield from (show.faint(f"Skipped, as {reason}: {', '.join(names)}") for reason, names in skipped.items())
