"""Making the store agree with a rule file: new rules come in, deleted ones retire, and returning ones hold again."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from difflib import get_close_matches
from pathlib import Path

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot, Transaction
from stet.engine.corrections import outdating
from stet.engine.corrections.comparing import Verdict
from stet.engine.corrections.revise import Revision
from stet.engine.erasure import erased_statements
from stet.engine.imports.import_batches import ImportSession
from stet.engine.imports.record_importer import ImportCounts
from stet.engine.sources import rule_files, source_files
from stet.engine.sources.rule_files import UP_TO_DATE, RuleFile
from stet.engine.write import drafting, pipeline, turn_writer
from stet.errors import InvalidInputError
from stet.ingest import formats
from stet.ingest.files import refusing
from stet.ingest.inputs import Input
from stet.ingest.readers import rules
from stet.ingest.repository import Repository, storable
from stet.ingest.rule_paths import governed
from stet.ingest.source_records import Fault, SourceRecord
from stet.model.batching import batched
from stet.model.reasons import Reason, Skip
from stet.model.records import Link, Record
from stet.model.results import Write
from stet.rules.corrections.revision import Finding
from stet.text.labels import same_words

_TOGETHER = 64  # files in one transaction
_PATIENCE = 1.0  # seconds, after which a read that found changes leaves the rest to the next one
_REMEMBERED_STATES, _REMEMBERED_FOR = 8, timedelta(days=30)
_MOST_PAIRED = 40  # edited rules. More is a rewrite, in which no rule is the next version of another
_DISAGREES = Finding("conflicts", "a file of the repository says otherwise")


@dataclass(slots=True)
class _Plan:
    """How a file differs from the store."""

    kept: list[tuple[Record, Record]] = field(default_factory=list)
    """Each stored rule that the file has, with its reading now."""
    new: list[Record] = field(default_factory=list)
    gone: list[Record] = field(default_factory=list)
    erased: int = 0
    needless_holes: list[Record] = field(default_factory=list)


def take_in(session: Session, path: Path, root: Path, tally: ImportCounts, *, dry_run: bool) -> None:
    """Import a rule file, which is followed from then on. `root` is the file or folder that was named."""
    with session.read() as state:
        is_global = state.scope.name is None
        name = rule_files.name_of(path, [] if is_global else rule_files.checkouts(state))
        file = rule_files.followed(state).get((is_global, name)) or RuleFile(name, path, is_global)
    file.path, file.stamp = path, source_files.stamp(str(path))
    folder = Path(governed(str(path)))
    if folder != root and folder.is_relative_to(root) and not Repository.enclosing(path.parent):
        file.folder = storable(folder.relative_to(root).as_posix())
    _update(session, [(file, _read(session, file, tally))], tally, is_import=True, dry_run=dry_run)


def catch_up(session: Session, files: Sequence[RuleFile]) -> bool:
    """Take in the changes of followed files, and return False if there was no time for all of them.

    The changes belong to the import that began the following, and are undone with it.
    """
    tally, deadline, is_finished = ImportCounts(), time.monotonic() + _PATIENCE, True
    groups: dict[tuple[bool, str | None], list[tuple[RuleFile, list[Record]]]] = {}
    with session.read() as state:
        batches = {entry.at: entry.details["batch"] for entry in state.reader.entries(ops=["import"])}
    for file in sorted(files, key=lambda file: not file.rules):  # what is stale goes before what is new
        try:
            said = _read(session, file, tally) if file.exists else []
        except InvalidInputError:
            continue  # what it says now is unknown, so its rules stay
        batch = batches.get(file.rules[0].recorded_at) if file.rules else None
        groups.setdefault((file.is_global, batch), []).append((file, said))
    for (is_global, batch), group in groups.items():
        scoped = replace(session, project_ref=None) if is_global else session
        for count, part in enumerate(batched(group, _TOGETHER)):
            if count and time.monotonic() > deadline:
                is_finished = False
                break
            _update(ImportSession.of(scoped, batch) if batch else scoped, part, tally, is_import=False)
    return is_finished


def _read(session: Session, file: RuleFile, tally: ImportCounts) -> list[Record]:
    """Return a file's rules as records, each once. Until one is stored, its `ref` is its place in the file."""
    with refusing(file.path):
        status = file.path.stat()
    found = formats.read(Input(storable(file.path), status.st_size, status.st_mtime, str(file.path)), "rules", None)
    file.folder = rules.folder_of(file.path) or file.folder
    distinct: dict[object, Record] = {}
    for item in found:
        if isinstance(item, Fault):
            raise InvalidInputError(f"{storable(file.path)}: {item.reason}")
        if isinstance(item, SourceRecord):
            try:
                rule = _record(item, file, session, tally)
            except InvalidInputError as error:
                tally.problem(str(error), item.source, item.line)
                continue
            if rule.text:
                distinct.setdefault(_identity(rule), rule)
    return list(distinct.values())


