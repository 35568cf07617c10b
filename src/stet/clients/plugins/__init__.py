"""Writes the plugins for OpenCode and OpenClaw: scripts that pass the client's events to `stet-hook`."""

import json
import re
from pathlib import Path

import stet
from stet.clients.launch import Launch

_HEADING = "// Stet's plugin. `stet init` wrote this file, and `stet uninstall` removes it."
_COMMAND = re.compile(r"^const COMMAND = (\[.*\]);$", re.MULTILINE)
_DESCRIPTION = "Stet: verbatim, local, correctable and erasable memory."


def opencode_files(launch: Launch) -> dict[str, str]:
    """Return the text of OpenCode's plugin, by file name."""
    return {"stet.js": _script("opencode", launch)}


def openclaw_files(launch: Launch) -> dict[str, str]:
    """Return the texts of OpenClaw's plugin, by file name."""
    about = {"name": "stet", "version": stet.__version__, "description": _DESCRIPTION}
    package = about | {"private": True, "type": "module", "openclaw": {"extensions": ["./index.js"]}}
    no_settings = {"type": "object", "additionalProperties": False}
    manifest = about | {"id": "stet", "activation": {"onStartup": True}, "configSchema": no_settings}
    return {
        "index.js": _script("openclaw", launch),
        "package.json": json.dumps(package, indent=2) + "\n",
        "openclaw.plugin.json": json.dumps(manifest, indent=2) + "\n",
    }


def command_in(script: str) -> list[str]:
    """Return the words of the hook that a plugin's file runs, or none if it runs no hook."""
    found = _COMMAND.search(script)
    try:
        return json.loads(found[1]) if found else []
    except ValueError:
        return []


def _script(client: str, launch: Launch) -> str:
    sources = (Path(__file__).with_name(f"{name}.js").read_text(encoding="utf-8") for name in ("hook", client))
    return "\n".join([_HEADING, f"const COMMAND = {json.dumps(launch.hook_words(client))};\n", *sources])
