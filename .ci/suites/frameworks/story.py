"""The one story that every adapter goes through, on every kind of store."""

import asyncio
import inspect
import json
import os
import secrets
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import stet
from stet.integrations import scoped

OLD, NEW = "The staging database is db-3041", "We moved staging to db-7592"
QUESTION = "Which database does staging use?"


class Story:
    """A subclass drives the framework. `ask` gives all that its model was shown, and `erase` uses its own delete."""

    def tell(self, mem, user, text): ...

    def ask(self, mem, user, question): ...

    def erase(self, mem, user): ...

    def scope(self, mem, user):
        return scoped(mem, user)

    def test_it_stores_recalls_in_a_new_process_corrects_and_erases(self, anywhere, where):
        mem, (old, new) = anywhere, (f"db-{secrets.randbelow(10**9):09}" for _ in range(2))  # a served file is shared
        told, corrected = f"The staging database is {old}", f"We moved staging to {new}"
        done(self.tell(mem, "ana", told))
        assert told in self.ask_in_a_new_process(where)
        assert old not in done(self.ask(mem, "bob", QUESTION))
        assert mem.recall(QUESTION) == []

        done(self.tell(mem, "bob", "Bob's staging database is db-5555"))
        done(self.tell(mem, "ana", corrected))
        shown = done(self.ask(mem, "ana", QUESTION))
        assert corrected in shown
        assert old not in shown[: shown.index(corrected)]
        assert "db-5555" not in shown

        done(self.erase(mem, "ana"))
        assert "db-" not in done(self.ask(mem, "ana", QUESTION))
        assert "db-5555" in done(self.ask(mem, "bob", QUESTION))
        assert not self.scope(mem, "ana").erasure.plan(containing="db-").targets
        assert self.scope(mem, "ana").audit.verify().ok
        if not where["location"].startswith("postgres"):
            file = os.environ["STET_TEST_SERVED"] if where["location"].startswith("http") else where["location"]
            held = on_disk(Path(file).parent)
            assert (old.encode() in held, new.encode() in held, b"db-5555" in held) == (False, False, True)

    def ask_in_a_new_process(self, where):
        command = [sys.executable, __file__, type(self).__module__, type(self).__name__, json.dumps(where)]
        return subprocess.check_output(command, text=True, timeout=300)


def done(result):
    return asyncio.run(result) if inspect.iscoroutine(result) else result


def on_disk(folder):
    """Read by another process, because closing a file here would drop this one's locks on it."""
    return subprocess.check_output(["cat", *folder.iterdir()])


if __name__ == "__main__":
    with stet.open(**json.loads(sys.argv[3])) as opened:
        print(done(getattr(import_module(sys.argv[1]), sys.argv[2])().ask(opened, "ana", QUESTION)))
