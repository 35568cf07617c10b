"""Giving a large tenant's vectors to a store that can index them itself. Recall is whole without it."""

import numpy as np

from stet.engine import vectors
from stet.engine.session import Session
from stet.engine.transaction import Snapshot
from stet.store import Graphing

LARGE = 100_000
"""Vectors from which a tenant gets a graph."""
LAG = 1024
"""Records that may wait outside it. They are searched exactly."""
_WIDEST = 4000  # dimensions that pgvector can index
_STEP = 4096  # records that are added in one transaction


def extend(session: Session) -> bool:
    """Build the tenant's graph or add to it, if that is due. Returns whether it did."""
    if not isinstance(store := session.backend.store, Graphing):
        return False
    with session.read() as state:
        if not (numbers := _due(state)):
            return False
        held, epoch = state.index.vectors, state.head.epoch
        rows = held.rows_of(np.arange(numbers.start, numbers.stop))
        owners, codes = held.owners.array[rows].tolist(), held.codes.array[rows]
    listed = zip(owners, map(np.ndarray.tolist, codes), strict=True)
    return store.extend_graph(session.tenant, epoch, numbers, listed, len(rows))


def _due(state: Snapshot) -> range:
    """A graph ends before the first record that still awaits its vector."""
    held, awaiting = state.index.vectors, vectors.awaiting(state)
    end = int(awaiting[0]) if len(awaiting) else state.head.size
    if graph := state.reader.graph():
        return range(graph.size, min(end, graph.size + _STEP)) if end - graph.size >= LAG else range(0)
    is_large = len(held) >= LARGE and held.row_count.array[:end].sum() >= LARGE
    return range(end) if is_large and held.codes.array.shape[1] <= _WIDEST else range(0)
