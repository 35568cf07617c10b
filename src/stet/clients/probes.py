"""Tries each piece of Stet for real. A probe returns what it saw, or raises an error with a cause and a remedy."""

import json
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import stet
from stet import config
from stet.clients.launch import CALL
from stet.errors import ModelError, StetError
from stet.hooks.events import PROBE
from stet.memory import is_a_server

_PATIENCE = 60  # seconds
_REWIRE = "Run `stet init` to wire it again."
_PASSED_ON = ("HOME", "PATH", "LANG", "TMPDIR", "USERPROFILE", "SYSTEMROOT")  # all that the stingiest clients give
_STATEMENTS = ("Releases go out on Tuesdays", "The staging database is db-7", "Invoices are kept for ten years")
_HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "stet-doctor", "version": "1"}}


def recall(mem: "stet.Memory") -> str:
    """Try a recall, fetching the store's model if need be, and return what was seen.

    Trial memories go into a scratch store, never into the user's.
    """
    settings, overview = config.load(), mem.upkeep.status()
    embedder = overview.embedder
    if degraded := mem.recall("Is anything stored?", limit=1).degraded:
        raise ModelError(degraded)
    if is_a_server(overview.store):
        return "the server answered"
    with (
        tempfile.TemporaryDirectory() as folder,
        stet.open(Path(folder, "proof.db"), embedder=settings.embedder or embedder) as scratch,
    ):
        _, wanted, _ = (scratch.remember(text).id for text in _STATEMENTS)
        started = time.perf_counter()
        hits = scratch.recall("Which database does staging use?", limit=1)
        took = time.perf_counter() - started
    if hits.degraded or [hit.id for hit in hits] != [wanted]:
        raise ModelError(hits.degraded or f"{embedder} did not find a trial memory. Choose another: `stet reindex -h`.")
    return f"a trial memory was found in {took * 1000:.0f} ms, with the embedder {embedder}"


def judge(mem: "stet.Memory") -> str | None:
    """Fetch the judge of corrections, if this store uses one here. Return what is wrong, or `None`."""
    overview, name = mem.upkeep.status(), mem.upkeep.policy().judge
    if is_a_server(overview.store) or "none" in (name, name or overview.embedder):
        return None
    with tempfile.TemporaryDirectory() as folder, stet.open(Path(folder, "proof.db")) as scratch:
        try:
            scratch.upkeep.policy(judge=name or "default")
        except ModelError as error:
            return f"Only the plain rules will look for corrections. {error}"
    return None


def server(words: Sequence[str], environment: Mapping[str, str], secrets: Sequence[str]) -> str:
    """Start the MCP server as a client would, list its tools and call one. Return what was seen."""
    given = {name: os.environ[name] for name in (*_PASSED_ON, *secrets) if name in os.environ}
    given |= {name: str(value) for name, value in environment.items()}
    pipe = subprocess.PIPE
    with tempfile.TemporaryFile() as errors:
        try:
            process = subprocess.Popen(list(map(str, words)), stdin=pipe, stdout=pipe, stderr=errors, env=given)
        except OSError as error:
            raise StetError(f"{words[0]} cannot be started ({error.strerror}). {_REWIRE}") from None
        watchdog = threading.Timer(_PATIENCE, process.kill)
        watchdog.start()
        try:
            with suppress(OSError, ValueError, LookupError, TypeError), process:
                _request(process, "initialize", _HELLO)
                _send(process.stdin, {"method": "notifications/initialized"})
                tools = _request(process, "tools/list", {})["tools"]
                answer = _request(process, "tools/call", {"name": "recall", "arguments": {"query": "anything"}})
                if answer and not answer.get("isError"):
                    return f"it answered, with {len(tools)} tools"
        finally:
            watchdog.cancel()
        errors.seek(0)
        raise StetError(_complaint(errors.read()) or "It did not answer a recall. Run `stet mcp` to see why.")


def hook(command: str | tuple[str, ...]) -> str:
    """Run a hook as its client would: a line through a shell, and words without one."""
    if isinstance(command, str) and command.startswith(CALL):
        command = ("powershell", "-NoProfile", "-NonInteractive", "-Command", command)
    is_line = isinstance(command, str)
    payload = json.dumps({"hook_event_name": PROBE, "cwd": str(Path.cwd())}).encode()
    try:
        done = subprocess.run(
            command, shell=is_line, input=payload, capture_output=True, timeout=_PATIENCE, check=False
        )
    except OSError as error:
        raise StetError(f"It cannot be run ({error.strerror}). {_REWIRE}") from None
    except subprocess.TimeoutExpired:
        raise StetError(f"It gave no answer in {_PATIENCE} s. See hooks.log in Stet's home.") from None
    if done.returncode:
        raise StetError(_complaint(done.stderr) or f"It cannot be run (status {done.returncode}). {_REWIRE}")
    try:
        report = json.loads(done.stdout)
        problem, version = report["problem"], report["stet"]
    except (ValueError, LookupError, TypeError):
        raise StetError("It gave no answer. See why in hooks.log, in Stet's home.") from None
    if problem or version != stet.__version__:
        raise StetError(problem or f"It is that of Stet {version}, and this is {stet.__version__}. {_REWIRE}")
    return "it answered"


def _request(process: "subprocess.Popen[bytes]", method: str, parameters: Mapping[str, Any]) -> Any:
    _send(process.stdin, {"id": method, "method": method, "params": parameters})
    replies = map(json.loads, process.stdout or ())
    return next((reply["result"] for reply in replies if reply.get("id") == method), None)


def _send(stream: IO[bytes] | None, message: Mapping[str, Any]) -> None:
    assert stream is not None
    stream.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
    stream.flush()


def _complaint(errors: bytes) -> str | None:
    """Return Stet's own one-line error from a process's output, if there is one. Other lines could hold anything."""
    lines = errors.decode(errors="replace").splitlines()
    return next((line.removeprefix("stet: ") for line in lines if line.startswith("stet: ")), None)
