"""Settings: the one place that reads them from the environment and from `config.toml`."""

import os
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stet.errors import InvalidInputError
from stet.model.encoding import Endpoint
from stet.model.queries import Fusion

_TYPES: dict[str, Any] = {"embedder": str | dict, "reranker": str, "fusion": str | float | int, "threads": int}


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    store: str
    key: str | None = None
    embedder: object = None
    """`None` means the one that the store was filled with, or else the default."""
    reranker: str | None = None
    fusion: Fusion = "ranker"
    threads: int = min(4, os.cpu_count() or 1)


def variable(name: str) -> str | None:
    return os.environ.get(name) or None


def home() -> Path:
    return Path(variable("STET_HOME") or "~/.stet").expanduser()


def load() -> Settings:
    """The environment wins over the file."""
    if os.environ.get("STET_KEY") == "":  # as after STET_KEY=$(a command that failed)
        raise InvalidInputError("STET_KEY is empty. Give it a key, or unset it for a store that is not encrypted.")
    values = _read(home() / "config.toml")
    if embedder := variable("STET_EMBEDDER"):
        values["embedder"] = embedder
    return Settings(store=variable("STET_DB") or str(home() / "memory.db"), key=variable("STET_KEY"), **values)


def _read(file: Path) -> dict[str, Any]:
    try:
        data = file.read_bytes()
        values = tomllib.loads(data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError) as error:
        raise InvalidInputError(f"{file} cannot be read ({error}). Mend it, or move it aside.") from error
    for name, value in values.items():
        if name not in _TYPES:
            raise InvalidInputError(f"{file} has an unknown setting, {name!r}. Use any of: {', '.join(_TYPES)}.")
        is_typed = isinstance(value, _TYPES[name]) and not isinstance(value, bool)
        if not is_typed or (name == "threads" and not 1 <= value <= 256):
            raise InvalidInputError(f"{file} sets {name} to {value!r}, which it cannot be. Mend or remove that line.")
    for name in values.keys() & {"embedder", "reranker"}:
        values[name] = _endpoint(values[name], file) if isinstance(values[name], dict) else _model(values[name], file)
    return values


def _model(name: str, file: Path) -> str:
    """A relative folder is taken from the file, which is read from any working folder."""
    return str(file.parent / name) if name and os.path.isdir(file.parent / name) else name  # noqa: PTH112 (never raises)


def _endpoint(table: dict[str, Any], file: Path) -> Endpoint:
    with suppress(TypeError, InvalidInputError):
        if all(isinstance(value, str) for value in table.values()) and table.get("key_variable", "_").isidentifier():
            return Endpoint(**table)
    raise InvalidInputError(
        f"In {file}, [embedder] cannot be used. Give it an http(s) url with no password, a model, and if it needs a "
        "key, key_variable: the name of the variable that holds it."
    )
