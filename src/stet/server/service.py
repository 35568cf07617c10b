"""Installs `stet serve` as a service of the user's own, under systemd or launchd."""

import os
import plistlib
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from stet import config
from stet.errors import InvalidInputError, StetError

_MARK = "Written by `stet service install`"
_UNLOAD_CHECKS, _UNLOAD_PAUSE = 120, 0.25  # 30 seconds in all: the server may take 20 to finish its requests


@dataclass(frozen=True, kw_only=True)
class Service:
    """The state of the service, and where its file is."""

    manager: str
    file: str
    installed: bool
    running: bool


class Manager(Protocol):
    """The system's service manager."""

    name: str
    file: Path

    def definition(self, command: Sequence[str], environment: Mapping[str, str]) -> bytes:
        """Return the content of the service's file, for a command and its environment."""

    def start(self) -> None:
        """Start the service now, with its file as it is, and at each login."""

    def stop(self) -> None:
        """Stop the service."""

    def is_running(self) -> bool:
        """Return whether the service is running."""


class Systemd:
    """Manages the service as a user unit of systemd."""

    name, _UNIT = "systemd", "stet.service"

    def __init__(self) -> None:
        self.file = Path(config.variable("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd/user" / self._UNIT

    def definition(self, command: Sequence[str], environment: Mapping[str, str]) -> bytes:
        """Return the content of the unit file."""
        program, *arguments = command
        lines = [
            f"# {_MARK}.", "[Unit]", "Description=Stet, long-term memory for AI agents", "", "[Service]",
            f"ExecStart={' '.join([_quoted(program), *(_quoted(word).replace('$', '$$') for word in arguments)])}",
            *(f"Environment={_quoted(f'{name}={value}')}" for name, value in environment.items()),
            "Restart=on-failure", "RestartSec=5", "UMask=0077", "NoNewPrivileges=yes",
            "", "[Install]", "WantedBy=default.target", "",
        ]  # fmt: skip
        return os.fsencode("\n".join(lines))

    def start(self) -> None:
        """Reload systemd's units, then enable the service and restart it."""
        for words in (["daemon-reload"], ["enable", self._UNIT], ["restart", self._UNIT]):
            _require("systemctl", "--user", *words)

    def stop(self) -> None:
        """Stop the service, and disable it."""
        _run("systemctl", "--user", "disable", "--now", self._UNIT)

    def is_running(self) -> bool:
        """Return whether systemd reports the service as active."""
        return _run("systemctl", "--user", "is-active", self._UNIT).stdout.strip() == "active"


class Launchd:
    """Manages the service as a launch agent on macOS."""

    name, _LABEL = "launchd", "local.stet.serve"

    def __init__(self) -> None:
        self.file = Path.home() / "Library/LaunchAgents" / f"{self._LABEL}.plist"
        self._domain = f"gui/{os.getuid()}"

    def definition(self, command: Sequence[str], environment: Mapping[str, str]) -> bytes:
        """Return the content of the agent's property list."""
        return plistlib.dumps({
            "Label": self._LABEL, "Comment": _MARK, "ProgramArguments": list(command),
            "EnvironmentVariables": dict(environment), "RunAtLoad": True, "KeepAlive": {"SuccessfulExit": False},
            "Umask": 0o077, "StandardErrorPath": str(config.home().absolute() / "serve.log"),
        })  # fmt: skip

    def start(self) -> None:
        """Unload any earlier job, and load the agent's file."""
        self.stop()
        _require("launchctl", "bootstrap", self._domain, str(self.file))

    def stop(self) -> None:
        """Unload the job and wait until it is gone: `bootout` returns early, and `bootstrap` fails until then."""
        target = f"{self._domain}/{self._LABEL}"
        _run("launchctl", "bootout", target)
        for _ in range(_UNLOAD_CHECKS):
            if _run("launchctl", "print", target).returncode:
                return
            time.sleep(_UNLOAD_PAUSE)
        raise StetError("launchd is still stopping the old server. Run this again in a moment.")

    def is_running(self) -> bool:
        """Return whether launchd reports the job as running."""
        return "state = running" in _run("launchctl", "print", f"{self._domain}/{self._LABEL}").stdout


def manager() -> Manager:
    """Return this system's service manager, or raise `InvalidInputError` if it has neither."""
    if sys.platform not in ("linux", "darwin"):
        raise InvalidInputError("A service needs systemd or launchd. Here, have the system start `stet serve` itself.")
    return Launchd() if sys.platform == "darwin" else Systemd()


def definition(manager: Manager, store: str | None, arguments: Sequence[str]) -> bytes:
    """Return the service's file for a store and options.

    No secret goes into it: every program of the user's can read a service's environment.
    """
    environment = {"STET_HOME": str(config.home().absolute())}
    environment |= {name: value for name in ("STET_EMBEDDER", "HF_HOME") if (value := config.variable(name))}
    if store := store or config.variable("STET_DB"):
        if "://" in store:
            raise InvalidInputError(
                "A URL may hold a password, so a service takes it from `store` in config.toml alone."
            )
        environment["STET_DB"] = str(Path(store).expanduser().absolute())
    if config.variable("STET_KEY"):
        raise InvalidInputError("A service would need STET_KEY in a file. Run `stet serve` yourself for this store.")
    command = [sys.executable, "-P", "-m", "stet", "serve", *arguments]
    if not all(word.isprintable() for word in (*command, *environment.values())):
        raise InvalidInputError("A path or an option has a control character, which a service cannot take. Rename it.")
    return manager.definition(command, environment)


def install(manager: Manager, definition: bytes, *, start: bool) -> Service:
    """Write the service's file, start the service if asked to, and return its state."""
    _require_ours(manager.file)
    config.home().mkdir(mode=0o700, parents=True, exist_ok=True)
    manager.file.parent.mkdir(parents=True, exist_ok=True)
    manager.file.write_bytes(definition)
    if start:
        manager.start()
    return status(manager)


def uninstall(manager: Manager) -> Service:
    """Stop the service, remove its file, and return its state."""
    _require_ours(manager.file)
    if manager.file.exists():
        manager.stop()
        manager.file.unlink()
    return status(manager)


def status(manager: Manager) -> Service:
    """Return whether the service is installed, and whether it runs."""
    installed = manager.file.exists()
    return Service(
        manager=manager.name, file=str(manager.file), installed=installed, running=installed and manager.is_running()
    )


def _require_ours(file: Path) -> None:
    if file.exists() and _MARK.encode() not in file.read_bytes():
        raise InvalidInputError(f"{file} was not written by Stet, and is left alone. Move it aside first.")


def _quoted(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


def _run(*command: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", timeout=60, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(command, 1, "", getattr(error, "strerror", None) or "it did not answer")


def _require(*command: str) -> None:
    done = _run(*command)
    if done.returncode:
        raise StetError(
            f"The service is written but not started: `{' '.join(command)}` failed ({' '.join(done.stderr.split())}). "
            "Run this again in a login session, or run `stet serve` yourself."
        )
