"""What the engine asks of an embedder, and how one is chosen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from stet.errors import InvalidInputError

Span = tuple[int, int]
Matrix = NDArray[np.float32]
LOADING = "The embedder is still loading. Try again shortly."
"""Why a result is degraded, while the model loads in the background."""


@dataclass(frozen=True, slots=True)
class Opinion:
    """The chances that a later sentence corrects an earlier one, and that it takes the earlier one for granted."""

    corrects: float
    repeats: float


Judge = Callable[[str, str], Opinion | None]
"""Reads an earlier and a later sentence. It may have no opinion, and then the plain rules decide."""


class Encoder(Protocol):
    """A loaded embedder. Safe to call from several threads; failures are `ModelError`s."""

    @property
    def fingerprint(self) -> str:
        """Return a text that tells whether two encoders' vectors may be compared: see `encoders.same_space`."""

    def split(self, text: str) -> list[Span]:
        """Return character spans that cover the text, each short enough to be embedded whole."""

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Matrix:
        """Return one unit-length row for each text."""


@dataclass(frozen=True, slots=True)
class Embedding:
    """The vectors of one record: a row for each span of its text."""

    rows: Matrix
    spans: Sequence[Span]


@dataclass(frozen=True, slots=True)
class QueryVector:
    """The vector of a query, and what must be known of its model to judge a cosine."""

    vector: Matrix
    baseline: float
    """The cosine of unrelated texts."""
    is_only_english: bool


@dataclass(frozen=True, slots=True)
class Endpoint:
    """An OpenAI-compatible embeddings service. Texts and queries are sent to it."""

    url: str
    model: str
    key_variable: str | None = None
    """The name of the environment variable that holds the API key."""

    def __post_init__(self) -> None:
        if not str(self.url).startswith(("http://", "https://")) or "@" in self.url or not self.model:
            raise InvalidInputError("An endpoint needs a model, and an http(s) URL with no password in it.")
