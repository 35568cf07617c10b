"""mutmut's mutants of a file, each as the source of one function that can take the original's place."""

import ast
import importlib
import inspect
import re
import textwrap
from dataclasses import dataclass
from functools import reduce
from itertools import takewhile
from pathlib import Path

import libcst
from mutmut.mutation.file_mutation import create_mutations

SOURCE = Path(__file__).parents[2] / "src" / "stet"
_TOKEN = re.compile(r" ?(?:\w+|[<>=!]=|\S)")
_CONTEXT = 4  # tokens


@dataclass(frozen=True)
class Mutant:
    file: str
    function: str
    change: str
    lines: tuple[int, int]
    """Of what was changed."""
    span: tuple[int, int]
    """Of the function."""
    source: str

    @property
    def name(self):
        """It holds no line number, so that it outlasts edits elsewhere."""
        return f"{self.file} {self.function}: {self.change}"

    def take_over(self):
        """The function's object stays, so the change also reaches those who imported it by name."""
        module, made = module_of(self.file), {}
        found = reduce(inspect.getattr_static, self.function.split("."), module)
        original = inspect.unwrap(getattr(found, "fget", None) or getattr(found, "func", found))
        exec(f"from __future__ import annotations\n{self.source}", vars(module), made)
        for part in ("__code__", "__defaults__", "__kwdefaults__"):
            setattr(original, part, getattr(made[original.__name__], part))


def module_of(file):
    return importlib.import_module(f"stet.{file.removesuffix('.py').replace('/', '.')}")


def mutants_of(file):
    """A function at a time, and without its decorators, since mutmut passes over a function that has any."""
    text = (SOURCE / file).read_text(encoding="utf-8")
    for name, node in _functions(ast.parse(text)):
        source = textwrap.dedent("".join(text.splitlines(keepends=True)[node.lineno - 1 : node.end_lineno]))
        seen, start = {source}, node.lineno - 1
        for mutation in create_mutations(file, source)[1]:
            function, span = mutation.contained_by_top_level_function, mutation.source_span
            mutated = libcst.Module([function.deep_replace(mutation.original_node, mutation.mutated_node)]).code
            if mutated not in seen:
                seen.add(mutated)
                lines = start + span.start_line, start + span.end_line
                yield Mutant(file, name, _change(source, mutated), lines, (node.lineno, node.end_lineno), mutated)


def _functions(parent, prefix=""):
    for node in parent.body:
        if isinstance(node, ast.FunctionDef):
            yield prefix + node.name, node
        elif isinstance(node, ast.ClassDef):
            yield from _functions(node, f"{node.name}.")


def _change(before, after):
    """Such as `if seq ‹< → <=› head.seq`."""
    old, new = (_TOKEN.findall(" ".join(source.split())) for source in (before, after))
    head = _alike(old, new)
    tail = _alike(old[head:][::-1], new[head:][::-1])
    was, now = (textwrap.shorten("".join(part[head : len(part) - tail]), 50, placeholder="…") for part in (old, new))
    left, right = "".join(old[:head][-_CONTEXT:]), "".join(old[len(old) - tail :][:_CONTEXT])
    return f"{left.strip()} ‹{was} → {now}› {right.strip()}".strip()


def _alike(one, other):
    """How many items they begin with in common."""
    return sum(takewhile(bool, (a == b for a, b in zip(one, other, strict=False))))
