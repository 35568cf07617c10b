"""Reads the settings from the environment and from `config.toml`."""

import difflib
import os
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from stet.errors import InvalidInputError
from stet.model import checks
from stet.model.embedding import Endpoint
from stet.model.queries import Fusion

_TYPES: dict[str, Any] = {
    "store": str, "token": str, "embedder": str | dict, "reranker": str, "fusion": str | float | int, "threads": int,
    "watch": tuple[str, ...], "server": dict, "hooks": dict, "llm": dict,
}  # fmt: skip
_VARIABLES = {"store": "STET_DB", "token": "STET_TOKEN", "key": "STET_KEY", "embedder": "STET_EMBEDDER"}
_LINE = re.compile(
    r"""^[ \t]*["']?(\w+)["']?[ \t]*[=:]+[ \t]*["'“”]*(.*?)["'“”,]*(?:[ \t]+#.*)?[ \t\r]*$""", re.MULTILINE
)
Table = TypeVar("Table")


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    """The settings of one process. The tables `server`, `hooks` and `llm` are checked when `table` reads them."""

    store: str
    token: str | None = field(default=None, repr=False)
    """To show to a server, or for a server of this process to take as an owner's."""
    key: str | None = field(default=None, repr=False)
    embedder: object = None
    """`None` means the one that the store was filled with, or else the default."""
    reranker: str | None = None
    fusion: Fusion = "ranker"
    threads: int = min(4, os.cpu_count() or 1)
    watch: tuple[Path, ...] = ()
    server: Mapping[str, Any] = field(default_factory=dict)
    hooks: Mapping[str, Any] = field(default_factory=dict)
    llm: Mapping[str, Any] = field(default_factory=dict, repr=False)

    def table(self, name: str, kind: type[Table]) -> Table:
        """Return one of the file's tables as the dataclass `kind`, or raise `InvalidInputError` if it does not fit."""
        values, types, where = getattr(self, name), get_type_hints(kind), f"[{name}] in {home() / 'config.toml'}"
        _check(values, types, where)
        try:
            return kind(**{key: tuple(v) if isinstance(v, list) else v for key, v in values.items()})
        except TypeError:
            raise InvalidInputError(f"{where} lacks a setting. It takes: {', '.join(types)}.") from None


def variable(name: str) -> str | None:
    """Return an environment variable's value, or `None` if it is unset or empty."""
    return os.environ.get(name) or None


def home() -> Path:
    """Return Stet's home folder: `STET_HOME`, or else `~/.stet`."""
    return Path(variable("STET_HOME") or "~/.stet").expanduser()


def load() -> Settings:
    """Return the settings, or raise `InvalidInputError` if one cannot be used. The environment wins over the file."""
    if os.environ.get("STET_KEY") == "":  # as after STET_KEY=$(a command that failed)
        raise InvalidInputError("STET_KEY is empty. Give it a key, or unset it for a store that is not encrypted.")
    given = {name: value for name, source in _VARIABLES.items() if (value := variable(source))}
    values: dict[str, Any] = {"store": str(home() / "memory.db")} | _read(home() / "config.toml") | given
    return Settings(**values)


def salvage() -> Settings:
    """Return just enough to reach the store while `load` fails, even if the typo is in the line that names it."""
    file, values = home() / "config.toml", dict[str, Any]()
    with suppress(OSError):
        written = {name.lower(): value for name, value in _LINE.findall(_text_of(file, "replace")) if value}
        for name in ("store", "token"):
            for spelling in difflib.get_close_matches(name, written, n=1, cutoff=0.75):
                values[name] = written[spelling]
    store = values.get("store", "memory.db")
    values["store"] = store if "://" in store else str(_beside(store, file))
    values |= {name: value for name, source in _VARIABLES.items() if (value := variable(source))}
    values["embedder"] = "none"
    return Settings(**values)


def _text_of(file: Path, errors: str = "strict") -> str:
    data = file.read_bytes()
    return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", errors)


def _read(file: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(_text_of(file))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError) as error:
        raise InvalidInputError(f"{file} cannot be read ({error}). Mend it, or move it aside.") from error
    _check(values, _TYPES, str(file))
    if not 1 <= values.get("threads", 1) <= 256:
        raise _unfit(str(file), "threads", values["threads"])
    if "store" in values and "://" not in values["store"]:
        values["store"] = str(_beside(values["store"], file))
    values["watch"] = tuple(_beside(folder, file) for folder in values.get("watch", ()))
    for name in values.keys() & {"embedder", "reranker"}:
        values[name] = _endpoint(values[name], file) if isinstance(values[name], dict) else _model(values[name], file)
    return values


def _check(values: Mapping[str, Any], types: Mapping[str, Any], where: str) -> None:
    for name, value in values.items():
        if name not in types:
            raise InvalidInputError(f"{where} has an unknown setting, {name!r}. Use any of: {', '.join(types)}.")
        if not _fits(value, types[name]):
            raise _unfit(where, name, "that value" if name == "token" else value)


def _fits(value: object, kind: Any) -> bool:
    origin, parts = get_origin(kind), get_args(kind)
    if origin is tuple:
        return isinstance(value, list) and all(_fits(item, parts[0]) for item in value)
    if origin is Literal:
        return value in parts
    if origin in (Union, UnionType):
        return any(_fits(value, part) for part in parts)
    return type(value) is (origin or kind) or (kind is float and type(value) is int)


def _unfit(where: str, name: str, value: object) -> InvalidInputError:
    return InvalidInputError(f"{where} sets {name} to {value!r}, which it cannot be. Mend or remove that line.")


def _beside(path: str, file: Path) -> Path:
    return file.parent / checks.path(path)


def _model(name: str, file: Path) -> str:
    """Return a model's name, or its folder if that lies beside the file, which is read from any working folder."""
    return str(file.parent / name) if name and os.path.isdir(file.parent / name) else name  # noqa: PTH112 (never raises)


def _endpoint(table: dict[str, Any], file: Path) -> Endpoint:
    with suppress(TypeError, InvalidInputError):
        if all(isinstance(value, str) for value in table.values()) and table.get("key_variable", "_").isidentifier():
            return Endpoint(**table)
    raise InvalidInputError(
        f"In {file}, [embedder] cannot be used. Give it an http(s) url with no password, a model, and if it needs a "
        "key, key_variable: the name of the variable that holds it."
    )
