"""The passphrase of a sync folder, the keys that are derived from it, and where this machine keeps them."""

import json
import os
import unicodedata
from functools import lru_cache
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from stet import config
from stet.disk import write_atomically
from stet.rules.audit import chain

SALT_SIZE, NONCE_SIZE = 16, 12
SCRYPT_COST = 2**17


class Keys:
    """A passphrase with its keys. There may be several, as machines that start apart each choose a salt."""

    def __init__(self, passphrase: str, salt: bytes | None = None, key: bytes | None = None) -> None:
        self.passphrase = unicodedata.normalize("NFC", passphrase)
        self.salt = salt or os.urandom(SALT_SIZE)
        """The salt of the files that this machine writes."""
        self._known = {self.salt: key} if key else {}

    def key(self, salt: bytes) -> bytes:
        """Return the 64 bytes that are derived for a salt: the cipher's key, and then the check value's."""
        return self._known.get(salt) or _derive(self.passphrase, salt)


@lru_cache(maxsize=16)
def _derive(passphrase: str, salt: bytes) -> bytes:
    """Return the 64 bytes that scrypt derives from a passphrase and a salt."""
    return Scrypt(salt, length=64, n=SCRYPT_COST, r=8, p=1).derive(passphrase.encode(errors="surrogateescape"))


def key_file(secret: bytes) -> Path:
    """Return the file that keeps a tenant's passphrase. It is outside the store, so that no backup holds it."""
    return config.home() / "sync" / chain.keyed(secret, "sync key file").hex()[:16] / "key"


def load(secret: bytes) -> Keys | None:
    """Return the keys that this machine has kept, or None if it has none that can be read."""
    try:
        data = key_file(secret).read_bytes()
        kept = json.loads(_wrapper(secret).decrypt(data[:NONCE_SIZE], data[NONCE_SIZE:], None))
    except (FileNotFoundError, InvalidTag, ValueError):
        return None
    return Keys(kept["passphrase"], bytes.fromhex(kept["salt"]), bytes.fromhex(kept["key"]))


def save(secret: bytes, keys: Keys) -> None:
    """Keep the keys for later syncs, encrypted under the tenant's secret, which an encrypted store protects."""
    kept = {"passphrase": keys.passphrase, "salt": keys.salt.hex(), "key": keys.key(keys.salt).hex()}
    nonce, file = os.urandom(NONCE_SIZE), key_file(secret)
    write_atomically(file, nonce + _wrapper(secret).encrypt(nonce, json.dumps(kept).encode(), None), durable=True)


def _wrapper(secret: bytes) -> AESGCM:
    """Return the cipher that protects the kept passphrase."""
    return AESGCM(chain.keyed(secret, "sync key"))
