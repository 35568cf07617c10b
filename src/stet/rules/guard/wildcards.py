"""Matching an action against a person's wildcard pattern. Approvals are read narrowly, and prohibitions widely."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

import regex

from stet.text import shell_syntax
from stet.text.shell_commands import Command, commands_in, is_subcommand, split_loosely, unquoted
from stet.text.words import UNSPACED, fold

_BLANKS = re.compile(r"[ \t]+")
_SPACING_COUNTS = re.compile(r"['\"\\\n]")
_PLAIN_RUN = re.compile(r"[\w./+@-]*")
_IN_A_HOST = re.compile(r".*(?://[^/]*|@[^/:]*)")
_IS_UNSPACED = regex.compile(rf"[{UNSPACED}]").search
_SHORT_FLAGS = re.compile(r"-[A-Za-z]{1,4}")
_LONG_OPTION = re.compile(r"(--[\w-]+)=(.+)")
_PATH = re.compile(r"(?!.*://)[^-].*/.*|[/~].*")
_MOST_COMMANDS = 8192  # of one long script, whose words are then prepared once for all patterns
_IN_A_BIN_FOLDER = re.compile(r".*bin/[^/*]+")


def approves(pattern: str, action: str, *, exact: bool = False) -> bool:
    """Tell whether an approval's pattern names an action.

    A `*` stands for letters, digits and `. / - _ + @`, within one argument, and never for `..` or an option.
    """
    wanted, given = _arguments(pattern), _arguments(action)
    if wanted == given:
        return True
    return not exact and len(wanted) == len(given) and all(map(_fits, wanted, given))


def forbids(pattern: str, action: str) -> bool:
    """Tell whether an action would run what a pattern names.

    Each command of the pattern must match one that the action runs. The words may be in any order and any quoting, and
    `*` stands for anything. Case counts only in short flags.
    """
    wanted, given = _commands_of_pattern(pattern), commands_in(_unshouted(action))
    return bool(wanted) and all(any(_matches(part, command) for command in given) for part in wanted)


def without_text(action: str) -> list[str]:
    """Return each command that an action may run, without the arguments that are mere text."""
    lines = []
    for command in commands_in(action):
        words = [*command.outer, *command.words, *command.redirects]
        # A script that is an argument is among the commands by itself.
        lines.append(" ".join(word for word in words if " " not in word or word.startswith(("/", "~", "./"))))
    return lines


def is_path(word: str) -> bool:
    """Tell whether a word looks like the path of a file or a folder."""
    return bool(_PATH.fullmatch(word))


def reaches(path: str, action: str) -> bool:
    """Tell whether an action names that path, a part of it, or a folder that holds it.

    All is part of `/` and of `~`.
    """
    ours = _steps(fold(path))
    for theirs in (_steps(fold(word)) for command in split_loosely(action) for word in command.words):
        agree = all(_gaps(a, b) is not None or _gaps(b, a) is not None for a, b in zip(ours, theirs, strict=False))
        if agree and (len(ours) > 1 or ours[0] not in ("", "~") or theirs[1:] in ([], ["*"])):
            return True
    return False


def _arguments(text: str) -> list[str]:
    """Return an action's arguments, to be compared one by one.

    Only a sentence's capital does not count, and spacing where nothing is quoted.
    """
    text = text.strip(" \t\n")
    parts = text.split(" ") if _SPACING_COUNTS.search(text) else _BLANKS.split(text)
    return [parts[0].lower() if parts[0].istitle() and parts[0].isalpha() else parts[0], *parts[1:]]


def _fits(wanted: str, given: str) -> bool:
    """Tell whether one argument matches one of an approval's, with each `*` standing only for what is safe."""
    if "*" not in wanted or wanted == given:
        return wanted == given
    gaps = _gaps(wanted, given)
    if gaps is None or _climbs(given) != _climbs(wanted) or not all(map(_PLAIN_RUN.fullmatch, gaps)):
        return False
    if _IS_UNSPACED(wanted) and _IS_UNSPACED("".join(gaps)):  # with no spaces, nothing tells where an argument ends
        return False
    pieces = wanted.split("*")
    for place, gap in enumerate(gaps):
        before, after = "*".join(pieces[: place + 1]), "*".join(pieces[place + 1 :])
        if before.endswith("/") and not gap.strip("./"):  # the folder itself, and not something in it
            return False
        if (_IN_A_HOST.fullmatch(before) or "@" in after) and ("@" in gap or ("/" in gap and after)):
            return False
    return not (wanted.lstrip("'\"").startswith("*") and (gaps[0][:1] in "-/+@" or not gaps[0].strip(".")))


def _climbs(argument: str) -> tuple[int, int]:
    """Return how often an argument has `..` at all, and as a step of a path."""
    return argument.count(".."), argument.split("/").count("..")


def _gaps(pattern: str, text: str) -> list[str] | None:
    """Return what each `*` of a pattern stands for in a text, or None if it does not match.

    It never backtracks, so no pattern is slow.
    """
    first, *rest = pattern.split("*")
    if not rest or not text.startswith(first):
        return [] if text == pattern else None
    gaps, at = [], len(first)
    for piece in rest[:-1]:
        if (found := text.find(piece, at)) < 0:
            return None
        gaps.append(text[at:found])
        at = found + len(piece)
    end = len(text) - len(rest[-1])
    return [*gaps, text[at:end]] if end >= at and text.endswith(rest[-1]) else None


