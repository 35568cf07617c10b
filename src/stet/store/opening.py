"""From a location to the store that it names."""

import os
import re
from importlib.util import find_spec
from pathlib import Path

from stet.errors import InvalidInputError, MissingExtraError
from stet.model import checks
from stet.store import Store
from stet.store.sqlite import SQLiteStore

_ADDRESS = re.compile(r"[\w.-]{2,}:\d+/?|(?:host|dbname|user|password|port)=\S* .*")  # as a file, it would seem to work


def open_store(location: str | os.PathLike[str], key: str | None) -> Store:
    """Open and return the SQLite file or the PostgreSQL database that a location names."""
    if not is_postgres(location):
        return SQLiteStore(file_at(location), None if key is None else checks.label(key, "key"))
    if key is not None:
        raise InvalidInputError("A key encrypts a file, not a PostgreSQL store. Unset STET_KEY, and encrypt its disk.")
    if not find_spec("psycopg"):
        raise MissingExtraError.of("A PostgreSQL store", "postgres")
    from stet.store.postgres import PostgresStore

    return PostgresStore(str(location))


def is_postgres(location: str | os.PathLike[str]) -> bool:
    """Tell whether a location is a PostgreSQL URL."""
    return str(location).startswith(("postgresql://", "postgres://"))


def file_at(location: str | os.PathLike[str]) -> Path:
    """Return a location as an absolute path. Raises `InvalidInputError` if it is a URL or an address."""
    if is_postgres(location):
        raise InvalidInputError("That works on a store's file, and this store is in PostgreSQL. Give a file's path.")
    # Path() turns a URL's two slashes into one, and would make a folder of its password.
    if "://" in str(location) or str(location).startswith(("postgresql:/", "postgres:/")) or location == ":memory:":
        raise InvalidInputError("A store is a file or a database. Give its path, or a postgresql:// URL as a string.")
    if _ADDRESS.fullmatch(str(location)):
        raise InvalidInputError("That is an address, and no path. Write it as http://HOST:PORT, or postgresql://….")
    return checks.path(location).absolute()
