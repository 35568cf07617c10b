"""Decides what is stored of each hook's payload, and where its conversation belongs."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from stet.hooks import copilot, tool_calls
from stet.hooks.backlog import Backlog
from stet.hooks.payloads import HookCall, text_in
from stet.ingest.readers import transcripts
from stet.ingest.readers.work_log import WorkLog
from stet.ingest.repository import Repository
from stet.ingest.source_records import SourceRecord
from stet.model.captures import Capture, Fields, provenance_of
from stet.model.conversations import work_log_of
from stet.text.host_markup import unwrapped

_LONGEST_SPOOLED = 200_000  # characters. A hook would take too long to mask more, so the transcript brings it


def with_origin(call: HookCall, backlog: Backlog) -> HookCall:
    """Return the call with the place in which its conversation began, which is noted at the first hook."""
    has_id = call.conversation != call.client
    is_new = call.moment == "start" and call.text("source") == "startup"
    noted = backlog.spool.origin(call.conversation) if has_id and not is_new else None
    if noted:
        return replace(call, origin=noted[0], root=noted[1])
    began = transcripts.first_folder(call.transcript, call.client) if call.transcript and not is_new else None
    origin = root = began or call.folder
    if repository := Repository.enclosing(Path(origin)):
        # Under its git folder, a repository that is deleted later cannot pass for a folder that never had one.
        origin, root = str(repository.workspace), str(repository.root / ".git")
    if has_id:
        with suppress(OSError):
            backlog.spool.note_origin(call.conversation, origin, root)
    return replace(call, origin=origin, root=root)


def is_delegated(call: HookCall, delegated: set[int]) -> bool:
    """Tell whether a prompt is one that the model gave to a tool, and note those that it gives.

    A subagent's or a timer's prompt may come back with nothing to show that no person typed it.
    """
    if call.moment == "before tool" and (order := text_in(call.payload.get("tool_input"), "prompt")):
        delegated.add(hash(unwrapped(order)))
    return call.moment == "prompt" and hash(call.said("prompt")) in delegated


def heard(call: HookCall, work: WorkLog) -> Capture | None:
    """Return what is to be stored of a call, or None if there is nothing."""
    if call.moment == "after tool":
        records = _of_step(call, work)
        return capture_of(call, turns=records) if records else None
    if call.label("agent_id"):  # a subagent's prompt is a model's, and its transcript is not the conversation's
        return None
    if call.moment == "prompt":
        work.prompted()
        return _of_prompt(call)
    if call.moment not in ("reply", "end"):
        return None
    if call.transcript and call.transcript.is_file():
        return capture_of(call, transcript=str(call.transcript), branch=call.branch)
    if call.client == "copilot" and (path := call.text("transcript_path")):
        turns = [turn for item in copilot.latest_replies(Path(path)) for turn in _turns(call, item)]
        return capture_of(call, turns=turns) if turns else None
    reply = call.said("last_assistant_message", "prompt_response", "text")
    turn = SourceRecord(text=reply, role="assistant", ref=call.label("reply_id"))
    return capture_of(call, turns=_turns(call, turn)) if reply else None


def capture_of(call: HookCall, **what: object) -> Capture:
    """Return a capture with these fields, for the call's tenant, project and conversation."""
    whose = {"tenant": call.tenant, "project": call.project, "folder": call.project_folder}
    return Capture(**whose, client=call.client, conversation=call.conversation, **what)  # type: ignore[arg-type]


def _of_prompt(call: HookCall) -> Capture | None:
    """Return the capture of a prompt.

    It is stored after any earlier turns that its transcript has and the store lacks.
    """
    text = call.said("prompt") if call.text("source") in ("", "user", "sdk") else ""
    prompt = SourceRecord(text=text, role="user", ref=call.label("prompt_id", "turn_id", "generation_id"))
    if call.transcript:
        turns = _turns(call, prompt) if 0 < len(text) <= _LONGEST_SPOOLED else []
        return capture_of(call, turns=turns, transcript=str(call.transcript), branch=call.branch)
    return capture_of(call, turns=_turns(call, prompt)) if text else None


def _of_step(call: HookCall, work: WorkLog) -> list[Fields]:
    """Return the work log's turns for a finished command or edit."""
    step = tool_calls.tool_call_of(call)
    outcome = tool_calls.tool_result_of(call, step) if step and step.verb != "read" else None
    if not step or not outcome:
        return []
    if step.verb != "run":
        records = [] if outcome.code else work.edited(step.files, "Deleted" if step.verb == "delete" else "Edited")
    elif call.client == "gemini" and call.transcript and call.transcript.is_file():
        records = []  # its hooks give a command no id, by which the transcript's record of it would be known
    else:
        records = work.ran(call.label("tool_use_id"), step.command, outcome.code, outcome.output)
    log = work_log_of(call.conversation)
    return [turn for record in records for turn in _turns(call, replace(record, conversation=log))]


def _turns(call: HookCall, item: SourceRecord) -> list[Fields]:
    """Return a record as turns to store, with the time and the call's conversation, client, branch and worktree."""
    place = {name: value for name, value in (("branch", call.branch), ("worktree", call.worktree)) if value}
    placed = replace(
        item,
        at=datetime.now(UTC),
        conversation=item.conversation or call.conversation,
        tags=(call.client,),
        meta=(item.meta or {}) | place,
    )
    return [turn | provenance_of(turn) for turn in map(SourceRecord.fields, transcripts.pieces(placed))]
