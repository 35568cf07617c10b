"""Reading the audit chain, and verifying the tables against it."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot
from stet.errors import InvalidInputError, NotFoundError, StoreFormatError
from stet.model.changes import Entry, Policy
from stet.model.governance import Signed, Verification
from stet.model.plain import plain
from stet.model.records import STATE, Link, Record
from stet.rules.audit import chain, signing

_UNREADABLE = (ValueError, TypeError, KeyError, OverflowError)
_FOREIGN = (
    "That was signed by another store or tenant. This chain is intact in itself. "
    "If this store did sign it, the store has since been replaced."
)


class _Problem(NamedTuple):
    """One failure of the audit, at an entry of the chain."""

    seq: int
    what: str
    id: str | None = None


class _Expected(NamedTuple):
    """A record as the chain has it."""

    id: str
    committed: int
    digest: bytes
    last: Entry


def entries(session: Session, after: int | None, limit: int) -> list[Entry]:
    """Return up to `limit` entries that follow entry `after`, or the latest entries if that is None."""
    with session.read() as state:
        return list(islice(state.reader.entries(max(state.head.seq - limit, 0) if after is None else after), limit))


def head(session: Session) -> Signed:
    """Return the chain's last entry, signed, for a later audit to compare with."""
    now = session.head()
    if not now.seq:
        raise NotFoundError("The chain is empty, so there is no head to sign. Store something first.")
    return signing.signed(Signed(seq=now.seq, hash=now.hash.hex(), at=now.at), now.secret)


def verify(session: Session, earlier: Signed | Mapping[str, Any] | None) -> Verification:
    """Audit the tenant, and return the result. With `earlier`, the chain must also still hold that signed entry."""
    if earlier is not None and not (signing.is_genuine(earlier) and _is_a_place(plain(earlier))):
        raise InvalidInputError("That is not a signed head or receipt, or it has been altered. Give the original.")
    with session.read() as state:
        return check(state, session.tenant, plain(earlier))


def check(state: Snapshot, tenant: str, earlier: Mapping[str, Any] | None = None) -> Verification:
    """Replay the chain against a snapshot, and return the counts and the first problem, if there is one."""
    replay = _Replay(state, tenant)
    problems = replay.problems()
    is_foreign = bool(earlier and state.head.seq and earlier["public_key"] != signing.public_key(state.head.secret))
    problems += _against(state, earlier) if earlier is not None and not is_foreign else []
    erased = sum(chain.state_in(expected.last)["status"] == "erased" for expected in replay.expected.values())
    counts: dict[str, Any] = {"entries": state.head.seq, "records": len(replay.expected), "erased": erased}
    if not problems and is_foreign:
        return Verification(ok=False, **counts, problem=_FOREIGN, is_foreign=True)
    if not problems:
        return Verification(ok=True, **counts)
    seq, what, id = min(problems, key=lambda problem: problem.seq)
    return Verification(ok=False, **counts, problem=f"At entry {seq}: {what}.", seq=seq, id=id)


def _is_a_place(signed: Mapping[str, Any]) -> bool:
    """Tell whether a signed document names an entry of a chain."""
    return "hash" in signed and isinstance(signed.get("seq"), int) and 0 < signed["seq"] < 2**62


def _against(state: Snapshot, earlier: Mapping[str, Any]) -> Iterator[_Problem]:
    """Yield a problem if the chain no longer holds an entry that was signed earlier."""
    try:
        entry = next(state.reader.entries(earlier["seq"] - 1), None)
    except _UNREADABLE:
        return  # the replay has stopped there, or before
    if entry is None:
        yield _Problem(state.head.seq + 1, f"the chain was shortened, since it once reached entry {earlier['seq']}")
    elif entry.hash.hex() != earlier["hash"]:
        yield _Problem(earlier["seq"], "the chain is not the one that was signed, so it was rebuilt")


