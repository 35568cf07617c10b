"""Getting vectors into the store: with a write, later if the model was missing, or anew for another model."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from stet import encoders
from stet.engine.core.model_loader import NONE, Embedder
from stet.engine.core.session import Session, new_epoch
from stet.engine.core.transaction import Snapshot, Transaction
from stet.errors import ModelError, StoreError
from stet.model.embedding import Embedding
from stet.model.queries import Selection
from stet.search.indexing.arrays import Numbers
from stet.search.indexing.segments import FULL, Segment

Progress = Callable[[int, int], None]
"""Told how many are done, and of how many."""

BATCH = 256


def check_model(
    tx: Transaction, embedder: Embedder, embeddings: Sequence[Embedding | None]
) -> tuple[Sequence[Embedding | None], Embedder]:
    """Return the vectors that may be stored, which are none if they are another model's, and the embedder.

    The first vectors decide the store's model. Another process may have decided since these were made.
    """
    if embedder.encoder and tx.head.fingerprint is None:
        tx.update_head(embedder=embedder.name, fingerprint=embedder.encoder.fingerprint)
    embedder = embedder.fitting(tx.head)
    return embeddings if embedder.encoder else [None] * len(embeddings), embedder


def unembedded(state: Snapshot) -> Numbers:
    """Return the numbers of the memories that have no vector yet."""
    return state.index.unembedded()


def fill(session: Session, embedder: Embedder, *, wait: bool = False) -> int:
    """Embed one batch of what awaits a vector, the newest first, unless another process is at it. Returns its size."""
    with session.backend.store.indexing(wait=wait) as is_ours:
        return _fill(session, embedder) if is_ours else 0


def _fill(session: Session, embedder: Embedder) -> int:
    """Embed and store one batch of the memories that have no vector, and return its size."""
    with session.read() as state:
        epoch, numbers = state.head.epoch, unembedded(state)[-BATCH:]
        records = state.select(numbers=numbers, scopes=None)
    embeddings, embedder = embedder.embed(records)
    if records and embedder.encoder:
        with session.write() as tx:
            admitted, embedder = check_model(tx, embedder, embeddings)
            still = set(unembedded(tx).tolist()) if tx.head.epoch == epoch else set()
            tx.add_vectors({r.number: e for r, e in zip(records, admitted, strict=True) if e and r.number in still})
    if embedder.trouble:
        raise ModelError(embedder.trouble)
    return len(records) if embedder.encoder else 0


def embed_backlog(session: Session, embedder: Embedder) -> None:
    """Embed one batch of the backlog, in a process that has no thread to do it.

    A failure is ignored, so that the caller's own work goes on.
    """
    if embedder.encoder and not session.backend.models.in_background:
        with suppress(ModelError, StoreError):
            fill(session, embedder)


def reindex(session: Session, choice: object, progress: Progress | None) -> int:
    """Rebuild a damaged index, switch to the chosen embedder, and embed all that lacks a vector.

    Each batch is committed, so a second run goes on where the first stopped. Returns how many were embedded.
    """
    models = session.backend.models
    _mend(session)
    embedder = models.load(choice if choice is not None else models.chosen(session.head()), wait=True)
    if embedder.trouble:
        raise ModelError(embedder.trouble)
    with session.write() as tx:
        _switch(tx, embedder)
        total = len(unembedded(tx)) if embedder.encoder else 0
    if choice is not None:
        models.choice = choice
    done = 0
    while embedder.encoder and (count := fill(session, embedder, wait=True)):
        done += count
        if progress:
            progress(done, max(done, total))
    return done


def _switch(tx: Transaction, embedder: Embedder) -> None:
    """Make this the store's embedder, and drop every vector if they are another model's."""
    fingerprint = embedder.encoder.fingerprint if embedder.encoder else None
    if not encoders.same_space(fingerprint, tx.head.fingerprint):
        for first in list(tx.index.firsts):
            tx.put_segment(tx.segment(first).without_vectors())
        tx.event("reindex")
        tx.update_head(epoch=new_epoch())
    tx.update_head(embedder=embedder.name if embedder.encoder else NONE, fingerprint=fingerprint)


def _mend(session: Session) -> None:
    """Rebuild the index from the records, if it is damaged."""
    with suppress(StoreError), session.read() as state:
        state.catch_up()
        return
    with session.write() as tx:
        for first in range(0, tx.head.size, FULL):
            everything = Selection(statuses=None, above=first - 1, below=first + FULL)
            records = list(tx.reader.records(everything))
            tx.put_segment(Segment.of(records, [None] * len(records)))
        tx.update_head(epoch=new_epoch())
