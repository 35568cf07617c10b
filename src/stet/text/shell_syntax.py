"""Parse a shell script into simple commands. This is syntax only: `shell_commands` knows what programs do."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

SUBSTITUTED = "$_"
"""Stands in a word for the output of a command substitution."""

_BASH = Language(tree_sitter_bash.language())
_SIMPLE = ("command", "declaration_command", "unset_command", "variable_assignments")
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_CHAINS = ("list", "pipeline", "negated_command")
_OPENS_SUBSTITUTION = re.compile(r"`|\$\(")
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_ESCAPE_IN_QUOTES = re.compile(r'\\([$`"\\])|\\\n')
_BEYOND_ASCII = re.compile(rb"[\x00\x80-\xff]")
_HERE_DOCUMENT = re.compile(rb"""<<-?\s*(?:'[^']*|"[^"]*|(?:\\.|\S)*)""", re.DOTALL)
_LINE_BREAK = re.compile(rb"(?<!\\)[\n\r]")
_OPTION_WITH_QUOTED_VALUE = re.compile(r"(--?[\w-]+)=?['\"].*\s", re.DOTALL)
_BRACES = re.compile(r"([^{}'\"$]*)\{([^{}'\"$]*,[^{}'\"$]*)\}([^{}'\"$]*)")


@dataclass(eq=False, slots=True)
class SimpleCommand:
    """One command as it is written, with its redirects and what feeds it."""

    start: int
    """Its offset in the script, in bytes."""
    words: list[str] = field(default_factory=list)
    """The program and its arguments, with quotes removed. Variables stay as they are written."""
    assignments: list[str] = field(default_factory=list)
    redirects: list[tuple[str, str]] = field(default_factory=list)
    """Each operator, with its file."""
    input: list[str] = field(default_factory=list)
    """The text of its here-documents and here-strings."""
    feeders: list["SimpleCommand"] = field(default_factory=list)
    """The commands whose output reaches it, through a pipe or a substitution."""
    function: str | None = None
    """The function in whose body it stands."""


@dataclass(slots=True)
class Script:
    """The commands of a parsed script, and the text that could not be parsed."""

    commands: list[SimpleCommand] = field(default_factory=list)
    """In the order in which they are written, also those within substitutions, loops and functions."""
    unparsed: list[str] = field(default_factory=list)
    """Text that may hold further commands. After a syntax error, it is the whole script."""


def parse(text: str) -> Script:
    """Return the simple commands of a script. Any text is accepted."""
    source = text.encode(errors="replace")
    if _is_too_much(source):
        return Script(unparsed=[text])
    # The grammar's scanner crashes on some characters beyond ASCII. None is syntax, and words are read from `source`.
    root = Parser(_BASH).parse(_BEYOND_ASCII.sub(b"x", source)).root_node
    walker = _Walker(source)
    try:
        walker.statement(root, [])
    except RecursionError:
        return Script(unparsed=[text])
    if root.has_error or walker.is_misread:
        walker.script.unparsed = [text]
    return walker.script


def _is_too_much(source: bytes) -> bool:
    """Tell whether the grammar could take seconds over a script, or lack room for its here-documents' names."""
    if sum(len(opening) + 8 for opening in _HERE_DOCUMENT.findall(source)) > 900:
        return True
    is_expanded = b"<<" in source
    lines = source.replace(b"|\n", b"|").split(b"\n")
    return any(line.count(b"|") > 1000 or (is_expanded and line.count(b"$") > 1000) for line in lines)


