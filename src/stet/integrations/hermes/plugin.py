"""What `stet init` puts into Hermes: a plugin folder that loads this Stet, and the libraries that Stet needs."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path

import stet
from stet import config
from stet.encoders.failures import one_line, reason
from stet.errors import NotFoundError, StetError

_PYTHON = "Scripts/python.exe" if os.name == "nt" else "bin/python"
_LAUNCHED = re.compile(r"""(?:^#!|exec'? +["']?)(/[^"'\n]*/bin)/(?:python|hermes)""", re.MULTILINE)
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
    if given := config.variable("HERMES_HOME"):
        return Path(given).expanduser()
    local = config.variable("LOCALAPPDATA") if sys.platform == "win32" else None
    return Path(local, "hermes") if local else Path.home() / ".hermes"


def files(home: str | None = None, db: str | None = None) -> dict[str, str]:
    """The plugin's folder, by file name. It names only other people's libraries, never Stet, for Hermes to install."""
    variables = {name: value for name, value in (("STET_HOME", home), ("STET_DB", db)) if value}
    manifest = {
        "name": "stet",
        "version": stet.__version__,
        "description": "Stet: verbatim, local, correctable and erasable memory.",
        "pip_dependencies": [requirement for requirement in _requirements() if ";" not in requirement],
    }
    return {
        "__init__.py": _LOADER.format(origin=stet.__file__, variables=variables),
        "plugin.yaml": "".join(f"{name}: {json.dumps(value)}\n" for name, value in manifest.items()),
    }


def missing() -> list[str]:
    """The provider's requirements that Hermes's environment does not meet."""
    return list(_survey(_interpreter())["missing"])


def supply(requirements: list[str]) -> None:
    """Every package that is there stays at its version, so nothing of Hermes's can break."""
    if not requirements:
        return
    python, uv = _interpreter(), shutil.which("uv") or shutil.which("uv", path=home() / "bin")
    install = [uv, "pip", "install", "--python", python] if uv else [python, "-m", "pip", "install"]
    by_hand = shlex.join([*install, *requirements])
    with tempfile.TemporaryDirectory() as folder:
        pins = "".join(f"{name}=={version}\n" for name, version in _survey(python)["held"].items())
        (held := Path(folder, "held.txt")).write_text(pins, encoding="utf-8")
        _run([*install, "--quiet", "--constraint", str(held), *requirements], f"Run this by hand: {by_hand}")


def _requirements() -> list[str]:
    base = (requirement for requirement in metadata.requires("stet-memory") or () if "extra ==" not in requirement)
    return [requirement for requirement in base if not requirement.startswith(_NOT_FOR_HERMES)]


def _interpreter() -> str:
    """That of the `hermes` on the PATH, which is a link, a script or a wrapper, or else the standard installer's."""
    folders = []
    if launcher := shutil.which("hermes"):
        with (path := Path(launcher).resolve()).open(encoding="utf-8", errors="replace") as file:
            folders = [*map(Path, _LAUNCHED.findall(file.read(2000))), path.parent]
    places = [folder.parent for folder in folders]
    for place in (*places, home() / "hermes-agent" / "venv", Path.home() / ".hermes" / "hermes-agent" / "venv"):
        if (place / _PYTHON).exists():
            return str(place / _PYTHON)
    raise NotFoundError("Hermes's Python was not found. Put `hermes` on the PATH, and run this again.")


def _survey(python: str) -> dict[str, dict[str, str]]:
    survey: dict[str, dict[str, str]] = json.loads(
        _run([python, "-I", "-c", _SURVEY, *_requirements()], "Check that `hermes` runs.")
    )
    return survey


def _run(command: list[str], remedy: str) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=_PATIENCE, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise StetError(f"Hermes's environment cannot be used ({reason(error)}). {remedy}") from None
    if done.returncode:
        raise StetError(f"Hermes's environment could not be prepared ({one_line(done.stderr[-200:])}). {remedy}")
    return done.stdout
