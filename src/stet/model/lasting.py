"""What the classifier of lasting sentences picks out of a prompt."""

from dataclasses import dataclass

NOTICED_FROM = 0.55
"""The least probability at which a sentence is picked."""
BRIEFED_FROM = 0.75
"""The least probability at which a noticed statement is sure enough for a conversation's opening brief."""


@dataclass(frozen=True, slots=True)
class Lasting:
    """One contiguous stretch of a prompt, and the probability that it is worth keeping."""

    text: str
    probability: float
    core: str
    """The stretch without the plainly passing sentences at its ends. It is enough once it has been said before."""
