"""Long-term memory for AI agents: verbatim, local, correctable and erasable. Begin with `stet.open`."""

from stet.errors import (
    InvalidInputError,
    MissingExtraError,
    ModelError,
    NotFoundError,
    NotPermittedError,
    StalePlanError,
    StetError,
    StoreBusyError,
    StoreError,
    StoreFormatError,
)

TYPE_CHECKING = False  # a hook cannot afford to import `typing`
if TYPE_CHECKING:
    from stet.llm.answering import augment
    from stet.memory import Memory, open
    from stet.model.embedding import Endpoint
    from stet.model.plain import plain
    from stet.model.records import Record
    from stet.model.results import Hit, Hits, Write
    from stet.rules.audit.signing import is_genuine

__version__ = "0.2.0"
__all__ = [
    "Endpoint", "Hit", "Hits", "InvalidInputError", "Memory", "MissingExtraError", "ModelError", "NotFoundError",
    "NotPermittedError", "Record", "StalePlanError", "StetError", "StoreBusyError", "StoreError", "StoreFormatError",
    "Write", "augment", "is_genuine", "open", "plain",
]  # fmt: skip

# Imported on first use, so that `import stet` loads neither numpy nor SQLite.
_HOMES = {
    "Memory": "memory", "open": "memory", "Endpoint": "model.embedding", "plain": "model.plain",
    "Record": "model.records", "Hit": "model.results", "Hits": "model.results", "Write": "model.results",
    "is_genuine": "rules.audit.signing", "augment": "llm.answering",
}  # fmt: skip


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'stet' has no attribute {name!r}")
    return getattr(__import__(f"stet.{_HOMES[name]}", fromlist=[name]), name)
