"""All that Stet offers, read from the code.

`python -m tests.surface` writes it into the reference, and pins the names that the user docs show.
"""

import ast
import dataclasses
import inspect
import itertools
import re
import typing
from pathlib import Path

import typer

import stet
from stet import aio, config, llm
from stet.cli import app
from stet.server import openapi

ROOT = Path(__file__).parent.parent
REFERENCE, PINNED = ROOT / "docs" / "reference.md", ROOT / "tests" / "released" / "interface.txt"
_NO_USER_DOCS = {"reference", "architecture", "contributing", "benchmarks"}
_PREFIXES = {"stet", "mem", "setting", "tool", "route", "get", "post", "v1"}
_HEAD = """# Reference

Made from the code by `python -m tests.surface`. See also the [common options](tutorial.md#the-command-line), the
[settings](library.md#settings), the [MCP tools](mcp.md) and the [REST routes](server.md#rest).
"""
_LIBRARY = """Besides the errors listed, any call raises `InvalidInputError` for an argument of the wrong type or
out of range, and `StoreError` if the store cannot be read or written. Results have their fields under [Types](#types).
"""


def commands():
    """Each one's name, help and own parameters."""
    program = typer.main.get_command(app.application([]))
    shared = {parameter.name for parameter in program.params}
    for name, command in sorted(program.commands.items()):
        for verb, leaf in getattr(command, "commands", {"": command}).items():
            yield f"stet {name} {verb}".strip(), leaf.help, [p for p in leaf.params if p.name not in shared]


def members():
    """Each function and method, by the name that a user calls it."""
    yield from ((name, value) for name, value in _exports() if inspect.isfunction(value))
    for name, member in _public(stet.Memory):
        if inspect.isclass(member):
            yield from ((f"mem.{name}.{verb}", method) for verb, method in _public(member))
        else:
            yield f"mem.{name}", member


def names(tools):
    """One line for each thing that a program may rely on."""
    for name, value in _exports():
        yield name
        yield from (f"{name}.{f.name}" for f in dataclasses.fields(value)) if dataclasses.is_dataclass(value) else ()
    yield from (f"setting {name}" for name in (*config._TYPES, *config._VARIABLES.values()))
    for path, methods in openapi.document()["paths"].items():
        yield from (f"route {method.upper()} {path}" for method in methods)
    for name, _, parameters in commands():
        yield name
        yield from (f"{name} {flag}" for p in parameters for flag in p.opts if flag.startswith("-"))
    for name, function in members():
        yield name
        yield from (f"{name}({parameter.name})" for parameter in _parameters(function))
    for tool in tools:
        yield f"tool {tool.name}"
        yield from (f"tool {tool.name}({argument})" for argument in tool.input_schema["properties"])


