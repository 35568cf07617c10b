"""The public data sets, read from their upstream formats into stores to build and questions to ask."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import ijson

_QUESTIONS = Path(__file__).parent / "questions"
_LOCOMO_TYPES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop", 5: "adversarial"}
_MONDAY = datetime(2025, 3, 3, 12)


@dataclass(frozen=True)
class Item:
    """A turn of a conversation, or without one a statement. Its `ref` only counts, so it gives no label away."""

    text: str
    ref: str
    at: datetime
    conversation: str | None = None
    role: str = "user"
    speaker: str | None = None


@dataclass(frozen=True)
class Question:
    text: str
    gold: frozenset[str]
    """The refs of the items that answer it. Empty if nothing does."""
    set: str
    type: str
    now: datetime
    sessions: frozenset[str] = frozenset()
    """The conversations that answer it, where a set labels those apart from the turns."""
    answer: str | None = None
    """The reference answer, where a set gives one and the question has one."""


@dataclass(frozen=True)
class Corpus:
    """One store."""

    name: str
    group: str
    """Corpora of one group share content, so cross-validation keeps them together."""
    items: list[Item]
    questions: list[Question]
    notes: list[Path] = field(default_factory=list)


def locomo(data: Path) -> Iterator[Corpus]:
    for sample in _read(data / "locomo", "locomo*.json"):
        items = list(_locomo_turns(sample["conversation"]))
        refs, now = {item.ref for item in items}, items[-1].at + timedelta(days=1)
        questions = []
        for qa in sample["qa"]:
            kind = _LOCOMO_TYPES[int(qa["category"])]
            if kind == "adversarial":
                questions.append(Question(qa["question"], frozenset(), "locomo", kind, now))
            elif gold := _dialogue_ids(qa["evidence"]) & refs:
                questions.append(Question(qa["question"], gold, "locomo", kind, now, answer=str(qa["answer"])))
        yield Corpus(f"locomo/{sample['sample_id']}", sample["sample_id"], items, questions)


def facts(data: Path) -> Iterator[Corpus]:
    """LoCoMo's observations as statements: alone, and among the turns that they were drawn from.

    A statement is gold if it cites a gold turn. Only questions that have such a statement are asked.
    """
    for sample, chat in zip(_read(data / "locomo", "locomo*.json"), locomo(data), strict=True):
        said_at = {item.ref: item.at for item in chat.items}
        noted = [
            (text, cited)
            for session in sample["observation"].values()
            for observations in session.values()
            for text, evidence in observations
            if (cited := _dialogue_ids(evidence) & said_at.keys())
        ]
        items = [Item(text, f"F{i}", said_at[min(cited)]) for i, (text, cited) in enumerate(noted)]
        alone, mixed = [], []
        for question in chat.questions:
            if gold := frozenset(f"F{i}" for i, (_, cited) in enumerate(noted) if cited & question.gold):
                alone.append(replace(question, gold=gold, set="facts"))
                mixed.append(replace(question, gold=gold | question.gold, set="mixed"))
        yield Corpus(f"facts/{chat.group}", chat.group, items, alone)
        yield Corpus(f"mixed/{chat.group}", chat.group, chat.items + items, mixed)


def beam(data: Path) -> Iterator[Corpus]:
    """A batch of a chat is a conversation. The questions about the assistant's words are this project's own."""
    own = tomllib.loads((_QUESTIONS / "assistant.toml").read_text(encoding="utf-8"))
    for folder in sorted(path.parent for path in (data / "beam").glob("*/chat.json")):
        items = list(_beam_turns(_read(folder, "chat.json")))
        refs, now = {item.ref for item in items}, items[-1].at + timedelta(days=1)
        questions = [
            Question(probe["question"], gold, "beam", kind, now, answer=_beam_answer(probe))
            for kind, probes in _read(folder, "probing_questions.json").items()
            for probe in probes
            if (gold := frozenset(_flatten(probe.get("source_chat_ids"))) & refs) or kind == "abstention"
        ]
        questions += [
            Question(text, frozenset({str(turn)}), name, "assistant", now)
            for name, part in (("assistant", "test"), ("assistant-fit", "fit"), ("unattributed", "unattributed"))
            for chat, turn, text in own[part]
            if str(chat) == folder.name
        ]
        yield Corpus(f"beam/{folder.name}", f"beam/{folder.name}", items, questions)


def longmemeval(data: Path) -> Iterator[Corpus]:
    """One store a question. The file is streamed, since upstream's is some 280 MB."""
    with _find(data / "longmemeval", "longmemeval_s*.json").open("rb") as file:
        for row in ijson.items(file, "item"):
            items, gold, sessions, seen = [], set(), set(), set()
            haystack = zip(row["haystack_dates"], row["haystack_session_ids"], row["haystack_sessions"], strict=True)
            for number, (date, session, turns) in enumerate(sorted(haystack, key=lambda entry: entry[0])):
                if session in seen:
                    continue
                seen.add(session)
                if session in row["answer_session_ids"]:
                    sessions.add(f"s{number}")
                for turn in (turn for turn in turns if turn["content"].strip()):
                    items.append(Item(turn["content"], f"t{len(items)}", _slashed(date), f"s{number}", turn["role"]))
                    if turn.get("has_answer"):
                        gold.add(items[-1].ref)
            name, now = row["question_id"], _slashed(row["question_date"])
            question = Question(row["question"], frozenset(), "longmemeval", "abstention", now)
            if not name.endswith("_abs"):
                labels = {"gold": frozenset(gold), "sessions": frozenset(sessions), "answer": str(row["answer"])}
                question = replace(question, type=row["question_type"], **labels)
            if question.gold or question.type == "abstention":
                yield Corpus(f"longmemeval/{name}", name.removesuffix("_abs"), items, [question])


