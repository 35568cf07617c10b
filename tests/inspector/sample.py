"""A small memory with something for every view. The tests and the screenshot in the docs are made from it."""

import random
import shutil
from datetime import datetime, timedelta
from pathlib import Path

import stet

NOTES = Path(__file__).parents[2] / "examples" / "notes"
STATEMENTS = [  # days ago, text, details
    (75, "The staging database is db-1.internal", {"key": "staging-db"}),
    (60, "Never deploy on a Friday", {"kind": "constraint", "pinned": True}),
    (52, "Money is stored in cents, as integers", {"kind": "convention", "tags": ["billing"]}),
    (41, "I prefer small pull requests with one purpose", {"kind": "preference"}),
    (27, "The staging database is db-3.internal", {"key": "staging-db"}),
    (24, "The API rate limit is 100 requests a minute", {}),
    (20, "We chose PostgreSQL for orders, because refunds need transactions", {"kind": "decision"}),
    (17, "The checkout test is flaky when the clock crosses midnight", {"kind": "bug"}),
    (12, "The support line is 555-0142", {"subjects": ["support"]}),
    (6, "The API rate limit is now 250 requests a minute", {}),
    (5, "Rotate the signing keys before the audit", {"kind": "commitment"}),
    (4, "The staging database is db-7.internal", {"key": "staging-db", "source": "standup"}),
    (3, "Write the runbook for restoring a backup", {"kind": "commitment"}),
    (2, "We decided to ship invoices as PDF/A", {"kind": "decision", "tags": ["billing"]}),
    (1, "Priya owns the pager", {}),
    (1, "Marco owns the pager", {}),
]
CHAT = [
    "Why did the migration time out on staging last night?",
    "It waited on a lock: the nightly report holds the orders table for twenty minutes.",
    "Then run migrations on the staging database before the report starts.",
    "Done. Migrations now run at 01:00, an hour ahead of the report.",
]
PARTS = ["cart", "invoice", "refund", "coupon", "receipt", "webhook", "ledger", "tax", "shipping", "catalogue"]
WORK = ["Can you add logging to the {} worker?", "I added a retry to the {} client.", "Review the {} handler next."]


def ago(days, now=datetime.now()):  # noqa: B008 (one present, so that two things can be said at the same time)
    return now - timedelta(days=days)


def fill(db, folder):
    """`folder` gets the notes, one of which then changes and one of which goes."""
    notes = shutil.copytree(NOTES, folder / "notes")
    with stet.open(db, project="apollo") as mem:
        mem.sources.sync(notes)
        for days, text, details in STATEMENTS:
            mem.remember(text, at=ago(days), **details)
        turns = [{"text": text, "role": ("user", "assistant")[place % 2]} for place, text in enumerate(CHAT)]
        chat = mem.add(turns, conversation="slow-migration", at=ago(3))
        pick = random.Random(0)
        for days in [*range(30), *pick.choices(range(20), k=30)]:
            turns = [{"text": text.format(pick.choice(PARTS)), "role": "assistant"} for text in WORK]
            mem.add(turns[: pick.randint(1, 3)], conversation=f"sprint-{40 - days // 10}", at=ago(days + 0.2))

        for name, text in [("cache.md", "The cache holds 512 MB"), ("queue.md", "Failed jobs are retried five times")]:
            (folder / name).write_text(f"{text}.\n")
            mem.remember(text, source=str(folder / name), at=ago(9))
        (folder / "cache.md").write_text("The cache holds 2 GB.\n")
        (folder / "queue.md").unlink()

        mem.guard.forbid("git push --force*")
        mem.guard.approve("deploy staging *", expires_in=timedelta(days=1))
        rules = [hit.id for hit in mem.review.browse(kind=["constraint", "convention", "preference"]).memories]
        mem.review.log_injection(rules, client="claude-code", event="SessionStart", conversation="one")
        ids = [mem.history("staging-db")[-1].id, chat[2].id]
        mem.review.log_injection(ids, client="codex", event="UserPromptSubmit", conversation="two")
    with stet.open(db, project="borealis") as mem:
        mem.remember("The mobile app is built with Kotlin", at=ago(14))
        mem.remember("Release notes go out every second Tuesday", at=ago(8), kind="convention")
    with stet.open(db, project=None) as mem:
        mem.remember("Answer in British English", at=ago(400), kind="preference")
