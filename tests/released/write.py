"""Keeps each current format that has no fixture yet, for every later release to open.

Run it as `.ci/postgres run python -m tests.released.write`.
"""

import gzip
import io
import re
import subprocess
import tempfile
from contextlib import chdir
from pathlib import Path

import stet
from stet.engine.imports.export_reader import HEADER
from stet.server.tokens import Tokens
from stet.store.postgres import schema as postgres_schema
from stet.store.sqlite import schema as sqlite_schema
from tests.databases import SERVER, fresh_database

HERE = Path(__file__).absolute().parent
_NOT_PORTABLE = re.compile(rb"^(?:--|\\|SET \w+_timeout ).*\n", re.MULTILINE)  # only psql or a new server reads these


def fill(mem):
    mem.remember("The staging database is db-3.internal", key="staging-db", tags=["infra"])
    mem.remember("The staging database is db-7.internal", key="staging-db")
    mem.remember("CI runs on Jenkins")
    mem.remember("We moved CI from Jenkins to Buildkite")
    mem.add([{"speaker": "Ana", "text": "Shipping is on hold until the audit is done."}], conversation="standup")
    mem.remember("I will renew the certificate", kind="commitment", pinned=True)
    mem.erasure.apply(mem.erasure.plan(ids=[mem.remember("Call Ana on 555-0142").id]))
    mem.guard.forbid("git push --force*")
    mem.for_tenant("acme").remember("Acme pays in euros")

    mem.shelf.put([{"key": "chats/1", "value": {"step": 3}}])
    Path("people.csv").write_text("text\nMarco owns the search service\n")
    mem.sources.load("people.csv", here=True)
    Tokens(mem._session.backend.store).create("acme", "reader", name="ci")


def sqlite_file():
    with stet.open("memory.db", project="apollo") as mem:
        fill(mem)
    return Path("memory.db").read_bytes()


def postgres_dump():
    with fresh_database(SERVER) as url:
        with stet.open(url, project="apollo") as mem:
            fill(mem)
        return _NOT_PORTABLE.sub(b"", subprocess.check_output([HERE.parents[1] / ".ci/postgres", "dump", url]))


def export():
    with stet.open("memory.db", project="apollo") as mem:
        fill(mem)
        mem.upkeep.export(out := io.StringIO())
    return out.getvalue().encode()


CURRENT = {
    f"format-{len(sqlite_schema.MIGRATIONS)}.db.gz": sqlite_file,
    f"postgres-{len(postgres_schema.MIGRATIONS)}.sql.gz": postgres_dump,
    f"export-{HEADER['version']}.jsonl.gz": export,
}

if __name__ == "__main__":
    for name, make in CURRENT.items():
        if not (HERE / name).exists():
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                (HERE / name).write_bytes(gzip.compress(make(), mtime=0))
