"""Real conversations with a coding agent, as stores to build, questions to ask and prompts to replay."""

import json
import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from benchmarks.recall.datasets import Corpus, Item

QUESTIONS = Path(__file__).parent / "questions"
FOLDS = ("entire", "skill-forge", "others")
"""The two large projects, and the five small ones together."""


@dataclass(frozen=True)
class Asking:
    text: str
    answers: Sequence[str]
    """Any one of these, verbatim, answers it."""
    ref: str
    """The turn that it was written from."""
    set: str
    """`published` came with the data. Of this project's own, `reply` and `prompt` say where the answer is."""

    def is_answered_by(self, text: str) -> bool:
        return _holds(text, self.answers)


@dataclass(frozen=True)
class Project:
    name: str
    turns: list[Item]
    questions: list[Asking]
    labels: dict[str, str]
    """Each prompt's label, by its ref."""

    @property
    def fold(self) -> str:
        return self.name if self.name in FOLDS else "others"

    @property
    def now(self) -> datetime:
        return self.turns[-1].at + timedelta(days=1)

    def corpus(self, *, narrated: bool = True) -> Corpus:
        """Return the turns to store. Without narration, they are as a client that has no transcript gives them."""
        kept, following = [], {}
        for turn in reversed(self.turns):
            if narrated or turn.role == "user" or following.get(turn.conversation) != "assistant":
                kept.append(turn)
            following[turn.conversation] = turn.role
        return Corpus(self.name if narrated else f"{self.name}-plain", self.name, kept[::-1], [])


def projects(data: Path) -> Iterator[Project]:
    own = tomllib.loads((QUESTIONS / "exchanges.toml").read_text(encoding="utf-8"))
    for path in sorted((data / "conversations").glob("*.jsonl")):
        with path.open(encoding="utf-8") as lines:
            rows = [row for row in map(json.loads, lines) if row["role"] != "tool" and row["text"].strip()]
        turns = {
            row["id"]: Item(row["text"], row["id"], datetime.fromisoformat(row["at"]), row["conversation"], row["role"])
            for row in rows
        }
        questions = list(_published(path.with_suffix(".questions.json"), list(turns.values())))
        for ref, start, end, text in own.get(path.stem, ()):
            turn = turns[ref]
            questions.append(Asking(text, [turn.text[start:end]], ref, "prompt" if turn.role == "user" else "reply"))
        labels = {row["id"]: row["label"] for row in rows if row["role"] == "user"}
        yield Project(path.stem, list(turns.values()), questions, labels)


def _published(path: Path, turns: list[Item]) -> Iterator[Asking]:
    for asked in json.loads(path.read_text(encoding="utf-8")):
        replies = [turn for turn in turns if (turn.conversation, turn.role) == (asked["conversation"], "assistant")]
        source = max(replies, key=lambda turn: (_holds(turn.text, asked["answers"]), len(turn.text)))
        yield Asking(asked["question"], asked["answers"], source.ref, "published")


def _holds(text: str, answers: Sequence[str]) -> bool:
    plain_text = _plain(text)
    return any(_plain(answer) in plain_text for answer in answers)


def _plain(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))
