"""Conversations as a person looks through them."""

from dataclasses import dataclass, field

from stet.model.conversations import Conversation
from stet.model.orientation import Injection
from stet.model.records import Record


@dataclass(frozen=True, slots=True, kw_only=True)
class ListedConversation:
    """One conversation in the timeline."""

    conversation: Conversation
    project: str | None
    first_turn: str
    """The id of its first turn. Unlike its name, this is the same in no other project."""
    exchanges: int
    noticed: int
    """The statements that were noticed in it, and wait for review."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ConversationPage:
    """One page of the conversations, the latest first."""

    entries: list[ListedConversation]
    total: int
    """On all pages."""
    agents: list[str]
    """Those of all conversations, whichever were asked for, the latest first."""
    branches: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Exchange:
    """What the user said, and all that followed until they spoke again."""

    prompts: list[Record] = field(default_factory=list)
    narration: list[Record] = field(default_factory=list)
    """What the assistant said while it worked."""
    replies: list[Record] = field(default_factory=list)
    """Its final reply. Empty if the exchange was broken off."""
    work: list[Record] = field(default_factory=list)
    """Edits, failed commands and other turns of tools."""
    noticed: list[Record] = field(default_factory=list)
    """The statements that were noticed in the prompts or quoted from them, each as it stands now."""
    injections: list[Injection] = field(default_factory=list)


@dataclass(frozen=True, slots=True, kw_only=True)
class Transcript:
    """One page of a conversation's exchanges, in the order in which they were said."""

    entry: ListedConversation
    offset: int
    """The number of exchanges before this page."""
    opening: list[Injection]
    """What was injected before the first prompt. Only the first page has it."""
    exchanges: list[Exchange]
