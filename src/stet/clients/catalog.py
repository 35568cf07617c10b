"""Lists the supported clients: where each keeps its settings, in what format, and what Stet adds to them."""

import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from stet import config
from stet.clients import plugins
from stet.clients.config_entries import Hooks, Part, PluginFile, PluginPermit, Provider, Server
from stet.clients.formats import Format
from stet.clients.launch import Launch
from stet.errors import InvalidInputError
from stet.integrations.hermes import plugin


@dataclass(frozen=True)
class File:
    """One settings file of a client, and the parts that Stet adds to it."""

    folders: tuple[str, ...]
    """The first that applies: its variable must be set, and its `*` must match."""
    name: str
    format: Format
    parts: tuple[Part, ...]
    in_project: str | None = None
    variable: str | None = None
    """It names the file itself."""
    other_name: str | None = None
    """Taken if a file has it."""
    is_optional: bool = False
    """Only one edition of the client reads it, so it is written only where its folder exists."""
    is_shared: bool = False
    """Another client reads it too."""

    def path(self, project: Path | None = None) -> Path:
        """Return where this file is on this machine, or in a project if one is given and the file has a place there."""
        if project and self.in_project:
            usual = project / self.in_project
        elif given := self.variable and config.variable(self.variable):
            return Path(given).expanduser().absolute()
        else:
            usual = next(filter(None, map(_folder, self.folders))) / self.name
        other = usual.with_name(self.other_name or usual.name)
        return other if os.path.lexists(other) else usual


@dataclass(frozen=True)
class Client:
    """An agent or editor that `stet init` can wire."""

    name: str
    title: str
    command: str | None
    files: tuple[File, ...]
    sign: str | None = None
    """A folder that it makes sooner than those of its files."""
    note: str | None = None
    """What is left for the user to do."""
    runs_hooks_of: str | None = None
    """Another client, whose file of hooks it reads."""

    def is_installed(self) -> bool:
        """Return whether the client's settings or its command are on this machine."""
        paths = [file.path() for file in self.files if not file.is_shared]
        signs = [*paths, *(path.parent for path in paths), _folder(self.sign) if self.sign else None]
        is_used = any(sign and sign != Path.home() and _is_sign(sign) for sign in signs)
        return is_used or bool(self.command and shutil.which(self.command))


def _is_sign(path: Path) -> bool:
    """Tell whether a path shows that a client is used. A folder with only hooks may have been made for another."""
    return os.path.lexists(path) and not (path.is_dir() and [inner.name for inner in path.glob("*")] == ["hooks"])


def _hermes_files(launch: Launch) -> dict[str, str]:
    return plugin.files(launch.home, launch.db)


def _folder(template: str) -> Path | None:
    """Return the folder that a template such as `$CODEX_HOME/hooks` names, or `None` if it does not apply here."""
    first, _, rest = template.partition("/")
    if not (root := _root(first)):
        return None
    folder = Path(root).expanduser().absolute()
    return next(folder.glob(rest), None) if "*" in rest else folder / rest


def _root(name: str) -> str | None:
    xdg, appdata = config.variable("XDG_CONFIG_HOME") or "~/.config", config.variable("APPDATA")
    known = {
        "~": "~",
        "<xdg>": xdg,
        "<config>": {"darwin": "~/.config", "win32": appdata}.get(sys.platform) or xdg,
        "<applications>": {"darwin": "~/Library/Application Support", "win32": appdata}.get(sys.platform) or xdg,
        "<hermes>": str(plugin.home()),
    }
    return known.get(name) or config.variable(name.removeprefix("$"))


_USUAL = ("mcpServers", "stet")
_SERVER = Server(_USUAL)
_PATIENT = {"timeout": 600_000}  # Gemini's own default, but `gemini mcp list` gives up after 5 s unless it is stated
_CODEX = ("$CODEX_HOME", "~/.codex")
_COPILOT = ("$COPILOT_HOME", "~/.copilot")
_OPENCLAW = ("$OPENCLAW_STATE_DIR", "$OPENCLAW_HOME/.openclaw", "~/.openclaw")
_WORKSPACE = {"STET_WORKSPACE": "${workspaceFolder}"}  # not for VS Code, where it fails in a window with no folder
_VSCODE = "<applications>/Code/User"
_CLINE = "cline_mcp_settings.json"

