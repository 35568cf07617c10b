"""A scratch home and repository in which the real clients run. Use it only under `.ci/isolated`."""

import json
import os
import signal
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from model import HANG, Call, Model, scripted


@dataclass(frozen=True)
class Turn:
    requests: list[dict]
    """What reached the model."""
    output: str

    @property
    def sent(self) -> str:
        """The last request, which holds the whole conversation."""
        return json.dumps(self.requests[-1], ensure_ascii=False)


@dataclass(frozen=True)
class Chat:
    client: subprocess.Popen
    model: Model

    def say(self, prompt: str, *, until_requests: int) -> None:
        print(json.dumps({"type": "user", "message": {"role": "user", "content": prompt}}), file=self.client.stdin)
        self.client.stdin.flush()
        self.model.await_requests(until_requests)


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
        with subprocess.Popen(
            list(map(str, command)),
            cwd=self.repository,
            env=self.environment | environment,
            text=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as self._running:
            try:
                output = self._running.communicate(timeout=240)[0]
            finally:
                self._running.kill()
        assert self._running.returncode == 0, f"{command} left with {self._running.returncode}:\n{output}"
        return output

    def stet(self, *arguments: object, **environment: str) -> str:
        return self.run(Path(sys.executable).with_name("stet"), *arguments, **environment)

    def ask(self, client: str, prompt: str, *steps: str | Call, flags: tuple[str, ...] = ()) -> Turn:
        """One headless turn, in a new conversation unless the flags say otherwise, with the model taking the steps."""
        with scripted(*steps) as model:
            start = getattr(self, f"_{client.removesuffix('-code')}")
            return Turn(model.requests, start(model.url, prompt, flags))

    def ask_and_kill(self, client: str, prompt: str, *steps: str | Call) -> None:
        """A turn in which the client is killed while it waits for the model, after the last step."""
        with scripted(*steps, HANG) as model, ThreadPoolExecutor() as pool:
            pool.submit(getattr(self, f"_{client.removesuffix('-code')}"), model.url, prompt, ())
            try:
                model.await_requests(len(steps) + 1)
                time.sleep(1)  # a client writes its transcript in the background
            finally:
                os.killpg(self._running.pid, signal.SIGKILL)

    @contextmanager
    def chatting(self, *steps: str | Call) -> Iterator[Chat]:
        """Claude Code, kept open for several prompts."""
        streaming = "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"
        with scripted(*steps) as model:
            environment = self.environment | {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "none"}
            with subprocess.Popen(
                ["claude", "-p", *streaming, "--permission-mode", "default", "--allowedTools", "Bash"],
                cwd=self.repository,
                env=environment,
                text=True,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
            ) as client:
                yield Chat(client, model)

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
        return self.run("copilot", "-p", prompt, "--allow-all-tools", *flags, **provider)

    def _opencode(self, url: str, prompt: str, flags: tuple[str, ...]) -> str:
        provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{url}/v1"}, "models": {"model": {}}}
        settings = {"provider": {"scripted": provider}, "model": "scripted/model", "permission": "allow"}
        offline = {"OPENCODE_DISABLE_MODELS_FETCH": "1", "npm_config_offline": "true", "npm_config_fetch_retries": "0"}
        # It puts quotes around an argument that has a space.
        return self.run(
            "opencode", "run", *flags, *prompt.split(), OPENCODE_CONFIG_CONTENT=json.dumps(settings), **offline
        )

    def _openclaw(self, url: str, prompt: str, flags: tuple[str, ...]) -> str:
        models = [{"id": "model", "name": "model", "contextWindow": 200_000}]
        provider = {"baseUrl": f"{url}/v1", "apiKey": "none", "api": "openai-completions", "models": models}
        settings = json.loads((self.home / ".openclaw/openclaw.json").read_text())
        settings["models"] = {"providers": {"scripted": provider}}
        settings["agents"] = {
            "defaults": {"model": "scripted/model", "workspace": str(self.repository), "skipBootstrap": True}
        }
        self.write(".openclaw/openclaw.json", settings)
        session = flags or ("--session-id", str(uuid.uuid4()))
        return self.run("openclaw", "agent", "--local", *session, "--message", prompt)


def edit(client: str, file: Path) -> Call:
    """The step in which a client's model writes a new file."""
    if client == "codex":
        return Call("apply_patch", f"*** Begin Patch\n*** Add File: {file.name}\n+x = 1\n*** End Patch\n")
    return Call("Write" if client == "claude-code" else "write_file", {"file_path": str(file), "content": "x = 1\n"})


def shell(client: str, command: str) -> Call:
    """The step in which a client's model runs a command."""
    if client in ("copilot", "opencode"):
        return Call("bash", {"command": command, "description": "A step"})
    name, key = {
        "claude-code": ("Bash", "command"),
        "codex": ("exec_command", "cmd"),
        "openclaw": ("exec", "command"),
    }.get(client, ("run_shell_command", "command"))
    return Call(name, {key: command})
