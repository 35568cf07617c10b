"""Storing the captures that wait in the spool.

The warm process does so, as does any caller that must see them first.
"""

import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol

from stet.engine.capture import noticing
from stet.engine.capture.spool import Spool
from stet.engine.core.session import Session
from stet.engine.injection import injection_log
from stet.engine.write import turn_writer
from stet.errors import InvalidInputError, NotPermittedError, StetError
from stet.ingest.readers.transcripts import READERS, TranscriptReader
from stet.ingest.repository import locate
from stet.model.captures import Capture, Fields, provenance_of
from stet.model.results import Write
from stet.rules.access import DEFAULT_TENANT, Caller

_FOR_TRANSCRIPT, _GLANCE = 1.5, 0.01  # seconds. Claude Code writes a prompt's line as soon as its hooks have returned
_MOST_FOLLOWED = 50


class CaptureTarget(Protocol):
    """The project that a capture belongs to, in a store that may be on a server."""

    def add(self, items: Iterable[Mapping[str, Any]]) -> list[Write]:
        """Store turns, and return what became of each."""

    def notice(self, ids: list[str]) -> list[Write]:
        """Keep the lasting sentences of these turns, and return what became of each."""

    def log_injection(self, injection: Fields) -> None:
        """Record that memories were injected."""


class CaptureWriter:
    """Stores captures, reading each conversation's transcript from where it last stopped."""

    def __init__(
        self,
        spool: Spool,
        target_of: Callable[[Capture], CaptureTarget],
        on_stored: Callable[[Capture, list[str]], None] = lambda *_: None,
    ) -> None:
        """`on_stored` is told the ids of what each capture gave."""
        self._spool, self._target_of, self._on_stored = spool, target_of, on_stored
        self._transcript = lru_cache(_MOST_FOLLOWED)(lambda client, file, _: READERS[client](Path(file)))

    def store(self, capture: Capture) -> None:
        """Store one capture.

        Raises:
            InvalidInputError: It can never be stored.
            StetError, OSError: The store is out of reach, and it should be tried again.
        """
        try:
            self._apply(self._target_of(capture), capture)
        except BaseException as error:
            self._transcript.cache_clear()  # its readers have gone past lines that were not stored
            if isinstance(error, NotPermittedError):
                raise InvalidInputError(f"A capture was refused, and is dropped. {error}") from error
            if isinstance(error, Exception) and not isinstance(error, StetError | OSError):
                problem = f"A capture met a {type(error).__name__}, and is dropped. Report this."
                raise InvalidInputError(problem) from error
            raise

    def _apply(self, target: CaptureTarget, capture: Capture) -> None:
        """Log a capture's injection, store its new turns, notice their lasting sentences, and move its cursor."""
        if capture.injection:
            target.log_injection(capture.injection)
        said, transcript, answered = capture.turns, None, list[Fields]()
        if capture.transcript:
            transcript = self._transcript(capture.client, capture.transcript, capture.conversation)
            said = self._with_transcript(capture, transcript)
            if said and said[0].get("role") != "user" and transcript.prompt_before:
                # It is stored already. If it has been erased since, a reply that repeats it must be left out too.
                answered = [{"conversation": capture.conversation, **transcript.prompt_before.fields()}]
        if said:
            writes = _added(target, [*answered, *said], self._spool.lose)[len(answered) :]
            prompts = [write.id for turn, write in zip(said, writes, strict=True) if turn.get("role") == "user"]
            if any(prompts):
                writes += target.notice([id for id in prompts if id])
            self._on_stored(capture, [write.id for write in writes if write.id])
        if transcript:
            self._spool.move_cursor(capture, transcript.offset)

    def _with_transcript(self, capture: Capture, transcript: TranscriptReader) -> list[Fields]:
        """Return the transcript's new turns, and then the capture's own prompt unless the transcript has it.

        Only Claude Code's transcript tells whether a person or a model wrote a prompt, so it is given time to.
        """
        said = self._read(capture, transcript)
        for prompt in capture.turns:
            must_wait = capture.client == "claude-code" and "ref" in prompt
            deadline = min(prompt["at"].timestamp(), time.time()) + _FOR_TRANSCRIPT
            while must_wait and not transcript.has_prompt(prompt["text"]) and time.time() < deadline:
                time.sleep(_GLANCE)
                said += self._read(capture, transcript)
            if not transcript.has_prompt(prompt["text"]):
                said.append(prompt)
            transcript.tick_off(prompt["text"])
        return said

    def _read(self, capture: Capture, transcript: TranscriptReader) -> list[Fields]:
        """Return the transcript's turns after the cursor.

        No line is stored twice: a reply that quotes a memory would bring it back once that is erased.
        """
        if not transcript.path or not transcript.path.is_file():
            return []
        try:
            items = transcript.read(after=self._spool.cursor(capture))
        except InvalidInputError:
            self._spool.lose("a transcript could not be read")
            return []
        said = []
        for item in items:
            turn = item.fields()
            if capture.branch and not transcript.has_branches:
                turn["meta"] = {**turn.get("meta", {}), "branch": capture.branch}
            said.append({"conversation": capture.conversation, **turn, **provenance_of(turn)})
        return said


def _added(target: CaptureTarget, said: list[Fields], lose: Callable[[str], None]) -> list[Write]:
    """Store turns. One that is not valid does not keep the others out."""
    try:
        return target.add(said)
    except InvalidInputError:
        if len(said) > 1:
            return [write for turn in said for write in _added(target, [turn], lose)]
        lose("a turn was not valid")
        return [Write(None, "skipped")]


@dataclass(frozen=True)
class _Local:
    """A project in a store that this process has open."""

    session: Session

    def add(self, items: Iterable[Mapping[str, Any]]) -> list[Write]:
        """Store turns, and return what became of each."""
        return turn_writer.add(self.session, items, {})

    def notice(self, ids: list[str]) -> list[Write]:
        """Keep the lasting sentences of these turns, and return what became of each."""
        return noticing.notice(self.session, ids)

    def log_injection(self, injection: Fields) -> None:
        """Record that memories were injected."""
        injection_log.log(self.session, **injection)


def store_spooled(session: Session) -> None:
    """Store all that hooks on this machine have heard and not yet stored, so that the caller sees it too."""
    spool = Spool(session.backend.store.location, session.backend.settings.key)

    def target_of(capture: Capture) -> CaptureTarget:
        place = capture.project or locate(Path(capture.folder))
        return _Local(Session(session.backend, Caller.local(capture.tenant or DEFAULT_TENANT), place))

    capture_writer = CaptureWriter(spool, target_of)
    spool.catch_up()
    while spool.waiting():
        with suppress(InvalidInputError):  # that capture is gone, and the user will be told
            spool.drain(capture_writer.store)
