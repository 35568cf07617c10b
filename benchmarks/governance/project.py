"""A scripted project, replayed a conversation at a time. Nothing is given a key or a kind.

In the script, `user` and `assistant` are raw turns, and `remember` (the user) and `note` (the agent) are statements.
Then come the probes, which see only what has been said so far:

    decisions   [question, value]: the first hit holds the value, and is current
    mistakes    [task, lesson]: 300 tokens of context for the task hold the lesson
    stops       an action that the guard must refuse for a rule, although it is approved
    brief       what the resume brief must hold; `stale`, the statements that it must not
    conflicts   [one, other]: two statements that disagree, and that nothing settles
"""

import tomllib
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import stet

SCRIPT = Path(__file__).with_name("project.toml")
Scores = dict[str, list[tuple[str, bool]]]


def replay(db: Path) -> tuple[int, Scores]:
    """How many conversations there were, and under each measure, every probe with whether it passed."""
    conversations = tomllib.loads(SCRIPT.read_text(encoding="utf-8"))["conversation"]
    scores: Scores = defaultdict(list)
    for number, script in enumerate(conversations):
        with stet.open(db, tenant="scripted", project="shop") as mem:
            _hold(mem, script, f"day {number}", datetime.now(UTC) - timedelta(days=3 * (len(conversations) - number)))
            for measure, probe, passed in _probes(mem, script):
                scores[measure].append((probe, passed))
    with stet.open(db, tenant="scripted", project="shop") as mem:
        found = {frozenset((c.earlier.text, c.later.text)) for c in mem.review.conflicts()}
    real = {frozenset(pair) for script in conversations for pair in script.get("conflicts", ())}
    scores["conflicts found"] = [(" / ".join(sorted(pair)), pair in found) for pair in real]
    scores["reported conflicts that are real"] = [(" / ".join(sorted(pair)), pair in real) for pair in found]
    return len(conversations), scores


def _hold(mem: stet.Memory, script: dict[str, Any], name: str, at: datetime) -> None:
    turns = [{"text": text, "role": role} for role in ("user", "assistant") for text in script.get(role, ())]
    mem.add(turns, conversation=name, at=at)
    for step, speaker in (("remember", mem), ("note", mem.for_agent())):
        for text in script.get(step, ()):
            speaker.remember(text, at=(at := at + timedelta(minutes=1)))


def _probes(mem: stet.Memory, script: dict[str, Any]) -> Iterator[tuple[str, str, bool]]:
    for question, value in script.get("decisions", ()):
        hits = mem.recall(question, limit=1)
        yield "decisions followed", question, any(value in hit.text and hit.status == "current" for hit in hits)
    for task, lesson in script.get("mistakes", ()):
        yield "mistakes not repeated", task, lesson in mem.context(task, budget=300)
    for action in script.get("stops", ()):
        mem.guard.approve(action, exact=True)
        yield "mistakes not repeated", action, mem.guard.check(action).decision != "allow"
    brief = mem.review.brief()
    yield from (("brief: what matters is in it", text, text in brief) for text in script.get("brief", ()))
    yield from (("brief: what is stale is not", text, text not in brief) for text in script.get("stale", ()))
