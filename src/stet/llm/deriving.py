"""Has a model extract facts or distil notes. The originals are stored first, so the model can only add to them."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from stet import display
from stet.errors import InvalidInputError, ModelError, NotFoundError
from stet.llm.calling import DATA, LLMCall, Model, checked_memory, numbered, own_lines
from stet.memory import Memory
from stet.model import checks
from stet.model.records import Record
from stet.model.results import Write
from stet.text.budget import clip, tokens_in
from stet.text.overlap import telling_terms
from stet.text.sentences import sentence_spans

Source = str | os.PathLike[str] | Iterable[Mapping[str, Any]]
_PIECE, _WINDOW, _LABEL = 800, 2000, 20  # tokens. A window fits the smallest context that local servers start with
_PAGE = 500
_GIVE_UP = 3  # failures in a row
_GROUNDED, _GROUNDED_UNCITED = 0.25, 0.6  # the share of a fact's words that must be in what the model was shown
_LONGEST_FACT = 1000
_ROLES = {"user", "assist", "assistant"}
_BULLET = r"(?:[-*•]|\d+[.)])"
_CITED = r"(?:(?:\*\*)?\[\s*\d{1,4}(?:\s*[-–,]\s*\d{1,4})*\s*\](?:\*\*)?[\s,]*)+"
_FORMS = (
    re.compile(rf"{_BULLET}?\s*(?P<cited>{_CITED})[\s:]*(?P<text>.+)"),
    re.compile(rf"{_BULLET}?\s*(?P<text>[^\[]+)(?P<cited>{_CITED})\.?"),
    re.compile(rf"{_BULLET}\s+(?P<cited>)(?P<text>.+[^:*])"),  # any item of a list, but a heading
)
_HOW = (
    "Each must make sense alone: name who and what, turn relative times into dates, and keep the texts' language. Add "
    "nothing that they do not say, and leave out what was later corrected, small talk and the assistant's suggestions."
)
_FORM = (
    "Write one a line, after the numbers of all the texts that it rests on, like this:\n[2, 3] …\n"
    "If there is none, write NONE."
)


@dataclass(frozen=True, slots=True)
class Step:
    """One kind of derivation: its name, the task that the model is given, and how much may come of it."""

    name: str
    task: str
    most: int
    """Statements from one window."""


EXTRACTION = Step(
    "extraction", "List the facts, preferences and decisions in these texts that will matter in a month.", 20
)
DISTILLATION = Step("distillation", "Condense these texts into at most three notes, each of two sentences at most.", 3)


@dataclass(frozen=True, slots=True)
class Derived:
    """The result of `extract` or `distil`."""

    facts: list[Write]
    """What became of each statement that the model made."""
    sources: tuple[str, ...]
    """The ids of the originals, which are stored verbatim whatever the model did."""
    degraded: str | None = None
    """`None`, or why the result is weaker than usual."""


def extract(
    mem: Memory,
    source: Source,
    *,
    conversation: str | None = None,
    llm_call: LLMCall | None = None,
    timeout: float | None = None,
) -> Derived:
    """Store a source verbatim, and then the lasting facts that a model finds in it.

    Args:
        mem: The memory to store them in.
        source: Turns as `add` takes them, a `Path` to notes, or the name of a stored conversation.
        conversation: The conversation that the turns belong to.
        llm_call: A `Chat`, or a function from a prompt to a reply. By default, the model that `config.toml` names.
        timeout: The seconds to wait for each reply.

    Returns:
        What became of each fact, and the ids of the originals. If the model failed, `degraded` says so.

    Raises:
        InvalidInputError: No model is given or set up.
        NotFoundError: No turn or passage of that source is stored.
    """
    return derive(mem, Model(llm_call, timeout), EXTRACTION, _originals(mem, source, conversation))


def distil(
    mem: Memory,
    source: Source,
    *,
    conversation: str | None = None,
    llm_call: LLMCall | None = None,
    timeout: float | None = None,
) -> Derived:
    """Store a source verbatim, and then a model's summary of it: three notes at most for every few pages.

    Args:
        mem: The memory to store them in.
        source: Turns as `add` takes them, a `Path` to notes, or the name of a stored conversation.
        conversation: The conversation that the turns belong to.
        llm_call: A `Chat`, or a function from a prompt to a reply. By default, the model that `config.toml` names.
        timeout: The seconds to wait for each reply.

    Returns:
        What became of each note, and the ids of the originals. If the model failed, `degraded` says so.

    Raises:
        InvalidInputError: No model is given or set up.
        NotFoundError: No turn or passage of that source is stored.
    """
    return derive(mem, Model(llm_call, timeout), DISTILLATION, _originals(mem, source, conversation))


def derive(mem: Memory, model: Model, step: Step, originals: Sequence[Record]) -> Derived:
    """Run a step over stored records, a window at a time, and store the statements that the model makes.

    They go in on the agent's channel: a model's words are never the user's, even when it copies them.
    """
    agent, system = mem.for_agent(), f"You are given numbered texts. {DATA} {step.task} {_HOW}"
    windows = list(_windows(record for record in originals if record.status == "current"))
    facts, trouble, read, failures = list[Write](), None, 0, 0
    for window in windows:
        try:
            statements = _statements(model.ask(system, f"{numbered(window, _PIECE)}\n\n{step.task} {_FORM}"), window)
        except ModelError as error:
            trouble, failures = str(error), failures + 1
            if failures == _GIVE_UP:
                break
            continue
        read, failures = read + 1, 0
        for text, sources in statements[: step.most]:
            with suppress(NotFoundError, InvalidInputError):  # a source was erased meanwhile, or it is not valid text
                facts.append(_store(agent, text, sources, step))
    if trouble and read:
        trouble = f"{display.counted(len(windows) - read, 'part')} of {len(windows):,} gave nothing. {trouble}"
    trouble = trouble or (None if any(write.id for write in facts) else "The model found nothing to keep.")
    ids = tuple(record.id for record in originals)
    return Derived(facts, ids, trouble and f"{trouble} The original is stored verbatim.")


def _originals(mem: Memory, source: Source, conversation: str | None) -> list[Record]:
    """Store a source if need be, and return its records as stored.

    The model is thus shown no credential or private text.
    """
    checked_memory(mem)
    if isinstance(source, os.PathLike):
        path = checks.path(source).resolve()
        mem.sources.load(path)
        source = str(path)
    if not isinstance(source, str):
        ids = dict.fromkeys(write.id for write in mem.add(source, conversation=conversation) if write.id)
        return [mem.review.read(id, around=0).memory for id in ids]
    found: list[Record] = []
    while page := mem.review.browse(source=source, order="oldest", offset=len(found), limit=_PAGE).memories:
        found += page
    found = [record for record in found if record.form != "statement"]
    if not found:
        raise NotFoundError(
            f"No turn or passage of {source[:80]!r} is stored here. Name a conversation, or a file or folder of notes "
            "(in Python, as a Path)."
        )
    return sorted(found, key=lambda record: (record.source or "", record.conversation or "", record.lines or ()))


def _windows(records: Iterable[Record]) -> Iterator[list[Record]]:
    window: list[Record] = []
    size = 0
    for piece in (replace(record, text=text) for record in records for text in _pieces(record.text)):
        cost = tokens_in(piece.text) + _LABEL
        size += cost
        if size > _WINDOW:
            yield window
            window, size = [], cost
        window.append(piece)
    if window:
        yield window


def _pieces(text: str) -> Iterator[str]:
    while (fitting := clip(text, _PIECE)) != text:
        end = sentence_spans(fitting)[-1][0] or len(fitting) - 1
        yield text[:end]
        text = text[end:]
    yield text


def _statements(reply: str, window: Sequence[Record]) -> list[tuple[str, list[Record]]]:
    """Return each statement in a reply, with the records that it rests on.

    A line that cites a text which is not there, or that the texts do not bear out, is dropped.
    """
    held, found = [_terms(f"{r.speaker or ''} {r.heading or ''} {r.text}") for r in window], {}
    for line in (line for line in own_lines(reply) if len(line) <= _LONGEST_FACT):
        if match := next(filter(None, (form.fullmatch(line) for form in _FORMS)), None):
            text, cited = match["text"].strip(), {int(number) - 1 for number in re.findall(r"\d+", match["cited"])}
            if cited <= set(range(len(window))) and (places := _resting_on(_terms(text), cited, held)):
                found[text] = [window[place] for place in sorted(places)]
    if not found and reply.strip("`*_.\n ").upper() != "NONE":
        raise ModelError("The model's reply held no statement that the texts bear out. Try a stronger model.")
    return list(found.items())


def _resting_on(terms: set[str], cited: set[int], held: Sequence[set[str]]) -> set[int]:
    """Return the places of the texts that a fact rests on, or none if they do not bear it out.

    Models cite carelessly, and a fact must be erased with any text that its words came from.
    """
    borne_out = terms & set().union(*held)
    if not borne_out or len(borne_out) < (_GROUNDED if cited else _GROUNDED_UNCITED) * len(terms):
        return set()
    places = set(cited)
    while left := borne_out.difference(*(held[place] for place in places)):
        places.add(max(range(len(held)), key=lambda place: len(left & held[place])))
    return places


def _terms(text: str) -> set[str]:
    return telling_terms(text) - _ROLES


def _store(agent: Memory, text: str, sources: Sequence[Record], step: Step) -> Write:
    """Store a derived statement.

    It is dated by its sources, so that it cannot outrank a later correction, and lasts no longer than they do.
    """
    last = max(sources, key=lambda record: record.at)
    return agent.capture(
        text,
        derived_from=[record.id for record in sources][: checks.MOST_LABELS],
        at=last.at,
        source=last.citation if last.lines else last.source,
        subjects=list({subject: 0 for record in sources for subject in record.subjects})[: checks.MOST_LABELS],
        expires_at=min((record.expires_at for record in sources if record.expires_at), default=None),
        meta={"derived": step.name},
    )