def xquad(data: Path) -> Iterator[Corpus]:
    """One store a language, with each article as a conversation of paragraphs. And one with each as a statement."""
    for path in sorted((data / "xquad").glob("xquad.*.json")):
        language, items, questions = path.suffixes[0][1:], [], []
        for number, article in enumerate(_read(path.parent, path.name)["data"]):
            for paragraph in article["paragraphs"]:
                items.append(Item(paragraph["context"], f"p{len(items)}", _MONDAY, f"a{number}"))
                gold = frozenset({items[-1].ref})
                questions += [Question(qa["question"], gold, "xquad", language, _MONDAY) for qa in paragraph["qas"]]
        yield Corpus(f"xquad/{language}", f"xquad/{language}", items, questions)
        alone = [replace(item, conversation=None) for item in items]
        asked = [replace(question, set="xquad-alone") for question in questions]
        yield Corpus(f"xquad/{language}-alone", f"xquad/{language}", alone, asked)


def memops(data: Path) -> Iterator[Corpus]:
    """Each thing that was updated is asked for by its name. Gold is any turn that holds its last confirmed value."""
    for path in sorted((data / "memops").glob("*_update.json")):
        scenario, items = _read(path.parent, path.name), []
        for number, segment in enumerate(scenario["conversations"]):
            for turn in segment["dialogue"]:
                at = _MONDAY + timedelta(days=7 * number)
                items.append(Item(turn["content"], f"t{len(items)}", at, f"s{number}", turn["role"]))
        latest = {}
        for step in scenario["operations"]:
            holders = [item for item in items if str(step["new_value"]).lower() in item.text.lower()]
            if (step["type"], step["validity"]) == ("update", "confirmed") and any(h.role == "user" for h in holders):
                latest[step["target"]["target_name"]] = frozenset(item.ref for item in holders)
        now = items[-1].at + timedelta(days=1)
        questions = [Question(name, gold, "memops", "update", now) for name, gold in latest.items()]
        yield Corpus(f"memops/{path.stem}", f"memops/{path.stem}", items, questions)


