"""Deciding between what machines did while they were apart. The later word holds, and the other goes to history.

Every rule here picks by a total order that all machines share. So machines that reconcile the same records at once
reach the same result, and the exchange of their decisions comes to an end.
"""

from collections.abc import Iterable
from datetime import datetime
from itertools import groupby

import numpy as np

from stet.engine.core.session import Session
from stet.engine.core.transaction import Transaction
from stet.engine.corrections import outdating
from stet.engine.erasure import tombstones
from stet.engine.scopes.scope import resolve
from stet.engine.sync import registers
from stet.engine.sync import state as states
from stet.engine.sync.registers import Registry
from stet.model.batching import batched
from stet.model.reasons import IN_THE_SAME_WORDS, Reason
from stet.model.records import Link, Record
from stet.rules.corrections import echo, revision
from stet.search.indexing.arrays import Mask
from stet.text.labels import same_key, same_words

_BATCH = 1024


def reconcile(session: Session) -> None:
    """Reconcile every record that the merges since the last call have touched."""
    with session.read() as view:
        unreconciled = states.load(view).unreconciled
        if unreconciled is None:
            return
        seq, size_before = unreconciled
        touched = {n for entries in registers.chain_since(view, seq) for n in registers.numbers_in(entries)}
    for numbers in batched(sorted(touched), _BATCH):
        with states.editing(session) as (tx, state):
            registers.collect(tx, state)
            records = [record for record in tx.select(numbers=numbers, scopes=None) if registers.travels(record)]
            reconciler = _Reconciler(tx, state.machine, size_before)
            for project, same in groupby(sorted(records, key=lambda r: r.project or ""), lambda r: r.project):
                tx.scope = resolve(project, tx.reader.projects())
                reconciler.run(list(same))
            registers.collect(tx, state, is_inferred=True)
    with states.editing(session) as (_, state):
        state.unreconciled = None


