"""Memories as lines for a prompt: dated, cited, and within a budget of tokens."""

import re
from datetime import tzinfo

from stet.model.records import Record
from stet.model.results import Hit
from stet.text.budget import clip, tokens_in
from stet.text.labels import same_words

_SMALLEST_EXCERPT = 24  # tokens
_LABEL = 40
_LINE_BREAK = re.compile(r"\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")


def line(record: Record, tokens: int, zone: tzinfo | None = None) -> str:
    """At most so many tokens, or "". Further lines of a text are indented, so that it cannot pose as another memory."""
    who = record.speaker or record.heading or (record.role if record.form == "turn" else None)
    opening = f"- {record.at.astimezone(zone):%Y-%m-%d} {_flat(who) + ': ' if who else ''}"
    cited = ", ".join(filter(None, (record.id, record.citation and _flat(record.citation), *marks(record))))
    room = tokens - tokens_in(f"{opening} [{cited}]\n")
    span = record.span if isinstance(record, Hit) else None
    for closing, size in ((f" [{cited}]", room), (f" [{cited}, cut]", room - 3), (f" [{cited}, cut]", room * 2 // 3)):
        text = clip(record.text, size, span)
        whole = opening + _LINE_BREAK.sub("\n  ", text) + closing
        is_honest = text == record.text or (closing.endswith("cut]") and size >= _SMALLEST_EXCERPT)
        if is_honest and tokens_in(whole) < tokens:
            return whole
    return ""


def marks(record: Record) -> list[str]:
    """What a reader must know before relying on it."""
    found: list[str] = [record.status] if record.status != "current" else []
    if record.form == "statement" and record.provenance != "user":
        found.append(f"agent's {record.provenance}" if record.channel == "agent" else record.provenance)
    found += ["closed"] if record.closed else []
    if isinstance(record, Hit):
        found += [f"corrected by {record.correction.id}"] if record.correction else []
        found += ["probably a correction"] if record.follows and not record.followed_by else []
        found += [f"probably corrected by {id}" for id in record.followed_by[-1:]]
        found += [f"conflicts with {id}" for id in record.conflicts]
        found += [f"source {record.origin.lower()}"] if record.origin else []
    return found


class Packer:
    """Takes records, the most wanted first, for as long as they fit."""

    def __init__(self, budget: int, zone: tzinfo | None = None) -> None:
        self.left, self._zone = budget, zone
        self.lines: list[str] = []
        self._ids: set[str] = set()
        self._wordings: set[object] = set()

    def holds(self, record: Record) -> bool:
        return record.id in self._ids

    def add(self, record: Record, most: int, *, title: str | None = None, at: int | None = None) -> bool:
        """False if it is a repeat, does not fit in `most` tokens, or would stand without its correction."""
        wording = record.speaker, same_words(record.text[:2000])
        correction = record.correction if isinstance(record, Hit) else None
        if wording in self._wordings or (correction and not self.holds(correction)):
            return False
        heading = [title] if title and title not in self.lines else []
        if not (text := line(record, min(most, self.left - sum(tokens_in(f"{h}\n") for h in heading)), self._zone)):
            return False
        place = len(self.lines) if at is None else at
        self.lines[place:place] = [*heading, text]
        self.left -= sum(tokens_in(f"{part}\n") for part in (*heading, text))
        self._ids.add(record.id)
        self._wordings.add(wording)
        return True

    def text(self) -> str:
        return "\n".join(self.lines)


def _flat(label: str) -> str:
    """The end of a path or of a trail of headings tells most."""
    flat = " ".join(label.split())
    return flat if len(flat) <= 2 * _LABEL else f"…{flat[-2 * _LABEL :]}"
