"""Where a hook's captures wait for the write lock: a file each, masked, and encrypted if the store is.

Beside them lie three folders that hold no words of a conversation: `cursors`, with how far each transcript is stored;
`conversations`, with where each began; and `lost`, with an empty file for each loss that the user has to be told of.
"""

import base64
import hashlib
import json
import os
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from stet import config
from stet.disk import file_lock, flush_to_disk, write_atomically
from stet.engine.write import drafting
from stet.errors import InvalidInputError
from stet.model.captures import Capture, Fields

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

_MOST_FOR_LOGS = 2000  # captures that wait, beyond which the log of injections is not kept
_ABANDONED = 60  # seconds, after which a half-written file is known to be a dead process's
_KEPT_FOR, _FOLLOWED_FOR = 90 * 86_400, 7 * 86_400  # seconds since a conversation was last heard of


class Spool:
    """The folder in which one store's captures wait."""

    def __init__(self, store: str, key: str | None) -> None:
        self._name, self._key = _name_of(store), key
        self.folder = config.home() / "spool" / self._name
        self._unflushed = deque[Path]()
        self._losses: set[str] = set()

    def put(self, capture: Capture) -> None:
        """Add a capture to the spool, masked. However many wait, one with turns is never refused."""
        if capture.injection and len(self._names()) >= _MOST_FOR_LOGS:
            return
        file = self.folder / f"{time.time_ns():020}-{os.urandom(4).hex()}.json"
        self._write(file, self._sealed(asdict(replace(capture, turns=_masked(capture.turns)))))
        if capture.turns:  # the rest can be made up for
            self._unflushed.append(file)

    def flush(self) -> None:
        """Flush the new captures to the disk, which may take long.

        They outlive a killed process without this, but not a power cut.
        """
        with suppress(IndexError):
            while file := self._unflushed.popleft():
                with suppress(FileNotFoundError), file.open("r+b") as held:
                    flush_to_disk(held.fileno())

    def waiting(self) -> list[Path]:
        """Return the files of the captures that wait, oldest first."""
        return [self.folder / name for name in sorted(self._names())]

    def read(self, file: Path) -> Capture | None:
        """Return a capture, or None if it has been stored meanwhile."""
        try:
            fields = self._opened(file)
            # Stet 0.1 put a prompt's lasting sentences beside its turn, or in its place.
            sentences = [{**said, "role": "user"} for said in fields.pop("statements", ())]
            capture = Capture(**fields)
        except FileNotFoundError:
            return None
        except (ValueError, TypeError, AttributeError):
            raise InvalidInputError("A waiting capture is damaged, or was made with another key.") from None
        if sentences and not capture.turns:
            return replace(capture, turns=[said | {"conversation": capture.conversation} for said in sentences])
        return capture

    def drain(self, store: Callable[[Capture], None], gives_way: Callable[[], bool] = lambda: False) -> bool:
        """Store what waits, and return False if it gave way first. A capture that can never be stored is removed."""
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
                        self.lose("a capture was damaged or refused")
                        raise
                    file.unlink(missing_ok=True)
        return True

    def cursor(self, capture: Capture) -> int:
        """Return how many bytes of a capture's transcript are stored."""
        try:
            return int(self._cursor_of(capture).read_text())
        except (OSError, ValueError):
            return 0

    def move_cursor(self, capture: Capture, offset: int) -> None:
        """Record how many bytes of a capture's transcript are stored."""
        self._write(self._cursor_of(capture), str(offset).encode())

    def origin(self, conversation: str) -> tuple[str, str] | None:
        """Return the folder in which a conversation began and that of its repository, if they were noted."""
        try:
            noted = self._opened(self._about(conversation, "origin"))
            return noted["origin"], noted["root"]
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def note_origin(self, conversation: str, origin: str, root: str) -> None:
        """Record the folder in which a conversation began, and that of its repository."""
        self._write(self._about(conversation, "origin"), self._sealed({"origin": origin, "root": root}))

    def follow(self, capture: Capture) -> None:
        """Have `catch_up` look after this capture's transcript, in case its client is killed."""
        self._write(self._about(capture.conversation, "open"), self._sealed(asdict(replace(capture, turns=[]))))

    def unfollow(self, conversation: str) -> None:
        """Stop looking after a conversation's transcript."""
        self._about(conversation, "open").unlink(missing_ok=True)

    def catch_up(self) -> list[Capture]:
        """Put a capture for each followed transcript that has grown since its last hook, and return those."""
        behind = []
        for file in self.folder.glob("conversations/*.open"):
            with suppress(InvalidInputError, OSError):
                capture = self.read(file)
                if capture and capture.transcript and Path(capture.transcript).stat().st_size != self.cursor(capture):
                    self.put(capture)
                    behind.append(capture)
        return behind

    def lose(self, cause: str) -> None:
        """Note that something which was said is not stored. An empty file can be made even on most full disks."""
        try:
            self._make(self.folder / "lost")
            (self.folder / "lost" / cause).touch()
        except OSError:
            self._losses.add(cause)

    def take_losses(self) -> list[str]:
        """Return the causes of the losses that the user has not been told of."""
        causes, self._losses = self._losses, set()
        for file in self.folder.glob("lost/*"):
            with suppress(OSError):
                file.unlink()
                causes.add(file.name)
        return sorted(causes)

    def tidy(self) -> None:
        """Remove what is known of conversations that ended long ago."""
        for pattern, age in (
            ("cursors/*", _KEPT_FOR),
            ("conversations/*", _KEPT_FOR),
            ("conversations/*.open", _FOLLOWED_FOR),
        ):
            for file in self.folder.glob(pattern):
                with suppress(OSError):
                    if file.stat().st_mtime < time.time() - age:
                        file.unlink()

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep every other process and thread from storing what waits, during the block."""
        with file_lock(self.folder / "lock", wait=True):
            for partial in self.folder.glob("*.partial"):
                with suppress(FileNotFoundError):
                    if partial.stat().st_mtime < time.time() - _ABANDONED:
                        partial.unlink()
            yield

    def _cursor_of(self, capture: Capture) -> Path:
        """Return the file that says how far a capture's transcript is stored."""
        whose = Path(capture.transcript or ""), capture.conversation
        return self.folder / "cursors" / hashlib.sha256(ascii(whose).encode()).hexdigest()[:32]

    def _about(self, conversation: str, suffix: str) -> Path:
        """Return the file that holds one kind of note about a conversation."""
        return self.folder / "conversations" / f"{hashlib.sha256(conversation.encode()).hexdigest()[:32]}.{suffix}"

    def _make(self, folder: Path) -> None:
        """Create a folder of the spool and those above it, for their owner only."""
        if folder.is_dir():
            return
        for each in (self.folder.parent.parent, self.folder.parent, self.folder, folder):
            each.mkdir(mode=0o700, parents=True, exist_ok=True)

    def _write(self, file: Path, data: bytes) -> None:
        """Write a file whole or not at all."""
        self._make(file.parent)
        write_atomically(file, data, draft=self.folder / f"{os.urandom(8).hex()}.partial")

    def _sealed(self, fields: Fields) -> bytes:
        """Return the fields as JSON, encrypted if the store is."""
        data = json.dumps(fields, default=datetime.isoformat).encode()
        return self._cipher.encrypt(data) if self._key else data

    def _opened(self, file: Path) -> Any:
        """Return what a file holds, decrypted and decoded."""
        data = file.read_bytes()
        if self._key and not data.startswith(b"{"):
            from cryptography.fernet import InvalidToken

            try:
                data = self._cipher.decrypt(data)
            except InvalidToken:
                raise ValueError from None
        return json.loads(data, object_hook=_with_time)

    def _names(self) -> list[str]:
        """Return the file names of the captures that wait."""
        with suppress(FileNotFoundError, NotADirectoryError):
            return [name for name in os.listdir(self.folder) if name.endswith(".json")]  # noqa: PTH208
        return []

    @cached_property
    def _cipher(self) -> "Fernet":
        """Return the cipher that is derived from the store's key."""
        from cryptography.fernet import Fernet

        key = hashlib.pbkdf2_hmac("sha512", os.fsencode(self._key or ""), self._name.encode(), 256_000, 32)
        return Fernet(base64.urlsafe_b64encode(key))


def _masked(said: list[Fields]) -> list[Fields]:
    """Return the turns with their texts masked, without those that were wholly private."""
    return [fields | {"text": text} for fields in said if (text := drafting.Redactor().text(fields["text"]))]


def _with_time(fields: Fields) -> Fields:
    """Return decoded fields with `at` as a datetime."""
    return fields | {"at": datetime.fromisoformat(fields["at"])} if "at" in fields else fields


def _name_of(store: str) -> str:
    """Return the name of a store's spool.

    It is the same for every way to write the location, with or without its password.
    """
    if "://" in store:
        url = urlsplit(store)
        return hashlib.sha256(f"{url.netloc.rpartition('@')[2]}{url.path}".encode()).hexdigest()[:16]
    return hashlib.sha256(os.fsencode(Path(store).expanduser().resolve())).hexdigest()[:16]
