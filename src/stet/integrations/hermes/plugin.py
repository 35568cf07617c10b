"""Builds what `stet init` puts into Hermes: a plugin folder that loads this Stet, and names its libraries.

Hermes builds its environments itself, and `hermes memory setup stet` has it add those libraries. Only an older Hermes
that runs from a plain virtual environment gets them from here.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

import stet
from stet import config
from stet.encoders.failures import one_line, reason
from stet.errors import StetError

_PYTHON = "Scripts/python.exe" if os.name == "nt" else "bin/python"
_LAUNCHED = re.compile(r"""(?:^#!|exec'? +["']?)(/[^"'\n]*/bin)/(?:python|hermes)""", re.MULTILINE)
_SET_UP = "Run `hermes memory setup stet`, which installs the libraries that Stet needs."
_PATIENCE = 900  # seconds
_NOT_FOR_HERMES = ("packaging", "pathspec", "python-dateutil", "pyyaml", "rich", "tomlkit", "typer", "watchfiles")
"""Only the command line and the importers need these, so the versions that Hermes has of them do not matter."""

_LOADER = '''"""Stet as a MemoryProvider. `stet init` wrote this folder, and `stet uninstall` removes it."""

import os
import sys
from importlib import util

STET = {origin!r}
VARIABLES = {variables!r}

for name, value in VARIABLES.items():
    os.environ.setdefault(name, value)

# Without an origin it is a mere folder, such as the profile's store in the gateway's working directory.
if not getattr(util.find_spec("stet"), "origin", None):
    spec = util.spec_from_file_location("stet", STET)  # by its own path: the libraries beside it may not suit Hermes
    sys.modules["stet"] = util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["stet"])

from stet.integrations.hermes import register
'''

# Run by Hermes's interpreter, which has `packaging` for Hermes's own sake.
_SURVEY = """
import json, sys
from importlib.metadata import distributions
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name as name
held = {name(d.name): d.version for d in distributions() if d.name}
def lacks(wanted):
    version = held.get(name(wanted.name))
    is_met = version and wanted.specifier.contains(version, prereleases=True)
    return not is_met and (not wanted.marker or wanted.marker.evaluate())
print(json.dumps({"held": held, "missing": [text for text in sys.argv[1:] if lacks(Requirement(text))]}))
"""


def home() -> Path:
    """Return Hermes's home folder."""
    if given := config.variable("HERMES_HOME"):
        return Path(given).expanduser()
    local = config.variable("LOCALAPPDATA") if sys.platform == "win32" else None
    return Path(local, "hermes") if local else Path.home() / ".hermes"


def files(home: str | None = None, db: str | None = None) -> dict[str, str]:
    """Return the texts of the plugin's files, by name.

    They have Hermes install only other people's libraries, never Stet.
    """
    variables = {name: value for name, value in (("STET_HOME", home), ("STET_DB", db)) if value}
    loader = _LOADER.format(origin=stet.__file__, variables=variables)
    return {"__init__.py": loader, "plugin.yaml": manifest(metadata.requires("stet-memory") or ())}


def manifest(dependencies: Iterable[str]) -> str:
    """Return the text of `plugin.yaml`, with those of Stet's dependencies that the provider needs."""
    lines = [
        "name: stet",
        f"version: {json.dumps(stet.__version__)}",
        'description: "Stet: verbatim, local, correctable and erasable memory."',
        "pip_dependencies:",
        *(f"  - {json.dumps(requirement)}" for requirement in _needed(dependencies)),
    ]
    return "\n".join(lines) + "\n"


def prepare(*, dry_run: bool = False) -> list[str]:
    """Give a plain virtual environment the libraries that it lacks. Return what the user must know or do."""
    python = _plain_python()
    if python is None:
        return [_SET_UP]
    try:
        lacking = list(_survey(python)["missing"])
        if lacking and not dry_run:
            _install(python, lacking)
    except StetError as error:
        return [str(error)]
    if not lacking:
        return []
    return [f"Hermes's environment gets these, which stay after `stet uninstall`: {', '.join(lacking)}."]


def check() -> str:
    """Return what shows that Hermes can run the provider, or raise a `StetError` with the remedy."""
    if python := _plain_python():
        if lacking := _survey(python)["missing"]:
            raise StetError(f"Hermes's environment lacks {', '.join(lacking)}. {_SET_UP}")
        return "Hermes's environment has all that it needs"
    launcher = shutil.which("hermes")
    if launcher is None:
        raise StetError("Hermes was not found. Put `hermes` on the PATH, and run this again.")
    if not re.search(r"Status: +available", _run([launcher, "memory", "status"], "Check that `hermes` runs.")):
        raise StetError(f"Hermes cannot use it yet. {_SET_UP}")
    return "Hermes reports it as available"


def _install(python: str, requirements: list[str]) -> None:
    """Install libraries. Every package that is there stays at its version, so nothing of Hermes's can break."""
    uv = shutil.which("uv") or shutil.which("uv", path=home() / "bin")
    install = [uv, "pip", "install", "--python", python] if uv else [python, "-m", "pip", "install"]
    with tempfile.TemporaryDirectory() as folder:
        pins = "".join(f"{name}=={version}\n" for name, version in _survey(python)["held"].items())
        held = Path(folder, "held.txt")
        held.write_text(pins, encoding="utf-8")
        _run([*install, "--quiet", "--constraint", str(held), *requirements], _SET_UP)


def _needed(dependencies: Iterable[str]) -> list[str]:
    return [text for text in dependencies if "extra ==" not in text and not text.startswith(_NOT_FOR_HERMES)]


def _plain_python() -> str | None:
    """Return the Python of the virtual environment that Hermes runs from, or None if Hermes manages its own."""
    roots = home(), Path.home() / ".hermes"
    if any((root / "installs").is_dir() for root in roots):  # a `venv` beside it is left over from before
        return None
    if launcher := shutil.which("hermes"):  # a link, a script or a wrapper
        path = Path(launcher).resolve()
        with path.open(encoding="utf-8", errors="replace") as file:
            places = [folder.parent for folder in (*map(Path, _LAUNCHED.findall(file.read(2000))), path.parent)]
    else:
        places = [root / "hermes-agent" / "venv" for root in roots]
    found = (place for place in places if (place / "pyvenv.cfg").exists() and "installs" not in place.parts)
    return next((str(place / _PYTHON) for place in found if (place / _PYTHON).exists()), None)


def _survey(python: str) -> dict[str, dict[str, str]]:
    needed = _needed(metadata.requires("stet-memory") or ())
    survey: dict[str, dict[str, str]] = json.loads(_run([python, "-I", "-c", _SURVEY, *needed], _SET_UP))
    return survey


def _run(command: list[str], remedy: str) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=_PATIENCE, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise StetError(f"Hermes's environment cannot be used ({reason(error)}). {remedy}") from None
    if done.returncode:
        raise StetError(f"Hermes's environment could not be prepared ({one_line(done.stderr[-200:])}). {remedy}")
    return done.stdout
