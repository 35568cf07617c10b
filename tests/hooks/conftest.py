import json
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

import pytest

from stet import config
from stet.hooks.handler import HookHandler
from stet.hooks.hook_socket import HookSocket


class Host:
    """Plays a client against the warm process's own code, without the processes."""

    def __init__(self, mem, db, folder):
        self._mem, self._db, self.folder, self.project = mem, db, folder, "apollo"
        self.restart()

    def restart(self):
        self.handler = HookHandler(HookSocket(db=str(self._db)), self._mem)
        self.handler._loaded.wait()  # a hook waits only so long for the model, and then answers by keyword

    def __call__(self, event, session="s1", client="claude-code", stores=True, **fields):
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(self.folder), **fields}
        sent = []
        self.handler.serve("\0".join([client, self.project, "", "/", json.dumps(payload)]).encode(), sent.append)
        assert not stores or self.handler.drain()
        return json.loads(sent[0]) if sent[0] else {}

    def told(self, event, *arguments, **fields):
        answer = self(event, *arguments, **fields)
        return answer.get("additional_context") or answer.get("hookSpecificOutput", {}).get("additionalContext", "")

    def ask(self, prompt, session="s1", **fields):
        return self.told("UserPromptSubmit", session, prompt=prompt, **fields)

    def run(self, event, command, *arguments, **fields):
        return self(event, *arguments, tool_name="Bash", tool_input={"command": command}, **fields)

    def transcript(self, session):
        return str(self.folder / f"{session}.jsonl")

    def write(self, session, *rows):
        """Add lines to a transcript of Claude Code's."""
        with Path(self.transcript(session)).open("a") as file:
            for row in rows:
                stamps = {"sessionId": session, "uuid": str(uuid4()), "timestamp": datetime.now(UTC).isoformat()}
                print(json.dumps(stamps | row), file=file)

    def exchange(self, session, prompt, reply, *others):
        """One turn of Claude Code. Returns what was injected."""
        transcript, id = self.transcript(session), str(uuid4())
        told = self.ask(prompt, session, prompt_id=id, transcript_path=transcript, stores=False)
        self.write(
            session,
            {"type": "user", "promptId": id, "message": {"content": prompt}},
            {"type": "attachment", "attachment": {"type": "hook_additional_context", "content": [told]}},
            *others,
            {"type": "assistant", "message": {"content": [{"type": "text", "text": reply}]}},
        )
        self("Stop", session, transcript_path=transcript, last_assistant_message=reply)
        return told


def typed(text, **more):
    return {"type": "user", "message": {"content": text}, **more}


def replied(text, **more):
    return {"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}, **more}


def used(id, tool, error=None, **given):
    """The two lines in which Claude Code calls a tool and gets its result."""
    result = {"type": "tool_result", "tool_use_id": id, "content": error or "", "is_error": error is not None}
    return (
        {"type": "assistant", "message": {"content": [{"type": "tool_use", "id": id, "name": tool, "input": given}]}},
        {"type": "user", "toolUseResult": {}, "message": {"content": [result]}},
    )


@pytest.fixture
def log():
    file = config.home() / "hooks.log"
    return lambda: file.read_text() if file.exists() else ""


@pytest.fixture
def host(mem, db, tmp_path, log):
    (folder := tmp_path / "apollo").mkdir()
    yield Host(mem, db, folder)
    assert not log()
