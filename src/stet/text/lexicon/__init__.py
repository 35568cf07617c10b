"""Word lists, as data: one TOML file a topic, with one table a language."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any


@cache
def load(topic: str) -> dict[str, Any]:
    """Return the tables of one topic's file."""
    return tomllib.loads((Path(__file__).parent / f"{topic}.toml").read_text(encoding="utf-8"))
