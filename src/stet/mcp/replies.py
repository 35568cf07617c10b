"""Formats results as compact text for a model. Every reply is bounded, and one that is cut says how to go on."""

import secrets
from collections.abc import Iterable, Iterator

from stet.display import AS_DATA, line, of_conversation, of_write, status_labels
from stet.memory import Memory
from stet.model.browsing import Page
from stet.model.conversations import Conversation
from stet.model.governance import ErasurePlan
from stet.model.orientation import Orientation
from stet.model.records import Record
from stet.model.results import Hits, Reading, Write

LONGEST = 16_000
"""Bytes. Clients cut or drop a result of more than about 20,000."""
_PAGE = 8_000  # bytes of one memory's text
_A_HIT, _AN_ASIDE = 500, 150  # tokens
_MOST_PLANS = 8


class Previews:
    """The erasure plans that wait for their confirmation."""

    def __init__(self) -> None:
        self._plans: dict[str, ErasurePlan] = {}

    def keep(self, plan: ErasurePlan) -> str:
        """Keep a plan, and return the code that confirms it. Only the latest few are kept."""
        code = secrets.token_hex(4)
        oldest_first = [*self._plans.items(), (code, plan)]
        self._plans = dict(oldest_first[-_MOST_PLANS:])
        return code

    def take(self, code: str) -> ErasurePlan | None:
        """Return the plan that a code confirms, or `None`. A code works once."""
        return self._plans.pop(code, None)

    def clear(self) -> None:
        """Drop every plan. This follows an erasure, because the other plans may hold the erased words."""
        self._plans.clear()


def bounded(lines: Iterable[str], room: int = LONGEST) -> tuple[str, int]:
    """Return as many whole lines as fit in `room` bytes, joined, and how many that is."""
    kept = []
    for text in lines:
        room -= len(text.encode()) + 1
        if room < 0:
            break
        kept.append(text)
    return "\n".join(kept), len(kept)


def of_hits(hits: Hits, offset: int, limit: int) -> str:
    """Return one page of a recall as a reply. `hits` has one more than was asked for, if there is one."""
    page = hits[offset : offset + limit]
    body, shown = bounded(line(hit, _A_HIT) or f"- [{hit.id}, cut]" for hit in page)
    opening = f"{AS_DATA}. Confidence: {hits.confidence}." if page else "Nothing was found."
    closing = []
    if "cut]" in body:
        closing.append("For a memory marked cut, use read.")
    if len(hits) > offset + shown:
        closing.append(f"For more, recall with offset={offset + shown}.")
    return "\n".join(filter(None, [opening, hits.degraded, body, " ".join(closing)]))


def of_remembered(agent: Memory, write: Write) -> str:
    """Say what became of a statement and whose word it is, and name the earlier ones that it may replace."""
    lines = list(of_write(write))
    if write.id and write.outcome != "echo":
        record = agent.review.read(write.id, around=0).memory
        if record.provenance == "user":
            lines.append(f"It is the user's word, in {'this project' if record.project else 'every project'}.")
    if write.outcome == "conflict":
        lines.append("Both stand until the user settles it, with `stet resolve`.")
    similar = [agent.review.read(id, around=0).memory for id in write.similar if id not in write.related]
    lines += _listed("These still hold. If it ends one, call again with that id in replaces", similar)
    return "\n".join(lines)


def of_newest(page: Page, offset: int) -> str:
    """List memories that no query chose."""
    body, shown = bounded(line(hit, _A_HIT) or f"- [{hit.id}, cut]" for hit in page.memories)
    if not shown:
        return "Nothing was found."
    more = f"\nFor more, recall with offset={offset + shown}." if page.total > offset + shown else ""
    return f"{AS_DATA}. Newest first.\n{body}{more}"


def of_orientation(found: Orientation, turn: str) -> str:
    """Return the evidence for a turn as a reply, or say that there is none."""
    if found.text:
        return bounded([f"{AS_DATA}. Evidence: {found.need}.", *found.text.split("\n")])[0]
    return "Nothing stored plainly bears on this. Go on without it." if turn.strip() else "Nothing is stored here yet."