def _record(item: SourceRecord, file: RuleFile, session: Session, tally: ImportCounts) -> Record:
    """Return one rule of a file as a checked and masked record."""
    folder = {"rule_folder": file.folder} if file.folder else {}
    fields = item.fields() | {"meta": {**(item.meta or {}), **folder, "rule_file": file.name}}
    draft = drafting.draft("statement", fields, session.channel)
    tally.masked |= dict.fromkeys((*item.masked, *draft.masked))
    anchor = source_files.anchor(str(file.path), item.lines).as_stored()
    # "Remember to run the linter" is a standing rule, and no promise that someone could close.
    kind = "convention" if draft.record.kind == "commitment" and not item.kind else draft.record.kind
    return draft.record._replace(kind=kind, heading=item.heading, lines=item.lines, anchor=anchor, ref=item.place)


def _update(
    session: Session,
    files: list[tuple[RuleFile, list[Record]]],
    tally: ImportCounts,
    *,
    is_import: bool,
    dry_run: bool = False,
) -> None:
    """Make the store agree with these files in one transaction, and add the changes to the counts."""
    with session.read() as state:
        if not state.scope.enabled:
            tally.skipped[Skip.SWITCHED_OFF] += sum(len(said) for _, said in files)
            return
        plans, project = [_plan(state, file, said) for file, said in files], state.scope.name
    for plan in plans:
        tally.counts["known"] += len(plan.kept)
        tally.counts["retired"] += len(plan.gone)
        tally.statements.update(old.number for old, _ in plan.kept)
        for _ in range(plan.erased):
            tally.known(is_erased=True)
    new = [rule for plan in plans for rule in plan.new]
    if dry_run:
        tally.stored(len(new), project)
        return

    def place(batch: pipeline.Batch) -> list[Record]:
        return [rule for file, said in files for rule in _apply(batch, file, said, is_import=is_import)]

    done = pipeline.commit(session, new, place, judged=is_import)
    added = done.result or []
    tally.stored(len(added), project)
    tally.counts["known"] += max(len(new) - len(added), 0)
    tally.statements.update(rule.number for rule in added)
    tally.degraded = tally.degraded or done.degraded


def _plan(state: Snapshot, file: RuleFile, said: list[Record]) -> _Plan:
    """Return which of a file's rules are kept, new, gone or erased."""
    olds = _stored_from(state, file)
    by_identity = {_identity(old): old for old in sorted(olds, key=lambda old: old.status == "current")}
    twins = [by_identity.get(_identity(rule)) for rule in said]
    kept = {twin.number for twin in twins if twin}
    plan = _Plan(gone=[old for old in olds if old.status == "current" and old.number not in kept])
    erased = _erased(state, file, said, twins, plan) if said and state.index.erased else set()
    for at, (rule, twin) in enumerate(zip(said, twins, strict=True)):
        if twin:
            plan.kept.append((twin, rule))
        elif at in erased:
            plan.erased += 1
        else:
            plan.new.append(rule)
    return plan


def _stored_from(state: Snapshot, file: RuleFile) -> list[Record]:
    """Return the file's rules as they stand, with any that another process has stored meanwhile."""
    numbers = {rule.number for rule in file.rules}
    numbers.update(state.index.labelled("source", storable(file.path)).tolist())
    numbers.update(n for n, rule in rule_files.stored(state).items() if rule.meta.get("rule_file") == file.name)
    found = state.select(numbers=numbers, forms=["statement"], scopes=state.scope.own)
    return [rule for rule in found if rule.channel == "import"]


def _erased(state: Snapshot, file: RuleFile, said: list[Record], twins: list[Record | None], plan: _Plan) -> set[int]:
    """Return the indexes of the rules that stand where one was erased, in any checkout."""
    indexes = set[int]()
    for name in {file.name, said[0].source}:
        found = erased_statements.find(state, [rule._replace(source=name) for rule in said], twins, is_dated=False)
        indexes |= found.indexes
        plan.needless_holes += found.gone
    # The tombstones of the first release have only a position.
    positions = {_position(state, rule): at for at, rule in enumerate(said)}
    holes = state.select(positions=positions, statuses=["erased"])
    return indexes | {positions[hole.position] for hole in holes if hole.position in positions and not hole.thread}