# fmt: off
CLIENTS = (
    Client("claude-code", "Claude Code", "claude", (
        File(("$CLAUDE_CONFIG_DIR", "~"), ".claude.json", "JSON", (Server(_USUAL, {"type": "stdio"}),), ".mcp.json"),
        File(("$CLAUDE_CONFIG_DIR", "~/.claude"), "settings.json", "JSON", (Hooks("claude-code"),),
             ".claude/settings.local.json"),
    )),
    Client("codex", "Codex", "codex", (
        File(_CODEX, "config.toml", "TOML", (Server(("mcp_servers", "stet"), forwards="env_vars"),),
             ".codex/config.toml"),
        File(_CODEX, "hooks.json", "JSON", (Hooks("codex"),), ".codex/hooks.json"),
    ), note="Codex skips hooks until you trust them: start it, and approve Stet's with /hooks."),
    Client("gemini", "Gemini CLI", "gemini", (
        File(("$GEMINI_CLI_HOME/.gemini", "~/.gemini"), "settings.json", "JSONC",
             (Server(_USUAL, _PATIENT), Hooks("gemini", ticks_a_second=1000)), ".gemini/settings.json"),
    )),
    Client("copilot", "Copilot CLI", "copilot", (
        File(_COPILOT, "mcp-config.json", "JSONC",
             (Server(_USUAL, {"type": "local", "tools": ["*"]}),), ".github/mcp.json"),
        File(tuple(f"{folder}/hooks" for folder in _COPILOT), "stet.json", "JSON", (Hooks("copilot", is_flat=True),),
             ".github/hooks/stet.json", is_shared=True),
    )),
    Client("openclaw", "OpenClaw", "openclaw", (
        File(_OPENCLAW, "openclaw.json", "JSON5",
             (Server(("mcp", "servers", "stet")), PluginPermit()), variable="OPENCLAW_CONFIG_PATH"),
        *(File(tuple(f"{folder}/extensions/stet" for folder in _OPENCLAW), name, "text",
               (PluginFile((), name, plugins.openclaw_files),))
          for name in ("index.js", "package.json", "openclaw.plugin.json")),
    ), note="Restart OpenClaw's gateway. In a chat, only senders in commands.ownerAllowFrom are remembered."),
    Client("cursor", "Cursor", "cursor", (
        File(("~/.cursor",), "mcp.json", "JSONC", (Server(_USUAL, variables=_WORKSPACE),), ".cursor/mcp.json"),
        File(("~/.cursor",), "hooks.json", "JSONC", (Hooks("cursor", is_flat=True),), ".cursor/hooks.json"),
    )),
    Client("claude-desktop", "Claude Desktop", None, (
        File(("$LOCALAPPDATA/Packages/Claude_*/LocalCache/Roaming/Claude", "<applications>/Claude"),
             "claude_desktop_config.json", "JSON", (_SERVER,)),
    ), note="Quit Claude Desktop fully, and start it again."),
    Client("windsurf", "Windsurf", "windsurf", (
        File(("~/.codeium/windsurf",), "mcp_config.json", "JSONC", (_SERVER,), is_optional=True),
        File(("<config>/devin",), "mcp_config.json", "JSONC", (_SERVER,), ".devin/mcp_config.json", is_optional=True),
    )),
    Client("vscode", "VS Code", "code", (
        File((_VSCODE,), "mcp.json", "JSONC", (Server(("servers", "stet"), {"type": "stdio"}),), ".vscode/mcp.json"),
    ), runs_hooks_of="copilot"),
    Client("cline", "Cline", "cline", (
        File(("$CLINE_DATA_DIR/settings", "$CLINE_DIR/data/settings", "~/.cline/data/settings"), _CLINE, "JSON",
             (Server(_USUAL, is_run_by_cmd=True),), variable="CLINE_MCP_SETTINGS_PATH"),
        File((f"{_VSCODE}/globalStorage/saoudrizwan.claude-dev/settings",), _CLINE, "JSON", (_SERVER,),
             is_optional=True),
    ), sign="~/.cline"),
    Client("zed", "Zed", "zed", (
        File(("<config>/zed",), "settings.json", "JSONC", (Server(("context_servers", "stet")),), ".zed/settings.json"),
    )),
    Client("grok", "Grok Build", "grok", (
        File(("$GROK_HOME", "~/.grok"), "config.toml", "TOML", (Server(("mcp_servers", "stet")),), ".grok/config.toml"),
    )),
    Client("opencode", "OpenCode", "opencode", (
        File(("<xdg>/opencode",), "opencode.json", "JSONC",
             (Server(("mcp", "stet"), {"type": "local"}, is_one_array=True),), "opencode.json",
             other_name="opencode.jsonc"),
        File(("<xdg>/opencode/plugins",), "stet.js", "text", (PluginFile((), "stet.js", plugins.opencode_files),),
             ".opencode/plugins/stet.js"),
    )),
    Client("hermes", "Hermes Agent", "hermes", (
        File(("<hermes>",), "config.yaml", "YAML", (Provider(("memory", "provider")),)),
        File(("<hermes>/plugins/stet",), "__init__.py", "text", (PluginFile((), "__init__.py", _hermes_files),)),
        File(("<hermes>/plugins/stet",), "plugin.yaml", "text", (PluginFile((), "plugin.yaml", _hermes_files),)),
    )),
)
# fmt: on


def named(name: str) -> Client:
    """Return the client with this name or title, or raise `InvalidInputError`."""
    for client in CLIENTS:
        if name.lower().replace(" ", "-") in (client.name, client.title.lower().replace(" ", "-")):
            return client
    raise InvalidInputError(f"There is no client {name[:40]!r}. Use any of: {', '.join(c.name for c in CLIENTS)}.")
