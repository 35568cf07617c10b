"""Find every command that a shell script would run, and tell the arguments that are mere text from the rest.

An argument is text only for a program that `lexicon/programs.toml` knows not to run it. Any other argument may be a
command itself, and so may text that is piped, substituted or saved for a program that could run it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from stet.text import lexicon, shell_syntax
from stet.text.shell_syntax import SimpleCommand
from stet.text.words import without_invisible

_PROGRAMS = lexicon.load("programs")
_KINDS = {name: frozenset(listed.split()) for name, listed in _PROGRAMS.items() if isinstance(listed, str)}
_INERT = _KINDS["printers"] | _KINDS["searchers"] | _KINDS["plain"]
_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
_SEARCH_OPTIONS = ("-A", "-B", "-C", "-m", "-g", "-t", "--glob", "--type", "--include", "--exclude")  # take a value
_ASSIGNMENT = re.compile(r"\w+\+?=")
_NAME_OF_VALUE = re.compile(r"^(?:--?[\w-]+|[\w.]+\+?)=")
_VARIABLE = re.compile(r"\$\{?(\w+)")
_ONE_WORD = re.compile(r"[\w./:=@%+~*,-]*")
_SEPARATOR = re.compile(r"[;&|\n\r(){}`；｜＆]+|\$\(")
_EXPANSION = re.compile(r"\$\{[^{}`(]*\}|\$\([^()]*\)")
_QUOTING = re.compile(r"\\\n|['\"\\]")
_LIST_PUNCTUATION = re.compile(r"""["']\s*,\s*\[?|[\[\]]|\\[nt]""")
_HOME = re.compile(r"\$home\b|\$\{home\}", re.IGNORECASE)
_SQL_PUNCTUATION = re.compile(r"/\*[^*]*\*/|[(),`]|\\[nt!]")
_DEEPEST = 8
_MOST_OUTER = 60  # words
_MOST_READ = 500_000  # characters, in all the scripts within one


@dataclass(frozen=True, slots=True, kw_only=True)
class Command:
    """One command that a script would or might run."""

    words: tuple[str, ...]
    """The program and its arguments, without those that are mere text."""
    text: tuple[str, ...] = ()
    """The arguments and the input that it is known not to run, such as a commit's message."""
    outer: tuple[str, ...] = ()
    """The words around it: assignments, wrappers, and the program that was handed it."""
    redirects: tuple[str, ...] = ()
    subcommand: str | None = None
    """Set if it is known to run none of its arguments, as `logs` of `kubectl` is."""
    is_certain: bool = True
    """False if it was only found in text that might be run."""
    is_fed: bool = False
    """Whether it may get another command's output."""
    is_sql: bool = False

    @property
    def program(self) -> str:
        """Return the program's name, without its folder or `.exe`."""
        return _program_of(self.words)


@lru_cache(maxsize=8)
def commands_in(script: str) -> tuple[Command, ...]:
    """Return every command that a script would or might run. What cannot be parsed, such as prose, is split loosely."""
    try:
        return tuple(_Reader().script(script, (), 0))
    except (RecursionError, _TooLongError):
        return tuple(split_loosely(script))


def split_loosely(text: str, outer: tuple[str, ...] = ()) -> list[Command]:
    """Return the stretches between a text's separators as commands, whatever its quoting."""
    readings = [text, _EXPANSION.sub(" ", text), _LIST_PUNCTUATION.sub(" ", text)]
    parts = dict.fromkeys(part for reading in readings for part in _SEPARATOR.split(unquoted(reading)))
    return [
        Command(words=tuple(part.split()), outer=outer, is_certain=False, is_fed=True) for part in parts if part.strip()
    ]


def unquoted(text: str) -> str:
    """Return a text as a shell would pass it on: `pu""sh` is `push`."""
    text = re.sub(r"(?i)\$\{?ifs\}?", " ", without_invisible(text))
    return _QUOTING.sub("", _HOME.sub("~", re.sub(r"(?<=\w)\(", " (", text)))


def is_subcommand(program: str, word: str) -> bool:
    """Tell whether a word is a known subcommand of a program."""
    known = _PROGRAMS["subcommands"].get(program, {})
    return word in known.get("plain", "").split() or word in known.get("other", "").split()


class _TooLongError(Exception):
    """The scripts within a script add up to too much, as when a long variable is used over and over."""