def documented(offered):
    """Return the names whose words all stand in the code examples of one page of the user docs."""
    pages = [page for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")) if page.stem not in _NO_USER_DOCS]
    shown = [_words(" ".join(re.findall(r"```.*?```|`[^`]+`", page.read_text("utf-8"), re.DOTALL))) for page in pages]
    return {name for name in offered if any(_words(name) - _PREFIXES <= words for words in shown)}


def _words(text):
    return set(re.findall(r"[\w-]+", text.lower()))


def reference():
    lines = [_HEAD, "## Commands\n"]
    for name, help, parameters in commands():
        lines += [f"### {name}\n", f"{_line(help)}\n"]
        rows = [f"| `{_usage(p)}` | {_line(p.help)} |" for p in parameters if not getattr(p, "hidden", False)]
        lines += ["| Takes | Meaning |", "|---|---|", *rows, ""] if rows else []
    lines += ["## Library\n", _LIBRARY]
    for name, function in members():
        lines += _call(name, function)
    lines.append("## Types\n")
    for kind in _types():
        lines += _fields(kind)
    return "\n".join(lines)


def sections(function):
    """Return a docstring's opening text, and its `Args`, `Returns` and `Raises` sections by title."""
    opening, *rest = re.split(r"\n\n(Args|Returns|Raises):\n", inspect.getdoc(function) or "")
    return opening, dict(zip(rest[::2], rest[1::2], strict=True))


def entries(section):
    """Return the names in an `Args` or `Raises` section, each with its meaning."""
    return dict(_line(entry).split(": ", 1) for entry in re.split(r"\n(?=    \S)", section) if entry)


def _call(name, function):
    """Return the lines that describe one function or method."""
    opening, parts = sections(function)
    returns = _type_name(inspect.signature(function).return_annotation)
    lines = [f"### {name}\n", f"`{name}{_signature(function)} -> {returns}`\n", f"{_line(opening)}\n"]
    details = [f"- `{argument}`: {meaning}" for argument, meaning in entries(parts.get("Args", "")).items()]
    if "Returns" in parts:
        details.append(f"- **Returns:** {_line(parts['Returns'])}")
    details += [f"- **Raises** `{error}`: {cause}" for error, cause in entries(parts.get("Raises", "")).items()]
    return [*lines, *details, ""] if details else lines


def _types():
    """Return the dataclasses and typed dicts that calls take or return, and those inside them, by name."""
    found = set()
    waiting = [hint for _, function in members() for hint in function.__annotations__.values()]
    while waiting:
        hint = waiting.pop()
        waiting += typing.get_args(hint)
        has_fields = inspect.isclass(hint) and (dataclasses.is_dataclass(hint) or typing.is_typeddict(hint))
        if has_fields and hint not in found:
            found.add(hint)
            waiting += [inner for name, inner in typing.get_type_hints(hint).items() if name in _own_fields(hint)]
    return sorted(found | {stet.Hits, stet.Hit}, key=lambda kind: (kind.__name__, kind.__module__))


def _own_fields(kind):
    """Return the names of the fields that a class itself declares, but for those that are kept from users."""
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    hidden = {field.name for field in fields if not field.repr}
    return [name for name in inspect.get_annotations(kind) if name not in hidden and not name.startswith("_")]


def _fields(kind):
    """Return the lines that describe one type. A field's meaning is the string that follows it in the source."""
    definition = ast.parse(inspect.getsource(kind)).body[0]
    meanings = {
        field.target.id: note.value.value
        for field, note in itertools.pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(note, ast.Expr)
    }
    about = [_line(ast.get_docstring(definition))]
    about += [
        f"It has the fields of `{base.__name__}` too." for base in kind.__bases__ if dataclasses.is_dataclass(base)
    ]
    lines = [f"### {kind.__name__}\n"]
    if any(about):
        lines.append(" ".join(about).strip() + "\n")
    hints = typing.get_type_hints(kind)
    rows = [f"| `{n}` | `{_line(_type_name(hints[n]))}` | {_line(meanings.get(n))} |" for n in _own_fields(kind)]
    return [*lines, "| Field | Type | Meaning |", "|---|---|---|", *rows, ""] if rows else lines


def _type_name(hint):
    """Return a type as a user would write it, without module names."""
    if typing.get_origin(hint) is typing.Union:
        return " | ".join("None" if part is type(None) else _type_name(part) for part in typing.get_args(hint))
    name = re.sub(r"(\w+\.)+(?=\w)", "", inspect.formatannotation(hint))
    return name.strip("'")


def _exports():
    return [(f"{home.__name__}.{name}", getattr(home, name)) for home in (stet, aio, llm) for name in home.__all__]


def _public(kind):
    names = (name for base in reversed(kind.__mro__) for name in vars(base))
    return [(name, getattr(kind, name)) for name in names if not name.startswith("_")]


def _parameters(function):
    return [parameter for parameter in inspect.signature(function).parameters.values() if parameter.name != "self"]


def _signature(function):
    def shown(p):
        is_plain = p.default is p.empty or isinstance(p.default, str | int | float | tuple | None)
        return p.replace(annotation=p.empty, default=p.default if is_plain else ...)

    return str(inspect.Signature([shown(p) for p in _parameters(function)])).replace("Ellipsis", "…")


def _usage(parameter):
    if parameter.opts[0].startswith("-"):
        return ", ".join([*parameter.opts, *parameter.secondary_opts])
    return parameter.metavar or parameter.name.upper()


def _line(text):
    return " ".join((text or "").replace("|", r"\|").split())


if __name__ == "__main__":
    import asyncio
    import tempfile

    from stet.mcp.server import build
    from tests.async_stub import STUB, stub

    STUB.write_text(stub(), "utf-8")
    REFERENCE.write_text(reference(), "utf-8")
    with tempfile.TemporaryDirectory() as folder, stet.open(Path(folder, "memory.db")) as mem:
        shown = documented(names(asyncio.run(build(mem).list_tools())))
    PINNED.write_text("".join(f"{line}\n" for line in sorted({*PINNED.read_text().splitlines(), *shown})))
