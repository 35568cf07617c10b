"""Commands that erase, audit and guard."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import stet
from stet import display
from stet.cli import show
from stet.cli.app import Call, DryRun, Limit, Report, command, is_at_terminal, pairs_of, start_of, text_of
from stet.cli.memories import Bindings, Lifetime, lifetime_of, source_of
from stet.ingest.files import read_text
from stet.model.governance import ErasurePlan, Verification
from stet.model.records import Record
from stet.model.results import Hit
from stet.text import dates

_PANEL = "Erase, audit and guard"
_STATUS = {"allow": 0, "ask": 3, "deny": 4}
_PREVIEWED = 50
_LEAD_IN = 60  # characters
_LARGEST_RECEIPT = 100_000_000
Everywhere = Annotated[bool, Option("--everywhere", help="In every project.")]
Environment = Annotated[list[str] | None, Option("--env", metavar="NAME=VALUE", help="A fact of the environment.")]


@command(_PANEL)
def forget(
    call: Call,
    ids: Annotated[list[str] | None, Argument(help="The memories' ids.")] = None,
    containing: Annotated[str | None, Option(metavar="TEXT", help="All that holds this text, in any case.")] = None,
    matching: Annotated[str | None, Option(metavar="QUERY", help="The closest in meaning, up to --limit.")] = None,
    subject: Annotated[str | None, Option(help="All that is about this subject.")] = None,
    source: Annotated[str | None, Option(help="All from this source, conversation, file or folder.")] = None,
    whole_project: Annotated[str | None, Option(metavar="NAME", help="All of this project.")] = None,
    before: Annotated[str | None, Option(metavar="WHEN", help="All said before then, such as 90d.")] = None,
    limit: Limit = 10,
    everywhere: Everywhere = False,
    copies: Annotated[bool, Option("--copies", help="Erase the likely copies too.")] = False,
    alone: Annotated[bool, Option("--alone", help="Spare a noticed statement's turn, or the reverse.")] = False,
    receipt: Annotated[Path | None, Option(metavar="FILE", help="Keep the signed receipt in this new file.")] = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask.")] = False,
    dry_run: DryRun = False,
) -> Report:
    """Erase memories for good: preview, confirm, and get a signed receipt."""
    if receipt and (receipt.exists() or not os.access(receipt.parent, os.W_OK)):
        raise stet.InvalidInputError(f"{receipt} exists or cannot be made, and nothing was erased. Name a new file.")
    with call.open() as mem:
        plan = mem.erasure.plan(
            ids=ids or (), containing=containing, matching=matching, subject=subject, source=source_of(source),
            project=whole_project, before=start_of(before), limit=limit, everywhere=everywhere, alone=alone,
        )  # fmt: skip
        if not (plan.targets or ((copies or dry_run) and plan.copies)):
            raise stet.NotFoundError(f"What was to be erased was not found, so nothing was. {_advice(plan)}")
        if dry_run:
            return Report(plan, _preview(plan, copies))
        if not yes and (call.as_json or not is_at_terminal()):
            show.warn("Nothing was erased. Add --yes to erase what is shown.")
            return Report(plan, _preview(plan, copies), status=1)
        if not call.as_json:
            show.echo(_preview(plan, copies))
        if not yes:
            typer.confirm("Erase for good?", abort=True)
        signed = mem.erasure.apply(plan, copies=copies)
    if receipt:
        receipt.write_text(json.dumps(stet.plain(signed)) + "\n", encoding="utf-8")
    return Report(signed, display.of_receipt(signed))


@command(_PANEL)
def receipts(mem: "stet.Memory", limit: Limit = 20) -> Report:
    """Show the receipts of earlier erasures. With --json, each can be kept and verified."""
    found = mem.erasure.receipts(limit=limit)
    lines = [f"{r.at.astimezone():%Y-%m-%d %H:%M}  entry {r.seq}  {r.state}  {len(r.ids):,} erased" for r in found]
    return Report({"receipts": found}, lines or ["Nothing has been erased."])


@command(_PANEL)
def undo(
    mem: "stet.Memory", entries: Annotated[list[int], Argument(help="Any entry of each change, from `stet audit`.")]
) -> Report:
    """Undo a change to memories or rules. An erasure cannot be undone."""
    write = mem.review.undo(entries)
    return Report(write, [f"Undone. It concerned {', '.join(write.related)}."])


@command(_PANEL)
def audit(
    call: Call,
    limit: Limit = 10,
    after: Annotated[int | None, Option(metavar="ENTRY", help="Show entries from there, not the latest.")] = None,
    head: Annotated[bool, Option("--head", help="Print the signed head as JSON, to keep elsewhere.")] = False,
    against: Annotated[Path | None, Option(metavar="FILE", help="Check against an earlier head or receipt.")] = None,
    receipt: Annotated[Path | None, Option(metavar="FILE", help="Only check this signature, with no store.")] = None,
    public_key: Annotated[str | None, Option(help="With --receipt, the key that must have signed it.")] = None,
) -> Report:
    """Show the audit chain, and verify the store against it."""
    if public_key is not None and not receipt:
        raise stet.InvalidInputError("--public-key checks a receipt or a head. Name its file with --receipt.")
    if receipt:
        document = _document(receipt)
        is_genuine = stet.is_genuine(document, public_key)
        verdict = f"Genuine: signed by {document.get('public_key')}." if is_genuine else "Not genuine."
        return Report({"ok": is_genuine}, [verdict], status=not is_genuine)
    with call.open() as mem:
        if head:
            signed = mem.audit.head()
            return Report(signed, [json.dumps(stet.plain(signed))])
        result = mem.audit.verify(_document(against) if against else None)
        entries = mem.audit.entries(after=after, limit=limit) if result.ok else []
    lines = [f"{e.seq:6} {e.at.astimezone():%Y-%m-%d %H:%M} {e.channel:7} {e.op:7} {e.data}" for e in entries]
    return Report(stet.plain(result) | {"chain": entries}, [*lines, _verdict(result)], status=not result.ok)


@command(_PANEL)
def check(
    mem: "stet.Memory",
    action: Annotated[str, Argument(help="The command or the deed, or - for standard input.")],
    use: Annotated[str, Option(help="planning, answer, external or destructive.")] = "destructive",
    environment: Environment = None,
    dry_run: DryRun = False,
) -> Report:
    """Ask the guard. Exits with 0 for allow, 3 for ask and 4 for deny."""
    given: dict[str, Any] = {"use": use, "environment": pairs_of(environment), "dry_run": dry_run}
    verdict = mem.guard.check(text_of(action), **given)
    return Report(verdict, display.of_verdict(verdict), _STATUS[verdict.decision])


@command(_PANEL)
def approve(
    mem: "stet.Memory",
    action: Annotated[str, Argument(help="The action with its target. A * stands for part of one argument.")],
    expires_in: Annotated[str, Option(metavar="DURATION", help="Such as 15m, 1h or 30d.")] = "1h",
    once: Annotated[bool, Option("--once", help="For one use.")] = False,
    exact: Annotated[bool, Option("--exact", help="A * is only a star.")] = False,
    everywhere: Everywhere = False,
    bindings: Bindings = None,
) -> Report:
    """Approve an action. It works only at a terminal."""
    if not is_at_terminal():
        raise stet.NotPermittedError("Only a person at a terminal may approve an action. Run this in one yourself.")
    terms: dict[str, Any] = {"once": once, "exact": exact, "everywhere": everywhere, "binding": pairs_of(bindings)}
    record = mem.guard.approve(action, expires_in=dates.duration(expires_in), **terms)
    return Report(record, _rule(record))


@command(_PANEL)
def forbid(
    mem: "stet.Memory",
    rule: Annotated[str, Argument(help="A pattern, such as 'git push --force*', or a rule in plain words.")],
    expires_in: Lifetime = None,
    everywhere: Everywhere = False,
    bindings: Bindings = None,
) -> Report:
    """Forbid an action. A prohibition beats any approval."""
    lifetime = lifetime_of(expires_in)
    record = mem.guard.forbid(rule, expires_in=lifetime, everywhere=everywhere, binding=pairs_of(bindings))
    return Report(record, _rule(record))


@command(_PANEL)
def revoke(mem: "stet.Memory", id: str) -> Report:
    """End an approval or a prohibition."""
    record = mem.guard.revoke(id)
    return Report(record, [f"Revoked the {record.form} {record.id}."])


@command(_PANEL)
def rules(mem: "stet.Memory") -> Report:
    """Show the prohibitions and approvals in force."""
    found = mem.guard.rules()
    return Report({"rules": found}, [line for record in found for line in _rule(record)] or ["None is in force."])


@command(_PANEL)
def sources(
    mem: "stet.Memory",
    id: Annotated[str | None, Argument(help="Say instead whether this memory may drive an action here.")] = None,
    environment: Environment = None,
) -> Report:
    """Read each memory's origin again, and report what has drifted or gone."""
    if id is not None:
        found = mem.guard.applicability(id, environment=pairs_of(environment))
        return Report(found, [found.status, *(f"- {reason}" for reason in found.reasons)])
    report = mem.sources.check()
    lines = [line for r in report.drifted[:_PREVIEWED] for line in show.memory(r, "DRIFTED")]
    lines += [line for r in report.orphaned[:_PREVIEWED] for line in show.memory(r, "ORPHANED")]
    lines += [line for r in report.missing_paths[:_PREVIEWED] for line in show.memory(r, "PATH GONE")]
    if report.missing_paths:
        lines.append(f"Statements that name a path which is gone or renamed: {len(report.missing_paths):,}")
    lines.append(", ".join(f"{count:,} {name}" for name, count in report.counts.items()))
    lines.append("Coverage: " + ", ".join(f"{share:.0%} {name}" for name, share in report.coverage.items()))
    return Report(report, lines)