@dataclass
class _Replay:
    """Rebuilds from the chain what the tables should hold, and compares them with it."""

    state: Snapshot
    tenant: str
    expected: dict[int, _Expected] = field(default_factory=dict)
    linked: dict[tuple[int, str, int], Entry] = field(default_factory=dict)
    events: dict[tuple[str, object], Entry] = field(default_factory=dict)

    def problems(self) -> list[_Problem]:
        """Return the problems of the chain, the records, the links and the settings, or else those of the index."""
        if broken := list(self.chain()):
            return [*broken, *self.records(is_whole=False)]
        found = list(self.records(is_whole=True))
        if self.state.reader.has_stray_content():
            found.append(_Problem(self.state.head.seq + 1, "content was inserted that belongs to no record"))
        try:
            found += [*self.links(), *self.settings()]
        except _UNREADABLE:
            found.append(_Problem(self.state.head.seq + 1, "a link or a project cannot be read"))
        return found or list(self.index())

    def chain(self) -> Iterator[_Problem]:
        """Yield the first break in the chain's hashes, if there is one. Nothing after it can be trusted."""
        seq, previous, head = 0, b"", self.state.head
        try:
            for entry in self.state.reader.entries(-(2**63)):
                if entry.seq != seq + 1:
                    yield _Problem(seq + 1, "it is missing" if entry.seq > seq else "an entry was inserted before it")
                    return
                if chain.seal(entry, previous, self.tenant) != entry.hash:
                    yield _Problem(entry.seq, "it was edited, inserted, or moved from another place or tenant")
                    return
                self._note(entry)
                seq, previous = entry.seq, entry.hash
        except _UNREADABLE:
            yield _Problem(seq + 1, "it cannot be read")
            return
        if seq != head.seq:
            yield _Problem(min(seq, head.seq) + 1, "it is missing" if seq < head.seq else "it is past the chain's head")
        elif previous != head.hash:
            yield _Problem(seq, "it is not the entry that the chain's head names")

    def _note(self, entry: Entry) -> None:
        """Apply one entry to the expected records, links and settings."""
        data, number = json.loads(entry.data), entry.number or 0
        if entry.op in ("store", "erase"):
            self.expected[number] = _Expected(data["id"], entry.seq, entry.digest, entry)
        elif entry.op == "state":
            self.expected[number] = self.expected[number]._replace(last=entry)
        elif entry.op == "link":
            self.linked[number, data["relation"], data["target"]] = entry
        elif entry.op == "unlink":
            self.linked.pop((number, data["relation"], data["target"]), None)
        elif entry.op in ("policy", "project"):
            self.events[entry.op, data.get("number")] = entry

    def records(self, *, is_whole: bool) -> Iterator[_Problem]:
        """Yield a problem for each record that differs from what the chain says.

        Entries past a break may have added, changed or erased records, so unless the chain `is_whole`, only an edit or
        a loss counts.
        """
        unseen, past = set(self.expected), self.state.head.seq + 1
        try:
            for number, record, salt in self.state.reader.salted():
                unseen.discard(number)
                if (expected := self.expected.get(number)) is None:
                    if is_whole:
                        id = record.id if record else None
                        yield _Problem(past, f"record {id} was inserted, or moved from another tenant", id)
                elif is_whole or not record or record.status != "erased":
                    yield from _compare(expected, record, salt, with_state=is_whole)
        except UnicodeError:
            first = self.expected[min(unseen)] if unseen else None
            yield _Problem(first.committed if first else past, "a record cannot be read", first.id if first else None)
            return
        for gone in (self.expected[number] for number in unseen):
            yield _Problem(gone.committed, f"record {gone.id} was dropped, or moved to another tenant", gone.id)

    def links(self) -> Iterator[_Problem]:
        """Yield a problem for each link that was dropped, edited or inserted."""
        stored = set(self.state.reader.links())
        for (source, relation, target), entry in self.linked.items():
            link = Link(source, relation, target, json.loads(entry.data)["reason"])  # type: ignore[arg-type]
            if link not in stored:
                id = self.expected[source].id
                yield _Problem(entry.seq, f"a link of record {id} was dropped or edited", id)
            stored.discard(link)
        if stored:
            yield _Problem(self.state.head.seq + 1, "a link was inserted")

    def settings(self) -> Iterator[_Problem]:
        """Yield a problem for a policy or a project that differs from what the chain says."""
        past = self.state.head.seq + 1
        entry = self.events.get(("policy", None))
        if asdict(self.state.head.policy) != (json.loads(entry.data) if entry else asdict(Policy())):
            yield _Problem(entry.seq if entry else past, "the policy was edited")
        projects = self.state.reader.projects()
        for (op, number), entry in self.events.items():
            if op == "project" and all(project.number != number for project in projects):
                yield _Problem(entry.seq, "a project was dropped")
        for project in projects:
            entry = self.events.get(("project", project.number))
            if entry is None or json.loads(entry.data) != chain.project_state(project, projects):
                yield _Problem(entry.seq if entry else past, "a project was inserted, merged or switched by hand")

    def index(self) -> Iterator[_Problem]:
        """Yield a problem for each record whose status in the index is not the chain's. Recall goes by the index."""
        try:
            statuses = self.state.index.statuses()
        except StoreFormatError:
            statuses = None
        if statuses is None or len(statuses) != len(self.expected):
            yield _Problem(self.state.head.seq + 1, "the index is damaged, which `stet reindex` mends")
            return
        for number, (id, _, _, last) in self.expected.items():
            if statuses[number] != chain.state_in(last)["status"]:
                yield _Problem(last.seq, f"record {id} was revived in the index", id)


def _compare(expected: _Expected, record: Record | None, salt: bytes, *, with_state: bool) -> Iterator[_Problem]:
    """Yield the problem with one stored record, if its content or its state is not the expected one."""
    id, state = expected.id, chain.state_in(expected.last)
    if record is not None and record.id != id:
        yield _Problem(expected.committed, f"record {id} was replaced or reordered", id)
    elif record is None or chain.commitment(record, salt) != expected.digest:
        what = "was edited" if record is None or record.text else "was blanked, with no erasure on record"
        yield _Problem(expected.committed, f"record {id} {'was revived' if state['status'] == 'erased' else what}", id)
    elif with_state and any(getattr(record, name) != state[name] for name in STATE):
        is_revived = (record.status, record.closed) == ("current", False) != (state["status"], state["closed"])
        yield _Problem(expected.last.seq, f"record {id} {'was revived' if is_revived else 'had its state edited'}", id)