class _Reconciler:
    """Settles duplicates, keys and corrections among merged records, within one transaction."""

    def __init__(self, tx: Transaction, machine: str, size_before: int) -> None:
        self._tx, self._machine, self._registry = tx, machine, Registry(tx)
        self._size_before = size_before
        """Records with this number or a greater one have just arrived."""

    def run(self, records: list[Record]) -> None:
        """Reconcile records of the project that the transaction is in."""
        statements = [self._settle_choices(record) for record in records if record.form == "statement"]
        turns = [record for record in records if record.form == "turn" and record.number >= self._size_before]
        self._unite_turns(turns)
        for statement in statements:
            self._unite_twins(statement)
        for statement in statements:
            self._settle_key(statement)
            if statement.status != "current":
                self._settle_corrections(statement)
        for version in self._earlier_versions(statements):
            self._settle_corrections(version)
        if self._size_before:
            self._mark_arrived_turns(turns)
            self._mark_own_turns(statements)

    def _earlier_versions(self, statements: list[Record]) -> list[Record]:
        """Return the retired ancestors of these statements. Two lines of corrections may have forked at any of them."""
        tx, numbers = self._tx, {statement.number for statement in statements}
        earlier = {ancestor for number in numbers for ancestor in tx.reader.lineage(number, later=False)}
        return tx.select(numbers=earlier - numbers, forms=["statement"], statuses=["superseded"], scopes=None)

    def _settle_choices(self, statement: Record) -> Record:
        """Let the later choice hold, where two machines settled one conflict in opposite ways. Return the statement."""
        tx = self._tx
        links = tx.reader.links([statement.number]) if statement.status == "superseded" else []
        endings = [link for link in links if link.relation == "replaces" and link.target == statement.number]
        ended = {link.target for link in links if link.relation == "replaces" and link.source == statement.number}
        if len(endings) != 1 or endings[0].source not in ended:
            return statement
        (rival,) = tx.select(numbers=[endings[0].source], scopes=None, statuses=None)
        if self._chosen_at(statement, rival) < self._chosen_at(rival, statement):
            return statement
        tx.remove_link(endings[0])
        for link in (link for link in links if link.relation == "echoes" and link.target == statement.number):
            for echoing in tx.select(numbers=[link.source], statuses=["outdated"], scopes=None):
                tx.remove_link(link)
                tx.set_state(echoing, status="current", until=None)
        return tx.set_state(statement, status="current", until=None)

    def _chosen_at(self, kept: Record, retired: Record) -> tuple[int, str]:
        """Return what orders the decisions that one statement replaces another."""
        timestamp, _ = self._registry.of(retired.id).links.get(registers.link_key(kept.id, "replaces"), [0, None])
        return timestamp, kept.id

    def _unite_turns(self, arrived: list[Record]) -> None:
        """Leave one of each turn that two machines read from the same transcript, or none if one has erased it."""
        tx, places = self._tx, dict[int | None, list[Record]]()
        positions = {turn.position for turn in arrived if turn.position is not None}
        for turn in tx.select(positions=positions, scopes=tx.scope.own, forms=["turn"], statuses=None):
            places.setdefault(turn.position, []).append(turn)
        to_erase = []
        for turn in (turn for turn in arrived if len(places.get(turn.position, ())) > 1):
            there = places[turn.position]
            if any(not hole.text and tombstones.may_have_been(hole, turn) for hole in there):
                to_erase.append(turn)
                continue
            twins = [twin for twin in there if (twin.text, twin.speaker) == (turn.text, turn.speaker)]
            *earlier, latest = sorted(twins, key=lambda twin: (twin.recorded_at, twin.id))
            for twin in tx.select(numbers=[t.number for t in earlier], statuses=["current", "outdated"], scopes=None):
                tx.add_link(Link(latest.number, "replaces", twin.number, Reason.ON_BOTH))
                tx.set_state(twin, status="superseded", until=twin.at)
        if to_erase:
            ends = {turn.number for turn in to_erase}
            drawn = {link.source for link in tx.reader.links(ends, "derives") if link.target in ends}
            tx.erase(tx.select(numbers=ends | drawn, scopes=None))

    def _unite_twins(self, statement: Record) -> None:
        """Leave one of the statements that several machines stored in the same words, or none if one corrected it."""
        tx = self._tx
        numbers = tx.index.labelled("wording", statement.text)
        if len(numbers) < 2:
            return
        found = tx.select(numbers=numbers, forms=["statement"], scopes=tx.scope.own)
        twins = [twin for twin in found if registers.travels(twin) and _are_twins(twin, statement)]
        retired = [twin for twin in twins if twin.status == "superseded"]
        holding = [twin for twin in twins if twin.status == "current" and not self._follow_twins(twin, retired)]
        if holding:
            latest = max(holding, key=_precedence)
            for twin in holding:
                if self._are_from_two_machines([twin, latest]) and _are_twins(twin, latest):
                    self._retire(twin, latest, Reason.ON_BOTH)

    def _follow_twins(self, current: Record, retired: list[Record]) -> bool:
        """Retire a statement whose twin was corrected or dropped on another machine. Return whether it was."""
        tx = self._tx
        for twin in (twin for twin in retired if self._are_from_two_machines([twin, current])):
            links = [link for link in tx.reader.links([twin.number], "replaces") if link.target == twin.number]
            if not links and twin.is_noticed and current.is_noticed and not current.pinned:
                tx.set_state(current, status="superseded", until=max(current.at, twin.until or current.at))
                return True
            sources = [link.source for link in links if link.reason not in IN_THE_SAME_WORDS]
            for correction in tx.select(numbers=sources, scopes=None, statuses=None):
                if self._also_corrects(correction, current, twin):
                    tx.add_link(Link(correction.number, "replaces", current.number, Reason.APART))
                    tx.set_state(current, status="superseded", until=max(current.at, correction.at))
                    return True
        return False

    def _also_corrects(self, correction: Record, current: Record, twin: Record) -> bool:
        """Tell whether the correction of a statement's twin on another machine corrects this one too."""
        if same_words(correction.text) == same_words(current.text) or revision.is_protected(current, correction):
            return False
        if current.at < correction.at:
            return True
        # To import a file is not to say its words anew, unless that import went back on something.
        own = [link for link in self._tx.reader.links([current.number]) if link.source == current.number]
        has_decided = any(link.relation in ("replaces", "restores") and link.reason != Reason.ON_BOTH for link in own)
        return current.channel == twin.channel == "import" and not has_decided

    def _settle_key(self, statement: Record) -> None:
        """Leave one value under a key."""
        tx = self._tx
        numbers = tx.index.labelled("key", statement.key) if statement.key else ()
        if len(numbers) < 2 or statement.status != "current":
            return
        rivals = tx.select(numbers=numbers, forms=["statement"], statuses=["current"], scopes=tx.scope.own)
        self._keep_latest([rival for rival in rivals if registers.travels(rival)], Reason.SAME_KEY)

    def _settle_corrections(self, old: Record) -> None:
        """Leave one line of corrections of a statement, and let it have a pin that another machine set meanwhile."""
        tx = self._tx
        links = [link for link in tx.reader.links([old.number]) if link.target == old.number]
        restorers = {link.source for link in links if link.relation == "restores"}  # they hold beside the correction
        links = [link for link in links if link.relation == "replaces" and link.source not in restorers]
        if old.pinned:
            heirs = [link.source for link in links if link.reason not in (Reason.REVERTED, Reason.SETTLED)]
            for heir in tx.select(numbers=heirs, forms=["statement"], statuses=["current"], scopes=None):
                if "pinned" not in self._registry.of(heir.id).state:
                    tx.set_state(heir, pinned=True)
        corrections = {link.source for link in links}
        if len(corrections) < 2:
            return
        if self._are_from_two_machines(tx.select(numbers=corrections, scopes=None, statuses=None)):
            later = corrections.union(*(tx.reader.lineage(number, later=True) for number in corrections))
            holding = tx.select(numbers=later, forms=["statement"], statuses=["current"], scopes=None)
            self._keep_latest(holding, Reason.APART)

    def _keep_latest(self, rivals: list[Record], reason: Reason) -> None:
        """Retire all rivals but the latest. A rule of the user's stays against an agent's word, as a conflict."""
        if len(rivals) < 2:
            return
        tx = self._tx
        *earlier, latest = sorted(rivals, key=_precedence)
        disputed = {link.other(latest.number) for link in tx.reader.links([latest.number], "conflicts")}
        for old in earlier:
            if not revision.is_protected(old, latest):
                if old.number not in disputed:
                    self._retire(old, latest, reason)
            elif old.number not in disputed:
                tx.add_link(Link(latest.number, "conflicts", old.number, Reason.APART))

    def _retire(self, old: Record, new: Record, reason: Reason) -> None:
        """Retire a statement for another, which takes over its pin."""
        tx = self._tx
        if revision.is_protected(old, new) and reason == Reason.ON_BOTH:
            old, new = new, old  # the words stay the user's
        tx.add_link(Link(new.number, "replaces", old.number, reason))
        retired = tx.set_state(old, status="superseded", until=self._end_of(old, new))
        if old.pinned:
            tx.set_state(tx.select(numbers=[new.number], scopes=None)[0], pinned=True)
        if reason != Reason.ON_BOTH:
            outdating.mark_stating(tx, retired, new, self._unmarked(len(tx.index)))

    def _end_of(self, old: Record, new: Record) -> datetime:
        """Return when the next value came, which on the other machine may have been before its latest."""
        earlier = self._tx.select(numbers=self._tx.reader.lineage(new.number, later=False), scopes=None)
        return min((version.at for version in (new, *earlier) if version.at > old.at), default=old.at)

    def _mark_arrived_turns(self, turns: list[Record]) -> None:
        """Mark the turns that state a value which was corrected here before they arrived."""
        tx = self._tx
        untouched = [turn.number for turn in turns if "status" not in self._registry.of(turn.id).state]
        for turn, corrected in outdating.suspects(tx, tx.select(numbers=untouched, statuses=["current"])):
            for old, correction in corrected:
                is_news = old.status != "current" and correction.number < self._size_before
                if is_news and echo.echo_of(turn.text, old.text, correction.text):
                    outdating.mark(tx, turn, old, correction)
                    break

    def _mark_own_turns(self, statements: list[Record]) -> None:
        """Carry the corrections that have arrived through to the turns and notes that were here before them."""
        tx = self._tx
        retired = [statement for statement in statements if statement.status == "superseded"]
        arrived = [(old, new) for old, new in outdating.corrections(tx, retired) if new.number >= self._size_before]
        among = self._unmarked(self._size_before) if arrived else None
        for old, correction in arrived:
            outdating.mark_stating(tx, old, correction, among)
        for correction in {new.number: new for _, new in arrived}.values():
            outdating.unmark_outdated(tx, correction)

    def _unmarked(self, below: int) -> Mask:
        """Return the records below a number that have never changed state, so no person has lifted their mark."""
        mask = np.arange(len(self._tx.index)) < below
        mask[[number for number, *_ in self._tx.reader.states(0)]] = False
        return mask

    def _are_from_two_machines(self, records: Iterable[Record]) -> bool:
        """Tell whether these statements were first stored on more than one machine."""
        return len({self._registry.of(record.id).origin or self._machine for record in records}) > 1


def _precedence(statement: Record) -> tuple[bool, datetime, str]:
    """Return what orders rivals. A noticed statement retires no confirmed one."""
    return not statement.is_noticed, statement.at, statement.id


def _are_twins(one: Record, other: Record) -> bool:
    """Tell whether two statements would have been one, had they been stored on the same machine."""
    if same_words(one.text) != same_words(other.text) or one.is_of_others_than(other) or one.binding != other.binding:
        return False
    if same_key(one.key or "") != same_key(other.key or ""):
        return False
    return one.at == other.at or bool(one.key) or "event" not in (one.kind, other.kind)
