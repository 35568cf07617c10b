"""Parses the settings at the top of a note or a rule.

They are read line by line, since real ones are often no valid YAML.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import takewhile

from stet.errors import InvalidInputError
from stet.ingest.times import moment
from stet.model import checks
from stet.text.passages import front_matter_length

_SETTING = re.compile(r"([\w-]+)\s*[:=]\s*(.*)")
_UNCLOSED = re.compile(r"[\w-]+\s*:|\s+\S")
_FENCE = re.compile(r"---|\+\+\+|\.\.\.")
_COMMENT = re.compile(r"\s+#\s.*")
_ENTRY = re.compile(r"(?:[^,;{]|\{[^{}]*\})+")  # a glob has commas within its braces
_CREATED, _CHANGED = ("date", "created", "created_at", "published"), ("updated", "updated_at", "modified")
_MOST_LINES = 200


@dataclass(frozen=True, slots=True)
class FrontMatter:
    """The settings at the top of a file, each by its name in lower case, with the lines of its value."""

    length: int
    """In lines."""
    settings: dict[str, list[str]]

    @property
    def date(self) -> datetime | None:
        """Return when the file was created, or else last changed, if its settings say."""
        return self.created or self._date_in(_CHANGED)

    @property
    def created(self) -> datetime | None:
        """Return when the file was created, if its settings say."""
        return self._date_in(_CREATED)

    def _date_in(self, names: tuple[str, ...]) -> datetime | None:
        """Return the first of these settings that is a clear date, and not yet to come."""
        for name in names:
            with suppress(InvalidInputError):
                if (at := moment(" ".join(self.settings.get(name, ())).strip("\"'"))) and at <= datetime.now(UTC):
                    return at
        return None

    @property
    def tags(self) -> tuple[str, ...]:
        """Return the file's tags, without repeats and within the limits for labels."""
        tags = (
            tag.strip() for entry in (*self.listed("tags"), *self.listed("tag")) for tag in re.split(r"(?:^| )#", entry)
        )
        return tuple(dict.fromkeys(tag for tag in tags if 0 < len(tag) <= checks.LONGEST_LABEL))[: checks.MOST_LABELS]

    def listed(self, name: str) -> list[str]:
        """Return a setting's value as a list, which is empty if it is not set."""
        return [entry for line in self.settings.get(name, ()) for entry in entries(line) if entry not in ("null", "~")]


def front_matter(text: str) -> FrontMatter:
    """Return the front matter of a text. Its length is 0 if there is none."""
    lines = text.split("\n", _MOST_LINES)[:_MOST_LINES]
    length, settings, values = front_matter_length(lines), dict[str, list[str]](), list[str]()
    if not length and lines[0].strip() == "---":  # it was never closed
        length = 1 + len([*takewhile(_UNCLOSED.match, lines[1:])])
    for line in (_COMMENT.sub("", line[:2000]) for line in lines[1:length] if not _FENCE.match(line)):
        if setting := _SETTING.match(line):
            values = settings.setdefault(setting[1].lower(), [])
        values.append(setting[2] if setting else line.strip().removeprefix("- "))
    return FrontMatter(length, settings)


def entries(line: str) -> list[str]:
    """Return the entries of a list that is written on one line, with or without brackets and quotes."""
    return [entry for part in _ENTRY.findall(line.strip().strip("[]")) if (entry := part.strip().strip("\"'").strip())]