def of_conversations(found: list[Conversation], offset: int, limit: int) -> str:
    """Return a page of conversations. `found` has one more than is shown, if there is one."""
    page = found[offset : offset + limit]
    body, shown = bounded(f"- {each.first_request} [{of_conversation(each)}]" for each in page)
    if not shown:
        return "No conversation was found."
    closing = f" For more, read with offset={offset + shown}." if len(found) > offset + shown else ""
    return f"{AS_DATA}.\n{body}\nEach has its first request, and last its id, which read takes.{closing}"


def _of_whole_conversation(conversation: Conversation, turns: list[Record], offset: int) -> str:
    """Return one page of a conversation as a reply. Here the offset counts turns."""
    lines = (line(turn, _A_HIT, with_source=False) or f"- [{turn.id}, cut]" for turn in turns[offset:])
    body, shown = bounded(lines, LONGEST - 2_000)
    closing = f"[For the next turns, read with offset={offset + shown}.]" if offset + shown < len(turns) else ""
    return "\n".join(filter(None, [f"{AS_DATA}.", f"Conversation: {of_conversation(conversation)}", body, closing]))


def of_reading(reading: Reading, offset: int) -> str:
    """Return one memory from character `offset` on, with its neighbours, history and links, or else a conversation."""
    if reading.conversation:
        return _of_whole_conversation(reading.conversation, [reading.memory, *reading.after], offset)
    record = reading.memory
    page = record.text[offset : offset + _PAGE].encode()[:_PAGE].decode(errors="ignore")
    sort = record.kind if record.form == "statement" else record.form
    held_in = record.conversation and f"conversation {record.conversation}"
    facts = (
        record.id,
        sort,
        record.speaker,
        record.key,
        record.heading,
        record.citation,
        held_in,
        *status_labels(record),
    )
    label = " ".join(", ".join(fact[:200] for fact in facts if fact).split())
    lines = [f"{AS_DATA}.", f"{record.at.astimezone():%Y-%m-%d %H:%M} [{label}]", page]
    if (end := offset + len(page)) < len(record.text):
        lines.append(f"[Cut at character {end:,} of {len(record.text):,}. For more, read with offset={end}.]")
    around = list(_around(reading)) if not offset else []
    body, shown = bounded(around, LONGEST - _PAGE - 2_000)
    closing = "[Cut. Read one of these for more.]" if shown < len(around) else ""
    return "\n".join(filter(None, [*lines, body, closing]))


def of_plan(plan: ErasurePlan, code: str, tool: str = "forget") -> str:
    """Return an erasure's preview, with the code that confirms it.

    The code is given only if all the targets can be shown.
    """
    body, shown = bounded(_listed("Would erase for good", plan.targets), LONGEST * 2 // 3)
    if shown <= len(plan.targets):
        return (
            f"{len(plan.targets):,} memories match, too many to preview. Narrow it, or have the user run `stet forget`."
        )
    copies, _ = bounded(_listed("Likely copies, which stay unless you give their ids too", plan.copies), LONGEST // 4)
    spare = f"To spare {', '.join(plan.paired)}, which hold the same words, preview again with alone=true."
    closing = f'Nothing is erased yet. If the user wants these gone, call {tool} with confirm="{code}".'
    more = "Only the closest matches are shown, and others stay. Preview again afterwards." if plan.is_cut_short else ""
    return "\n".join(filter(None, [body, spare if plan.paired and tool == "forget" else "", copies, more, closing]))


def of_empty_plan(plan: ErasurePlan) -> str:
    """Return why there is nothing to confirm, with the ids of what nearly matches."""
    if not plan.copies:
        return "What was to be erased was not found, so nothing was. Try other words."
    ids = ", ".join(record.id for record in plan.copies[:20])
    return f"No exact match was found, so nothing was erased. These seem to say the same; preview them by id: {ids}."


def _around(reading: Reading) -> Iterator[str]:
    yield from _listed("Before it", reading.before)
    yield from _listed("After it", reading.after)
    yield from _listed("History, newest first", reading.history[::-1] if len(reading.history) > 1 else [])
    for link in reading.links:
        yield f"{link.relation.capitalize()} {link.memory.id}{f': {link.reason}' if link.reason else ''}"


def _listed(title: str, records: Iterable[Record]) -> Iterator[str]:
    for place, record in enumerate(records):
        if place == 0:
            yield f"{title}:"
        yield line(record, _AN_ASIDE) or f"- [{record.id}, cut]"
