"""A later sentence that is the earlier one with one thing exchanged, and says so, in a shape that no rule can read.

It goes by the words alone, so it is only ever a link.
"""

from collections.abc import Sequence
from itertools import dropwhile, groupby, pairwise

from stet.rules.kinship import is_in
from stet.rules.overlap import ALIKE, POSSIBLE, UNLIKE, Overlap, firm, likeness
from stet.text.claims import Claim
from stet.text.neighbours import JOINTS
from stet.text.tagging import VERBS, Word


def is_an_edit(both: Overlap) -> bool:
    if both.differ_in_attribute:
        return False
    old, new, olds = both.old, both.new, _things(both.old)
    left = [word for word in olds if not is_in(word, new.words)]
    come = [word for word in _things(new) if not is_in(word, old.words)]
    named = [word for word in olds if is_in(word, [*new.dropped, *_after(new, "from", "off")])]
    gone = named or left
    fit = max((likeness([one], [other]) for one in gone for other in come), default=UNLIKE)
    if named:
        return fit >= POSSIBLE and (fit == ALIKE or _corrects(new)) and 3 * len(left) <= len(olds)
    is_in_its_place = fit == ALIKE or not _joints(old, gone).isdisjoint(_joints(new, come))
    is_said = _corrects(new) or (new.has("lately") and is_in_its_place and not old.has("many"))
    is_shortened = len(left) < len(olds) and _is_all_that_is_new(come, both)
    return fit >= POSSIBLE and is_said and (len(left) == 1 < len(olds) or (is_shortened and is_in_its_place))


def _things(claim: Claim) -> list[Word]:
    return [word for word in firm(claim.words) if word.is_content and not word.has(*VERBS)]


def _corrects(claim: Claim) -> bool:
    onward = dropwhile(lambda word: not word.has("change", "changing", "order"), claim.words)
    return claim.has("fix", "back", "drop", "gone", "contrast") or any(word.has("to") for word in onward)


def _after(claim: Claim, *texts: str) -> list[Word]:
    return [word for before, word in pairwise(claim.words) if before.text in texts]


def _joints(claim: Claim, words: Sequence[Word]) -> set[str]:
    """The prepositions that bring these in."""
    return {before.text for before, word in pairwise(claim.words) if word in words and before.has(*JOINTS)}


def _is_all_that_is_new(come: Sequence[Word], both: Overlap) -> bool:
    """Its main clause brings one thing, and no subject of its own beside that."""
    own = {*come, *both.missing} - {*both.new.loose}
    runs = groupby(both.new.words, lambda word: word in own and not word.has(*VERBS))
    return sum(is_own for is_own, _ in runs) == 1