class _Reader:
    """Follows one script, with the text that it saves and passes on, to find its commands."""

    def __init__(self) -> None:
        self._left = _MOST_READ
        self._printed: dict[SimpleCommand, list[str]] = {}
        self._saved: dict[str, list[str]] = {}
        """The text that the script has put under the name of a variable, a function or a file."""

    def script(self, text: str, outer: tuple[str, ...], depth: int) -> list[Command]:
        """Return every command in a script, which is nested so deep within the `outer` words."""
        self._spend([text])
        if depth > _DEEPEST:
            return split_loosely(text, outer)
        parsed, found = shell_syntax.parse(text), []
        for simple in parsed.commands:
            found += self._simple(simple, outer, depth)
        for rest in parsed.unparsed:
            found += split_loosely(rest, outer)
        return found

    def _simple(self, simple: SimpleCommand, outer: tuple[str, ...], depth: int) -> list[Command]:
        """Return all that one simple command may run, and note the text that it saves."""
        received = self._received(simple)
        redirects = tuple(word for redirect in simple.redirects for word in redirect)
        shape = Command(
            words=tuple(simple.words),
            outer=(*outer, *simple.assignments),
            redirects=redirects,
            is_fed=bool(simple.feeders),
        )
        found = self._run(shape, received, depth)
        for assignment in simple.assignments:  # such as GIT_SSH_COMMAND, or a command that is kept for later
            name, _, value = assignment.partition("=")
            self._save(name.rstrip("+"), [value, *received])
            if simple.words:
                found += self._possible(value, (), depth)
        files = [file for operator, file in simple.redirects if ">" in operator and file not in ("/dev/null", "1", "2")]
        if shape.program == "tee":
            files += simple.words[1:]
        if simple.function:
            files.append(simple.function)
        for name in files:
            self._save(name.rpartition("/")[2], self._output(simple))
        return found

    def _run(self, command: Command, received: list[str], depth: int) -> list[Command]:
        """Return a command without its wrappers, and then all that it might run."""
        own, inner, joins = _unwrapped(command.words)
        if not inner:
            return self._innermost(command, received, depth)
        outer = (*command.outer, *own)
        found = [possible for word in own[1:] for possible in self._possible(word, outer, depth)]
        if joins:
            found += self.script(" ".join(inner), outer[-_MOST_OUTER:], depth + 1)
            found += [possible for text in received for possible in self._possible(text, (*outer, *inner), depth)]
            return [*found, replace(command, words=own)]
        return found + self._run(replace(command, words=inner, outer=outer), received, depth)

    def _innermost(self, command: Command, received: list[str], depth: int) -> list[Command]:
        """Return a command that has no wrapper left, and all that its arguments and its input may run."""
        words, program = command.words, command.program
        if not words:
            return [command]
        named = _name_length(words)
        if named and program not in self._saved:
            plain, text = _apart(words, named)
            subcommand = words[named - 1] if named > 1 else None
            found = [replace(command, words=plain, text=(*text, *received), subcommand=subcommand)]
            found += [possible for word in words[1:named] for possible in self._possible(word, (), depth)]
            if "xargs" in command.outer or any("$" in word for word in plain):  # what it gets may become arguments
                arguments = [word for given in received if "\n" not in given.strip() for word in given.split()]
                found.append(replace(found[0], words=(*plain, *arguments), is_certain=False))
            return found
        found = [command]
        outer = (*command.outer, *filter(_ONE_WORD.fullmatch, words))[-_MOST_OUTER:]
        for code in [*(word for word in words if not _ONE_WORD.fullmatch(word)), *received]:
            if program in _KINDS["shells"]:
                found += self.script(code.replace("\\n", "\n") if code in received else code, outer, depth + 1)
            elif any(word.rpartition("/")[2] in _KINDS["databases"] for word in outer):
                found += _statements(code, outer)
            elif code in received and _ONE_WORD.fullmatch(code):
                found += split_loosely(code, outer)
            else:
                found += self._possible(code, outer, depth)
        return found

    def _possible(self, text: str, outer: tuple[str, ...], depth: int) -> list[Command]:
        """Return the commands in a text that may be run, by a shell or in any other language."""
        if _ONE_WORD.fullmatch(text):
            return []
        text, outer = _NAME_OF_VALUE.sub("", text), outer[-_MOST_OUTER:]
        found = split_loosely(text, outer)
        if "$(" in text or "`" in text:  # only then does a parser find what loose splitting does not
            found += [replace(command, is_certain=False) for command in self.script(text, outer, depth + 1)]
        return found

    def _received(self, simple: SimpleCommand) -> list[str]:
        """Return the text that reaches a command from elsewhere in the script."""
        texts = [*simple.input, *(text for feeder in simple.feeders for text in self._output(feeder))]
        read = [file for operator, file in simple.redirects if operator == "<"]
        for word in [*simple.words, *read, *simple.input, *simple.assignments]:
            for name in [word.rpartition("/")[2], *_VARIABLE.findall(word)]:
                texts += self._saved.get(name, ())
        self._spend(texts)
        return list(dict.fromkeys(texts))

    def _output(self, simple: SimpleCommand) -> list[str]:
        """Return the text of the script that a command may print."""
        if simple not in self._printed:
            self._printed[simple] = []
            words = tuple(simple.words)
            while (inner := _unwrapped(words)[1]) and _program_of(words) != "find":
                words = inner
            if _program_of(words) in _KINDS["printers"]:
                operands = [word for word in words[1:] if word not in ("-e", "-n", "--")]
                own = [" ".join(operands), *(word for word in operands if " " in word)]
            else:
                own = [word for word in words[1:] if " " in word]
            self._printed[simple] = [*own, *self._received(simple)]
        return self._printed[simple]

    def _save(self, name: str, texts: Sequence[str]) -> None:
        """Note that these texts were put under the name of a variable, a function or a file."""
        self._saved.setdefault(name, []).extend(texts)

    def _spend(self, texts: Sequence[str]) -> None:
        """Count texts against the limit on what is read, and raise `_TooLongError` beyond it."""
        self._left -= sum(len(text) + 1 for text in texts)
        if self._left < 0:
            raise _TooLongError


