"""`stet forget` previews and asks, and `stet audit` checks the store, a head and a receipt."""

import json
import os
import subprocess
import sys
from contextlib import closing

import apsw
import pytest

import stet


@pytest.fixture
def id(mem):
    mem.remember("Lunch is at noon")
    return mem.remember("Ana's number is 555-0142").id


@pytest.mark.parametrize(("answer", "status", "erased"), [("y\n", 0, 1), ("\n", 1, 0), ("\x04", 1, 0)])
def test_at_a_terminal_forget_shows_the_plan_and_asks(mem, db, id, answer, status, erased):
    keyboard, terminal = os.openpty()
    command = [sys.executable, "-m", "stet", "--db", db, "--project", "apollo", "forget", "--containing", "555-01"]
    with subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while b"[y/N]" not in shown:
            shown += os.read(keyboard, 4096)
        assert (b"555-0142" in shown, mem.audit.verify().erased) == (True, 0)
        os.write(keyboard, answer.encode())
        while (b"scrubbed" if erased else b"Abort") not in shown:
            shown += os.read(keyboard, 4096)
    os.close(keyboard)
    assert (process.returncode, mem.audit.verify().erased) == (status, erased)


def test_without_a_terminal_forget_erases_only_with_yes(mem, cli, id):
    refused = cli("forget", id, input="y\n", status=1)
    assert "555-0142" in refused.stdout
    assert "--yes" in refused.stderr
    assert [target["id"] for target in cli("forget", id, "--dry-run", "--yes", "--json")["targets"]] == [id]
    assert mem.audit.verify().erased == 0
    receipt = cli("forget", id, "--yes", "--json")
    assert (receipt["state"], receipt["ids"]) == ("scrubbed", [id])
    assert "not found" in cli("forget", id, "--yes", status=1).stderr


def test_a_receipt_is_kept_in_a_file_and_checked_without_a_store(mem, cli, id, tmp_path):
    cli("forget", id, "--yes", "--receipt", tmp_path / "missing" / "receipt.json", status=1)
    cli("forget", id, "--yes", "--receipt", file := tmp_path / "receipt.json")
    no_store = tmp_path / "none.db"
    key = mem.audit.head().public_key
    assert "Genuine" in cli("audit", "--db", no_store, "--receipt", file, "--public-key", key).stdout
    assert not no_store.exists()
    file.write_text(file.read_text().replace(id, "another"))
    assert "Not genuine" in cli("audit", "--receipt", file, status=1).stdout


def test_audit_shows_the_chain_and_names_what_was_edited(db, cli, id, tmp_path):
    (head := tmp_path / "head.json").write_text(cli("audit", "--head").stdout)
    shown = cli("audit", "--against", head).stdout
    assert id in shown
    assert "Verified 3 entries and 2 records" in shown
    with closing(apsw.Connection(str(db))) as raw:
        raw.execute("UPDATE contents SET text = replace(text, '0142', '0143')")
    found = cli("audit", "--json", status=1)
    assert (found["ok"], found["seq"], found["id"]) == (False, json.loads(head.read_text())["seq"], id)


def test_export_import_backup_and_restore_carry_a_memory_over(cli, id, tmp_path):
    for out, back, file in (("export", "import", "out.jsonl"), ("backup", "restore", "backup.db")):
        cli(out, tmp_path / file)
        cli(back, tmp_path / file, "--db", new := tmp_path / f"{back}.db")
        with stet.open(new, project="apollo") as mem:
            assert mem.recall("555-0142")[0].id == id
