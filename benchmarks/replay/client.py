"""Plays Claude Code: it writes transcripts and fires hooks, on a scratch home and a clock of its own."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from unittest.mock import patch

import time_machine

import stet
from stet.hooks.handler import HookHandler
from stet.hooks.hook_socket import HookSocket

Row = dict[str, Any]
"""A prompt, a reply or a tool call, with its `id`, `conversation`, `at`, `branch`, `role` and `text`."""


class Client:
    """Hooks are answered in this process, by the handler that the warm process runs."""

    def __init__(self, folder: Path, clock: time_machine.Traveller) -> None:
        self.repository, self.transcripts = folder / "repository", folder / "transcripts"
        self.transcripts.mkdir(parents=True)
        self.repository.mkdir()
        self._log = folder / "hooks.jsonl"
        self._clock, self._branch = clock, "main"
        self._git("init", "-q", "-b", "main")
        self._git("commit", "-q", "--allow-empty", "-m", "Begin")
        self._handler = HookHandler(HookSocket())

    def move_to(self, moment: datetime, branch: str | None = None) -> None:
        """Put the clock forward, and check a branch out."""
        if moment > datetime.now(UTC):
            self._clock.move_to(moment)
        if branch and branch not in ("HEAD", self._branch):
            self._git("checkout", "-q", "-B", branch, check=False)
            self._branch = branch

    def fire(self, event: str, conversation: str, **fields: object) -> str:
        """Fire a hook, let what it captured be stored, and return what it injected."""
        told = self._answer(event, conversation, fields)
        self._handler.drain()
        return told

    def submit(self, row: Row) -> str:
        """Type a prompt, and return what was injected. The transcript gets it only after the hook has answered."""
        told = self._answer("UserPromptSubmit", row["conversation"], {"prompt": row["text"], "prompt_id": row["id"]})
        self.record(row)
        self._handler.drain()
        return told

    def _answer(self, event: str, conversation: str, fields: Row) -> str:
        payload = {"hook_event_name": event, "session_id": conversation, "cwd": str(self.repository), **fields}
        payload["transcript_path"] = str(self._transcript(conversation))
        request = "\0".join(["claude-code", "", "", str(self.repository), json.dumps(payload)])
        answers: list[bytes] = []
        self._handler.serve(request.encode(), answers.append)
        told = json.loads(answers[0] or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")
        with self._log.open("a") as log:
            print(json.dumps({"event": event, "conversation": conversation, **fields, "told": told}), file=log)
        return told

    def record(self, row: Row) -> None:
        """Append a row to its conversation's transcript."""
        stamps = {"sessionId": row["conversation"], "timestamp": row["at"], "gitBranch": row["branch"]}
        with self._transcript(row["conversation"]).open("a") as file:
            for entry in self._entries(row):
                print(json.dumps({**stamps, "cwd": str(self.repository), **entry}), file=file)

    def memory(self) -> stet.Memory:
        """Open the store as a program in the repository would."""
        return stet.open(project=self.repository)

    def close(self) -> None:
        self._handler.close()

    def _entries(self, row: Row) -> list[Row]:
        if row["role"] == "user":
            return [_entry("user", row["id"], row["text"]) | {"promptId": row["id"]}]
        if row["role"] == "assistant":
            return [_entry("assistant", row["id"], [{"type": "text", "text": row["text"]}])]
        given = {"command": row["text"]} if row["tool"] == "Bash" else {"file_path": str(self.repository / row["text"])}
        use = {"type": "tool_use", "id": row["id"], "name": row["tool"], "input": given}
        result = {"type": "tool_result", "tool_use_id": row["id"], "content": row.get("error", "")}
        return [
            _entry("assistant", f"{row['id']}-use", [use]),
            _entry("user", row["id"], [result | {"is_error": "error" in row}]) | {"toolUseResult": {}},
        ]

    def _transcript(self, conversation: str) -> Path:
        return self.transcripts / f"{conversation}.jsonl"

    def _git(self, *arguments: str, check: bool = True) -> None:
        author = ["-c", "user.name=user", "-c", "user.email=user@example.com"]
        subprocess.run(["git", *author, *arguments], cwd=self.repository, check=check, capture_output=True)


@contextmanager
def client_in(folder: Path, start: datetime) -> Iterator[Client]:
    """Yield a client whose home, repository and transcripts are in a new folder."""
    settings = {name: value for name, value in os.environ.items() if not name.startswith("STET_")}
    with (
        patch.dict(os.environ, settings | {"STET_HOME": str(folder / "home")}, clear=True),
        time_machine.travel(start) as clock,
    ):
        client = Client(folder, clock)
        try:
            yield client
        finally:
            client.close()


def _entry(role: str, id: str, content: object) -> Row:
    return {"type": role, "uuid": id, "message": {"role": role, "content": content}}