def _steps(path: str) -> list[str]:
    """Return the parts of a normalised path. Of an absolute path, the first is empty."""
    return posixpath.normpath(re.sub("/+", "/", path)).rstrip("/").split("/")


def _unshouted(text: str) -> str:
    """Return a text in lower case if it is all in capitals, which says nothing about the case of its flags."""
    return text.lower() if text.isupper() else text


@lru_cache(maxsize=1024)
def _commands_of_pattern(pattern: str) -> tuple[Command, ...]:
    """Return each command of a pattern, with all its words in the order in which they are written."""
    script = shell_syntax.parse(_unshouted(pattern))
    if script.unparsed:
        return tuple(Command(words=_normal(part.words)) for part in split_loosely(_unshouted(pattern)))
    commands = []
    for simple in script.commands:
        redirects = [word for redirect in simple.redirects for word in redirect]
        written = " ".join([*simple.assignments, *simple.words, *redirects, *simple.input])
        if words := _normal(tuple(unquoted(written).split())):
            commands.append(Command(words=words, is_fed=bool(simple.feeders)))
    return tuple(commands)


def _matches(pattern: Command, command: Command) -> bool:
    """Tell whether a command has all that one command of a prohibition names."""
    if (pattern.is_fed and not command.is_fed) or _names_another_subcommand(pattern, command):
        return False
    outer, words = _normal(command.outer), _normal(command.words + command.redirects)
    if _gaps(f"* {' '.join(pattern.words)} *", f" {' '.join(outer + words)} ") is not None:
        return True
    around = _spellings(outer)
    missing = [term for term in _terms(pattern.words) if not _is_among(term, around)]
    if command.is_sql:
        return _are_in_order(missing, words)
    present = _spellings(words)
    missing = [term for term in missing if not _is_among(term, present)]
    return not missing or _is_in_its_text(pattern, command, missing)


def _names_another_subcommand(pattern: Command, command: Command) -> bool:
    """Tell whether a pattern is about another subcommand of the same program.

    `kubectl delete*` is not about `kubectl logs deleter`, nor `git push` about `git stash push`.
    """
    program = next((word for word in pattern.words[:-1] if word == command.program or word in command.outer), None)
    if program is None:
        return False
    named = pattern.words[pattern.words.index(program) + 1]
    if not is_subcommand(program, named.rstrip("*")):
        return False
    if command.subcommand and program == command.program:
        return _gaps(named, command.subcommand) is None
    known = [word for word in _normal(command.outer) + _normal(command.words) if is_subcommand(program, word)]
    return bool(known) and all(_gaps(named, word) is None for word in known)


def _is_in_its_text(pattern: Command, command: Command, missing: Sequence[str]) -> bool:
    """Tell whether the missing terms are in a command's text arguments.

    Only a pattern that names the command itself looks into its text, as `git commit *WIP*` does.
    """
    name = " ".join(filter(None, (command.program, command.subcommand)))
    written = " ".join(pattern.words)
    if not (command.text and written.startswith((f"{name} ", f"{name}*"))):
        return False
    if any(term.startswith("-") for term in missing):
        return False
    text = _normal(tuple(" ".join(command.text).split()))
    if _gaps(f"{written} *", f"{' '.join(_normal(command.words) + text)} ") is not None:
        return True
    return all(_is_among(term, _spellings(text)) for term in missing)


def _are_in_order(terms: Sequence[str], words: Sequence[str]) -> bool:
    """Tell whether the terms are among the words in the same order."""
    rest = iter(words)
    return all(any(_is_among(term, _spellings((word,))) for word in rest) for term in terms)


def _is_among(term: str, words: frozenset[str]) -> bool:
    """Tell whether a term, which may have wildcards, matches any of the words."""
    if "*" not in term:
        return term in words
    return any(_gaps(term, word) is not None for word in words)


@lru_cache(maxsize=_MOST_COMMANDS)
def _normal(words: tuple[str, ...]) -> tuple[str, ...]:
    """Return words in lower case but for short flags, and with paths in their shortest form."""
    normal = []
    for word in (unquoted(word).strip() for word in words):
        if _SHORT_FLAGS.fullmatch(word.rstrip("*")):
            normal.append(word)
        elif is_path(word):
            normal.append("/".join(_steps(fold(word))) or "/")
        elif word:
            normal.append(fold(word).replace(" ", "\0"))  # so that one argument never passes for two
    return tuple(normal)


@lru_cache(maxsize=_MOST_COMMANDS)
def _spellings(words: tuple[str, ...]) -> frozenset[str]:
    """Return a command's words, with their other spellings and its program's bare name."""
    program = words[0].rpartition("/")[2].removesuffix(".exe") if words else ""
    return frozenset([*words, *_terms(words), program])


def _terms(words: Sequence[str]) -> Iterator[str]:
    """Yield each word in its simplest parts. `/bin/rm -rf` is also `rm -r -f`, and `--env=prod` is `--env prod`."""
    is_rm = False  # to which -R and -r are the same
    for word in words:
        if _SHORT_FLAGS.fullmatch(word):
            yield from (f"-{letter}" for letter in (word[1:].replace("R", "r") if is_rm else word[1:]))
        elif option := _LONG_OPTION.fullmatch(word):
            yield from option.groups()
        else:
            term = word.rpartition("/")[2] if _IN_A_BIN_FOLDER.fullmatch(word) else word.rstrip(".,") or word
            is_rm = is_rm or term == "rm"
            yield term