def _advice(plan: ErasurePlan) -> str:
    if plan.copies:
        return "Add --copies for the memories that name this subject without its label, or spell this number otherwise."
    return "Add --everywhere, since other projects match." if plan.elsewhere else "Try other words."


def _preview(plan: ErasurePlan, copies: bool) -> Iterator[str]:
    kept = "These look like copies, and go too" if copies else "These look like copies, and stay without --copies"
    paired = set(plan.paired)
    for title, records in (
        ("To be erased", [record for record in plan.targets if record.id not in paired]),
        ("These hold the same words, and go too without --alone", [r for r in plan.targets if r.id in paired]),
        (kept, list(plan.copies)),
    ):
        if records:
            yield show.title(f"{title} ({len(records):,}):")
            yield from show.memories(Hit.of(record, span=_lead_in(plan, record)) for record in records[:_PREVIEWED])
        if len(records) > _PREVIEWED:
            yield f"… and {len(records) - _PREVIEWED:,} more, which --dry-run --json lists."
    if plan.is_cut_short:
        yield "More match than --limit let in, and they stay. Raise it to see them."
    if plan.elsewhere:
        yield f"{plan.elsewhere:,} more match in other projects, and stay without --everywhere."


def _lead_in(plan: ErasurePlan, record: Record) -> tuple[int, int] | None:
    """Return the span of a memory's match, with a little of what comes before it."""
    span = plan.spans.get(record.id)
    return span and (max(span[0] - _LEAD_IN, 0), span[1])


def _rule(record: Record) -> Iterator[str]:
    yield from show.memory(record)
    terms = [name for name, holds in record.meta.items() if holds] + [f"{k}={v}" for k, v in record.binding.items()]
    until = f"until {record.expires_at.astimezone():%Y-%m-%d %H:%M}" if record.expires_at else "until it is revoked"
    yield show.faint("  " + ", ".join([f"in {record.project or 'the global scope'}", until, *terms]))


def _verdict(result: Verification) -> str:
    if not result.ok:
        return f"The store is damaged, or was tampered with. {result.problem}"
    held = f"{display.counted(result.entries, 'entry', 'entries')} and {display.counted(result.records, 'record')}"
    return f"Verified {held}, {result.erased:,} of them erased."


def _document(file: Path) -> dict[str, Any]:
    try:
        document = json.loads(read_text(file, limit=_LARGEST_RECEIPT))
    except (json.JSONDecodeError, RecursionError):
        document = None
    if not isinstance(document, dict):
        raise stet.InvalidInputError(f"{file} is not a receipt or a head. Give the JSON that Stet printed.")
    return document
