"""Loads embedders and cross-encoders.

A local model is loaded once a process, and importing this package loads nothing.
"""

from functools import lru_cache
from typing import TYPE_CHECKING

from stet.encoders.failures import explained
from stet.model.embedding import Encoder, Endpoint

if TYPE_CHECKING:
    from stet.encoders.judge import TrainedJudge, UntrainedJudge
    from stet.encoders.lasting import LastingClassifier
    from stet.encoders.local import CrossEncoder

PRESETS = {
    "default": "Xenova/all-MiniLM-L6-v2",
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
PRESET_REVISIONS = {
    PRESETS["default"]: "751bff37182d3f1213fa05d7196b954e230abad9",
    PRESETS["multilingual"]: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
"""Machines that share a store need the same files, whenever each downloads them."""
JUDGE_BASE = "cross-encoder/nli-deberta-v3-xsmall"
_NOISE = (
    0.2  # the share of a sketch that may differ: about 0.05 between builds of one model, and 0.5 or more between two
)


def same_space(one: str | None, other: str | None) -> bool:
    """Return whether vectors with these two fingerprints may be compared.

    A service's answers vary a little, and so does the sketch in its fingerprint.
    """
    (name, _, sketch), (other_name, _, other_sketch) = (one or "").partition("~"), (other or "").partition("~")
    ours, theirs = int(sketch or "0", 16), int(other_sketch or "0", 16)
    return name == other_name and (ours ^ theirs).bit_count() <= _NOISE * (ours | theirs).bit_count()


def load_encoder(choice: object, *, threads: int) -> Encoder:
    """Return the embedder for a preset, a hub name, a folder, an `Endpoint` or the caller's own object."""
    if isinstance(choice, str):
        return _local(PRESETS.get(choice, choice), threads)
    from stet.encoders.custom import ForeignEncoder

    if isinstance(choice, Endpoint):
        from stet.encoders.endpoint import EndpointClient

        with explained("The endpoint cannot be used", "Check its address."):
            choice = EndpointClient(choice)
    return ForeignEncoder(choice)


@lru_cache(maxsize=2)
def load_cross_encoder(name: str, threads: int) -> "CrossEncoder":
    """Return the cross-encoder with this hub name or folder, loading it on first use."""
    from stet.encoders.local import CrossEncoder

    return CrossEncoder(name, threads=threads)


@lru_cache(maxsize=2)
def load_judge(name: str, threads: int) -> "TrainedJudge | UntrainedJudge":
    """Return the judge of corrections: Stet's own if `name` is its base model, or else that NLI model as it is."""
    from stet.encoders.judge import TrainedJudge, UntrainedJudge

    return TrainedJudge(threads=threads) if name == JUDGE_BASE else UntrainedJudge(name, threads=threads)


@lru_cache(maxsize=1)
def load_lasting(threads: int) -> "LastingClassifier":
    """Return the classifier of lasting sentences."""
    from stet.encoders.lasting import LastingClassifier

    return LastingClassifier(threads=threads)


@lru_cache(maxsize=2)
def _local(name: str, threads: int) -> Encoder:
    from stet.encoders.local import LocalEncoder

    return LocalEncoder(name, threads=threads)