def _program_of(words: Sequence[str]) -> str:
    """Return a command's program, without its folder or `.exe`."""
    return words[0].rpartition("/")[2].removesuffix(".exe") if words else ""


def _after_options(words: Sequence[str], start: int, table: dict[str, Any]) -> int:
    """Return the place of the first word from `start` on that is no option, no option's value and no assignment."""
    valued = table.get("valued", "").split()
    while start < len(words):
        word = words[start]
        if not word.startswith("-") and (table.get("joins") or not _ASSIGNMENT.match(word)):
            break
        takes_value = word in valued or (not word.startswith("--") and f"-{word[-1]}" in valued and word[1:].isalpha())
        start += 2 if takes_value else 1
    return start


def _unwrapped(words: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[str, ...], bool]:
    """Return a wrapper's own words, the command that it runs, and whether a shell reads that command again."""
    program = _program_of(words)
    if program == "find":
        actions = [place for place, word in enumerate(words) if word in _FIND_ACTIONS]
        return (words[: actions[0] + 1], words[actions[0] + 1 :], False) if len(actions) == 1 else (words, (), False)
    name, start = program, 1
    if name not in _PROGRAMS["wrappers"]:
        start = _after_options(words, 1, _PROGRAMS["subcommands"].get(program, {}))
        length = 2 if words[start : start + 1] == ("compose",) else 1
        name, start = " ".join([program, *words[start : start + length]]), start + length
    wrapper = _PROGRAMS["wrappers"].get(name)
    if wrapper is None or (name == "command" and words[1:2] in (("-v",), ("-V",))):
        return words, (), False
    start = _after_options(words, start, wrapper)
    if wrapper.get("operands"):
        start = _after_options(words, start + wrapper["operands"], wrapper)
    return words[:start], words[start:], wrapper.get("joins", False)


def _name_length(words: Sequence[str]) -> int:
    """Return how many words name a command that is known to run none of its arguments, or 0 for any other."""
    program = _program_of(words)
    unless = _PROGRAMS["unless"].get(program)
    if unless and any(re.search(unless, word) for word in words[1:]):
        return 0
    if program in _INERT:
        return 0 if program == "find" and any(word in _FIND_ACTIONS for word in words) else 1
    known = _PROGRAMS["subcommands"].get(program, {})
    place = _after_options(words, 1, known)
    return place + 1 if place < len(words) and words[place] in known.get("plain", "").split() else 0


def _apart(words: Sequence[str], named: int) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the words that are not text and those that are, of a command that runs none of them."""
    program = _program_of(words)
    name = program if named == 1 else f"{program} {words[named - 1]}"
    if program in _KINDS["printers"] or name in ("stet check", "stet recall", "stet remember"):
        return tuple(words[:named]), tuple(words[named:])
    options = _KINDS["text_options"] | set(_PROGRAMS["text_options_of"].get(name, "").split())
    is_search = program in _KINDS["searchers"] or name == "git grep"
    if is_search:
        options |= {"-e"}
    awaits_pattern = is_search and not {"-e", "-f", "--regexp", "--file"} & set(words)
    plain, text = list(words[:named]), []
    for previous, word in zip(words[named - 1 :], words[named:], strict=False):
        option, _, value = word.partition("=")
        is_operand = previous == "--" or (not word.startswith("-") and previous not in _SEARCH_OPTIONS)
        if previous in options and plain[-1] == previous:
            text.append(word)
        elif value and option in options:
            plain.append(option)
            text.append(value)
        elif awaits_pattern and is_operand and word:
            awaits_pattern = False
            text.append(word)
        else:
            plain.append(word)
    return tuple(plain), tuple(text)


def _statements(code: str, outer: tuple[str, ...]) -> Iterator[Command]:
    """Yield each statement of some SQL as a command."""
    for statement in unquoted(_SQL_PUNCTUATION.sub(" ", _NAME_OF_VALUE.sub("", code))).split(";"):
        if words := statement.split():
            yield Command(words=tuple(words), outer=outer, is_certain=False, is_sql=True)
