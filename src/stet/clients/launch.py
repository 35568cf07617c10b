"""Builds the commands by which a client starts Stet, so that it reaches the same store in any environment."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from dataclasses import dataclass, replace
from pathlib import Path

from stet import config
from stet.errors import InvalidInputError, NotFoundError
from stet.model import checks

MARK = "STET_WIRED"
"""In a server's environment, it tells the entry that `stet init` wrote from one that a person did."""
_FOLDERS = ("STET_HOME", "HF_HOME", "HF_HUB_CACHE", "HF_ASSETS_CACHE", "XDG_CACHE_HOME")
_SECRETS = ("STET_KEY", "STET_TOKEN", "PGPASSWORD")
# Cursor takes `//` and `/*` for comments even within a string, and Gemini CLI fills in `$NAME` whatever its quoting.
_MISREAD = re.compile(r"(?<=/)(?=[/*])|(?<=\*)(?=/)|(?<=\$)(?=[\w{])")
# Status 2 blocks a step, and to Gemini CLI so does any but 0 and 1, such as a shell's 127 for a missing program.
_AROUND = {
    "claude-code": ("(", " || exit 1)"),  # Cursor runs these hooks too
    "cursor": ("(", " || exit 1)"),  # it appends the payload as a here-document, which must reach the hook
    "codex": ("", " || exit 1"),
    "gemini": ("", "; exit 0"),  # this is PowerShell too, and Gemini CLI still shows the error
    "copilot": ("", "; exit 0"),  # any other status denies the tool
}
_IN_POWERSHELL = ("gemini", "copilot")
"""On Windows, these run a hook in PowerShell."""
CALL = "& "
"""Without it, PowerShell takes a quoted program for a string."""
_HOOK_BY_PYTHON = ["-P", "-c", "from stet.hooks import main; main()"]
"""The options that make Python do what `stet-hook` does. With `-P`, no module comes from the project's folder."""
_PASSWORD = re.compile(r"://[^/]*:[^/]*@|^https?://[^/]*@|[?&]\w*(?:password|token|key)=", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Launch:
    """The home, store, project and tenant that wired commands are to use."""

    home: str | None = None
    """Like the others, `None` for the default."""
    db: str | None = None
    project: str | None = None
    tenant: str | None = None

    @classmethod
    def of(cls, db: str | None, project: str | None = None, tenant: str | None = None) -> "Launch":
        """Return the launch for a command's options and the present environment, with paths made absolute."""
        if (db := db or config.variable("STET_DB")) and "://" not in db:
            db = str(checks.path(db).absolute())
        return cls(config.variable("STET_HOME") and str(config.home().absolute()), db, project, tenant)

    @property
    def server(self) -> list[str]:
        """Return the command that starts the MCP server."""
        return [_program("stet"), "mcp", *self._options("db", "project", "tenant")]

    @property
    def environment(self) -> dict[str, str]:
        """Return the variables that a client must set for the MCP server."""
        folders = {name: str(checks.path(value).absolute()) for name in _FOLDERS if (value := config.variable(name))}
        embedder = config.variable("STET_EMBEDDER")
        if embedder and Path(embedder).is_dir():
            embedder = str(Path(embedder).absolute())
        return {MARK: "1", **folders, **({"STET_EMBEDDER": embedder} if embedder else {})}

    @property
    def secrets(self) -> list[str]:
        """Return the names of the variables that the store needs, and whose values no client's file may hold."""
        return [name for name in _SECRETS if config.variable(name)]

    def hook(self, client: str) -> str:
        """Return the line for a shell that runs the hook."""
        return safe_line(client, shlex.join(self.hook_words(client)))

    def hook_words(self, client: str) -> list[str]:
        """Return the hook's program and arguments. Paths have forward slashes, which no shell takes for escapes."""
        portable = replace(self, home=_with_slashes(self.home), db=_with_slashes(self.db))
        return [*_hook_program(), client, *portable._options("home", "db", "project", "tenant")]

    def check(self) -> None:
        """Raise `InvalidInputError` if the store's URL holds a password, which would be copied into clients' files."""
        if self.db and "://" in self.db and _PASSWORD.search(self.db):
            raise InvalidInputError(
                "The store's URL holds a password, which would be copied into each client's file. "
                f"Set it as `store` in {config.home() / 'config.toml'}, in place of --db or STET_DB."
            )

    def _options(self, *names: str) -> list[str]:
        return [word for name in names if (value := getattr(self, name)) for word in (f"--{name}", value)]


def is_windows() -> bool:
    """Return whether this is Windows."""
    return sys.platform == "win32"


def safe_line(client: str, line: str) -> str:
    """Return a hook's command in a form that cannot block its client, and that survives the client's reading of it."""
    words = shlex.split(line)
    if is_windows() and client not in _IN_POWERSHELL:
        return subprocess.list2cmdline(words).replace("://", ':/""/')
    if is_windows():
        line = CALL + " ".join(map(_quoted_for_powershell, words))
    elif shlex.join(words) == line:  # otherwise a person wrote it, and may rely on the shell to expand it
        line = " ".join(map(_quoted, words))
    before, after = _AROUND[client]
    return f"{before}{line}{after}"


def bare_line(line: str) -> str:
    """Return a hook's command without what `safe_line` put around it."""
    for before, after in _AROUND.values():
        if line.startswith(before) and line.endswith(after):
            return line.removeprefix(before).removesuffix(after)
    return line


def _quoted(word: str) -> str:
    """Quote a word for a shell, with an empty `''` between any two characters that a client would misread."""
    return "''".join(map(shlex.quote, _MISREAD.split(word)))


def _quoted_for_powershell(word: str) -> str:
    """Quote a word for PowerShell, which also ends a string at a curly quote."""
    return "'" + re.sub("['‘’‚‛]", lambda quote: quote[0] * 2, word) + "'"


def _with_slashes(location: str | None) -> str | None:
    return location.replace("\\", "/") if location and is_windows() else location


def without_credentials(text: str) -> str:
    """Return the text with the user, password and query removed from each URL in it."""
    return re.sub(r"(?<=://)(?:[^/\s]*@)?([^?\s]*)(?:\?\S*)?", r"\1", text)


def is_program(path: object, name: str) -> bool:
    """Return whether a path names this program, in any folder and with or without `.exe`."""
    return isinstance(path, str) and re.split(r"[/\\]", path)[-1].lower().removesuffix(".exe") == name


def hook_arguments(words: list[str]) -> list[str]:
    """Return the client and the options of a command that runs the hook, or nothing for any other command."""
    program, *rest = words
    if is_program(program, "stet-hook"):
        return rest
    return rest[len(_HOOK_BY_PYTHON) :] if rest[: len(_HOOK_BY_PYTHON)] == _HOOK_BY_PYTHON else []


def _hook_program() -> list[str]:
    """Return the words that start the hook.

    An older pip writes a `stet-hook` that imports `re`, which takes over half as long as starting Python. Then Python
    is run directly.
    """
    launcher = Path(_program("stet-hook"))
    if not is_windows() and b"import re" in launcher.read_bytes().splitlines():
        return [sys.executable, *_HOOK_BY_PYTHON]
    return [launcher.as_posix()]


def _program(name: str) -> str:
    """Return the absolute path of one of this installation's commands, which works in any folder and with any PATH."""
    folders = sysconfig.get_path("scripts"), sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user"))
    if found := shutil.which(name, path=os.pathsep.join(folders)) or shutil.which(name):
        return str(Path(found).absolute())
    raise NotFoundError(f"The command {name} is not installed. In Stet's folder, run: pip install '.[mcp]'")
