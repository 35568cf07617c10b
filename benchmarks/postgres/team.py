"""A database of 100 tenants, built once on a server of the benchmark's own."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import psycopg

import stet
from benchmarks.speed.corpus import TURNS, Corpus, Embedder, prepare
from stet import encoders
from stet.engine.core.model_loader import Embedder as Admitted
from stet.engine.write import vectorize
from stet.engine.write.drafting import new_id
from stet.model.embedding import Embedding
from stet.rules.audit import chain
from stet.search.indexing.segments import FULL, Segment
from stet.store import Store, rows

TENANTS = [f"t{rank}" for rank in range(1, 101)]
_SCRIPT = Path(__file__).parents[2] / ".ci" / "postgres"
_FIRST_DAY = datetime(2022, 1, 1, tzinfo=UTC)


def control(verb: str, work: Path) -> str:
    return subprocess.run(
        [_SCRIPT, verb, work / "server"], check=True, stdout=subprocess.PIPE, text=True
    ).stdout.strip()


@contextmanager
def server(work: Path) -> Iterator[str]:
    url = control("start", work)
    try:
        yield url
    finally:
        control("stop", work)


def database(server: str, name: str, *, template: str | None = None) -> str:
    """With a template, a new copy of it."""
    with psycopg.connect(server, autocommit=True) as admin:
        if template:
            admin.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
        if not admin.execute("SELECT 1 FROM pg_database WHERE datname = %s", [name]).fetchone():
            admin.execute(f"CREATE DATABASE {name} {f'TEMPLATE {template} STRATEGY FILE_COPY' if template else ''}")
    return urlsplit(server)._replace(path=f"/{name}").geturl()


def corpus_in(data: Path, work: Path) -> Corpus:
    if not (work / "corpus" / "sentences.npy").exists():
        prepare(data, work / "corpus", 0)
    return Corpus(work / "corpus")


def sizes(records: int) -> list[int]:
    """By Zipf's law: the first tenant has 19% of the records, and the last a hundredth of that."""
    shares = np.cumsum(1 / np.arange(1, len(TENANTS) + 1))
    return np.diff(np.rint(records * shares / shares[-1]).astype(int), prepend=0).tolist()


def built(server: str, corpus: Corpus, records: int) -> str:
    """The database's name. A build that was stopped goes on where it was."""
    url, started = database(server, name := f"team_{records}"), time.monotonic()
    model, (largest, *others) = Admitted(encoders.PRESETS["default"], Embedder()), sizes(records)
    with stet.open(url, tenant=TENANTS[0]) as mem, psycopg.connect(url, autocommit=True) as admin:
        session = mem._session
        for first in range(session.head().size, largest, FULL):
            _write(session, model, corpus, range(first, min(first + FULL, largest)))
            print(f"{first:,} of {largest:,} records after {time.monotonic() - started:.0f} s", file=sys.stderr)
        for tenant, size in zip(TENANTS[1:], others, strict=True):
            if not mem.for_tenant(tenant)._session.head().size:
                _clone_chain_and_index(session.backend.store, tenant, size)
                print(f"{tenant} after {time.monotonic() - started:.0f} s", file=sys.stderr)
            _clone_rows(admin, tenant, size)
        admin.execute("VACUUM ANALYZE")
    return name


def _clone_chain_and_index(store: Store, tenant: str, size: int) -> None:
    """Each later tenant holds the first so many records of the largest, which spares reading every text again."""
    with store.read(TENANTS[0]) as original, store.write(tenant) as clone:
        previous, entries = b"", []
        for entry in islice(original.entries(), size):
            previous = chain.seal(entry, previous, tenant)
            entries.append((*rows.row_of_entry(entry)[:-1], previous))
        clone.put(replace(original.head(), seq=size, size=size, hash=previous))
        clone.load("entries", entries)
        for block in original.blocks(first=range(0, size, FULL)):
            if (end := block.first + block.size) > size:
                cut = Segment.decode(block).without(np.arange(size, end))
                block = replace(cut, columns=cut.columns[: size - block.first]).encode()
            clone.put(block)


def _clone_rows(admin: psycopg.Connection, tenant: str, size: int) -> None:
    ours, theirs = (f"(SELECT tenant FROM stet.tenants WHERE name = '{name}')" for name in (tenant, TENANTS[0]))
    if admin.execute(f"SELECT 1 FROM stet.threads WHERE tenant = {ours} LIMIT 1").fetchone():
        return
    with admin.transaction():
        for table, columns, wanted in (
            ("records", rows.COLUMNS["records"], f"number < {size}"),
            ("contents", f"content, {rows.CONTENT}", f"content < {size}"),
            ("threads", rows.COLUMNS["threads"], f"number IN (SELECT thread FROM stet.records WHERE tenant = {ours})"),
        ):
            select = f"SELECT {ours}, {columns} FROM stet.{table} WHERE tenant = {theirs} AND {wanted}"
            admin.execute(f"INSERT INTO stet.{table} (tenant, {columns}) {select}")


def _write(session, model: Admitted, corpus: Corpus, numbers: range) -> None:
    """Past `add`, whose model and whose search for echoes would take an hour. Rows, chain and index are as usual."""
    with session.write() as tx:
        vectorize.check_model(tx, model, [])
        threads = {talk: tx.thread(f"c{talk}").number for talk in sorted({number // TURNS for number in numbers})}
        drafts = []
        for number, vector in zip(numbers, corpus.stand_ins(numbers), strict=True):
            text, at = corpus.text(number), _FIRST_DAY + timedelta(minutes=number)
            record = stet.Record(
                id=new_id(), text=text, at=at, recorded_at=at, form="turn", kind="event",
                speaker=corpus.speaker(number), conversation=f"c{number // TURNS}", thread=threads[number // TURNS],
            )  # fmt: skip
            drafts.append((record, Embedding(vector[None], [(0, len(text))])))
        tx.insert_all(drafts)
