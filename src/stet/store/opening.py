"""From a location to the store that it names."""

import os
from pathlib import Path

from stet.errors import InvalidInputError
from stet.model import checks
from stet.store import Store
from stet.store.sqlite import SQLiteStore


def open_store(location: str | os.PathLike[str], key: str | None) -> Store:
    return SQLiteStore(file_at(location), None if key is None else checks.label(key, "key"))


def file_at(location: str | os.PathLike[str]) -> Path:
    if "://" in str(location) or location == ":memory:":
        raise InvalidInputError("A store is a file on this machine. Give its path.")
    return checks.path(location).absolute()
