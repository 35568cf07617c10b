"""Wrote hooked-2.db.gz, a store whose hooks kept their guesses as confirmed. It runs only on Stet 2c4e8f2."""

import gzip
import os
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from stet.hooks.keeper import statements_of

import stet


def typed(mem, text, client="claude-code"):
    """Store a prompt as that release's prompt hook did, and return the ids of its statements."""
    turn = {"text": text, "role": "user", "at": datetime.now(UTC), "conversation": f"{client} 1", "tags": [client]}
    ids = [mem.capture(**statement).id for statement in statements_of(turn, client)]
    mem.add([turn])
    return ids


def fill(mem):
    typed(mem, "Never push straight to main.")
    typed(mem, "We always use pnpm in this repo.")
    typed(mem, "We always use pnpm in this repo.", client="codex")
    typed(mem, "yes, let's go with B")

    mem.remember("The staging database is db-3.internal", key="staging-db")
    typed(mem, "The staging database is now db-7.internal.")
    mem.remember("CI runs on Jenkins")
    typed(mem, "We moved CI from Jenkins to Buildkite.")
    mem.remember("We moved CI from Buildkite to Woodpecker")

    mem.review.pin(typed(mem, "Always sign release tags.")[0])
    mem.review.correct(typed(mem, "The office printer is called Gutenberg.")[0], "The office printer is called Caxton.")
    mem.add([{"text": "The cache size is 64 MB.", "role": "assistant"}], conversation="c 1", tags=["claude-code"])
    mem.add([{"text": "Actually the cache size is 128 MB now."}], conversation="c 1", tags=["claude-code"])
    mem.remember("Invoices are always sent in euros", source="claude-code")
    typed(mem.for_tenant("acme"), "Never deploy on Fridays.")

    erased = typed(mem.for_project("zeus"), "From now on, always page Odile before a failover.")
    mem.for_project("zeus").erasure.apply(mem.for_project("zeus").erasure.plan(ids=erased))


if __name__ == "__main__":
    fixture = Path(__file__).absolute().with_name("hooked-2.db.gz")
    with tempfile.TemporaryDirectory() as folder, fixture.open("xb") as kept:
        os.chdir(folder)
        with stet.open("memory.db", project="apollo") as mem:
            fill(mem)
        kept.write(gzip.compress(Path("memory.db").read_bytes(), mtime=0))
