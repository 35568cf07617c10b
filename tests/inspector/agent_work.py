"""Conversations with coding agents, as the hooks leave them: narration, edits, noticed statements and injections."""

from datetime import timedelta

from stet.model.conversations import work_log_of
from tests.inspector.sample import ago

MIGRATIONS = "Never edit a migration that has been merged."
CENTS = "Always use integer cents for money in this codebase."
PNPM = "From now on, always use pnpm instead of npm."
ASKED = "Why does the refund test fail since yesterday?"
NARRATION = ["Let me run the test first.", "Now I will look at the rounding helper."]
ANSWER = "The helper rounded each line and then the total. It now rounds once, and the test passes."
REVIEWED = (
    f"{MIGRATIONS} Can you put the rename in a new file? After that, run the whole suite again, and tell me how long "
    "it took and which of the tests failed this time, with the first lines of each error."
)


def converse(mem, name, agent, branch, days, script):
    """Store the turns a minute apart, notice what lasts in them, and return the time of each."""
    times = [ago(days) + timedelta(minutes=place) for place in range(len(script))]
    for at, (role, text) in zip(times, script, strict=True):
        thread = work_log_of(name) if role == "tool" else name
        turn = {"text": text, "role": role, "tags": [agent], "meta": {"branch": branch}}
        mem.review.notice([write.id for write in mem.add([turn], conversation=thread, at=at)])
    return times


def fill(mem):
    """Add three conversations. `MIGRATIONS`, `CENTS` and `PNPM` then wait for review, in that order."""
    told = [hit.id for hit in mem.review.browse(form="statement", order="oldest", limit=2).memories]
    script = [("user", PNPM), ("assistant", "The lock file is converted, and the scripts call pnpm.")]
    converse(mem, "lock-file", "codex", "main", 2, script)
    script = [("user", CENTS), ("assistant", "The invoice totals are integers now.")]
    converse(mem, "invoice-totals", "claude-code", "main", 1.01, script)
    script = [("user", ASKED), *(("assistant", text) for text in NARRATION), ("tool", "Edited billing/rounding.py")]
    script += [("assistant", ANSWER), ("user", REVIEWED), ("assistant", "The rename is in 0043_ledger.sql now.")]
    times = converse(mem, "refund-test", "claude-code", "fix/refunds", 1, script)
    for ids, event, at in [(told[:1], "SessionStart", ago(1.001)), (told[1:], "UserPromptSubmit", times[5])]:
        mem.review.log_injection(ids, client="claude-code", event=event, conversation="refund-test", at=at)
