"""Choosing and loading the models of an open store, and explaining why one is missing."""

import os
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from stet import encoders
from stet.config import Settings
from stet.encoders import cache
from stet.encoders.custom import ForeignEncoder
from stet.errors import ModelError
from stet.model.changes import TenantHead
from stet.model.embedding import LOADING, Embedding, Encoder, Endpoint, QueryVector, Span
from stet.model.records import Record
from stet.search.indexing.record_features import title_of
from stet.text import text_cache
from stet.text.sentences import sentence_spans

if TYPE_CHECKING:
    from stet.encoders.lasting import LastingClassifier
    from stet.encoders.local import CrossEncoder

NONE = "none"
_FOREIGN = ("the caller's own", "the endpoint ")
_RETRY_AFTER = 60.0
_GRACE = 0.75  # seconds that a call waits for a model which is loading in the background
_TITLE = 120
_HUGE_TURN, _END = 100_000, 10_000  # characters. To embed all of one would hold up every capture for minutes
_A_FEW_WORDS, _ONE_THING, _SEVERAL_THINGS = 30, 180, range(240, 2000)  # bytes
_NOTHING_NOTICED = "Turns are stored, but no lasting statements are noticed in them."


@dataclass(frozen=True, slots=True)
class Embedder:
    """An encoder, or the reason why there is none to use."""

    name: str
    encoder: Encoder | None = None
    trouble: str | None = None

    def fitting(self, head: TenantHead) -> "Embedder":
        """Return this embedder, or one with only a complaint if the store's vectors are another model's."""
        fingerprint = self.encoder.fingerprint if self.encoder else None
        if head.fingerprint is None or self.trouble or encoders.same_space(fingerprint, head.fingerprint):
            return self
        ours = "another build of it" if self.name == head.embedder else self.name
        return Embedder(
            self.name,
            trouble=f"The store's vectors are from {head.embedder}, and the embedder in use is {ours}. "
            "Your data is safe. Run `stet reindex` to switch, or go back to that embedder.",
        )

    def embed(self, records: Sequence[Record]) -> tuple[list[Embedding | None], "Embedder"]:
        """Return each record's vectors, and the embedder.

        If the model fails there are none, and the embedder that is returned says why.
        """
        if self.encoder is None or not records:
            return [None] * len(records), self
        try:
            spans = [_spans(self.encoder, record) for record in records]
            texts = [text for record, parts in zip(records, spans, strict=True) for text in _titled(record, parts)]
            rows = np.split(self.encoder.embed(texts), np.cumsum([len(parts) for parts in spans[:-1]], dtype=int))
        except ModelError as error:
            return [None] * len(records), Embedder(self.name, trouble=str(error))
        return [Embedding(*both) for both in zip(rows, spans, strict=True)], self

    def query(self, text: str) -> tuple[QueryVector | None, "Embedder"]:
        """Return a query's vector, and the embedder.

        If the model fails there is none, and the embedder that is returned says why.
        """
        if self.encoder is None:
            return None, self
        try:
            vector = self.encoder.embed([text], query=True)[0]
            return QueryVector(vector, _baseline(self.encoder), self.name == encoders.PRESETS["default"]), self
        except ModelError as error:
            return None, Embedder(self.name, trouble=str(error))

    @property
    def unwritten(self) -> str | None:
        """Return the warning for a write that got no vector, or None if there was no trouble."""
        return self.trouble and f"Stored, and found by keyword only until its vector is filled in. {self.trouble}"


