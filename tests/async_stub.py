"""The types of `AsyncMemory`'s members, made from the declared operations. `python -m tests.surface` writes them."""

import inspect
from pathlib import Path

import stet
from stet.facades.operations import DECLARED

STUB = Path(__file__).parent.parent / "src" / "stet" / "_aio_members.pyi"


def stub():
    """Return the text of the stub."""
    parts = {name: kind for name, kind in inspect.getmembers(stet.Memory, inspect.isclass) if name != "__class__"}
    lines = ["# Made by `python -m tests.surface`. Do not edit.", "", "from stet.aio import threaded"]
    for module in sorted({kind.__module__ for kind in parts.values()}):
        names = ", ".join(kind.__name__ for kind in parts.values() if kind.__module__ == module)
        lines.append(f"from {module} import {names}")
    lines.append("from stet.memory import Memory")
    for name, kind in parts.items():
        lines += ["", f"class _{kind.__name__}:", *_twins(kind, f"{name}.")]
    lines += ["", "class Members:", *_twins(stet.Memory, ""), "    close = threaded(Memory.close)"]
    lines += [f"    {name}: _{kind.__name__}" for name, kind in parts.items()]
    return "\n".join(lines) + "\n"


def _twins(kind, prefix):
    return [f"    {name} = threaded({kind.__name__}.{name})" for name in dir(kind) if prefix + name in DECLARED]
