"""The steps that call a language model. Nothing else in Stet does, and none of these runs unless it is called."""

from stet.llm.answering import Answer, augment
from stet.llm.chat import Chat
from stet.llm.deriving import Derived, distil, extract
from stet.llm.scaffolds import NO_EVIDENCE, scaffold
from stet.llm.tiers import recall

__all__ = ["NO_EVIDENCE", "Answer", "Chat", "Derived", "augment", "distil", "extract", "recall", "scaffold"]
