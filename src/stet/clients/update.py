"""Upgrades Stet from where it came, with the tool that installed it. No registry is asked for Stet by name."""

import json
import shlex
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from packaging.requirements import Requirement

from stet.clients.launch import without_credentials
from stet.errors import NotFoundError, StetError

_NAME = "stet-memory"
_FOR_DEVELOPERS = ("test", "dev")
_MEND_HOOKS = """
from stet.clients.wiring import mend_hooks
for outcome in mend_hooks():
    print(f"{outcome.client}: {outcome.reason or 'its hooks were brought up to date.'}")
"""
_BY_HAND = "Install it again from its folder or its git URL."


def plan() -> list[list[str]]:
    """Return the commands that would upgrade this installation."""
    try:
        installed = metadata.distribution(_NAME)
        origin = json.loads(installed.read_text("direct_url.json") or "")
        url = urlsplit(origin["url"])
    except (metadata.PackageNotFoundError, ValueError, LookupError, TypeError):
        raise NotFoundError(f"Where this Stet came from was not recorded. {_BY_HAND}") from None
    local = Path(url2pathname(url.path)) if url.scheme == "file" else None
    if local and not local.exists():
        raise NotFoundError(f"Stet came from {local}, which is gone. {_BY_HAND}")
    pull = [["git", "-C", str(local), "pull", "--ff-only"]] if local and "dir_info" in origin and _tracks(local) else []
    found = _extras(installed)
    extras = f"[{','.join(found)}]" if found else ""
    is_editable = origin.get("dir_info", {}).get("editable")
    source = ["--editable", f"{local}{extras}"] if is_editable else [f"{_NAME}{extras} @ {_url(origin)}"]
    return pull + _installs(installed, source)


def run(commands: list[list[str]]) -> str:
    """Run the commands of an upgrade, and return the version that is then installed.

    What they print goes to standard error.
    """
    if absent := [program for program, *_ in commands if not shutil.which(program)]:
        raise NotFoundError(f"Stet was installed with {absent[0]}, which is not on the PATH. Put it there.")
    for command in commands:
        if subprocess.run(command, stdout=sys.stderr, check=False).returncode:
            raise StetError(f"This failed: {shown(command)}. Mend what it reports above, and try again.")
    subprocess.run([sys.executable, "-I", "-c", _MEND_HOOKS], stdout=sys.stderr, check=False)  # with the new code
    asked = [sys.executable, "-I", "-c", f"from importlib.metadata import version; print(version({_NAME!r}))"]
    return subprocess.run(asked, capture_output=True, text=True, check=False).stdout.strip()


def shown(command: list[str]) -> str:
    """Return a command as a line to show, without the credentials in its URLs."""
    return shlex.join(map(without_credentials, command))


def _installs(installed: metadata.Distribution, source: list[str]) -> list[list[str]]:
    """Return the commands that install Stet again, even at the same version, but no library that still fits."""
    if Path(sys.prefix, "uv-receipt.toml").exists():
        return [["uv", "tool", "upgrade", "--reinstall-package", _NAME, _NAME]]  # the receipt names the origin
    if Path(sys.prefix, "pipx_metadata.json").exists():
        pip = ["pipx", "runpip", Path(sys.prefix).name, "install"]
    elif (installed.read_text("INSTALLER") or "").strip() == "uv":
        return [["uv", "pip", "install", "--python", sys.executable, "--reinstall-package", _NAME, *source]]
    else:
        pip = [sys.executable, "-m", "pip", "install"]
    # pip keeps the wheel that it built from a folder with a hyphen in its name, and would install that again.
    pip.append("--no-cache-dir")
    return [[*pip, "--force-reinstall", "--no-deps", *source], [*pip, *source]]


def _url(origin: dict[str, Any]) -> str:
    url = origin["url"]
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}"
        if revision := vcs.get("requested_revision"):
            url += f"@{revision}"
    if folder := origin.get("subdirectory"):
        url += f"#subdirectory={folder}"
    return str(url)


def _extras(installed: metadata.Distribution) -> list[str]:
    """Return the installed extras. No installer records them, so they are those whose libraries are all there."""
    needs = [Requirement(text) for text in installed.requires or ()]
    return [
        extra
        for extra in installed.metadata.get_all("Provides-Extra") or ()
        if extra not in _FOR_DEVELOPERS
        and all(_is_met(need) for need in needs if need.marker and need.marker.evaluate({"extra": extra}))
    ]


def _is_met(need: Requirement) -> bool:
    try:
        return need.specifier.contains(metadata.version(need.name), prereleases=True)
    except metadata.PackageNotFoundError:
        return False


def _tracks(folder: Path) -> bool:
    """Return whether a folder is a git clone, on a branch that has an upstream."""
    if not ((folder / ".git").exists() and shutil.which("git")):
        return False
    asked = ["git", "-C", str(folder), "rev-parse", "@{upstream}"]
    return subprocess.run(asked, capture_output=True, check=False).returncode == 0
