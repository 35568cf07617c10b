"""`python -m tests.released.write` keeps a store of the current format, for every later release to open."""

import gzip
import os
import tempfile
from pathlib import Path

import stet
from stet.server.tokens import Tokens
from stet.store.sqlite.schema import MIGRATIONS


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


if __name__ == "__main__":
    fixture = Path(__file__).absolute().with_name(f"format-{len(MIGRATIONS)}.db.gz")
    with tempfile.TemporaryDirectory() as folder, fixture.open("xb") as kept:
        os.chdir(folder)
        with stet.open("memory.db", project="apollo") as mem:
            fill(mem)
        kept.write(gzip.compress(Path("memory.db").read_bytes(), mtime=0))