class _Walker:
    """Collects the simple commands of one syntax tree."""

    def __init__(self, source: bytes) -> None:
        self.script, self._source = Script(), source
        self.is_misread = False

    def statement(self, node: Node, feeders: Sequence[SimpleCommand]) -> list[SimpleCommand]:
        """Record the commands in a node, and return those whose output leaves it."""
        if node.type in _SIMPLE:
            return self._simple(node.children, feeders)
        if node.type == "variable_assignment":
            return self._simple([node], feeders)
        if node.type == "redirected_statement":
            return self._redirected(node, feeders)
        if node.type == "for_statement":
            self._loop_variable(node)
        elif node.type == "test_command":
            self._begin(node, feeders).words.append("[")
        else:
            self._keep_if_unparsed(node)
        made: list[SimpleCommand] = []
        for child in node.named_children:
            commands = self.statement(child, feeders)
            made += commands
            if node.type == "pipeline" and commands:
                feeders = commands
        if node.type == "function_definition":
            for command in made:
                command.function = self._text(node.named_children[0])
        return made

    def _begin(self, node: Node, feeders: Sequence[SimpleCommand]) -> SimpleCommand:
        """Record and return a new, empty command that starts at this node."""
        command = SimpleCommand(node.start_byte, feeders=list(feeders))
        self.script.commands.append(command)
        return command

    def _simple(self, nodes: Sequence[Node], feeders: Sequence[SimpleCommand]) -> list[SimpleCommand]:
        """Record and return the command that these nodes make up, or several if they span lines."""
        if not nodes:
            return []
        made = [self._begin(nodes[0], feeders)]
        self._add_words(made, nodes, nodes[0].start_byte)
        return made

    def _add_words(self, made: list[SimpleCommand], nodes: Sequence[Node], end: int) -> None:
        """Add to the last command. The grammar sometimes runs two lines together, or splits a continued word."""
        for node in nodes:
            written = self._source[node.start_byte : node.end_byte]
            gap = self._source[end : node.end_byte - len(written.lstrip())]
            end = node.end_byte
            if _LINE_BREAK.search(gap):
                made.append(self._begin(node, []))
            command = made[-1]
            if node.type in _REDIRECTS:
                self._redirect(node, made, [command])
            elif node.type in ("subshell", "comment", "ERROR"):
                command.feeders += self.statement(node, [])
            elif node.type == "variable_assignment":
                command.assignments.append(self._value(node, command))
            elif gap == b"\\\n" and command.words:
                command.words[-1] += self._value(node, command)
            else:
                command.words += self._words(node, command)

    def _redirected(self, node: Node, feeders: Sequence[SimpleCommand]) -> list[SimpleCommand]:
        """Record and return the commands of a redirected statement.

        The grammar hangs a redirect on a whole list or pipeline, though it belongs to the last part.
        """
        body = node.child_by_field_name("body")
        made = (self.statement(body, feeders) if body else []) or [self._begin(node, feeders)]
        last = body or node
        while last.type in _CHAINS:
            last = last.named_children[-1]
        targets = [command for command in made if command.start >= last.start_byte]
        if last.type in _SIMPLE or not targets:
            targets = made[-1:]
        for child in node.named_children:
            if child.type in _REDIRECTS:
                self._redirect(child, made, targets)
            elif child != body:
                made += self.statement(child, feeders)
        return made

    def _redirect(self, node: Node, made: list[SimpleCommand], targets: list[SimpleCommand]) -> None:
        """Give the target commands one redirect, here-document or here-string."""
        if node.type == "heredoc_redirect":
            self._here_document(node, made, targets)
            return
        operator = next((child.type for child in node.children if not child.is_named), "")
        operands = [child for child in node.named_children if child.type != "file_descriptor"]
        if not operands:
            return
        value = self._value(operands[0], targets[-1])
        for command in targets:
            if node.type == "herestring_redirect":
                command.input.append(value)
            else:
                command.redirects.append((operator, value))
        self._add_words(made, operands[1:], operands[0].end_byte)  # arguments may follow a redirect

    def _here_document(self, node: Node, made: list[SimpleCommand], targets: list[SimpleCommand]) -> None:
        """Give the target commands a here-document as their input.

        The grammar puts the rest of the first line within this node.
        """
        is_literal = False
        for place, child in enumerate(node.children):
            if child.type == "heredoc_start":
                is_literal = any(mark in self._text(child) for mark in "'\"\\")
            elif child.type == "heredoc_body":
                for command in targets:
                    command.input.append(self._text(child))
                if not is_literal:
                    self._expand_body(child, targets[-1])
            elif child.type in _REDIRECTS or node.field_name_for_child(place) == "argument":
                self._add_words(made, [child], child.start_byte)
            elif child.is_named:
                made += self.statement(child, targets if child.type == "pipeline" else [])

    def _expand_body(self, body: Node, command: SimpleCommand) -> None:
        """Record the commands that are substituted in a here-document.

        The grammar overlooks backticks in a here-document, and substitutions that open an indented line.
        """
        rest = self._text(body)
        for child in body.named_children:
            if child.type != "heredoc_content":
                self._value(child, command)
                rest = rest.replace(self._text(child), "", 1)
        if _OPENS_SUBSTITUTION.search(_ESCAPE.sub("", rest)):
            self.script.unparsed.append(rest)

    def _loop_variable(self, node: Node) -> None:
        """Record each value of a `for` loop as an assignment to its variable."""
        command, name = self._begin(node, []), self._text(node.named_children[0])
        for value in node.children_by_field_name("value"):
            command.assignments.append(f"{name}={self._value(value, command)}")

    def _words(self, node: Node, command: SimpleCommand) -> Iterator[str]:
        """Yield the word. `-c"a b"` gives the option and its value, and `a{b,c}` gives `ab` and `ac`."""
        written, value = self._text(node), self._value(node, command)
        if option := _OPTION_WITH_QUOTED_VALUE.match(written):
            yield option[1]
            yield value.removeprefix(option[1]).removeprefix("=")
        elif braces := _BRACES.fullmatch(written):
            yield from (f"{braces[1]}{choice}{braces[3]}" for choice in braces[2].split(","))
        else:
            yield value

    def _value(self, node: Node, command: SimpleCommand) -> str:
        """Return a word without its quoting, and record the commands that are substituted in it."""
        written = self._text(node)
        if node.type in _SUBSTITUTIONS:
            if written.startswith(">("):
                self.statement(node, [command])
            else:
                command.feeders += self.statement(node, [])
            return written[: len(written) - len(written.lstrip())] + SUBSTITUTED
        if node.type == "raw_string":
            return written[1:-1]
        if node.type == "ansi_c_string":
            return written[2:-1].encode("latin-1", "backslashreplace").decode("unicode_escape", "replace")
        if node.type == "string_content":
            return _ESCAPE_IN_QUOTES.sub(r"\1", written)
        if not node.children:
            self._keep_if_unparsed(node)
            return _ESCAPE.sub(r"\1", written.lstrip())
        parts, end = [], node.start_byte
        for child in node.children:
            parts.append(self._source[end : child.start_byte].decode(errors="replace"))
            parts.append("" if child.type == '"' else self._value(child, command))
            end = child.end_byte
        return "".join(parts)

    def _keep_if_unparsed(self, node: Node) -> None:
        """Keep what the grammar takes for inert and may not be: nested backticks, and the `#12` of a sentence."""
        if node.type == "comment":
            line = self._source[self._source.rfind(b"\n", 0, node.start_byte) + 1 : node.end_byte]
            if re.match(r"#\d", self._text(node)):
                self.script.unparsed.append(line.decode(errors="replace"))
        elif node.type == "command_substitution":
            if self._text(node).lstrip().startswith("`") and "\\`" in self._text(node):
                self.script.unparsed.append(self._text(node))
        elif node.type in ("word", "regex") and _OPENS_SUBSTITUTION.search(_ESCAPE.sub("", self._text(node))):
            self.is_misread = True

    def _text(self, node: Node) -> str:
        """Return a node's text as it is written."""
        return self._source[node.start_byte : node.end_byte].decode(errors="replace")
