"""Stet reads its own annotations as it runs, so they must mean the same on every Python that it supports."""

import ast
from pathlib import Path

import stet

_FUNCTIONS = ast.FunctionDef | ast.AsyncFunctionDef


def annotations_of(member):
    if isinstance(member, ast.AnnAssign):
        return [member.annotation]
    if not isinstance(member, _FUNCTIONS):
        return []
    given = [node.annotation for node in ast.walk(member.args) if isinstance(node, ast.arg)]
    return [annotation for annotation in (*given, member.returns) if annotation]


def hidden_names(definition):
    """Yield each name in a class's annotations that is also one of its methods or attributes."""
    own = {member.name for member in definition.body if isinstance(member, _FUNCTIONS)}
    own |= {member.target.id for member in definition.body if isinstance(member, ast.AnnAssign) and member.value}
    for member in definition.body:
        for annotation in annotations_of(member):
            yield from (node for node in ast.walk(annotation) if isinstance(node, ast.Name) and node.id in own)


def test_no_annotation_names_a_member_of_its_own_class():
    """From Python 3.14 it is evaluated late, so in `def list(self) -> list[str]` the second `list` is the method."""
    found = [
        f"{file}:{name.lineno} {name.id}"
        for file in Path(stet.__file__).parent.rglob("*.py")
        for definition in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(definition, ast.ClassDef)
        for name in hidden_names(definition)
    ]
    assert found == []
