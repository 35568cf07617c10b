"""Read the replies of Copilot CLI and VS Code, which tell them only to their transcripts."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path

from stet.errors import InvalidInputError
from stet.hooks.payloads import text_in
from stet.ingest.files import open_bytes
from stet.ingest.source_records import SourceRecord, inner
from stet.text.host_markup import unwrapped

_TAIL = 8_000_000  # bytes
_READINGS, _PAUSE = 20, 0.05  # of a transcript that lacks the final reply; seconds between them


def latest_replies(transcript: Path) -> list[SourceRecord]:
    """Return what the agent has said since the last prompt, without what its subagents said.

    Copilot may run the hook before it has written the final reply, so this waits for that, for about a second at most.
    """
    for _ in range(_READINGS):
        replies = _written_replies(transcript)
        if replies and not replies[-1].meta:
            break
        time.sleep(_PAUSE)
    return replies


def _written_replies(transcript: Path) -> list[SourceRecord]:
    """Return the replies since the last prompt that are in the transcript by now."""
    replies: list[SourceRecord] = []
    for event in _messages(transcript):
        data = inner(event, "data")
        if inner(event, "agentId") or inner(data, "parentToolCallId"):
            continue
        if inner(event, "type") == "user.message":
            replies = []
        elif inner(event, "type") == "assistant.message" and (text := unwrapped(text_in(data, "content"))):
            meta = {"narration": True} if inner(data, "toolRequests") else None
            replies.append(
                SourceRecord(text=text, role="assistant", ref=text_in(data, "messageId")[:200] or None, meta=meta)
            )
    return replies


def _messages(transcript: Path) -> list[object]:
    events = []
    with suppress(InvalidInputError, OSError), open_bytes(transcript) as file:
        file.seek(max(file.seek(0, os.SEEK_END) - _TAIL, 0))
        for line in file:
            if b'.message"' in line:
                with suppress(ValueError, RecursionError):  # the first and the last line may be cut
                    events.append(json.loads(line))
    return events