def statements(data: Path) -> Iterator[Corpus]:
    """Three weeks of a team's short notes, questions on them, and questions that they do not answer."""
    sheet = _read(data, "corrections.json")
    now = _MONDAY + timedelta(days=20, hours=1)
    items = [Item(n["text"], f"n{i}", _MONDAY + timedelta(days=n["day"])) for i, n in enumerate(sheet["notes"])]
    questions = []
    for query in dict.fromkeys(note["query"] for note in sheet["notes"] if note["query"]):
        gold = frozenset(f"n{i}" for i, note in enumerate(sheet["notes"]) if note["query"] == query)
        questions.append(Question(query, gold, "statements", "one" if len(gold) == 1 else "several", now))
    for kind in ("unrelated", "unanswerable"):
        questions += [Question(query, frozenset(), "statements", kind, now) for query in sheet[kind]]
    yield Corpus("statements", "statements", items, questions)


def notes(data: Path) -> Iterator[Corpus]:
    """Markdown files. How they are cut is the product's business, so gold is a file's number and words to find."""
    own = tomllib.loads((_QUESTIONS / "notes.toml").read_text(encoding="utf-8"))
    questions = [
        Question(text, frozenset({f"{number:04}:{words}"}), name, "notes", _MONDAY)
        for name, part in (("notes", "test"), ("notes-fit", "fit"))
        for number, words, text in own[part]
    ]
    yield Corpus("notes", "notes", [], questions, sorted((data / "decision-records").glob("*.md")))


READERS: dict[str, Callable[[Path], Iterator[Corpus]]] = {
    reader.__name__: reader for reader in (locomo, beam, longmemeval, xquad, facts, memops, statements, notes)
}


def _find(folder: Path, pattern: str) -> Path:
    for path in sorted(folder.glob(pattern)):
        return path
    raise SystemExit(f"There is no {folder / pattern}. Put the set there, or leave it out with --sets.")


def _read(folder: Path, pattern: str) -> Any:
    return json.loads(_find(folder, pattern).read_text(encoding="utf-8"))


def _locomo_turns(conversation: dict[str, Any]) -> Iterator[Item]:
    for name, turns in conversation.items():
        if re.fullmatch(r"session_\d+", name):
            at = datetime.strptime(conversation[f"{name}_date_time"], "%I:%M %p on %d %B, %Y")
            for turn in turns:
                text = " ".join(filter(None, (turn["text"], turn.get("blip_caption"))))
                yield Item(text, turn["dia_id"], at, name, speaker=turn["speaker"])


def _dialogue_ids(evidence: object) -> frozenset[str]:
    return frozenset(re.findall(r"D\d+:\d+", str(evidence)))


def _beam_turns(batches: list[dict[str, Any]]) -> Iterator[Item]:
    at = _MONDAY
    for number, batch in enumerate(batches):
        for turn in (turn for exchange in batch["turns"] for turn in exchange):
            if turn.get("time_anchor"):
                at = datetime.strptime(turn["time_anchor"], "%B-%d-%Y").replace(hour=12)
            yield Item(turn["content"].partition("->->")[0].strip(), str(turn["id"]), at, f"b{number}", turn["role"])


def _beam_answer(probe: dict[str, Any]) -> str | None:
    names = ("answer", "ideal_answer", "ideal_summary", "expected_compliance")
    return next((str(probe[name]) for name in names if name in probe), None)


def _flatten(ids: object) -> Iterator[str]:
    if isinstance(ids, dict | list):
        for member in ids.values() if isinstance(ids, dict) else ids:
            yield from _flatten(member)
    elif ids is not None:
        yield str(ids)


def _slashed(date: str) -> datetime:
    return datetime.strptime(re.sub(r" \(\w+\)", "", date), "%Y/%m/%d %H:%M")
