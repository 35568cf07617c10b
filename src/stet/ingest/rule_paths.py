"""Tells from a path whether it is a rule file, which folder it governs, and which clients load it themselves."""

import os
import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

SHARED = ".stet"
"""The folder of a repository that holds what its people have shared."""

_OWN_FOLDERS = (".claude", ".codex", ".cursor", ".gemini", ".hermes", ".github", SHARED)
_NAMES = re.compile(
    r"""/(?: claude(?:\.local)?\.md | agents(?:\.override)?\.md | gemini\.md | \.cursorrules | memory\.md | user\.md
           | [^/]+\.mdc | \.(?:cursor|claude)/rules/.+\.md
           | \.github/copilot-instructions\.md | \.github/instructions/.+\.instructions\.md
           | \.claude/projects/[^/]+/memory/[^/]+\.md | \.stet/[^/]+\.md )$""",
    re.VERBOSE,
)
_CLAUDE, _AGENTS = r"/claude(?:\.local)?\.md", r"/agents(?:\.override)?\.md"
_LOADED = {
    "claude-code": rf"{_CLAUDE}|/\.claude/rules/.+\.md|/\.claude/projects/[^/]+/memory/memory\.md",
    "codex": _AGENTS,
    "gemini": r"/gemini\.md",
    "cursor": r"/claude\.md|/agents\.md|/\.cursorrules|/\.cursor/rules/.+",
    "copilot": r"/claude\.md|/agents\.md|/gemini\.md|/\.github/.*instructions\.md",
    "grok": r"/claude\.md|/agents\.md",
    "opencode": r"/agents\.md",
    "openclaw": r"/agents\.md",
}
_FALLBACKS = {"claude-code": ("agents.md", "CLAUDE.md"), "opencode": ("claude.md", "AGENTS.md")}
"""The file that a client loads only if the other, its own, is not beside it."""
_INCLUDING = {"claude-code": "CLAUDE.md", "gemini": "GEMINI.md", "codex": "AGENTS.md"}
_HOMES = {"claude-code": ".claude", "codex": ".codex", "gemini": ".gemini"}
_BRACES = re.compile(r"\{([^{}]*)\}")
_MOST_PATTERNS, _MOST_WILDCARDS, _READ = 100, 8, 100_000


def is_rule_file(name: str) -> bool:
    """Tell whether a path is that of an agent's instructions."""
    return bool(_NAMES.search(_folded(name)))


def is_shared(name: str) -> bool:
    """Tell whether a path is that of a file in a repository's shared folder."""
    return _folded(name).split("/")[-2] == SHARED


def governed(name: str) -> str:
    """Return the folder that a rule file is for, as `name` spells it. That is "" for a relative file at the top."""
    folders = name.replace(os.sep, "/").split("/")[:-1]
    own = [
        at for at, folder in enumerate(folders) if folder in _OWN_FOLDERS and folders[at + 1 : at + 2] != ["worktrees"]
    ]
    return "/".join(folders[: own[-1]] if own else folders)


def is_loaded_by(client: str, path: Path, *, is_nested: bool) -> bool:
    """Tell whether a client puts a rule file before its model with no help.

    Args:
        client: The name that its hooks go by.
        path: The file, in the checkout in hand.
        is_nested: Whether it governs a folder below the top. Codex does not look there.
    """
    if client not in _LOADED or (client == "codex" and is_nested):
        return False
    if path.parent.parent == Path.home() and path.parent.name in _HOMES.values():
        return path.parent.name == _HOMES.get(client)
    if re.search(f"(?:{_LOADED[client]})$", _folded(str(path))):
        return True
    fallback, preferred = _FALLBACKS.get(client, ("", ""))
    if path.name.lower() == fallback and not (path.parent / preferred).exists():
        return True
    return client in _INCLUDING and _includes(path.parent / _INCLUDING[client], path, by_mention=client != "codex")


def applies_to(file: str, folder: str, globs: Iterable[str]) -> bool:
    """Tell whether a file or folder, given from the top of the checkout, lies in a rule's folder and fits its globs."""
    from pathspec import GitIgnoreSpec

    path = PurePosixPath(file)
    if path.is_absolute() or not path.is_relative_to(folder):
        return False
    patterns = [pattern.removeprefix("./") for glob in globs for pattern in _expanded(glob)]
    # The patterns are the repository's, and one with many wildcards could take very long to match.
    simple = [pattern for pattern in patterns if pattern.replace("**", "*").count("*") <= _MOST_WILDCARDS]
    try:
        spec = GitIgnoreSpec.from_lines(simple)
    except (ValueError, re.error):
        return True
    return not simple or spec.match_file(path.relative_to(folder)) or spec.match_file(path)


def _includes(own: Path, other: Path, *, by_mention: bool) -> bool:
    """Tell whether a client's own file is a link to the other one, or takes it in with `@name`."""
    try:
        if own.samefile(other):
            return True
        if not (by_mention and own.is_file()):
            return False
        with own.open(encoding="utf-8", errors="replace") as file:
            return bool(re.search(rf"(?<![\w`])@(?:\./)?{re.escape(other.name)}\b", file.read(_READ)))
    except OSError:
        return False


def _expanded(glob: str) -> list[str]:
    """Return the patterns that a glob with braces stands for."""
    waiting, patterns = [glob], list[str]()
    while waiting and len(patterns) < _MOST_PATTERNS:
        pattern = waiting.pop()
        if braces := _BRACES.search(pattern):
            waiting += [pattern.replace(braces[0], choice.strip(), 1) for choice in braces[1].split(",")]
        else:
            patterns.append(pattern)
    return patterns


def _folded(name: str) -> str:
    return "/" + name.lower().replace(os.sep, "/")