def _apply(batch: pipeline.Batch, file: RuleFile, said: list[Record], *, is_import: bool) -> list[Record]:
    """Carry out a file's changes, and return the rules that were stored."""
    tx = batch.tx
    plan = _plan(tx, file, said)
    for old, rule in plan.kept:
        if old.status == "current":
            tx.set_state(old, lines=rule.lines)
        elif _left_with_its_file(tx, old):
            _revive(tx, old, rule)
    gone = [tx.set_state(old, status="superseded", until=max(tx.now, old.at)) for old in plan.gone]
    spared = _side_by_side(tx) if plan.new else set()
    added = []
    for rule in plan.new:
        earlier = _earlier_version(rule, gone) if len(plan.new) <= _MOST_PAIRED else None
        new = rule._replace(ref=None, position=_position(tx, rule), pinned=bool(earlier and earlier.pinned))
        _, stored = _RuleRevision(batch, drafting.Draft(new, ()).stamped(tx), spared).store(
            reaffirm=False, selective=False
        )
        if stored is None or stored.id != new.id:
            continue
        added.append(stored)
        spared.add(stored.number)
        if earlier and stored.status == "current":
            gone.remove(earlier)
            outdating.retire(tx, earlier, stored, Reason.IN_SOURCE, earlier.until)
    # Another branch may still have the erased text, so only a person's import says that it is gone for good.
    if is_import:
        for hole in plan.needless_holes:
            tx.set_state(hole, lines=None)
    followed = rule_files.stored(tx)
    _note_agreement(tx, replace(file, rules=[rule for rule in _stored_from(tx, file) if rule.number in followed]))
    return added


class _RuleRevision(Revision):
    """A file's rule gets a record of its own, whoever else says the same, and it retires nobody's statement."""

    def __init__(self, batch: pipeline.Batch, rule: Record, spared: set[int]) -> None:
        super().__init__(batch.tx, rule, batch.embeddings.get(rule.id), batch.judge, spared)

    def _twins(self) -> list[Record]:
        """Return only the retired statements in the same words, so that the rule is never taken for a duplicate."""
        return [twin for twin in super()._twins() if twin.status != "current" and twin.number not in self._spared]

    def _apply(self, verdicts: list[Verdict]) -> tuple[Write, Record]:
        """Store the rule. What it would replace, it only conflicts with."""
        new = self._new
        stated = [(old, finding) for old, finding in verdicts if old.form == "statement"]
        if not new.is_shared:
            is_sure = {old.number for old, finding in stated if finding.relation == "replaces" and old.at <= new.at}
            return super()._apply([(old, _DISAGREES if old.number in is_sure else finding) for old, finding in stated])
        rivals = {old.number: old for old, _ in stated}
        if key := new.meta.get("key"):
            rivals |= self._tx.fetch(self._tx.index.labelled("key", key).tolist())
        return super()._apply(
            [(old, _DISAGREES) for old in rivals.values() if same_words(old.text) != same_words(new.text)]
        )


def _side_by_side(tx: Transaction) -> set[int]:
    """Return the rules that a new one is not compared with: all of any file, but for those that someone corrected."""
    index = tx.index
    stored = rule_files.stored(tx)
    retired = {number for number in stored if not index.is_current(number)}
    links = tx.reader.links(retired)
    corrected = {
        number for link in links for number in (link.source, link.target) if _holds_down(link, number)
    } & retired
    return stored.keys() - corrected


def _holds_down(link: Link, number: int) -> bool:
    """Tell whether a link says that something other than its own file has retired a rule."""
    if link.relation == "echoes":
        return link.source == number
    return link.relation == "replaces" and link.target == number and link.reason != Reason.IN_SOURCE


def _left_with_its_file(tx: Transaction, rule: Record) -> bool:
    """Tell whether a rule was retired only because its file no longer had it."""
    return not any(_holds_down(link, rule.number) for link in tx.reader.links([rule.number]))


def _revive(tx: Transaction, old: Record, rule: Record) -> None:
    """Let a rule hold again, along with what was marked for repeating it."""
    for link in tx.reader.links([old.number]):
        if link.target != old.number or link.relation not in ("replaces", "echoes"):
            continue
        if link.relation == "replaces":
            tx.remove_link(link)
        elif repeats := tx.select(numbers=[link.source], statuses=["outdated"]):
            tx.set_state(repeats[0], status="current", until=None)
            tx.remove_link(link)
    tx.set_state(old, status="current", until=None, lines=rule.lines)


def _earlier_version(rule: Record, gone: list[Record]) -> Record | None:
    """Return the deleted rule that this one is an edit of. A shared file has none, lest it outdate the user's words."""
    by_text = {old.text: old for old in gone if not rule.is_shared}
    return next((by_text[text] for text in get_close_matches(rule.text, by_text, n=1, cutoff=0.7)), None)


def _note_agreement(tx: Transaction, file: RuleFile) -> None:
    """Record that the store agrees with the file as it is now."""
    key = file.state_key(tx)
    agreement = UP_TO_DATE.get(tx.reader, key)
    earlier = agreement["states"] if agreement else []
    states = [*earlier, file.fingerprint(tx)][-_REMEMBERED_STATES:]
    UP_TO_DATE.put(tx.writer, key, rule_files.Agreement(states=states), tx.now + _REMEMBERED_FOR)


def _position(state: Snapshot, rule: Record) -> int:
    """Return the keyed hash of a rule's place in its file."""
    return turn_writer.position(state.head.secret, ("statement", rule.ref))


def _identity(rule: Record) -> tuple[object, ...]:
    """Return what an unchanged rule is known by."""
    return rule.text, rule.heading, rule.reach, rule.is_shared and rule.kind
