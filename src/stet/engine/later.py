"""For what is told unasked: a memory that has a later word never stands without it."""

from stet.engine.precedence import Precedence
from stet.engine.transaction import Snapshot
from stet.model.results import Hit
from stet.rules.revision import is_outdone

_DEEPEST = 8


def brought_up_to_date(state: Snapshot, order: Precedence, hit: Hit, depth: int = 0) -> list[Hit]:
    """The later word, and then the memory, unless the user has plainly changed all that it says."""
    laters = state.select(ids=hit.followed_by) if hit.followed_by and depth < _DEEPEST else []
    rivals = state.select(ids=hit.conflicts) if laters and hit.conflicts else []
    stated = [other.text for other in (*laters, *rivals) if other.form == "statement"]
    # A hook stores a statement and the turn that holds it, and both follow.
    laters = [later for later in laters if later.form == "statement" or not any(text in later.text for text in stated)]
    if not laters or not order.record((latest := laters[-1]).number):
        return [hit._replace(followed_by=()) if rivals and not laters else hit]
    ahead = brought_up_to_date(state, order, order.hit(latest.number), depth + 1)
    if hit.kind != "constraint" and latest.provenance == "user" and is_outdone(hit.text, latest.text):
        return ahead
    return [*ahead, hit._replace(followed_by=(latest.id,))]
