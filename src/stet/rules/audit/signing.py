"""Ed25519 signatures on receipts and heads, which anyone can check without the store."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from stet.model.governance import Signed
from stet.model.plain import plain
from stet.rules.audit import chain

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

Document = TypeVar("Document", bound=Signed)


def signed(document: Document, secret: bytes) -> Document:
    """Return a receipt or a head with the tenant's public key and signature."""
    document = replace(document, public_key=public_key(secret))
    return replace(document, signature=_private_key(secret).sign(_message(plain(document))).hex())


def public_key(secret: bytes) -> str:
    """Return the public key that belongs to a tenant's secret, in hex."""
    return _private_key(secret).public_key().public_bytes_raw().hex()


def is_genuine(document: Signed | Mapping[str, Any], public_key: str | None = None) -> bool:
    """Return whether a receipt or a head is as it was signed. No store is needed.

    Args:
        document: The receipt or head, or its JSON form.
        public_key: The key, in hex, that must have signed it. Left out, the document's own is used.
    """
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    try:
        fields = plain(document)
        key = Ed25519PublicKey.from_public_bytes(
            bytes.fromhex(fields["public_key"] if public_key is None else public_key)
        )
        key.verify(bytes.fromhex(fields["signature"]), _message(fields))
    except (InvalidSignature, KeyError, TypeError, ValueError):
        return False
    return True


def _message(fields: Mapping[str, Any]) -> bytes:
    """Return the bytes that are signed: canonical JSON of all fields but the signature."""
    unsigned = {name: value for name, value in fields.items() if name != "signature"}
    return json.dumps(unsigned, separators=(",", ":"), sort_keys=True).encode()


def _private_key(secret: bytes) -> "Ed25519PrivateKey":
    """Return the signing key that is derived from a tenant's secret."""
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    return Ed25519PrivateKey.from_private_bytes(chain.keyed(secret, "signing"))
