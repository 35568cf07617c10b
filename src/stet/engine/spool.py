"""Where a hook's captures wait for the write lock: a file each, masked, and encrypted if the store is."""

import base64
import hashlib
import json
import os
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from stet import config
from stet.engine import intake, turns, write
from stet.engine.session import DEFAULT_TENANT, Session
from stet.errors import InvalidInputError, StoreError
from stet.ingest.repository import Repository
from stet.store.sqlite.lease import lease

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

Fields = dict[str, Any]
_MOST = 2000  # so that a store which stays out of reach does not fill the disk
_ABANDONED = 60  # seconds, after which a half-written file is known to be a dead process's


@dataclass(frozen=True, slots=True, kw_only=True)
class Capture:
    """Words to store, or else one of the two things that hold none."""

    tenant: str | None = None
    project: str | None = None
    folder: str
    """It tells the project, if none is named."""
    client: str
    conversation: str
    statements: list[Fields] = field(default_factory=list)
    turns: list[Fields] = field(default_factory=list)
    transcript: str | None = None
    """A file that has new turns."""
    injection: Fields | None = None


class Spool:
    def __init__(self, store: str, key: str | None) -> None:
        self._name, self._key = _name_of(store), key
        self.folder = config.home() / "spool" / self._name
        self._unflushed = deque[Path](maxlen=_MOST)

    def put(self, capture: Capture) -> None:
        if len(self._names()) >= _MOST:
            raise StoreError(f"{_MOST:,} captures wait for the store, so this one is dropped. Run `stet doctor`.")
        capture = replace(capture, statements=_masked(capture.statements), turns=_masked(capture.turns))
        data = json.dumps(asdict(capture), default=datetime.isoformat).encode()
        for folder in (self.folder.parent.parent, self.folder.parent, self.folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        partial = self.folder / f"{time.time_ns():020}-{os.urandom(4).hex()}.partial"
        with os.fdopen(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(self._cipher.encrypt(data) if self._key else data)
        whole = partial.rename(partial.with_suffix(".json"))
        if capture.statements or capture.turns:  # the rest can be made up for
            self._unflushed.append(whole)

    def flush(self) -> None:
        """What was put outlives any process. After this, which may take long, it also outlives a power cut."""
        with suppress(IndexError):
            while file := self._unflushed.popleft():
                with suppress(FileNotFoundError), file.open("r+b") as held:
                    os.fsync(held.fileno())

    def waiting(self) -> list[Path]:
        """Oldest first."""
        return [self.folder / name for name in sorted(self._names())]

    def read(self, file: Path) -> Capture | None:
        """`None` if it has been stored meanwhile."""
        from cryptography.fernet import InvalidToken

        try:
            data = file.read_bytes()
            plain = data if data.startswith(b"{") or not self._key else self._cipher.decrypt(data)
            return Capture(**json.loads(plain, object_hook=_with_time))
        except FileNotFoundError:
            return None
        except (InvalidToken, ValueError, TypeError):
            raise InvalidInputError("A waiting capture is damaged, or was made with another key.") from None

    def drain(self, store: Callable[[Capture], None], gives_way: Callable[[], bool]) -> bool:
        """Each is removed once `store` has returned, or has found that it cannot be stored. False if it gave way."""
        while waiting := self.waiting():
            for file in waiting:
                if gives_way():
                    return False
                with self.held():
                    try:
                        if capture := self.read(file):
                            store(capture)
                    except InvalidInputError:
                        file.unlink()
                        raise
                    file.unlink(missing_ok=True)
        return True

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keeps every other process and thread from storing what waits."""
        with lease(self.folder / "any", wait=True):
            for partial in self.folder.glob("*.partial"):
                with suppress(FileNotFoundError):
                    if partial.stat().st_mtime < time.time() - _ABANDONED:
                        partial.unlink()
            yield

    def _names(self) -> list[str]:
        with suppress(FileNotFoundError, NotADirectoryError):
            return [name for name in os.listdir(self.folder) if name.endswith(".json")]  # noqa: PTH208
        return []

    @cached_property
    def _cipher(self) -> "Fernet":
        from cryptography.fernet import Fernet

        key = hashlib.pbkdf2_hmac("sha512", os.fsencode(self._key or ""), self._name.encode(), 256_000, 32)
        return Fernet(base64.urlsafe_b64encode(key))


def settle(session: Session) -> None:
    """Before an erasure is planned, store the words that wait, so that it reaches them too."""
    spool = Spool(session.backend.store.location, session.backend.settings.key)
    if not spool.waiting():
        return
    with spool.held():
        for file in spool.waiting():
            with suppress(InvalidInputError):
                if (capture := spool.read(file)) and (capture.statements or capture.turns):
                    place = capture.project or Repository.enclosing(Path(capture.folder))
                    theirs = Session(session.backend, capture.tenant or DEFAULT_TENANT, place, "library")
                    for statement in capture.statements:
                        write.remember(theirs, statement, selective=True)
                    turns.add(theirs, capture.turns, {})
                    file.unlink()


def _masked(said: list[Fields]) -> list[Fields]:
    return [fields | {"text": text} for fields in said if (text := intake.Cleaner().text(fields["text"]))]


def _with_time(fields: Fields) -> Fields:
    return fields | {"at": datetime.fromisoformat(fields["at"])} if "at" in fields else fields


def _name_of(store: str) -> str:
    """The same for every way to write a store's location, with or without its password."""
    if "://" in store:
        url = urlsplit(store)
        return hashlib.sha256(f"{url.netloc.rpartition('@')[2]}{url.path}".encode()).hexdigest()[:16]
    return hashlib.sha256(os.fsencode(Path(store).expanduser().resolve())).hexdigest()[:16]
