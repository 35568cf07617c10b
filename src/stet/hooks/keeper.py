"""Storing what hooks have heard: through the spool, in order, and without what Stet itself put into the talk."""

import hashlib
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from stet.engine.spool import Capture, Fields, Spool
from stet.errors import InvalidInputError, NotPermittedError, StetError
from stet.ingest import transcripts
from stet.memory import Memory
from stet.model.results import Hit
from stet.rules import durable, restating

_CURSORS_KEPT = 90 * 86_400  # seconds
_LOOKED_UP = 2000  # characters of a turn


class Keeper:
    def __init__(self, spool: Spool, memory_of: Callable[[Capture], Memory], own: Callable[[str], set[str]]) -> None:
        """`own` gives, for a conversation, the set that collects the ids of what was stored from it."""
        self.spool, self._memory_of, self._own = spool, memory_of, own
        self._cursors = spool.folder / "cursors"
        self._progress = threading.Condition()
        self._unsettled: dict[str, float] = {}
        """The conversations that have something waiting, and since when."""

    def put(self, capture: Capture) -> None:
        self.spool.put(capture)
        if capture.statements or capture.transcript:
            with self._progress:
                self._unsettled[capture.conversation] = time.monotonic()

    def drain(self, gives_way: Callable[[], bool]) -> None:
        while True:
            began = time.monotonic()
            if not self.spool.drain(self._store, gives_way):
                return
            with self._progress:
                self._unsettled = {name: since for name, since in self._unsettled.items() if since >= began}
                self._progress.notify_all()
                if not self._unsettled:
                    return

    def wait(self, patience: float, *, but_for: str | None = None) -> None:
        """Give what was just heard a moment to be stored. What has waited long is held up, and is not waited for."""

        def is_settled() -> bool:
            recently = time.monotonic() - 5 * patience
            return all(name == but_for or since < recently for name, since in self._unsettled.items())

        with self._progress:
            self._progress.wait_for(is_settled, patience)

    @property
    def is_awaited(self) -> bool:
        """Something waits that the next hook may have to know of."""
        return bool(self._unsettled)

    def take_over(self) -> None:
        """What an earlier process left waiting is waited for as if it had just been heard."""
        if self.spool.waiting():
            with self._progress:
                self._unsettled[""] = time.monotonic()

    def tidy(self) -> None:
        for cursor in self._cursors.glob("*"):
            with suppress(FileNotFoundError):
                if cursor.stat().st_mtime < time.time() - _CURSORS_KEPT:
                    cursor.unlink()

    def _store(self, capture: Capture) -> None:
        try:
            self._apply(self._memory_of(capture), capture)
        except NotPermittedError as error:
            raise InvalidInputError(f"A capture was refused, and is dropped. {error}") from error
        except (StetError, OSError):
            raise
        except Exception as error:
            raise InvalidInputError(f"A capture met a {type(error).__name__}, and is dropped. Report this.") from error

    def _apply(self, mem: Memory, capture: Capture) -> None:
        """A statement goes before its turn, so that it is the statement which revises."""
        own = self._own(capture.conversation)
        for statement in capture.statements:
            write = mem.capture(**statement)
            own.update([write.id] if write.id else write.related)
        if capture.turns:
            own.update(write.id for write in mem.add(list(_fresh(mem, capture.turns, own))) if write.id)
        if capture.injection:
            mem.review.log_injection(**capture.injection)
        if capture.transcript:
            self._read(mem, capture, Path(capture.transcript), own)

    def _read(self, mem: Memory, capture: Capture, transcript: Path, own: set[str]) -> None:
        """No line is read twice: a reply that was left out as a restatement would get in once that memory is erased."""
        cursor = self._cursors / hashlib.sha256(ascii((transcript, capture.conversation)).encode()).hexdigest()[:32]
        offset = 0
        with suppress(OSError, ValueError):
            offset = int(cursor.read_text())
        items, offset = transcripts.read(transcript, capture.client, offset)
        turns = list(_fresh(mem, [item.fields() for item in items], own))
        writes = mem.add(turns)
        own.update(write.id for write in writes if write.id)
        new = [turn for turn, write in zip(turns, writes, strict=True) if write.outcome == "stored"]
        said = [s for turn in new if turn["role"] == "user" for s in statements_of(turn, capture.client)]
        if said:
            self.put(replace(capture, transcript=None, statements=said))
        self._cursors.mkdir(mode=0o700, exist_ok=True)
        cursor.write_text(str(offset))


def statements_of(turn: Fields, client: str) -> list[Fields]:
    details = {"source": client} | {name: turn[name] for name in ("at", "tags") if name in turn}
    return [{"text": text, **details} for text in durable.statements(turn["text"])]


def _fresh(mem: Memory, turns: list[Fields], own: set[str]) -> Iterator[Fields]:
    """Without a reply that only retells the memory, nor the question that it answers, nor a question asked before."""
    asking: Fields | None = None
    is_answered = False
    for turn in (turn for turn in turns if turn["text"].strip()):
        text, role = turn["text"], turn["role"]
        hits = [] if role == "tool" else mem.recall(text[:_LOOKED_UP], mode="keyword")
        if role == "assistant" and restating.restates(text, [hit for hit in hits if _is_news_to(hit, turn, own)]):
            is_answered = True
            continue
        if asking and not (role == "user" and is_answered):
            yield asking
        asking, is_answered = None, False
        is_asking = role == "user" and not durable.statements(text)
        if any(_is_repeated(turn, hit, is_asking) for hit in hits):
            continue
        if is_asking:
            asking = turn
        else:
            yield turn
    if asking and not is_answered:
        yield asking


def _is_news_to(hit: Hit, turn: Fields, own: set[str]) -> bool:
    is_question = hit.form == "turn" and hit.role == "user" and not durable.statements(hit.text)
    return hit.id not in own and hit.conversation != turn.get("conversation") and not is_question


def _is_repeated(turn: Fields, hit: Hit, is_asking: bool) -> bool:
    """A short answer, such as "yes", means something else each time."""
    is_same = (hit.form, hit.role, hit.text) == ("turn", turn["role"], turn["text"])
    return is_same and len(hit.text.split()) > 3 and (is_asking or hit.conversation == turn.get("conversation"))
