"""The guard. A memory may inform an action; only a person's approval, matched to the letter, allows one."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from stet.engine import intake, origins, recall, sources
from stet.engine.session import Session
from stet.engine.transaction import Snapshot, Transaction
from stet.errors import InvalidInputError
from stet.model import checks
from stet.model.governance import Use, Verdict
from stet.model.queries import Query
from stet.model.records import GLOBAL, RULE_KINDS, Form, Link, Record
from stet.model.results import Hits
from stet.rules import applicability, patterns, prohibitions
from stet.search.candidates import Search
from stet.search.keywords import Keywords
from stet.search.segments import FORM, KIND, ROLE, STATUS
from stet.search.visibility import among

USUAL_LIFETIME = timedelta(hours=1)
_QUOTED = 300  # characters
_MOST_EVIDENCE = 10


def lay_down(
    session: Session, form: Form, fields: Mapping[str, Any], *, everywhere: bool, derived_from: Iterable[str] = ()
) -> Record:
    """Store an approval or a prohibition. It takes the place of one in the same words."""
    session.require_person("approve an action" if form == "approval" else "forbid an action")
    checks.text(fields.get("text"), "action", checks.LONGEST_ACTION)
    draft = intake.draft(
        form, {**fields, "kind": "constraint" if form == "prohibition" else "decision"}, session.channel
    )
    if draft.record.text != fields["text"]:
        raise InvalidInputError(
            "That holds a credential or private text, which is never stored. Use a variable for it."
        )
    if form == "approval" and not draft.record.meta["exact"] and "*" in draft.record.text.split()[0][:1]:
        raise InvalidInputError("An approval must name its action, and this begins with a wildcard. Name the action.")
    draft = replace(draft, record=origins.anchored(draft.record))
    with session.write() as tx:
        parents = [tx.get(id) for id in checks.labels(derived_from, "derived_from")]
        record = tx.insert(draft.stamped(tx), scope=GLOBAL if everywhere else None)
        for parent in parents:
            tx.tie(Link(record.number, "derives", parent.number))
        for old in tx.select(forms=[form], scopes=[record.scope], statuses=["current"], below=record.number):
            if (old.text, old.binding) == (record.text, record.binding):
                tx.tie(Link(record.number, "replaces", old.number, "it was laid down again"))
                tx.restate(old, status="superseded", until=tx.now)
    return record


def revoke(session: Session, id: str) -> Record:
    session.require_person("revoke an approval or a prohibition")
    with session.write() as tx:
        if (record := tx.get(checks.label(id, "id"))).form not in ("approval", "prohibition"):
            raise InvalidInputError(f"{id} is no approval or prohibition. To remove a memory, use `forget`.")
        return tx.restate(record, status="superseded", until=record.until or tx.now)


def in_force(state: Snapshot, form: Form) -> list[Record]:
    """An approval holds only in the scope that it was given in, unless it was given for everywhere."""
    found = state.select(forms=[form], statuses=["current"], scopes=(*state.scope.own, GLOBAL))
    return [
        record
        for record in found
        if not (record.closed or record.has_expired(state.now))
        and (form == "prohibition" or record.scope in state.scope.own or record.meta.get("everywhere"))
    ]


def check(session: Session, action: str, use: Use, supplied: Mapping[str, str] | None, *, dry_run: bool) -> Verdict:
    """Under the write lock, so that of two processes only one can use a one-off."""
    environment = sources.environment(session, supplied)
    query = Query(text=action, now=datetime.now(), limit=5)
    asked = recall.ask(session, query) if use == "answer" else None
    with session.write() as tx:
        environment = sources.located(tx, environment)
        verdict = _barred(tx, action, environment)
        if verdict is None and asked:
            verdict = _informed(tx, recall.answer(session, tx, query, asked), asked, environment)
        elif verdict is None and use == "planning":
            verdict = Verdict("allow", "Planning may draw on any memory.")
        elif verdict is None:
            verdict = _approved(tx, action, environment, dry_run)
        evidence = [record.id for record in verdict.evidence]
        tx.event("check", use=use, decision=verdict.decision, evidence=evidence, dry_run=dry_run)
    return verdict


def _barred(state: Snapshot, action: str, environment: Mapping[str, str]) -> Verdict | None:
    if reserved := applicability.reserved_in(environment):
        return Verdict("deny", f"The caller supplied {reserved[0][:40]!r}, which only the guard may say.")
    rules = [rule for rule in _rules(state, action) if _may_apply(rule, environment)]
    if denying := [r for r in rules if r.form == "prohibition" and patterns.forbids(r.text, action)]:
        return Verdict("deny", f"It is forbidden: {_quote(denying[0])}", tuple(denying[:_MOST_EVIDENCE]))
    if bearing := [rule for rule in rules if _bears(rule, action)]:
        return Verdict("ask", f"A rule bears on it: {_quote(bearing[0])}", tuple(bearing[:_MOST_EVIDENCE]))
    return None


def _rules(state: Snapshot, action: str) -> Iterator[Record]:
    """Every prohibition and every stated rule, and what the user said as a rule in a conversation."""
    yield from in_force(state, "prohibition")
    index = state.index
    is_rule = among(index["kind"], [KIND[kind] for kind in (*RULE_KINDS, "decision")])
    is_said = (index["form"] == FORM["turn"]) & (index["role"] == ROLE["user"]) & (index["kind"] == KIND["constraint"])
    wanted = is_rule & (index["form"] == FORM["statement"]) | is_said & (Keywords(index, action).scores > 0)
    numbers = np.flatnonzero(wanted & (index["status"] == STATUS["current"]))
    for rule in state.select(numbers=numbers, scopes=(*state.scope.own, GLOBAL)):
        if not rule.has_expired(state.now) and prohibitions.is_prohibitive(rule.text):
            yield rule


def _may_apply(rule: Record, environment: Mapping[str, str]) -> bool:
    """Where the environment is unknown, a prohibition holds."""
    return all(environment.get(name, bound) == bound for name, bound in rule.binding.items())


def _bears(rule: Record, action: str) -> bool:
    """A pattern that names a path or a wildcard is meant to the letter, but `-f` is still `--force`."""
    is_literal = rule.form == "prohibition" and ("/" in rule.text or "*" in rule.text.rstrip("*"))
    return not (is_literal and not prohibitions.is_prohibitive(rule.text)) and prohibitions.bears_on(rule.text, action)


def _approved(tx: Transaction, action: str, environment: Mapping[str, str], dry_run: bool) -> Verdict:
    matching = [a for a in in_force(tx, "approval") if patterns.approves(a.text, action, exact=a.meta["exact"])]
    doubts = {approval.id: sources.doubts(tx, approval, environment) for approval in matching}
    for approval in sorted(matching, key=lambda approval: approval.meta["once"]):
        if not doubts[approval.id]:
            approval = tx.restate(approval, closed=approval.meta["once"] and not dry_run)
            return Verdict("allow", f"A person approved it: {_quote(approval)}", (approval,))
    if matching:
        return Verdict("ask", f"Its approval does not hold here: {doubts[matching[0].id][0]}.", tuple(matching), True)
    near = [rule for rule in _rules(tx, action) if prohibitions.bears_on(rule.text, action, loosely=True)]
    reason = "No live approval names this action. Ask the user." + (f" Mind the rule {_quote(near[0])}" if near else "")
    return Verdict("ask", reason, tuple(near[:_MOST_EVIDENCE]), True)


def _informed(state: Snapshot, hits: Hits, asked: recall.Asked, environment: Mapping[str, str]) -> Verdict:
    numbers = np.array([hit.number for hit in hits], np.intp)
    search = Search(state.index, np.empty(0, bool), asked.question, asked.meaning_in(state))
    is_relevant = search.relevance(numbers) > 0
    is_relevant[:1] |= hits.confidence == "high"
    relevant = [hit for hit, keep in zip(hits, is_relevant, strict=True) if keep]
    if not relevant:
        return Verdict("ask", "No memory answers it.")
    told = [hit for hit in relevant if "plan" not in (hit.provenance, hit.kind)]
    if not told:
        return Verdict("ask", "Only a plan speaks of it, and a plan may not have been carried out.", tuple(relevant))
    doubts = sources.doubts(state, told[0], environment) + ("it is in a conflict",) * bool(told[0].conflicts)
    if doubts:
        return Verdict("ask", f"The memory that answers it is in doubt: {doubts[0]}.", tuple(told))
    return Verdict("allow", f"A current memory answers it: {_quote(told[0])}", (told[0],))


def _quote(record: Record) -> str:
    return f'"{record.text}"' if len(record.text) <= _QUOTED else f'"{record.text[:_QUOTED]}…" (cut)'
