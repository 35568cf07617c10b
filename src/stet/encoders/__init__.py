"""Embedders and cross-encoders. A local model is loaded once a process, and importing this package loads nothing."""

from functools import lru_cache
from typing import TYPE_CHECKING

from stet.model.encoding import Encoder, Endpoint

if TYPE_CHECKING:
    from stet.encoders.local import CrossEncoder

PRESETS = {
    "default": "Xenova/all-MiniLM-L6-v2",
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}


def load_encoder(choice: object, *, threads: int) -> Encoder:
    """Load a preset, a hub name, a folder, an `Endpoint` or the caller's own object."""
    if isinstance(choice, str):
        return _local(PRESETS.get(choice, choice), threads)
    from stet.encoders.foreign import ForeignEncoder

    if isinstance(choice, Endpoint):
        from stet.encoders.endpoint import EndpointClient

        choice = EndpointClient(choice)
    return ForeignEncoder(choice)


@lru_cache(maxsize=2)
def load_cross_encoder(name: str, threads: int) -> "CrossEncoder":
    from stet.encoders.local import CrossEncoder

    return CrossEncoder(name, threads=threads)


@lru_cache(maxsize=2)
def _local(name: str, threads: int) -> Encoder:
    from stet.encoders.local import LocalEncoder

    return LocalEncoder(name, threads=threads)
