"""Deciding what a new statement does to those that are stored, and doing it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import timedelta

import numpy as np

from stet.engine.core.transaction import Transaction
from stet.engine.corrections import outdating
from stet.engine.corrections.comparing import Comparison, Echo, Verdict, holds_beside
from stet.engine.corrections.inherited_subjects import with_subjects_of
from stet.engine.corrections.similar_records import own
from stet.engine.write.drafting import TRUST
from stet.model.embedding import Embedding, Judge
from stet.model.reasons import Reason
from stet.model.records import GLOBAL, Link, Record, Status
from stet.model.results import Outcome, Write
from stet.model.times import NEVER, to_ticks
from stet.rules import classify
from stet.rules.corrections import echo, revision
from stet.rules.corrections.revision import Finding
from stet.text import words
from stet.text.labels import same_key, same_words

_RECENT_VERSIONS = 32  # those of a key that are compared in any words; older ones are known by their exact words
_MOST_SIMILAR = 3
_ANOTHER_OCCASION = timedelta(hours=12)
_PROTECTED = Finding("conflicts", "only the user can replace what the user has laid down")
_ECHO = "it repeats a value that was corrected; a person can go back to that value with reaffirm"


class Revision:
    """Stores one new statement, and retires, links or repeats the stored ones that it bears on."""

    def __init__(
        self,
        tx: Transaction,
        record: Record,
        embedding: Embedding | None,
        judge: Judge | None,
        spared: Collection[int] = (),
    ) -> None:
        """`spared` are the numbers of statements that are known to hold beside this one."""
        self._spared = spared
        self._tx, self._new, self._embedding, self._judge = tx, record, embedding, judge

    def store(self, *, replaces: Sequence[Record] = (), reaffirm: bool, selective: bool) -> tuple[Write, Record | None]:
        """Return the outcome, and the record that now carries these words. `replaces` are named by the writer."""
        twins = self._twins()
        twin = next((twin for twin in twins if twin.status == "current"), None)
        named = [old for old in replaces if old != twin]
        is_confirming = twin is not None and twin.is_noticed and self._new.provenance == "user"

        # The same words hold already.
        if twin and not (reaffirm or named or is_confirming):
            return self._repeat(twin, selective)

        if named:
            self._new = replace(self._new, at=max(self._new.at, *(old.at for old in named)))
            reaffirm = reaffirm or self._new.provenance == "user"
        self._new = self._after_other_clocks()

        # It repeats a value that was corrected.
        versions = self._versions()
        comparison = Comparison(self._tx, self._new, self._embedding, self._judge, self._spared)
        found = self._echo(twins, versions, comparison)
        if found and not self._may_go_back(found, reaffirm):
            return self._store_echo(found, twins[0] if twins else None)

        # It is new: decide what it does to each neighbour, each version of its key, and each memory that it names.
        verdicts = {old.number: (old, finding) for old, finding in (*comparison.verdicts(), *self._by_key(versions))}
        verdicts |= {old.number: (old, Finding("replaces", Reason.NAMED)) for old in named}
        is_return = found is not None and self._overturn(found, verdicts)
        if twin and not is_confirming and verdicts.keys() <= {twin.number}:
            return self._repeat(twin, selective)
        if twin:
            verdicts[twin.number] = twin, Finding("replaces", "it affirms the same words again")

        write, stored = self._apply(list(verdicts.values()))
        if is_return:
            outdating.unmark_outdated(self._tx, stored)
        return replace(write, similar=_still_similar(comparison, verdicts)), stored

    def _after_other_clocks(self) -> Record:
        """Return the statement, dated after any value of its key that came from a machine whose clock is ahead."""
        tx, new = self._tx, self._new
        if not new.key or new.at != tx.now:
            return new
        numbers = tx.index.labelled("key", new.key)
        ahead = tx.select(numbers=numbers[tx.index.recorded_at[numbers] > to_ticks(tx.now)], scopes=tx.scope.own)
        times = [old.at + timedelta(microseconds=1) for old in ahead]
        return replace(new, at=max([new.at, *times]))

    def _overturn(self, found: Echo, verdicts: dict[int, Verdict]) -> bool:
        """Add the verdict on a correction that the writer goes back on. Return whether it is this project's."""
        correction = found.correction
        if correction.scope not in self._tx.scope.own:
            return False
        if found.old.status != "current":
            verdicts[correction.number] = correction, Finding("replaces", Reason.GOES_BACK)
        else:  # the link that it overturns may have been a wrong guess
            verdicts.setdefault(correction.number, (correction, Finding("follows", Reason.GOES_BACK)))
        return True

    def _twins(self) -> list[Record]:
        """Return the statements in the same words, newest first.

        Two keys may hold one text, and so may two environments.
        """
        tx, new = self._tx, self._new
        numbers = tx.index.labelled("wording", new.text)
        if new.key and len(numbers) > _RECENT_VERSIONS:
            numbers = np.intersect1d(numbers, tx.index.labelled("key", new.key))
        found = tx.select(numbers=numbers[-200:], forms=["statement"], scopes=tx.scope.own, newest_first=True)
        return [
            old
            for old in found
            if same_words(old.text) == same_words(new.text)
            and (not (old.key and new.key) or same_key(old.key) == same_key(new.key))
            and not _are_of_others(old, new)
            and not (old.binding and new.binding and old.binding != new.binding and not new.key)
            and not (new.kind == "event" and not new.key and abs(new.at - old.at) >= _ANOTHER_OCCASION)
        ]

    def _repeat(self, twin: Record, selective: bool) -> tuple[Write, Record | None]:
        """Handle the repeat of a current statement: a duplicate, or a new version if it brings new details."""
        new = self._new
        has_lapsed = twin.has_expired(self._tx.now) or (twin.closed and new.at > twin.at)
        is_news = has_lapsed or _adds_labels(new, twin) or (not selective and _changes_terms(new, twin))
        if is_news and new.at >= twin.at and not revision.is_protected(twin, new):
            return self._renew(twin, has_lapsed)
        twin = self._tx.set_state(twin, pinned=twin.pinned or new.pinned)
        if selective:
            return Write(None, "skipped", "it repeats a memory", (twin.id,)), None
        return Write(twin.id, "duplicate"), twin

    def _renew(self, twin: Record, has_lapsed: bool) -> tuple[Write, Record]:
        """Store a new version of a statement with the new labels.

        A less trusted writer cannot change its text, provenance or expiry.
        """
        verdicts = [v for v in self._by_key(self._versions()) if v[0].number != twin.number]
        if not has_lapsed and _trust(self._new) < _trust(twin):
            terms = ("text", "provenance", "kind", "importance", "expires_at", "binding", "source", "anchor")
            self._new = replace(self._new, **{name: getattr(twin, name) for name in terms})
        return self._apply([*verdicts, (twin, Finding("replaces", "the same words, with new details"))])

    def _versions(self) -> list[Record]:
        """Return the versions under the new statement's key: the latest, any that hold, and those around its time."""
        tx, new = self._tx, self._new
        if not new.key:
            return []
        index, at = tx.index, to_ticks(new.at)
        numbers = index.labelled("key", new.key)
        numbers = numbers[own(tx, ["statement"], ["current", "superseded"])[numbers]]
        since, until = index.said_at[numbers], index.held_until[numbers]
        later = numbers[(since > at) & (until > since)]
        next_one = index.oldest_first(later)[:1]
        around = numbers[(until == NEVER) | ((since <= at) & (until > at))]
        return tx.select(numbers={*numbers[-_RECENT_VERSIONS:], *around, *next_one}, newest_first=True)

    def _echo(self, twins: list[Record], versions: list[Record], comparison: Comparison) -> Echo | None:
        """Return the corrected value that the new statement repeats, if it repeats one."""
        new, versions = self._new, versions or self._global_versions()
        keyed = {version.number for version in versions}
        near = [related.record for related in comparison.near if _may_echo(new, related.record)]
        for old, correction in outdating.corrections(self._tx, [*twins, *versions, *near]):
            if same_words(correction.text) == same_words(old.text):
                continue
            if old in twins and old.status != "current":
                return Echo(old, correction, "restates")
            degree = echo.echo_of(new.text, old.text, correction.text, same_key=old.number in keyed)
            if degree and (degree == "restates" or not comparison.doubts_an_echo_of(old)):
                return Echo(old, correction, degree)
        # A key says that it is a new value, and a guess must not overrule that.
        return None if versions else comparison.echo_in_other_words(near)

    def _global_versions(self) -> list[Record]:
        """Return the global versions under the key of an agent's statement.

        A project's value hides the global one, so an agent must not bring a retired global value back that way.
        """
        tx, new = self._tx, self._new
        if not new.key or new.provenance == "user":
            return []
        numbers = tx.index.labelled("key", new.key)
        return tx.select(numbers=numbers, scopes=[GLOBAL], newest_first=True, limit=_RECENT_VERSIONS)

    def _may_go_back(self, found: Echo, reaffirm: bool) -> bool:
        """Tell whether the writer means to return to a corrected value, and has the right to."""
        is_person = self._new.provenance == "user"
        if reaffirm:
            return is_person or found.correction.provenance != "user"
        is_meant = echo.goes_back(self._new.text, found.old.text)
        return is_person and is_meant and self._new.at >= found.correction.at

    def _store_echo(self, found: Echo, twin: Record | None) -> tuple[Write, Record | None]:
        """Store the repeat of a corrected value so that it never outranks the correction, and return the outcome."""
        tx, new, related = self._tx, self._new, (found.correction.id,)
        if twin:
            return Write(twin.id, "echo", _ECHO, related), twin
        says_more = found.degree == "mentions" and (new.provenance == "user" or new.is_noticed)
        if says_more or found.old.status == "current":  # a correction that is only probable hides nothing
            stored = tx.insert(new, self._embedding)
            tx.add_link(Link(found.correction.number, "follows", stored.number, Reason.REPEATS))
            return Write(stored.id, "stored", Reason.REPEATS, related), stored
        status: Status = "superseded" if found.degree == "restates" else "outdated"
        stored = tx.insert(replace(new, status=status, until=new.at), self._embedding)
        tx.add_link(Link(stored.number, "echoes", found.old.number, Reason.REPEATS))
        return Write(stored.id, "echo", _ECHO, related), stored

    def _by_key(self, versions: list[Record]) -> list[Verdict]:
        """Return a `replaces` verdict for each version of the key that held when the new one was said, or later."""
        return [(old, Finding("replaces", Reason.SAME_KEY)) for old in versions if holds_beside(old, self._new)]

    def _apply(self, verdicts: list[Verdict]) -> tuple[Write, Record]:
        """Insert the statement, carry out the verdicts, and return the outcome with the stored record."""
        tx, new = self._tx, self._new
        verdicts = [(old, _PROTECTED if self._is_barred(old) else found) for old, found in verdicts]
        replaced = [old for old, finding in verdicts if finding.relation == "replaces" and old.at <= new.at]
        successors = [old for old, finding in verdicts if finding.relation == "replaces" and old.at > new.at]
        successor = min(successors, key=lambda record: (record.at, record.number), default=None)
        new = _heir(new, [old for old in replaced if old.form == "statement"])
        stored = tx.insert(replace(new, status="superseded", until=successor.at) if successor else new, self._embedding)

        acted: list[Verdict] = []
        for old, finding in verdicts:
            first, second = (old, stored) if old.at <= new.at else (stored, old)
            if finding.relation == "replaces" and old in (*replaced, successor):
                outdating.retire(tx, first, second, finding.reason)
            elif finding.relation != "replaces" and old.status == stored.status == "current":
                outdating.link_finding(tx, first, second, finding)
            else:
                continue
            acted.append((old, finding))
        if successor:
            return Write(stored.id, "stored", "it is kept as history, as a later word stands", (successor.id,)), stored
        return _outcome(stored, acted), stored

    def _is_barred(self, old: Record) -> bool:
        """Tell whether the earlier of the two is a rule of the user's that the later may not replace."""
        first, second = (old, self._new) if old.at <= self._new.at else (self._new, old)
        return first.form == "statement" and not second.is_noticed and revision.is_protected(first, second)


