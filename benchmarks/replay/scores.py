"""Replaying one project, and counting what was kept and told."""

import io
import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

import stet
from benchmarks.replay.client import Client, Row, client_in

FIGURES = (
    "kept right", "lasting kept", "brief right", "links made", "routine told", "prompts told",
    "answer told", "answer in context", "handed over",
)  # fmt: skip
_RESUMED_WITHIN = timedelta(days=3)
_QUOTED_WORDS, _LAST_TURNS = 6, 4
_SHORTEST_PART = 16  # characters of a statement that is only part of its prompt


@dataclass
class Tally:
    hits: Counter[str] = field(default_factory=Counter)
    totals: Counter[str] = field(default_factory=Counter)

    def count(self, figure: str, is_hit: bool) -> None:
        self.hits[figure] += is_hit
        self.totals[figure] += 1

    def add(self, other: "Tally") -> None:
        self.hits.update(other.hits)
        self.totals.update(other.totals)

    def __str__(self) -> str:
        counts = ((figure, self.hits[figure], self.totals[figure]) for figure in FIGURES)
        return "; ".join(f"{figure} {hits / total:.2f} ({hits}/{total})" for figure, hits, total in counts if total)


def replay(conversations: Path, folder: Path, *, is_imported: bool = False) -> Tally:
    """Replay a project's conversations, or import them, and return its figures."""
    rows = [json.loads(line) for line in conversations.read_text().splitlines()]
    questions = json.loads(conversations.with_suffix(".questions.json").read_text())
    tally = Tally()
    with client_in(folder, _time(rows[0])) as client:
        briefs = _import(client, rows) if is_imported else _converse(client, rows, tally)
        client.move_to(_time(rows[-1]) + timedelta(days=1))
        with client.memory() as mem:
            _score_store(mem, [row for row in rows if row["role"] == "user"], briefs, tally)
            for asked in questions:
                tally.count("answer in context", _answers(mem.context(asked["question"], budget=1000), asked))
        for number, asked in enumerate(questions):
            told = client.fire("UserPromptSubmit", f"question-{number}", prompt=asked["question"])
            tally.count("answer told", _answers(told, asked))
    return tally


def _import(client: Client, rows: list[Row]) -> list[str]:
    """Import the transcripts at their end, and return the first brief."""
    for row in rows:
        client.record(row)
    client.move_to(_time(rows[-1]))
    with client.memory() as mem:
        mem.sources.load(client.transcripts)
    return [client.fire("SessionStart", "first", source="startup")]


def _converse(client: Client, rows: list[Row], tally: Tally) -> list[str]:
    """Fire the hooks of every conversation, in order of time, and return the briefs."""
    briefs: list[str] = []
    said: dict[str, list[str]] = {}
    endings: dict[str, tuple[datetime, list[str]]] = {}
    for row, next_role in zip(rows, _next_roles(rows), strict=True):
        conversation = row["conversation"]
        if conversation not in said:
            said[conversation] = []
            client.move_to(_time(row), row["branch"])
            briefs.append(client.fire("SessionStart", conversation, source="startup"))
            _score_handover(briefs[-1], row, endings, tally)
        if row["role"] == "user":
            client.move_to(_time(row), row["branch"])
            _prompt(client, row, tally)
            said[conversation].append(row["text"])
        else:
            client.record(row)
        if row["role"] == "assistant" and next_role in ("user", None):
            client.move_to(_time(row), row["branch"])
            client.fire("Stop", conversation, last_assistant_message=row["text"])
            said[conversation].append(row["text"])
            endings[row["branch"]] = _time(row), said[conversation][-_LAST_TURNS:]
        if next_role is None:
            client.fire("SessionEnd", conversation, reason="other")
    return briefs


def _next_roles(rows: list[Row]) -> list[str | None]:
    """Return, for each row, the role of the next one in its conversation."""
    roles: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        roles[row["conversation"]].append(row["role"])
    following = {conversation: iter(in_order[1:]) for conversation, in_order in roles.items()}
    return [next(following[row["conversation"]], None) for row in rows]


def _prompt(client: Client, row: Row, tally: Tally) -> None:
    told = client.submit(row)
    tally.count("prompts told", bool(told))
    if row["label"] == "routine":
        tally.count("routine told", bool(told))


def _score_handover(brief: str, row: Row, endings: dict[str, tuple[datetime, list[str]]], tally: Tally) -> None:
    if row["branch"] in (None, "", "HEAD") or row["branch"] not in endings:
        return
    ended_at, last_turns = endings[row["branch"]]
    if _time(row) - ended_at < _RESUMED_WITHIN:
        tally.count("handed over", any(_runs(brief) & _runs(text) for text in last_turns))


def _score_store(mem: stet.Memory, prompts: list[Row], briefs: list[str], tally: Tally) -> None:
    mem.upkeep.export(export := io.StringIO())
    lines = [json.loads(line) for line in export.getvalue().split("\n") if line]
    memories = [line["memory"] for line in lines if "memory" in line]
    statements = {memory["id"]: _plain(memory["text"]) for memory in memories if memory["form"] == "statement"}
    worthy = [_plain(row["text"]) for row in prompts if row["label"] in ("lasting", "maybe")]
    for id, text in statements.items():
        is_right = any(text in prompt for prompt in worthy)
        tally.count("kept right", is_right)
        for brief in briefs:
            if id in brief:
                tally.count("brief right", is_right)
    for prompt in (_plain(row["text"]) for row in prompts if row["label"] == "lasting"):
        parts = (text for text in statements.values() if len(text) >= _SHORTEST_PART or text == prompt)
        tally.count("lasting kept", any(text in prompt for text in parts))
    relations = Counter(line["link"]["relation"] for line in lines if "link" in line)
    tally.hits["links made"] = relations["follows"] + relations["replaces"] + relations["conflicts"]
    tally.totals["links made"] = len(prompts)


def _answers(text: str, asked: Row) -> bool:
    return any(_plain(answer) in _plain(text) for answer in asked["answers"])


def _runs(text: str) -> set[tuple[str, ...]]:
    words = _plain(text).split()
    return {tuple(words[start : start + _QUOTED_WORDS]) for start in range(len(words) - _QUOTED_WORDS + 1)}


def _plain(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


def _time(row: Row) -> datetime:
    return datetime.fromisoformat(row["at"])
