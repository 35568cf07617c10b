"""A scratch home and repository in which the real clients run. Use it only under `.ci/isolated`."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from model import Call, scripted


@dataclass(frozen=True)
class Turn:
    requests: list[dict]
    """What reached the model."""
    output: str

    @property
    def sent(self) -> str:
        """The last request, which holds the whole conversation."""
        return json.dumps(self.requests[-1], ensure_ascii=False)


class Machine:
    def __init__(self, home: Path, tools: Path, **environment: str) -> None:
        self.home, self.repository = home, home / "apollo"
        self.environment = {
            "HOME": str(home),
            "PATH": os.pathsep.join([str(tools / "clients/bin"), str(tools / "node/bin"), "/usr/bin", "/bin"]),
            "LANG": "C.UTF-8",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            **environment,
        }
        if self.repository.exists():
            return
        self.repository.mkdir(parents=True)
        self.run("git", "init", "-q")
        self.write(".claude.json", {"projects": {str(self.repository): {"hasTrustDialogAccepted": True}}})
        self.write(".gemini/settings.json", {"security": {"auth": {"selectedType": "gemini-api-key"}}})
        (home / ".codex").mkdir()

    def write(self, name: str, value: dict) -> None:
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(json.dumps(value, indent=2))

    def run(self, *command: object, **environment: str) -> str:
        done = subprocess.run(
            list(map(str, command)), cwd=self.repository, env=self.environment | environment, timeout=240, text=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False,
        )  # fmt: skip
        assert done.returncode == 0, f"{command} left with {done.returncode}:\n{done.stdout}"
        return done.stdout

    def stet(self, *arguments: object, **environment: str) -> str:
        return self.run(Path(sys.executable).with_name("stet"), *arguments, **environment)

    def ask(self, client: str, prompt: str, *steps: str | Call, flags: tuple[str, ...] = ()) -> Turn:
        """One headless turn, in a new conversation unless the flags say otherwise, with the model taking the steps."""
        with scripted(*steps) as model:
            start = getattr(self, f"_{client.removesuffix('-code')}")
            return Turn(model.requests, start(model.url, prompt, flags))

    def _claude(self, url: str, prompt: str, flags: tuple[str, ...]) -> str:
        allowed = "--permission-mode", "default", "--allowedTools", "Bash,Read,Edit,Write,mcp__stet"
        return self.run("claude", "-p", prompt, *flags, *allowed, ANTHROPIC_BASE_URL=url, ANTHROPIC_API_KEY="none")

    def _codex(self, url: str, prompt: str, flags: tuple[str, ...]) -> str:
        provider = f'{{name = "scripted", base_url = "{url}/v1", wire_api = "responses", env_key = "MODEL_KEY"}}'
        settings = "-m", "gpt-5.5", "-c", "model_provider=scripted", "-c", f"model_providers.scripted={provider}"
        # A person approves hooks with /hooks. This flag is Codex's own way to run a test's hooks without one.
        trust = "--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access"
        return self.run("codex", "exec", *settings, *trust, *flags, prompt, MODEL_KEY="none")

    def _gemini(self, url: str, prompt: str, flags: tuple[str, ...]) -> str:
        command = "gemini", "-m", "gemini-2.5-flash", "--approval-mode", "yolo", *flags, "-p", prompt
        return self.run(*command, GOOGLE_GEMINI_BASE_URL=url, GEMINI_API_KEY="none")

    def _copilot(self, url: str, prompt: str, flags: tuple[str, ...]) -> str:
        provider = {"COPILOT_OFFLINE": "true", "COPILOT_PROVIDER_BASE_URL": f"{url}/v1", "COPILOT_MODEL": "gpt-4.1"}
        return self.run("copilot", "-p", prompt, *flags, **provider)


def shell(client: str, command: str) -> Call:
    """The step in which a client's model runs a command."""
    name, key = {"claude-code": ("Bash", "command"), "codex": ("exec_command", "cmd")}.get(
        client, ("run_shell_command", "command")
    )
    return Call(name, {key: command})