def _still_similar(comparison: Comparison, verdicts: dict[int, Verdict]) -> tuple[str, ...]:
    """Return the ids of the few statements that may be on the same subject and were not replaced."""
    retired = {number for number, (_, finding) in verdicts.items() if finding.relation == "replaces"}
    similar = [old.id for old in comparison.similar() if old.number not in retired]
    return tuple(similar[:_MOST_SIMILAR])


def _are_of_others(old: Record, new: Record) -> bool:
    """Tell whether the same words are two memories, by their subjects, headings or speakers."""
    return old.is_filed_apart_from(new) and not (old.key and new.key)


def _may_echo(new: Record, old: Record) -> bool:
    """Tell whether the keys and subjects of two statements allow one to be an echo of the other.

    Models make keys up, so an agent's key tells a statement apart only if it says more than the text does.
    """
    if old.key and new.key:
        said = words.count_terms(f"{new.text} {old.key}")[0]
        if new.provenance == "user" or any(part not in said for part in _parts_of(new.key)):
            return False
    return not old.is_of_others_than(new)


def _parts_of(key: str) -> list[str]:
    """Return the stems of a key's words."""
    return list(words.count_terms(re.sub(r"[\W_]+", " ", key))[0])


def _trust(record: Record) -> int:
    """Return a number that is higher the more a record's provenance is trusted."""
    return -TRUST.index(record.provenance)


