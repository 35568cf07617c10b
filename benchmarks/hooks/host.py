"""Plays a client: each event goes through `stet-hook`, as a process, on a scratch home."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from stet import hooks


@dataclass(frozen=True)
class Host:
    home: str

    @property
    def store(self) -> Path:
        return Path(self.home, "memory.db")

    def told(self, client: str, project: str, event: str, session: str, **fields: str) -> str:
        command = [sys.executable, "-m", "stet.hooks", client, "--home", self.home, "--project", project]
        payload = json.dumps({"hook_event_name": event, "session_id": session, **fields}).encode()
        environment = {name: value for name, value in os.environ.items() if not name.startswith("STET_")}
        answer = subprocess.check_output(command, input=payload, env=environment)
        return json.loads(answer)["hookSpecificOutput"]["additionalContext"] if answer else ""

    def converse(self, project: str, prompt: str, reply: str) -> None:
        """A conversation of one turn in Claude Code, with its transcript."""
        session, id = str(uuid4()), str(uuid4())
        transcript = Path(self.home, f"{session}.jsonl")
        known = {"transcript_path": str(transcript), "prompt_id": id}
        self.told("claude-code", project, "UserPromptSubmit", session, prompt=prompt, **known)
        with transcript.open("w") as file:
            for role, text in (("user", prompt), ("assistant", reply)):
                stamps = {"sessionId": session, "uuid": str(uuid4()), "timestamp": datetime.now(UTC).isoformat()}
                message = {"content": [{"type": "text", "text": text}]}
                print(json.dumps({"type": role, "promptId": id, "message": message, **stamps}), file=file)
        self.told("claude-code", project, "Stop", session, last_assistant_message=reply, **known)


@contextmanager
def scratch() -> Iterator[Host]:
    with tempfile.TemporaryDirectory() as home:
        try:
            yield (host := Host(home))
        finally:
            hooks.stop(home, str(host.store))
