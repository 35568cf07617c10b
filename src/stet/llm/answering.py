"""Answers a question from memory, with any model."""

from contextlib import nullcontext
from datetime import datetime
from typing import Self, Unpack

import stet
from stet.errors import ModelError
from stet.facades import FilterArgs
from stet.llm import scaffolds
from stet.llm.calling import LLMCall, Model, checked_memory, numbered
from stet.llm.scaffolds import QuestionType
from stet.model import checks
from stet.model.results import Hits

_A_HIT = 400  # tokens
_ASKED = "Question, asked on "


class Answer(str):
    """The model's reply. If the model failed, it is the memories themselves, and `degraded` says why."""

    hits: Hits
    question_type: QuestionType
    degraded: str | None

    @classmethod
    def _of(cls, text: str, hits: Hits, question_type: QuestionType, trouble: str | None = None) -> Self:
        answer = cls(text)
        answer.hits, answer.question_type = hits, question_type
        answer.degraded = " ".join(filter(None, (hits.degraded, trouble))) or None
        return answer


def augment(
    question: str,
    *,
    llm_call: LLMCall | None = None,
    mem: "stet.Memory | None" = None,
    question_type: QuestionType | None = None,
    system: str = "",
    limit: int = 10,
    now: datetime | None = None,
    timeout: float | None = None,
    **only: Unpack[FilterArgs],
) -> Answer:
    """Recall memories for a question, and have a model answer from them, with quotes. Nothing is stored.

    Args:
        question: What to answer.
        llm_call: A `Chat`, or a function from a prompt to a reply. By default, the model that `config.toml` names.
        mem: The memory to recall from. By default, the default store.
        question_type: Which `scaffold` to use. By default it is told from the wording.
        system: Your own system prompt, which follows the scaffold.
        limit: The most memories to show to the model.
        now: When the question is asked. By default, the present.
        timeout: The seconds to wait for the model.
        **only: Filters by kind, tags, source or time.

    Returns:
        The reply, as a string that also has `hits`, `question_type` and `degraded`. It is `NO_EVIDENCE` if nothing was
        recalled, and the memories themselves if the model failed.

    Raises:
        InvalidInputError: No model is given or set up.
    """
    question, system = checks.text(question, "question"), checks.text(system, "system prompt") if system else ""
    model = Model(llm_call, timeout, "flagship")
    question_type = question_type or scaffolds.type_of(question)
    if _is_wrapped(question, system):
        return Answer._of(model.ask(system, question), Hits(), question_type)
    system = scaffolds.scaffold(system, question_type)
    with stet.open() if mem is None else nullcontext(checked_memory(mem)) as opened:
        hits = opened.recall(question, limit=limit, now=now, **only)
    if not hits:
        return Answer._of(scaffolds.NO_EVIDENCE, hits, question_type)
    memories = numbered(hits, _A_HIT)
    try:
        reply = model.ask(system, f"Memories:\n{memories}\n\n{_ASKED}{now or datetime.now():%A %Y-%m-%d}: {question}")
    except ModelError as error:
        return Answer._of(memories, hits, question_type, f"These are the memories, and not an answer. {error}")
    return Answer._of(reply, hits, question_type)


def _is_wrapped(question: str, system: str) -> bool:
    """Return whether this is another `augment`'s prompt, on its way to the model."""
    return scaffolds.OPENING in system + question and f"\n\n{_ASKED}" in question
