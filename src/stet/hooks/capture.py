"""What is kept of each hook's payload."""

from datetime import UTC, datetime
from pathlib import Path

from stet.engine.spool import Fields
from stet.hooks import steps
from stet.hooks.keeper import statements_of
from stet.hooks.payloads import Call
from stet.ingest.transcripts import READERS

_MOST_FILES = 20
Failures = dict[int, dict[str, None]]
"""The files edited since each command failed, by the command's hash."""


def heard(call: Call, failures: Failures) -> Fields:
    """The fields of a `Capture`, or none if there is nothing to keep."""
    if call.moment == "prompt":
        return _of_prompt(call)
    if call.moment == "after tool" and (step := steps.step_of(call)) and "stet" not in step.programs:
        return {"turns": records} if (records := _of_step(call, step, failures)) else {}
    if call.moment not in ("reply", "end"):
        return {}
    if transcript := transcript_of(call):
        return {"transcript": str(transcript)}
    said = {"user": call.said("prompt"), "assistant": call.said("last_assistant_message", "prompt_response", "text")}
    return {"turns": turns} if (turns := [_turn(call, role, text) for role, text in said.items() if text]) else {}


def transcript_of(call: Call) -> Path | None:
    file = Path(call.folder, call.text("transcript_path"))
    return file if call.client in READERS and file.is_file() else None


def _of_prompt(call: Call) -> Fields:
    """The turn itself is stored now only if the transcript will know it again, and if it is not a mere question."""
    if not (text := call.said("prompt")):
        return {}
    ref = call.label("prompt_id", "turn_id", "generation_id")
    turn = _turn(call, "user", text) | ({"ref": ref} if ref else {})
    statements = statements_of(turn, call.client)
    comes_again = call.client == "gemini" or (call.client in READERS and call.text("transcript_path"))
    can_wait = comes_again and (not ref or (not statements and text.endswith(("?", "？"))))
    return {name: said for name, said in (("statements", statements), ("turns", [] if can_wait else [turn])) if said}


def _of_step(call: Call, step: steps.Step, failures: Failures) -> list[Fields]:
    """A file is noted once in a conversation, and so is each way in which a command fails. No content of a file is."""
    if step.verb == "read" or not (outcome := steps.outcome_of(call, step)):
        return []
    if step.verb != "run":
        files = [] if outcome.has_failed else [steps.shortened(file, 300) for file in step.files[:_MOST_FILES]]
        for edits in failures.values():
            edits |= dict.fromkeys(files)
        verb = "Deleted" if step.verb == "delete" else "Edited"
        return [_record(call, f"{verb} {file}", "event") for file in files]
    command = steps.shortened(step.command, 200)
    if outcome.has_failed:
        failures.setdefault(hash(command), {})
        return [_record(call, f"`{command}` failed{': ' * bool(outcome.error)}{outcome.error}", "bug")]
    if (fixes := failures.pop(hash(command), None)) is None:
        return []
    after = f", after edits to {', '.join(list(fixes)[-5:])}" if fixes else ""
    return [_record(call, f"`{command}` had failed, and passed{after}", "pattern" if fixes else "event")]


def _record(call: Call, text: str, kind: str) -> Fields:
    """With one `ref` for all, a record is known by its words. They have a thread of their own, beside the dialogue."""
    own = {"conversation": f"{call.conversation} tools", "ref": kind, "kind": kind, "provenance": "action"}
    return _turn(call, "tool", text) | own


def _turn(call: Call, role: str, text: str) -> Fields:
    tags = [call.client]
    return {"text": text, "role": role, "at": datetime.now(UTC), "conversation": call.conversation, "tags": tags}
