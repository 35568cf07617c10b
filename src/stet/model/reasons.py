"""The closed sets of reasons and labels that logic may branch on.

Their values are stored, or documented for programs to compare, so they never change. A link's reason also enters the
audit chain. Any other reason is a plain string that is only ever shown.
"""

from enum import StrEnum


class Reason(StrEnum):
    """Why two memories are linked."""

    REPEATS = "it repeats a value on which there is a later word"
    GOES_BACK = "it goes back to an old value"
    IN_PASSING = "the judge read it as a correction of something said in passing"
    SAME_KEY = "it has the same key"
    NAMED = "it was written to replace that memory"
    IN_SOURCE = "its source replaced it"
    NOTE_EDITED = "the note was edited"
    NOTE_MOVED = "the note was moved"
    IMPORT_UNDONE = "it replaced an import that was undone"
    CORRECTED = "a person corrected it"
    REVERTED = "a person reverted it"
    SETTLED = "a person chose between them"
    KEPT = "a person confirmed it"
    MOVED = "a person moved it"
    SHARED = "a person shared it"
    TYPED = "the user typed it in that turn"
    QUOTED = "an agent pointed at the user's words in that turn"
    UNJUDGED = "an earlier Stet picked it from that turn"
    REGRADED = "it is only noticed, as nobody confirmed it"
    APART = "it is the later of two changes that were made on different machines"
    ON_BOTH = "another machine stored the same words"


IN_THE_SAME_WORDS = frozenset({Reason.KEPT, Reason.MOVED, Reason.REGRADED, Reason.ON_BOTH})
"""The reasons of `replaces` links between versions that say the same."""
OF_ONE_PAIR = frozenset({Reason.REPEATS, Reason.IN_PASSING})
"""The reasons of `follows` links that say nothing of other texts with the old one's words."""
BY_PERSON = frozenset({Reason.CORRECTED, Reason.REVERTED, Reason.SETTLED, Reason.KEPT, Reason.MOVED})
"""The reasons of links that a person decided, and no rule."""
FROM_A_TURN = frozenset({Reason.TYPED, Reason.QUOTED, Reason.UNJUDGED})
"""The reasons of `derives` links from a statement to a turn that holds its very words."""


class Skip(StrEnum):
    """Why something was not stored."""

    ALL_PRIVATE = "all of it is marked private"
    SWITCHED_OFF = "this project is switched off"
    ERASED = "it was erased"
    REPEATS_ERASED = "it repeats a prompt that was erased"
    UNREADABLE = "records or files that could not be read"
    INCOMPLETE = "exports of Stet's that are damaged or cut short, and were taken only in part"


class Seen(StrEnum):
    """What a link is called from one of its ends, where that is not the name of its relation."""

    REPLACED_BY = "replaced by"
    RESTORED_BY = "restored by"
    FOLLOWED_BY = "followed by"
    CONFLICTS_WITH = "conflicts with"
    ECHOED_BY = "echoed by"
    SOURCE_OF = "source of"
    DERIVED_FROM = "derived from"
