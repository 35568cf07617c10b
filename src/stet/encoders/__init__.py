"""Embedders and cross-encoders. Importing this package loads nothing heavy."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from stet.model.encoding import Encoder, Endpoint

__all__ = ["DEFAULT", "load_encoder"]

DEFAULT = "Xenova/all-MiniLM-L6-v2"
_PRESETS = {"default": DEFAULT, "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"}


def load_encoder(choice: str | Endpoint | object, *, threads: int) -> Encoder:
    """Load a preset, a hub name or a folder."""
    from stet.encoders.local import LocalEncoder

    return LocalEncoder(_PRESETS.get(str(choice), str(choice)), threads=threads)
