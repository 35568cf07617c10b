"""pgvector's HNSW index over a large tenant's vectors.

Each such tenant has a table of its own. In a shared graph, a search would walk among other tenants' vectors and lose
most of what it found to the filter. A graph is made from the blocks, outside the write lock, and can always be dropped.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from stet.store.postgres import schema
from stet.store.postgres.connection import Connection

_BATCH = 2000
_LOCKS = 0x53746567
_BUILD_MEMORY = 2 << 30  # at most. A graph that outgrows it is finished on disk, several times slower


@dataclass(frozen=True, slots=True)
class Hnsw:
    db: Connection
    tenant: int
    size: int

    @property
    def _table(self) -> str:
        return f"graph_{self.tenant}"

    def nearest(self, codes: Sequence[int], count: int) -> list[int]:
        found = self.db.script(
            f"""SET LOCAL hnsw.ef_search = {count:d};
                SELECT number FROM {self._table} ORDER BY embedding <=> '{_written(codes)}' LIMIT {count:d}"""
        )
        return [number for (number,) in found]

    def claim(self) -> bool:
        """One process extends it at a time."""
        return bool(self.db.run(f"SELECT pg_try_advisory_xact_lock({_LOCKS}, ?::int)", self.tenant)[0][0])

    def add(self, vectors: Iterable[tuple[int, Sequence[int]]], count: int) -> None:
        """The first vectors are indexed after they are stored, which is several times quicker."""
        rest, width = iter(vectors), 0
        while batch := list(islice(rest, _BATCH)):
            if not (self.size or width):
                self._create(width := len(batch[0][1]))
            sql = f"INSERT INTO {self._table} SELECT ?, n, v::halfvec FROM unnest(?::bigint[], ?::text[]) AS t (n, v)"
            self.db.run(sql, self.tenant, [number for number, _ in batch], [_written(codes) for _, codes in batch])
        if width:
            memory = min(max(count * (2 * width + 800), 64 << 20), _BUILD_MEMORY)
            self.db.script(
                f"""SET LOCAL maintenance_work_mem = '{memory >> 20}MB'; SET LOCAL statement_timeout = 0;
                    SET LOCAL max_parallel_maintenance_workers = 0;  -- they need shared memory, which containers lack
                    CREATE INDEX ON {self._table} (number);
                    CREATE INDEX ON {self._table} USING hnsw (embedding halfvec_cosine_ops)"""
            )

    def remove(self, numbers: Collection[int]) -> None:
        sql = f"DELETE FROM {self._table} WHERE tenant = ? AND number = ANY(?::bigint[])"
        self.db.run(sql, self.tenant, list(numbers))

    def cover(self, size: int) -> None:
        self.db.run("UPDATE tenants SET graphed = ? WHERE tenant = ?", size, self.tenant)

    def drop(self) -> None:
        self.db.script(f"DROP TABLE IF EXISTS {self._table}")
        self.cover(0)

    def _create(self, width: int) -> None:
        """Half floats hold the int8 codes exactly."""
        self.db.script(
            f"""DROP TABLE IF EXISTS {self._table};
                CREATE TABLE {self._table} (tenant bigint NOT NULL, number bigint NOT NULL, embedding halfvec({width}));
                ALTER TABLE {self._table} ALTER embedding SET STATISTICS 0; {schema.secured(self._table)}"""
        )


def _written(codes: Sequence[int]) -> str:
    return str(list(codes))
