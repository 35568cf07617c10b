"""Recalls with a model's second opinion. The model gives only numbers, so it can move a memory but not reword one."""

import math
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Literal, Unpack

from stet.errors import ModelError
from stet.facades import FilterArgs
from stet.llm.calling import DATA, LLMCall, Model, checked_memory, numbered, own_lines
from stet.llm.chat import Tier
from stet.memory import Memory
from stet.model import checks
from stet.model.queries import Mode
from stet.model.results import Hit, Hits

Escalation = Literal["unsure", "low", "always"]
CANDIDATES: dict[Tier, int] = {"filter": 20, "flagship": 40}
_SHOWN: dict[Tier, int] = {"filter": 120, "flagship": 400}  # tokens of each
_RIVALS = 20
_CLEAR_LEAD = 0.28  # chosen on LoCoMo, for one question in eight
_LIST = re.compile(r"\[?\d{1,4}(?:[\s,\[\]]+\d{1,4})*\]?\.?")
_ARRAY = re.compile(r"\[\s*+(?:\d{1,4}(?:\s*,\s*\d{1,4})*\s*)?\]")
_SYSTEM = f"You are given numbered memories, and then a question. {DATA}"
_TASK = (
    "Reply with only a JSON array of the numbers of the memories that help to answer the question, the most helpful "
    "first, such as [4, 1]. If none helps, reply []."
)


class TieredHits(Hits):
    """Hits that a model may have reordered."""

    escalated = False
    """Whether the model was asked."""


def recall(
    mem: Memory,
    query: str,
    *,
    tier: Tier = "filter",
    escalate: Escalation = "unsure",
    llm_call: LLMCall | None = None,
    timeout: float | None = None,
    limit: int = 10,
    mode: Mode = "hybrid",
    now: datetime | None = None,
    explain: bool = False,
    **only: Unpack[FilterArgs],
) -> TieredHits:
    """Recall as `mem.recall` does, but when the result is in doubt, put first the memories that a model picks.

    Args:
        mem: The memory to recall from.
        query: Any text.
        tier: `filter` shows the cheap model 20 candidates, and `flagship` shows the strong one 40.
        escalate: When to ask the model: `always`, when the confidence is `low`, or when it is low and no hit stands out
            (`unsure`).
        llm_call: A `Chat`, or a function from a prompt to a reply. By default, the tier's model in `config.toml`.
        timeout: The seconds to wait for the model.
        limit: The most hits.
        mode: How to search, as in `mem.recall`.
        now: The time from which phrases such as "last week" are counted. By default, the present.
        explain: Give each hit an `explanation` of its score.
        **only: Filters by kind, tags, source or time.

    Returns:
        The hits, with `escalated` set if the model was asked. If it failed, they keep the local order, and `degraded`
        says so.

    Raises:
        InvalidInputError: No model is given or set up.
    """
    mem, limit = checked_memory(mem), checks.limit(limit)
    model = Model(llm_call, timeout, checks.choice(tier, Tier, "tier"))
    checks.choice(escalate, Escalation, "escalation")
    local = mem.recall(query, limit=max(limit, CANDIDATES[tier]), mode=mode, now=now, explain=explain, **only)
    hits = TieredHits(local[:limit], local.confidence, local.degraded)
    if needs_model(local, escalate):
        hits.escalated, shown = True, local[: CANDIDATES[tier]]
        question = f"Question, asked on {now or datetime.now():%Y-%m-%d}: {query}\n\n{_TASK}"
        try:
            picks = _picks(model.ask(_SYSTEM, f"{numbered(shown, _SHOWN[tier])}\n\n{question}"), len(shown))
            hits[:] = _reordered(local, picks)[:limit]
        except ModelError as error:
            hits.degraded = " ".join(filter(None, (local.degraded, f"These are in the local order. {error}")))
    return hits


def needs_model(hits: Hits, escalate: Escalation) -> bool:
    """Return whether to ask the model about these hits.

    Most answers in a large store are `low`, so `unsure` also asks that no hit stands out.
    """
    if len(hits) < 2 or escalate == "always":
        return len(hits) > 1
    return hits.confidence == "low" and (escalate == "low" or _lead(hits) < _CLEAR_LEAD)


def _lead(hits: Sequence[Hit]) -> float:
    """Return the ranker's probability that the top hit is the best one. Its scores are logits."""
    scores = [hit.score for hit in hits[:_RIVALS]]
    return 1 / sum(math.exp(score - max(scores)) for score in scores)


def _picks(reply: str, count: int) -> list[int]:
    """Return the indexes that a reply names, or raise `ModelError`.

    One number out of range shows that the model has lost the thread, so the rest is not trusted either.
    """
    bare = " ".join(own_lines(reply)).replace('"', "").removeprefix("```json").strip("` ")
    lists = [bare] if _LIST.fullmatch(bare) else _ARRAY.findall(bare)
    if len(lists) != 1:  # of several in prose, some may be the ones that it rejects
        raise ModelError("The model's reply was not a list of numbers. Try a stronger model.")
    numbers = [int(number) for number in re.findall(r"\d+", lists[0])]
    if not all(1 <= number <= count for number in numbers):
        raise ModelError("The model named a memory that it was not shown. Try a stronger model.")
    return [number - 1 for number in numbers]


def _reordered(hits: Sequence[Hit], picks: Sequence[int]) -> list[Hit]:
    """Return the hits with the picked ones first.

    Whatever the model picks, a correction stays above what it corrects.
    """
    places = {hit.id: place for place, hit in enumerate(hits)}
    order: dict[int, None] = {}

    def put(place: int) -> None:
        for above in sorted(places.get(id, place) for id in _ahead_of(hits[place])):
            if above < place and above not in order:
                put(above)
        order[place] = None

    for place in (*picks, *range(len(hits))):
        put(place)
    return [hits[place] for place in order]


def _ahead_of(hit: Hit) -> Iterator[str]:
    if hit.correction:
        yield hit.correction.id
    yield from (*hit.followed_by, *hit.conflicts)