class ModelLoader:
    """Loads the embedder, the reranker and the classifier when they are first needed."""

    def __init__(self, settings: Settings) -> None:
        self.choice, self.threads = settings.embedder, settings.threads
        self.in_background = False
        self._lock = threading.Lock()
        self._loads: dict[str, tuple[Future[Encoder], float]] = {}
        self.lasting_trouble: str | None = None
        """Why `lasting` last returned None."""
        self._lasting_retry = 0.0

    def chosen(self, head: TenantHead) -> object:
        """Return the caller's choice of embedder, or else the store's own.

        The caller's choice, or else the store's own. Texts are never sent anywhere on a store's say-so.
        """
        if self.choice is not None:
            return self.choice
        return "default" if not head.embedder or head.embedder.startswith(_FOREIGN) else head.embedder

    def embedder(self, head: TenantHead, *, wait: bool = False) -> Embedder:
        """Return the embedder to use with this tenant, loading it if need be."""
        return self.load(self.chosen(head), wait=wait).fitting(head)

    def known_state(self, head: TenantHead) -> tuple[str, str | None]:
        """Return the embedder's name, and any trouble that can be told without loading it."""
        choice = self.chosen(head)
        name = _name(choice)
        future, _ = self._loads.get(_slot(choice), (None, 0.0))
        if future and not future.done():
            return name, LOADING
        if future or name == NONE:
            return name, self.embedder(head).trouble
        return name, Embedder(name).fitting(head).trouble if name != head.embedder else None

    def cross_encoder(self, name: str) -> "CrossEncoder":
        """Return the named reranker, loading it if need be."""
        return encoders.load_cross_encoder(name, self.threads)

    def lasting(self) -> "LastingClassifier | None":
        """Return the classifier of lasting sentences, or None if models are turned off or it cannot be loaded.

        The first call may download and convert its base model, so no recall or hook's answer may wait on this.
        """
        if self.choice == NONE:
            self.lasting_trouble = f"{_NOTHING_NOTICED} The embedder is set to none, so no model is loaded."
            return None
        if time.monotonic() < self._lasting_retry:
            return None
        try:
            classifier = encoders.load_lasting(self.threads)
        except ModelError as error:
            self.lasting_trouble = f"{_NOTHING_NOTICED} {error}"
            self._lasting_retry = time.monotonic() + _RETRY_AFTER
            return None
        self.lasting_trouble = None
        return classifier

    def load(self, choice: object, *, wait: bool = False) -> Embedder:
        """Return the chosen embedder, or one that says why it is not ready.

        A background load is awaited only with `wait`.
        """
        choice = os.fspath(choice) if isinstance(choice, os.PathLike) else choice
        if (name := _name(choice)) == NONE:
            return Embedder(name)
        future = self._start(_slot(choice), name if isinstance(choice, str) else choice)
        try:
            return Embedder(name, future.result(_GRACE if self.in_background and not wait else None))
        except TimeoutError:
            return Embedder(name, trouble=LOADING)
        except ModelError as error:
            return Embedder(name, trouble=str(error))

    def _start(self, slot: str, choice: object) -> Future[Encoder]:
        """Return the future of an embedder's load. One is started if there is none, or the last failed a while ago."""
        with self._lock:
            future, started = self._loads.get(slot, (None, 0.0))
            if future and not (future.done() and future.exception() and time.monotonic() > started + _RETRY_AFTER):
                return future
            future = Future()
            self._loads[slot] = future, time.monotonic()
        if self.in_background:
            threading.Thread(target=self._load, args=(future, choice), name="stet-load", daemon=True).start()
        else:
            self._load(future, choice)
        return future

    def _load(self, future: Future[Encoder], choice: object) -> None:
        """Load an embedder, and put it or its failure into the future."""
        try:
            future.set_result(encoders.load_encoder(choice, threads=self.threads))
        except ModelError as error:
            future.set_exception(error)
        except BaseException:
            future.set_exception(ModelError("Loading the embedder was interrupted. Try again in a minute."))
            raise


def _titled(record: Record, spans: Sequence[Span]) -> list[str]:
    """Return the text to embed for each span of a record, led by the record's title if it has one."""
    title = title_of(record)
    lead = f"{title[-_TITLE:]}\n" if title else ""
    return [lead + record.text[start:end] for start, end in spans]


def _spans_of_ends(encoder: Encoder, text: str) -> list[Span]:
    """Return spans for the two ends of a huge turn, such as a pasted log. The rest is found by its words alone."""
    rest = len(text) - _END
    return [*encoder.split(text[:_END]), *((rest + start, rest + end) for start, end in encoder.split(text[rest:]))]


def _spans(encoder: Encoder, record: Record) -> list[Span]:
    """Return the spans of a record that each get a vector.

    A person says several things in one turn, and a fact that is dropped in passing is lost in the whole's vector.
    """
    text = record.text
    if record.form == "turn" and len(text) > _HUGE_TURN:
        return _spans_of_ends(encoder, text)
    spans = encoder.split(text)
    if (record.form, record.role) != ("turn", "user") or len(text.encode()) not in _SEVERAL_THINGS:
        return spans
    starts, used = [], 0
    for first, last in spans:
        for start, end in sentence_spans(text[first:last]):
            size = len(text[first + start : first + end].encode())
            if start == 0 or (used + size > _ONE_THING and min(used, size) > _A_FEW_WORDS):
                starts.append(first + start)
                used = 0
            used += size
    return list(pairwise([*sorted(set(starts)), len(text)]))


@text_cache(4)
def _baseline(encoder: Encoder) -> float:
    """Return the cosine of texts that have nothing in common: near 0 for some models, and 0.7 for others."""
    note = f"baselines/{cache.short_digest(encoder.fingerprint)}"
    with suppress(ValueError):
        return float(cache.read_note(note))
    asked = encoder.embed(["Who repaired the fence?", "How is the soup made?"], query=True)
    told = encoder.embed(["The compiler emits warnings.", "Penguins live far south.", "Rent is due monthly."])
    baseline = min(float((asked @ told.T).mean()), 0.95)
    if not isinstance(encoder, ForeignEncoder):
        cache.write_note(note, repr(baseline))
    return baseline


def _slot(choice: object) -> str:
    """Return the key under which a choice of embedder is cached."""
    return _name(choice) if isinstance(choice, str | os.PathLike) else f"{_name(choice)} {id(choice)}"


def _name(choice: object) -> str:
    """Return the name under which the store records a choice of embedder."""
    if isinstance(choice, str | os.PathLike):
        return _local_name(os.fspath(choice))
    return f"{_FOREIGN[1]}{choice.model} at {choice.url}" if isinstance(choice, Endpoint) else _FOREIGN[0]


def _local_name(choice: str) -> str:
    """Return a local embedder's full name or absolute path, so that it can be loaded again from any folder."""
    if choice not in (NONE, *encoders.PRESETS, *encoders.PRESETS.values()):
        with suppress(OSError, RuntimeError, ValueError):
            if choice and (folder := Path(choice).expanduser()).is_dir():
                return str(folder.absolute())
    return encoders.PRESETS.get(choice, choice)