def _adds_labels(new: Record, twin: Record) -> bool:
    """Tell whether a repeat brings a new tag, subject or key, or is more trusted."""
    is_labelled = {*new.tags} <= {*twin.tags} and {*new.subjects} <= {*twin.subjects} and (twin.key or not new.key)
    return not is_labelled or _trust(new) > _trust(twin)


def _changes_terms(new: Record, twin: Record) -> bool:
    """Tell whether a repeat changes the binding, source, expiry, kind or importance.

    A kind or an importance counts only if the caller gave it. Under a key, a change of case counts too.
    """
    if _trust(new) < _trust(twin):
        return False
    return any(
        (
            new.key and new.text.split()[1:] != twin.text.split()[1:] and new.text.lower() == twin.text.lower(),
            new.binding != twin.binding,
            new.anchor and new.anchor != twin.anchor,
            new.expires_at != twin.expires_at,
            new.kind not in (twin.kind, classify.kind_of(new.text)),
            new.importance not in (twin.importance, classify.importance_of(new.text, new.kind)),
        )
    )


def _heir(new: Record, replaced: list[Record]) -> Record:
    """Return a correction with the key, kind, pin and labels of what it replaces."""
    if not replaced:
        return new
    keys = {same_key(old.key): old.key for old in replaced if old.key}
    return replace(
        with_subjects_of(new, replaced),
        key=new.key or (keys.popitem()[1] if len(keys) == 1 else None),
        kind=replaced[0].kind if new.kind in ("fact", "event") else new.kind,
        pinned=new.pinned or any(old.pinned for old in replaced),
        tags=tuple(dict.fromkeys(tag for record in (*replaced, new) for tag in record.tags)),
    )


def _outcome(stored: Record, acted: list[Verdict]) -> Write:
    """Return the result of a write, named for the weightiest thing that it did: a conflict, a replacement or a link."""
    outcomes: dict[str, Outcome] = {"conflicts": "conflict", "replaces": "replaced", "follows": "stored"}
    for relation, outcome in outcomes.items():
        if chosen := [(old, finding) for old, finding in acted if finding.relation == relation]:
            is_raw = all(old.form != "statement" for old, _ in chosen)
            related = tuple(old.id for old, _ in chosen)
            return Write(stored.id, "stored" if is_raw else outcome, chosen[0][1].reason, related)
    return Write(stored.id, "stored")
