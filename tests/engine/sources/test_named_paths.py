"""Code corrects memory: a statement is flagged once a path that it names has gone."""

from datetime import UTC, datetime

import pytest

import stet
from stet.model.results import MissingPath
from stet.text.paths import paths_in
from tests.engine.checkouts import Checkout


@pytest.fixture
def repo(tmp_path):
    repo = Checkout.new(tmp_path / "shop")
    repo.commit({"src/pay.py": "def pay(): ...\n", "old/tax.py": "RATE = 1\n"}, at="2024-02-01T12:00:00Z")
    return repo


@pytest.fixture
def mem(db, repo):
    with stet.open(db, project=repo.path, embedder="none") as opened:
        yield opened


def test_a_path_that_has_gone_is_flagged_wherever_it_is_served_until_it_is_back(mem, repo):
    file = repo.write("scripts/deploy.sh", "")
    mem.remember("Never deploy with scripts/deploy.sh and/or Node.js.")
    assert mem.recall("deploy")[0].missing_paths == ()
    file.unlink()
    served = mem.review.brief(), mem.context("deploy"), mem.review.orient("Never deploy with what?").text
    assert all("scripts/deploy.sh is gone" in text for text in served)
    for hit in (*mem.sources.check().missing_paths, *mem.guard.screen("deploy with scripts/deploy.sh").evidence):
        assert (hit.status, hit.missing_paths) == ("current", (MissingPath("scripts/deploy.sh"),))
    assert mem.review.read(hit.id).memory.missing_paths
    file.touch()
    assert mem.sources.check().missing_paths == []


def test_a_rename_is_named_whether_or_not_it_is_committed(mem, repo):
    mem.remember("Payments are in `src/pay.py:12`, and taxes in old/")
    repo.git("mv", "src/pay.py", "src/billing.py")
    repo.git("mv", "old", "tax")
    renames = (MissingPath("src/pay.py", "src/billing.py"), MissingPath("old", "tax"))
    assert mem.recall("payments")[0].missing_paths == renames
    repo.commit()
    assert mem.recall("payments")[0].missing_paths == renames


def test_a_path_that_was_not_there_when_it_was_named_is_not_flagged(mem, repo):
    (repo.path / "old/tax.py").unlink()
    mem.remember("We removed old/tax.py, and will add src/vat.py")
    mem.remember("A plan for src/pay.py", at=datetime(2024, 1, 15, tzinfo=UTC))
    mem.for_project(None).remember("In some project there is a src/pay.py")
    repo.git("rm", "src/pay.py")
    assert mem.sources.check().missing_paths == []


def test_git_tells_what_was_there_when_an_older_statement_was_said(mem, repo):
    repo.git("rm", "old/tax.py")
    repo.commit(at="2024-06-01T12:00:00Z")
    mem.remember("The rate is set in old/tax.py", at=datetime(2024, 3, 1, tzinfo=UTC))
    assert mem.recall("rate")[0].missing_paths == (MissingPath("old/tax.py"),)


def test_only_the_checkout_in_hand_counts(mem, repo, tmp_path):
    mem.remember("Payments are in src/pay.py")
    repo.git("worktree", "add", tmp_path / "side")
    (tmp_path / "side/src/pay.py").unlink()
    assert mem.for_project(tmp_path / "side").recall("payments")[0].missing_paths
    assert not mem.recall("payments")[0].missing_paths


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("See ./a/b.py, (c/d) and `.env`.", ["a/b.py", "c/d", ".env"]),
        ("Edit app/[id]/page.tsx or the Makefile.", ["app/[id]/page.tsx", "Makefile"]),
        ("Not https://example.com/a/b.py, src/*.py, ../up.py or ~/x/y.md, e.g. here", []),
    ],
)
def test_the_paths_of_a_text(text, paths):
    assert paths_in(text) == paths
