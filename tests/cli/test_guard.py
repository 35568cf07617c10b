import os
import subprocess
import sys

import pytest

ACTION = "delete bucket staging-logs"


def test_nothing_is_approved_without_a_terminal(cli, mem):
    assert "terminal" in cli("approve", ACTION, input="yes\n", status=1).stderr
    assert mem.guard.rules() == []


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
def test_an_approval_at_a_terminal_holds_on_its_terms(cli, db):
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "stet", "--db", db, "--project", "apollo", "approve", ACTION, "--once"]
    with os.fdopen(ours, "rb"), os.fdopen(theirs, "rb") as terminal:
        subprocess.run(
            [*command, "--bind", "branch=main"], stdin=terminal, capture_output=True, timeout=300, check=True
        )
    assert "branch" in cli("check", ACTION, "--env", "branch=cart", status=3).stdout
    assert cli("check", ACTION, "--env", "branch=main", "--json")["evidence"][0]["text"] == ACTION
    cli("check", ACTION, "--env", "branch=main", status=3)


def test_a_prohibition_denies_until_it_is_revoked(cli):
    rule = cli("forbid", "delete bucket *", "--json")
    assert "delete bucket *" in cli("check", "-", input=ACTION, status=4).stdout
    cli("revoke", rule["id"])
    assert cli("rules", "--json") == {"rules": []}


def test_sources_reports_what_has_drifted(cli, mem, tmp_path):
    (file := tmp_path / "ops.md").write_text("The port is 80\n")
    id = mem.remember("The port is 80", source=str(file)).id
    file.write_text("The port is 81\n")
    assert "1 DRIFTED" in cli("sources").stdout
    assert cli("sources", id, "--json")["status"] == "DRIFT"
