"""Where in a file a statement was drawn from."""

from dataclasses import asdict, dataclass
from typing import Any, Self

from stet.model.records import Record

_UNKNOWN = "-"


@dataclass(frozen=True, slots=True)
class FileAnchor:
    """What is needed to find a passage again after its file has changed. Blank lines are no part of the passage."""

    path: str
    opening: str = _UNKNOWN
    """The digest of the passage's first line."""
    digest: str = _UNKNOWN
    """The digest of all its lines."""
    lines: int = 1
    """How many lines it has."""

    @classmethod
    def of(cls, record: Record) -> Self:
        """Return the anchor of a record that has one, as every rule from a file does."""
        return cls(**record.anchor)

    @property
    def has_passage(self) -> bool:
        """Tell whether more than the file is known."""
        return self.digest != _UNKNOWN

    def as_stored(self) -> dict[str, Any]:
        """Return what `Record.anchor` holds for this."""
        return asdict(self)


def anchored_path(record: Record) -> str | None:
    """Return the file that a record is anchored in, or None if it has no such anchor."""
    return record.anchor.get("path")
