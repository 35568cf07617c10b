"""The one write sequence. Every statement, turn, passage and item enters the store through `commit`.

A caller checks and masks what it was given (`drafting`), and says how its records are placed among the stored ones.
All else is done here, so that no path can forget a promise.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from stet.engine.core.model_loader import NONE, Embedder
from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot, Transaction
from stet.engine.corrections import judging, outdating, revise, turn_links
from stet.engine.corrections.comparing import Comparison
from stet.engine.corrections.judging import Judging
from stet.engine.erasure import retention
from stet.engine.scopes.scope import resolve
from stet.engine.sources import named_paths
from stet.engine.write import drafting, vectorize
from stet.model.changes import TenantHead
from stet.model.embedding import Embedding, Judge
from stet.model.records import Record
from stet.model.results import Write

_MOST_REHEARSED = 64  # pairs. An import seldom needs them, since its lines are not compared with each other

Result = TypeVar("Result")
Embeddings = Mapping[str, Embedding | None]
"""By the id of a record."""


@dataclass(frozen=True, slots=True)
class Batch:
    """The open transaction, with all that was worked out for its records before the lock was taken."""

    tx: Transaction
    embeddings: Embeddings
    judge: Judge | None

    def insert(self, records: Sequence[Record], *, scope: int | None = None) -> list[Record]:
        """Store records as they are, and return them with their numbers."""
        if not records:
            return []
        return self.tx.insert_all([(record, self.embeddings.get(record.id)) for record in records], scope=scope)

    def revise(
        self,
        statement: Record,
        *,
        spared: Collection[int] = (),
        replaces: Sequence[Record] = (),
        reaffirm: bool = False,
        selective: bool = False,
    ) -> tuple[Write, Record | None]:
        """Store a statement that may correct, repeat or echo others. Return the outcome, and the record that has it.

        `spared` are the numbers of statements that are known to hold beside this one. `replaces` are those that its
        writer says it ends.
        """
        revision = revise.Revision(self.tx, statement, self.embeddings.get(statement.id), self.judge, spared)
        return revision.store(replaces=replaces, reaffirm=reaffirm, selective=selective)


@dataclass(frozen=True, slots=True)
class Committed(Generic[Result]):
    """The result of a write, and why it is weaker than usual if it is."""

    result: Result | None
    """What `place` returned. `None` if the project is switched off, so that nothing was stored."""
    degraded: str | None = None


def commit(
    session: Session,
    records: Sequence[Record],
    place: Callable[[Batch], Result],
    *,
    embedded: Embeddings | None = None,
    mark: bool = True,
    cap: bool = True,
    judged: bool = True,
) -> Committed[Result]:
    """Embed records outside the write lock, and then have `place` store them in one transaction.

    Args:
        session: Who writes, and to which project.
        records: What `place` may store, checked and masked.
        place: Stores what is new of them. It is not called in a project that is switched off.
        embedded: Vectors that the store has already, which are not made again.
        mark: Whether new turns and passages are checked against corrected values. Only a sync, and the restore of
            an export into an empty store, turn this off, since they bring their own links and marks.
        cap: Whether the cap on records is enforced now. An export's import leaves that to its last transaction,
            when the links are known that tell what must be kept.
        judged: Whether the judge is asked. A write that a read sets off cannot wait for it.
    """
    with session.read() as state:
        head, is_behind = state.head, len(vectorize.unembedded(state)) > 0
    embeddings, embedder = _embed(session, head, records, embedded or {})
    judge = _judge(session, head, records, embeddings) if judged else None

    with session.write() as tx:
        if not tx.scope.enabled:
            return Committed(None)
        if embeddings:
            admitted, embedder = vectorize.check_model(tx, embedder, list(embeddings.values()))
            embeddings = dict(zip(embeddings, admitted, strict=True))
        batch, project = Batch(tx, embeddings, judge), tx.scope.name
        result = place(batch)
        named_paths.note(tx, tx.inserted)
        if mark:
            _mark_outdated(batch)
        if cap:
            retention.enforce(tx)
    if is_behind:
        vectorize.embed_backlog(session, embedder)
    trouble = _link_turns(session, head, tx.inserted, project) if mark else None
    return Committed(result, embedder.unwritten or trouble or (judge.trouble if judge else None))


def _embed(
    session: Session, head: TenantHead, records: Sequence[Record], known: Embeddings
) -> tuple[Embeddings, Embedder]:
    """Return each record's vector, and the embedder, which says why if there are none."""
    if not records:  # a write with no text must not wait for the model to load
        return {}, Embedder(NONE)
    wanted = [record for record in records if not known.get(record.id)]
    embedder = session.backend.models.embedder(head)
    made, embedder = embedder.embed(wanted)
    return {**known, **{record.id: vector for record, vector in zip(wanted, made, strict=True)}}, embedder


def _judge(session: Session, head: TenantHead, records: Sequence[Record], embeddings: Embeddings) -> Judging | None:
    """Return the judge, once it has read the pairs that the new statements make with their neighbours."""
    statements = [record for record in records if record.form == "statement"]
    judge = judging.for_write(session.backend.models, head) if statements else None
    if judge is None:
        return None
    with session.read() as state:
        for record in statements:
            if len(judge.asked) < _MOST_REHEARSED and state.scope.enabled and _is_new_wording(state, record):
                dated = drafting.Draft(record, ()).stamped(state)
                Comparison(state, dated, embeddings.get(record.id), judge).rehearse()
    judge.deliberate()
    return judge


def _is_new_wording(state: Snapshot, record: Record) -> bool:
    """Return whether a statement will be compared at all. A plain duplicate is not."""
    twins = state.select(numbers=state.index.labelled("wording", record.text)[-20:], scopes=state.scope.own)
    return not any(twin.form == "statement" and twin.text == record.text and not twin.is_noticed for twin in twins)


def _link_turns(session: Session, head: TenantHead, inserted: Sequence[Record], project: str | None) -> str | None:
    """Guess what the new turns correct or echo, each in the project that it went to. Return the judge's trouble."""
    trouble = None
    for name, records in _raw_by_project(inserted).items():
        judge = judging.for_write(session.backend.models, head)
        turn_links.link(session if name == project else replace(session, project_ref=name), records, judge)
        trouble = trouble or (judge.trouble if judge else None)
    return trouble


def _raw_by_project(records: Sequence[Record]) -> dict[str | None, list[Record]]:
    """Return the current turns and passages among these records, by project."""
    by_project: dict[str | None, list[Record]] = {}
    for record in records:
        if record.form in ("turn", "passage") and record.status == "current":
            by_project.setdefault(record.project, []).append(record)
    return by_project


def _mark_outdated(batch: Batch) -> None:
    """Check the new turns and passages against the corrections of the project that each went to."""
    tx = batch.tx
    for project, records in _raw_by_project(tx.inserted).items():
        if project != tx.scope.name:
            tx.scope = resolve(project, tx.reader.projects())
        index = tx.index
        outdating.mark_new(tx, [record for record in records if index.is_current(record.number)])
