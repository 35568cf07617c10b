"""The sync folder as a set of named, encrypted files that never change."""

import hashlib
import json
import os
import re
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from stet.disk import ORDINARY, write_atomically
from stet.engine.sync.keys import NONCE_SIZE, SALT_SIZE, Keys

MAGIC, VERSION = b"STETSYNC", 1
_CHECK_SIZE = 16
_SALT_AT = len(MAGIC) + 1
_CHECK_AT = _SALT_AT + SALT_SIZE
_NONCE_AT = _CHECK_AT + _CHECK_SIZE
_CIPHERTEXT_AT = _NONCE_AT + NONCE_SIZE
# A carrier's conflicted copy has words around the name. Its unfinished downloads start with a dot or a tilde.
_FILE = re.compile(r"(?![.~]).*?([0-9a-f]{32}).*\.stet")


class UnreadableError(Exception):
    """A file cannot be used. The message says why, and what to do, as the end of a sentence about it."""


class Payload(NamedTuple):
    """A decrypted file: its header, and its body still compressed."""

    header: dict[str, Any]
    packed: bytes

    def body(self) -> dict[str, Any]:
        """Return the rest of the file, decoded."""
        body: dict[str, Any] = json.loads(zlib.decompress(self.packed))
        return body


class Folder:
    """The files that were there when it was listed, with the changes that have been made through it since."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._copies: dict[str, dict[str, str]] = {}
        """For each name, the size and time of every file that carries it."""
        with os.scandir(path) as found:
            for entry in found:
                if match := _FILE.match(entry.name):
                    with suppress(FileNotFoundError):  # the carrier has just removed it
                        self._copies.setdefault(match[1], {})[entry.name] = _stamp(entry.stat())

    def __contains__(self, name: object) -> bool:
        return name in self._copies

    def names(self) -> list[str]:
        """Return the names of its files. A conflicted copy has the name of its original."""
        return sorted(self._copies)

    def stamp(self, name: str) -> str:
        """Return a text that changes when the file does."""
        return " ".join(sorted(self._copies[name].values()))

    def digest(self) -> str:
        """Return a text that changes when any file comes, goes or changes."""
        listed = sorted(item for copies in self._copies.values() for item in copies.items())
        return hashlib.sha256(repr(listed).encode()).hexdigest()

    def salts_opened_by(self, keys: Keys) -> dict[bytes, bool]:
        """Return each salt that the files use, with whether the passphrase is that of a file which uses it."""
        opened: dict[bytes, bool] = {}
        for copies in self._copies.values():
            with suppress(FileNotFoundError), (self.path / min(copies)).open("rb") as file:
                start = file.read(_NONCE_AT)
                if start.startswith(MAGIC + bytes([VERSION])) and len(start) == _NONCE_AT:
                    salt = start[_SALT_AT:_CHECK_AT]
                    opened[salt] = opened.get(salt, False) or start == _opening(keys, salt)
        return opened

    def read(self, name: str, keys: Keys) -> Payload:
        """Return what the first sound copy of a file holds. Raises `UnreadableError` if there is none."""
        failure = UnreadableError("has gone. Sync again")
        for copy in sorted(self._copies.get(name, ()), key=len):
            try:
                return _decrypt((self.path / copy).read_bytes(), name, keys)
            except UnreadableError as error:
                failure = error
            except OSError as error:
                failure = UnreadableError(f"cannot be opened ({error.strerror}). Make it readable, also offline")
        raise failure

    def write(self, name: str, header: Mapping[str, Any], body: Mapping[str, Any], keys: Keys) -> None:
        """Add a file. It gets its name only once all of it is on the disk."""
        plaintext = json.dumps(header).encode() + b"\n" + zlib.compress(json.dumps(body).encode(), 3)
        opening, nonce = _opening(keys, keys.salt), os.urandom(NONCE_SIZE)
        ciphertext = AESGCM(keys.key(keys.salt)[:32]).encrypt(nonce, plaintext, opening + name.encode())
        unfinished, finished = self._unfinished(header["machine"]), self.path / f"{name}.stet"
        unfinished.unlink(missing_ok=True)
        write_atomically(finished, opening + nonce + ciphertext, mode=ORDINARY, durable=True, draft=unfinished)
        self._copies[name] = {finished.name: _stamp(finished.stat())}

    def remove(self, name: str) -> None:
        """Delete a file with all its copies."""
        for copy in self._copies.pop(name, ()):
            (self.path / copy).unlink(missing_ok=True)

    def remove_unfinished(self, machine: str) -> None:
        """Delete the file that a machine was writing when it was killed."""
        self._unfinished(machine).unlink(missing_ok=True)

    def _unfinished(self, machine: str) -> Path:
        """Return the hidden file that a machine writes to before it gives it its name."""
        return self.path / f".{hashlib.sha256(machine.encode()).hexdigest()[:16]}.tmp"


def new_name() -> str:
    """Return a name that no file has had."""
    return os.urandom(16).hex()


def _stamp(found: os.stat_result) -> str:
    """Return a file's size and time as one text."""
    return f"{found.st_size}:{found.st_mtime_ns}"


def _opening(keys: Keys, salt: bytes) -> bytes:
    """Return the start of a file. Its check value tells another passphrase from damage."""
    return MAGIC + bytes([VERSION]) + salt + hashlib.sha256(keys.key(salt)[32:]).digest()[:_CHECK_SIZE]


def _decrypt(data: bytes, name: str, keys: Keys) -> Payload:
    """Return what a file's bytes hold. Raises `UnreadableError` with the cause if they cannot be decrypted."""
    damaged = UnreadableError(
        "is incomplete or altered. Let the folder finish syncing. If this stays, run `stet sync` on the other "
        "machines, which write their files again"
    )
    if not data.startswith(MAGIC) or len(data) < _CIPHERTEXT_AT:
        raise damaged
    if data[len(MAGIC)] > VERSION:
        raise UnreadableError("is from a newer Stet. Upgrade Stet on this machine")
    salt, opening = data[_SALT_AT:_CHECK_AT], data[:_NONCE_AT]
    if opening != _opening(keys, salt):
        raise UnreadableError(
            "has another passphrase, or is altered. Run `stet sync` with the same STET_SYNC_KEY on every machine"
        )
    try:
        cipher = AESGCM(keys.key(salt)[:32])
        plaintext = cipher.decrypt(data[_NONCE_AT:_CIPHERTEXT_AT], data[_CIPHERTEXT_AT:], opening + name.encode())
    except InvalidTag:
        raise damaged from None
    header, _, packed = plaintext.partition(b"\n")
    return Payload(json.loads(header), packed)
