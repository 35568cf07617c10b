"""One story on every surface: a value is corrected, echoed, reverted and erased, and the audit holds."""

import json
import re
from pathlib import Path

import pytest

import stet
from stet.cli import app

OLD, NEW, ECHO = (
    "The staging database is db-3.internal",
    "We moved staging to db-7",
    "Staging's database is db-3.internal",
)
QUESTION = "which database does staging use?"


class Library:
    def __init__(self, mem):
        self.mem = mem

    def remember(self, text, **details):
        return self.mem.remember(text, **details).outcome

    def best(self):
        return next((hit.text for hit in self.mem.recall(QUESTION)), None)

    def revert(self):
        self.mem.revert("staging-db")

    def erase(self, text):
        return self.mem.erasure.apply(self.mem.erasure.plan(containing=text)).state

    def verify(self):
        return stet.plain(self.mem.audit.verify())


class Commands:
    def __init__(self, location, capsys):
        self.location, self.capsys = location, capsys

    def run(self, *words):
        arguments = [*words, "--db", str(self.location), "--project", "apollo", "--json"]
        app.application(arguments)(arguments, standalone_mode=False)
        return json.loads(self.capsys.readouterr().out)

    def remember(self, text, key=None):
        return self.run("remember", text, *(["--key", key] if key else []))["outcome"]

    def best(self):
        return next((hit["text"] for hit in self.run("recall", QUESTION)["hits"]), None)

    def revert(self):
        self.run("revert", "staging-db")

    def erase(self, text):
        return self.run("forget", "--containing", text, "--yes")["state"]

    def verify(self):
        return self.run("audit")


class Rest:
    def __init__(self, client):
        self.client = client

    def post(self, path, **body):
        return self.client.post(f"{path}?project=apollo", json=body).raise_for_status().json()

    def remember(self, text, **details):
        return self.post("/v1/memories", text=text, **details)["outcome"]

    def best(self):
        return next((hit["text"] for hit in self.post("/v1/recall", query=QUESTION)["hits"]), None)

    def revert(self):
        self.post("/v1/revert", key_or_id="staging-db")

    def erase(self, text):
        return self.post("/v1/erasure/apply", plan=self.post("/v1/erasure/plan", containing=text))["state"]

    def verify(self):
        return self.post("/v1/audit/verify")


class Tools(Rest):
    """Reverting and auditing are a person's, so no tool does them."""

    def call(self, name, **arguments):
        reply = self.post(
            "/mcp", jsonrpc="2.0", id=1, method="tools/call", params={"name": name, "arguments": arguments}
        )
        return reply["result"]["content"][0]["text"]

    def remember(self, text, **details):
        said = self.call("remember", text=text, **details)
        return "replaced" if "replaces" in said else "echo" if said.startswith("Not taken") else said[:6].lower()

    def best(self):
        found = re.search("|".join(map(re.escape, (OLD, NEW, ECHO))), self.call("recall", query=QUESTION))
        return found and found[0]

    def erase(self, text):
        code = re.search(r'confirm="(\w+)"', self.call("forget", containing=text))[1]
        return re.search("scrubbed|removed", self.call("forget", confirm=code))[0]


@pytest.mark.parametrize("db", ["sqlite", "postgres"], indirect=True)
@pytest.mark.parametrize("name", ["library", "cli", "remote library", "remote cli", "rest", "mcp"])
def test_correct_echo_revert_erase_audit(name, db, start, http, closing, capsys, monkeypatch):
    if name in ("library", "cli"):
        location = db
    else:
        server = start(embedder=None)
        monkeypatch.setenv("STET_TOKEN", server.token)
        location = server.url
        closing(stet.open(location)).upkeep.reindex()  # which waits for the model
    if name.endswith("library"):
        surface = Library(closing(stet.open(location, project="apollo")))
    else:
        surface = (
            Commands(location, capsys) if name.endswith("cli") else {"rest": Rest, "mcp": Tools}[name](http(server))
        )

    assert surface.remember(OLD, key="staging-db") == "stored"
    assert (surface.remember(NEW), surface.best()) == ("replaced", NEW)
    assert (surface.remember(ECHO), surface.best()) == ("echo", NEW)
    surface.revert()
    assert surface.best() in (OLD, ECHO)
    assert surface.erase("db-3.internal") == ("scrubbed" if (is_a_file := isinstance(db, Path)) else "removed")
    assert surface.best() not in (OLD, ECHO)
    assert not (is_a_file and any(b"db-3.internal" in file.read_bytes() for file in db.parent.iterdir()))
    verified = surface.verify()
    assert verified["ok"] and (verified["records"], verified["erased"]) == (4, 3)
