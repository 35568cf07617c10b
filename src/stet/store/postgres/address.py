"""Reading a `postgresql://` URL, without ever repeating its password."""

import re
from dataclasses import dataclass, field
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from stet.errors import InvalidInputError

# So that a database which has gone silent is noticed in half a minute, and not in hours. The URL may say otherwise.
_DEFAULTS = {
    "connect_timeout": 5,
    "keepalives_idle": 15,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
    "fallback_application_name": "stet",
}
_AUTHORITY = re.compile(r"\w+://(?:[^@/]*@)?[^@/?]*(?:/[^@?]*)?(?:\?[^=@]*=.*)?", re.DOTALL)
_PORTS = re.compile(r"[\d,]*")


@dataclass(frozen=True, slots=True)
class Address:
    """Where a database is, and how to connect to it."""

    location: str
    """The URL without its password and options, which is safe to show."""
    parameters: dict[str, Any] = field(repr=False)

    @classmethod
    def of(cls, url: str) -> "Address":
        """Return the address that a URL gives.

        An unescaped `@` or `/` would move a part of the password into the host or the name, so it is refused.
        """
        try:
            given = conninfo_to_dict(url) if _AUTHORITY.fullmatch(url) and "\0" not in url else None
        except (psycopg.Error, UnicodeError):  # the driver's message quotes the URL
            given = None
        if given is None or not _PORTS.fullmatch(str(given.get("port", ""))):
            raise InvalidInputError(
                "That PostgreSQL URL cannot be read. Write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
                "with any @ : / ? % or space in a part percent-encoded."
            )
        user, host, port, name = (str(given.get(part, "")) for part in ("user", "host", "port", "dbname"))
        host = f"[{host}]" if ":" in host else host.replace("/", "%2F")
        location = f"postgresql://{user and f'{user}@'}{host}{port and f':{port}'}/{name}"
        return cls(location, _DEFAULTS | given | {"client_encoding": "UTF8"})
