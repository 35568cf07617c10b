"""Reads the conversations in the data exports of ChatGPT and Claude.ai."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import PurePosixPath
from typing import Any

from stet.errors import InvalidInputError
from stet.ingest.front_matter import front_matter
from stet.ingest.pictures import PICTURES
from stet.ingest.readers import columns
from stet.ingest.readers.rules import rules_in
from stet.ingest.source_records import (
    HARNESS,
    TOOLS,
    Fault,
    Omission,
    ReadResult,
    Row,
    SourceRecord,
    attachments_in,
    inner,
    label,
    parts_of,
)
from stet.ingest.times import moment
from stet.model.records import Role
from stet.text.host_markup import unwrapped
from stet.text.secrets import cleaned

ABANDONED = Omission("turns that were edited or retried")
_WIDGET = re.compile("( ?)\ue200([^\ue200\ue201]*)\ue201|[\ue203\ue204\ue206]|【[\\d:]+†[^【】]*】")


def chatgpt(row: Row) -> Iterator[ReadResult]:
    """Yield the turns of one ChatGPT conversation, along the branch that was kept."""
    mapping = row.get("mapping")
    if not isinstance(mapping, dict):
        yield Omission("conversations with no messages")
        return
    nodes = {id: node for id, node in mapping.items() if isinstance(node, dict)}
    shared = _conversation(row.get("conversation_id") or row.get("id"), row.get("title"), "chatgpt")
    kept, at = _branch(nodes, "parent", label(row.get("current_node"))), moment(row.get("create_time"))
    yield from (ABANDONED for id, node in nodes.items() if id not in kept and node.get("message"))
    for id, message in ((id, node["message"]) for id, node in kept.items() if isinstance(node.get("message"), dict)):
        role, sort = inner(message, "author", "role"), inner(message, "content", "content_type") or "text"
        is_hidden = inner(message, "metadata", "is_visually_hidden_from_conversation")
        is_spoken = message.get("recipient") in ("all", None) and sort in ("text", "multimodal_text")
        if role == "system" or is_hidden or str(sort).endswith("_editable_context"):
            yield HARNESS
        elif role not in ("user", "assistant") or not is_spoken:
            yield TOOLS
        else:
            yield from [PICTURES] * attachments_in(inner(message, "content", "parts"))
            parts = [_WIDGET.sub(_as_words, part) for part in parts_of(inner(message, "content", "parts"))]
            turn = _turn(shared, role, parts, id, message.get("create_time") or at)
            yield turn
            at = turn.at if isinstance(turn, SourceRecord) else at


def _as_words(widget: re.Match[str]) -> str:
    """Return the words of one of ChatGPT's widgets.

    Links and names are part of the sentence, and citations and pictures are not.
    """
    sort, _, rest = (widget[2] or "").partition("\ue202")
    words = rest.partition("\ue202")[0] if sort in ("entity", "product_entity", "url", "video") else ""
    with suppress(ValueError, IndexError, RecursionError):
        words = str(json.loads(words)[1]) if words.startswith("[") else words
    return widget[1] + words if words else ""


def claude_ai(row: Row) -> Iterator[ReadResult]:
    """Yield the records in one row of a Claude.ai export: a conversation, a project, or the account's memories."""
    if "chat_messages" not in row:
        yield from _kept_by_claude(row)
        return
    messages = row["chat_messages"] or []
    if not isinstance(messages, list):
        raise InvalidInputError("The conversation's `chat_messages` is not a list. Export it again.")
    shared = _conversation(row.get("uuid"), row.get("name"), "claude-ai")
    nodes = {label(m.get("uuid")) or f"#{n}": m for n, m in enumerate(messages, 1) if isinstance(m, dict)}
    is_tree = all(node.get("parent_message_uuid") for node in [*nodes.values()][1:])
    kept = _branch(nodes, "parent_message_uuid", label(row.get("current_leaf_message_uuid"))) if is_tree else nodes
    yield from [ABANDONED] * (len(nodes) - len(kept))
    for id, message in kept.items():
        role: Role = "user" if message.get("sender") == "human" else "assistant"
        parts = parts_of(message.get("content") or message.get("text"))
        for attached in (message.get("attachments"), message.get("files")):
            if isinstance(attached, list):
                yield from [PICTURES] * len(attached)
        yield _turn(shared, role, parts, id, message.get("created_at") or row.get("created_at"))


def _kept_by_claude(row: Row) -> Iterator[ReadResult]:
    """Yield the statements in a project's instructions, or in the account's memories."""
    at, name = moment(row.get("updated_at") or row.get("created_at")), label(row.get("name"))
    projects, files = row.get("project_memories"), row.get("memory_files")
    for text in (row.get("prompt_template"), row.get("conversations_memory")):
        yield from (replace(item, tags=columns.labels_of([name])) for item in _statements(text, at, name))
    if isinstance(projects, dict):
        for id, text in projects.items():
            yield from _statements(text, at, f"Project {id[:8]}")
    if isinstance(files, list):
        for file in files:
            yield from _memory_file(file, at)
    if isinstance(row.get("docs"), list):
        yield from [Omission("projects' documents")] * len(row["docs"])


def _memory_file(file: Any, at: datetime | None) -> Iterator[SourceRecord]:
    """Yield the statements of one of Claude's files. Only its name says whom or what they are about."""
    text, path = inner(file, "content"), PurePosixPath(label(inner(file, "path")) or "")
    if not isinstance(text, str):
        return
    settings = front_matter(text)
    name = next(iter(settings.listed("name")), path.stem)
    at = moment(file.get("updated_at") or file.get("created_at")) or settings.date or at
    subjects = columns.labels_of([name]) if path.parent.name == "people" else ()
    body = "\n".join(text.split("\n")[settings.length :])
    yield from (replace(item, subjects=subjects) for item in _statements(body, at, name))


def _statements(text: Any, at: datetime | None, title: str | None) -> Iterator[SourceRecord]:
    kept, masked = cleaned(text if isinstance(text, str) else "")
    for rule in rules_in(kept):
        heading = " > ".join(dict.fromkeys(filter(None, (title, rule.heading)))) or None
        yield replace(rule, at=at, heading=heading, lines=None, masked=masked)


def _branch(nodes: dict[str, Row], parent: str, last: str | None) -> dict[str, Row]:
    """Return the nodes on the way from the root to the last turn. The rest of the tree was edited or retried away."""
    if last not in nodes:
        parents = {label(node.get(parent)) for node in nodes.values()}
        last = next((id for id in reversed(nodes) if id not in parents), None)
    way: dict[str, Row] = {}
    while last is not None and last in nodes and last not in way:
        way[last] = nodes[last]
        last = label(nodes[last].get(parent))
    return dict(reversed(way.items()))


def _conversation(id: Any, title: Any, client: str) -> SourceRecord:
    return SourceRecord(
        text="", conversation=label(id) or label(title), tags=(client,), meta=columns.extras({"title": title})
    )


def _turn(shared: SourceRecord, role: Role, parts: list[str], ref: str, at: Any) -> ReadResult:
    if not (text := unwrapped(*parts)):
        return HARNESS if any(parts) else Omission("turns with no text")
    try:
        return replace(shared, text=text, role=role, ref=ref, at=moment(at))
    except InvalidInputError as error:
        return Fault(None, str(error))
