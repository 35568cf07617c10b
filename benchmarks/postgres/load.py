"""Two servers on one database and 32 clients, with one server killed and the database crashed on the way."""

import os
import random
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import numpy as np
import psycopg

import stet
from benchmarks.postgres import team
from benchmarks.speed.corpus import Corpus
from stet.model.queries import Selection
from stet.server.tokens import Tokens
from stet.store.opening import open_store

CLIENTS = 32
_PATIENCE = 120  # seconds past the end, in which a failed call may still be repeated
_MIX = {"recall": 8, "add": 1, "remember": 1}


@dataclass
class Outcome:
    calls: list[tuple[str, float, float]] = field(default_factory=list)
    """Of each that succeeded: what it was, when it began, and its seconds."""
    errors: list[Exception] = field(default_factory=list)
    acknowledged: dict[tuple[str, str], str] = field(default_factory=dict)
    """The id of each write that was stored, by its tenant and text."""


class Server:
    def __init__(self, url: str, home: str) -> None:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        command = [sys.executable, "-m", "stet", "serve", "--global", "--port", str(port)]
        self.process = subprocess.Popen(
            command, env=os.environ | {"STET_DB": url, "STET_HOME": home}, stderr=subprocess.DEVNULL, cwd=home
        )

    def wait(self) -> None:
        while self.process.poll() is None:
            with suppress(OSError), build_opener(ProxyHandler({})).open(f"{self.url}/health"):
                return
            time.sleep(0.2)
        raise SystemExit("A server did not start.")

    def memory(self) -> str:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return f"{int(status.partition('VmHWM:')[2].split()[0]) >> 10:,} MiB"

    def close(self) -> None:
        self.process.kill()
        self.process.wait()


def report(work: Path, server: str, corpus: Corpus, records: int, seconds: float) -> bool:
    """Whether every promise held."""
    url = team.database(server, "load", template=team.built(server, corpus, records))
    with closing(open_store(url, None)) as store:
        tokens = {tenant: Tokens(store).create(tenant, "owner")[0] for tenant in team.TENANTS}
    with psycopg.connect(url) as admin:
        size = admin.execute("SELECT pg_database_size(current_database())").fetchone()[0]
    print(f"\n## {records:,} records over {len(tokens)} tenants: {size / 1e6:,.0f} MB, {os.cpu_count()} cores")
    with _servers(url) as servers:
        for each in servers:
            _warm(each, tokens)
        unsaid = {tenant: random.Random(tenant).sample(corpus.statements, len(corpus.statements)) for tenant in tokens}
        drive = partial(_drive, servers, tokens, corpus, unsaid)
        alone = drive(seconds / 6, clients=1, seed=1)
        _print("One client", alone, seconds / 6)
        steady = drive(seconds / 2, clients=CLIENTS, seed=2)
        _print(f"{CLIENTS} clients", steady, seconds / 2)
        print("Peak memory of each server:", ", ".join(each.memory() for each in servers))
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(drive, seconds, clients=CLIENTS, seed=3)
            time.sleep(seconds / 3)
            servers[0].close()
            time.sleep(seconds / 3)
            crashed = time.monotonic()
            team.control("crash", work)
            back = time.monotonic()
            shaken = running.result()
        _print(f"{CLIENTS} clients, a server killed and the database crashed", shaken, seconds)
        later = [began + took - back for _, began, took in shaken.calls if began + took > back]
        print(f"The database was down for {back - crashed:.1f} s. {len(later):,} calls succeeded after that.")
    is_clear = all(isinstance(e, stet.StoreBusyError) for run in (alone, steady, shaken) for e in run.errors)
    held = _is_whole(url, records, alone.acknowledged | steady.acknowledged | shaken.acknowledged)
    return held and is_clear and bool(later) and not (alone.errors or steady.errors)


@contextmanager
def _servers(url: str) -> Iterator[list[Server]]:
    with tempfile.TemporaryDirectory() as home, ExitStack() as stack:
        servers = [stack.enter_context(closing(Server(url, home))) for _ in range(2)]
        for server in servers:
            server.wait()
        yield servers


def _warm(server: Server, tokens: dict[str, str]) -> None:
    for token in tokens.values():
        with stet.open(server.url, token=token) as mem:
            while mem.recall("warm").degraded:
                time.sleep(0.2)


def _drive(
    servers: list[Server], tokens: dict[str, str], corpus: Corpus, unsaid: dict[str, list[str]],
    seconds: float, *, clients: int, seed: int,
) -> Outcome:  # fmt: skip
    """Each client calls without a pause, for a tenant drawn in proportion to its size.

    It repeats a call that fails, on the other server if its own has gone.
    """
    outcome, end, weights = Outcome(), time.monotonic() + seconds, team.sizes(1_000_000)

    def client(number: int) -> None:
        dice, opened, place = random.Random(f"{seed} {number}"), {}, number
        while (began := time.monotonic()) < end:
            tenant, verb = dice.choices(team.TENANTS, weights)[0], dice.choices(list(_MIX), list(_MIX.values()))[0]
            text = dice.choice(corpus.queries) if verb == "recall" else unsaid[tenant].pop()
            while time.monotonic() < end + _PATIENCE:
                where = servers[place % 2].url, tenant
                mem = opened.get(where) or opened.setdefault(where, stet.open(where[0], token=tokens[tenant]))
                try:
                    if verb == "recall":
                        assert len(mem.recall(text)) == 10
                    else:
                        turns = [{"text": text, "conversation": "load"}]
                        write = mem.add(turns)[0] if verb == "add" else mem.remember(text)
                        if write.outcome not in ("duplicate", "skipped"):
                            outcome.acknowledged[tenant, text] = write.id
                    outcome.calls.append((verb, began, time.monotonic() - began))
                    break
                except stet.StetError as error:
                    outcome.errors.append(error)
                    place += "does not answer" in str(error)
        for mem in opened.values():
            mem.close()

    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(client, range(clients)))
    return outcome


def _print(title: str, outcome: Outcome, seconds: float) -> None:
    print(f"\n{title}: {len(outcome.calls) / seconds:.0f} calls a second")
    for verb in (*_MIX, "all"):
        if times := [1000 * took for name, _, took in outcome.calls if verb in (name, "all")]:
            p50, p95 = np.percentile(times, [50, 95])
            print(f"  {verb:9}{len(times):7,} calls, p50 {p50:6.0f} ms, p95 {p95:6.0f} ms")
    for message, count in Counter(f"{type(error).__name__}: {error}" for error in outcome.errors).most_common():
        print(f"  {count} × {message}")


def _is_whole(url: str, records: int, acknowledged: dict[tuple[str, str], str]) -> bool:
    found, ids, sound = Counter(), set(), 0
    with stet.open(url, embedder="none") as mem:
        for tenant, size in zip(team.TENANTS, team.sizes(records), strict=True):
            with (theirs := mem.for_tenant(tenant))._session.read() as state:
                for record in state.reader.records(Selection(above=size - 1)):
                    found[tenant, record.text] += 1
                    ids.add(record.id)
            sound += theirs.audit.verify().ok
    lost = sum(written not in found or id not in ids for written, id in acknowledged.items())
    twice = sum(count > 1 for count in found.values())
    print(f"\n{len(acknowledged):,} acknowledged writes: {lost} lost, {twice} stored twice. {sound} chains verify.")
    return not lost and not twice and sound == len(team.TENANTS)
