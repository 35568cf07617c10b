"""Chooses the memories that are attached to a message before the model sees it."""

import re
from collections.abc import Collection, Iterator

from stet.integrations.hermes.settings import Settings
from stet.memory import Memory
from stet.model.orientation import Orientation
from stet.model.records import RULE_KINDS
from stet.model.results import Hit, Hits
from stet.rules import classify
from stet.search.packing import Packer, pack_with_newer
from stet.search.routine import is_routine
from stet.text import lexicon, words

_A_HIT, _MOST = 150, 2000  # tokens. Hermes moves a longer recall to a file
_BEHIND = 3.0  # how far a hit may trail the best, in the ranker's logits
_GUESSES = 2
_NEAR, _IN_SIGHT = 0.25, 0.1  # the least cosine of a guess, and of one for a message about its writer
_WEAK = "Nothing stored matches well. The nearest:"
_SAYS_SOMETHING = (None, "question", "one-off command")
_PERSONAL = re.compile("|".join(table["cue"] for table in lexicon.load("personal").values()))


def attached(mem: Memory, prompt: str, settings: Settings, known: Collection[str]) -> Orientation:
    """Return the memories to attach to a prompt.

    `orient` gives only what plainly bears on it, as a taste seldom does, so a recall is tried next.
    """
    mode, limit = settings.mode, settings.top_k
    budget = min(_A_HIT * limit, _MOST)
    found = mem.review.orient(prompt, budget=budget, limit=limit, mode=mode, known=known)
    if found.ids or classify.filler(prompt) not in _SAYS_SOMETHING or is_routine(prompt):
        return found
    hits = mem.recall(prompt, limit=3 * limit, mode=mode)
    ranked = [] if hits.confidence == "none" else list(_telling(hits))
    nearest = mem.recall(prompt, limit=3 * limit, mode="vector") if mode == "hybrid" else hits
    guesses = _guesses(prompt, nearest)
    chosen = {hit.id: hit for hit in (*ranked[: max(limit - len(guesses), 1)], *guesses, *ranked)}
    packer, recalled = Packer(budget), {hit.id: hit for hit in (*nearest, *hits)}
    for hit in list(chosen.values())[:limit]:
        later = [recalled[id] for id in (*hit.followed_by[-1:], hit.later) if id in recalled]
        pack_with_newer(packer, [*later, hit], _A_HIT, title=None if ranked else _WEAK, known=known)
    return Orientation("related", packer.text(), tuple(packer.ids)) if packer.ids else found


def _guesses(prompt: str, nearest: Hits) -> list[Hit]:
    """Return a few hits that are near in meaning alone, since the ranker leans on shared words.

    A message about its writer needs less to go on.
    """
    is_personal = _is_personal(prompt)
    near = (hit for hit in _telling(nearest) if hit.score >= (_IN_SIGHT if is_personal else _NEAR))
    return [hit for hit in near if is_personal or _describes_the_user(hit)][:_GUESSES]


def _describes_the_user(hit: Hit) -> bool:
    if hit.form == "passage" or (hit.form == "turn" and hit.role != "user"):
        return False
    return hit.kind in ("preference", *RULE_KINDS) or _is_personal(hit.text)


def _is_personal(text: str) -> bool:
    return bool(_PERSONAL.search(words.fold(text)))


def _telling(hits: Hits) -> Iterator[Hit]:
    """Return the hits that are worth attaching.

    Left out are what was corrected, earlier questions, small talk, and turns that a statement stands for.
    """
    stated = [hit.text for hit in hits if hit.form == "statement"]
    told = [
        hit
        for hit in hits
        if hit.status == "current" and (hit.form != "turn" or not (classify.filler(hit.text) or hit.text in stated))
    ]
    return (hit for hit in told if hit.score >= told[0].score - _BEHIND)
