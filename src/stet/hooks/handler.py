"""Handles a hook's request, in a warm process or in one started for it: answers it, and spools what was said."""

import json
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache, partial
from pathlib import Path

import stet
from stet import config, display
from stet.hooks import capture, inject, payloads
from stet.hooks.backlog import Backlog
from stet.hooks.events import PROBE
from stet.hooks.hook_socket import HookSocket
from stet.hooks.inject import AFRESH, COMPACTED, ConversationState, HookOptions
from stet.hooks.payloads import HookAnswer, HookCall
from stet.hooks.syncing import BackgroundSync
from stet.ingest.readers.work_log import WorkLog
from stet.ingest.repository import Repository, locate
from stet.memory import Memory, is_a_server, open_with
from stet.model.captures import Capture, Fields
from stet.text.secrets import PRIVATE, drop_private

_FOR_STORE, _FOR_MODEL, _FOR_CAPTURES = 2.5, 5.0, 2.0  # seconds
_FOR_SYNC = 30.0  # seconds that a sync waits for a conversation's last turns to be stored
_MOST_CONVERSATIONS = 500
_PROJECT_KEPT = 60  # seconds, after which a repository's first commit and remote are looked up again


class _SettingsError(stet.StoreError):
    """The store was not opened because of a setting."""


class HookHandler:
    """Answers the hooks of one store, and keeps the state of their conversations."""

    def __init__(self, hook_socket: HookSocket, mem: Memory | None = None, *, is_warm: bool = True) -> None:
        """Use `mem`, or else open the store in the background, so that a capture never waits for that."""
        self._hook_socket, self._given, self._is_warm = hook_socket, mem, is_warm
        self._lock = threading.Lock()
        self._conversation = lru_cache(_MOST_CONVERSATIONS)(lambda _: ConversationState())
        self._work_log = lru_cache(_MOST_CONVERSATIONS)(lambda _: WorkLog())
        self._scoped = lru_cache(64)(_scoped)
        self._warned: set[str] = set()
        self._salvaged = lru_cache(1)(partial(_salvaged, hook_socket.db))
        self._loaded, self._loaded_by = threading.Event(), time.monotonic() + _FOR_MODEL
        self._trouble: stet.StetError | None = None
        try:
            settings = config.load()
            self.options = settings.table("hooks", HookOptions)
            self.store = hook_socket.db or settings.store
        except stet.StetError as error:
            settings, self.options, self.store, self._trouble = None, HookOptions(), hook_socket.db or "", error
        store, key = self.store or str(Path(hook_socket.home, "memory.db")), settings.key if settings else None
        self.backlog = Backlog(store, key, lambda c: self._memory(c, c.folder, None), lambda name: self._talk(name).own)
        self._inherited = self.backlog.spool.waiting()
        self._background_sync = BackgroundSync(hook_socket.log)
        self._opening = self._open()

    def serve(self, request: bytes, send: Callable[[bytes], object]) -> None:
        """Spool what a request reports, and then `send` its answer. Errors are logged, never raised."""
        call, answer = None, HookAnswer()
        with self._logged():
            call = payloads.parse(request)
        if call and call.event == PROBE:
            with self._logged():
                send(json.dumps(self._report(call)).encode())
            return
        if call and call.moment:
            with self._logged():
                call = capture.with_origin(call, self.backlog)
            with self._logged():
                answer = inject.asked_through_agent(call, self._answer_or_guard(call), self._talk(call.reader))
            with self._logged():
                self._hear(call)
            with self._logged():
                answer = _with_private_notice(call, self._with_losses(call, answer))
        with self._logged():
            send(payloads.render(call, answer) if call else b"")
            if call and answer.ids:
                self._log(call, call.event, answer.ids)
        with self._logged():
            self.backlog.spool.flush()
        if call and call.moment in ("start", "end") and self._is_warm and not is_a_server(self.store):
            self._background_sync.request(call.tenant, partial(self._once_stored, call))

    def drain(self, gives_way: Callable[[], bool] = lambda: False) -> bool:
        """Store the waiting captures, and return False if the store is out of reach.

        Before each capture, `gives_way` may put the rest off.
        """
        if self.backlog.spool.waiting():
            self._loaded.wait(max(self._loaded_by + _FOR_MODEL - time.monotonic(), 0))  # revision is surer with vectors
        while True:
            try:
                self.backlog.drain(gives_way)
            except stet.InvalidInputError as error:  # that capture is gone, and the next can be stored
                self._hook_socket.log(error)
            except Exception as error:
                self._hook_socket.log(error)
                return False
            else:
                return True

    def close(self) -> None:
        """Close the stores that this handler opened."""
        if self._salvaged.cache_info().currsize:
            self._salvaged().close()
        if not self._given and self._opening.done() and not self._opening.exception():
            self._opening.result().close()

    def _answer_or_guard(self, call: HookCall) -> HookAnswer:
        """Return the answer. With wrong settings or a store out of reach, the user is told what still works."""
        try:
            answer = self._answer(call)
        except _SettingsError as error:
            self._hook_socket.log(error)
            return self._with_wrong_settings(call, error)
        except (stet.StoreError, stet.NotPermittedError, stet.MissingExtraError) as error:
            self._hook_socket.log(error)
            state = "Stet cannot reach its store, so your prohibitions are not enforced and nothing is recalled."
            return self._warning_once(call, HookAnswer(), f"{state} {error}")
        if call.takes_context:
            self._warned.discard(call.conversation)  # so that the next outage is told too
        return answer

    def _with_wrong_settings(self, call: HookCall, trouble: stet.StetError) -> HookAnswer:
        """Return the guard's decision alone, from a store opened with what can be made out of the settings."""
        answer, state = HookAnswer(), "Stet still enforces your prohibitions, but recalls and stores nothing."
        try:
            self._salvaged()
            if call.moment == "before tool":
                answer = self._guard(call)
        except stet.StetError:
            state = "Stet cannot open its store, so your prohibitions are not enforced."
        return self._warning_once(call, answer, f"{state} {trouble}")

    def _warning_once(self, call: HookCall, answer: HookAnswer, warning: str) -> HookAnswer:
        """Add a warning to the first answer of a conversation that the user will see."""
        if call.conversation in self._warned or not call.takes_context or call.label("agent_id"):
            return answer
        self._warned.add(call.conversation)
        return replace(answer, warning=warning)

    def _guard(self, call: HookCall) -> HookAnswer:
        """Return only the decision on a step, by the rules of its conversation's project and of the one it is in."""
        decided = HookAnswer()
        for folder in dict.fromkeys((_home_folder(call), call.folder)):
            mem = _scoped(self._salvaged(), call.tenant, call.project or locate(Path(folder)), 0)
            answer = inject.answer(call, mem, ConversationState(), HookOptions(tool_budget=0))
            if answer.decision and decided.decision != "deny":
                decided = HookAnswer(decision=answer.decision, reason=answer.reason)
        return decided

    def _once_stored(self, call: HookCall) -> Memory:
        """Return a call's memory, when what has been heard so far is in it."""
        self.backlog.wait(_FOR_SYNC)
        mem = self._opening.result()
        return mem.for_tenant(call.tenant) if call.tenant else mem

    def _answer(self, call: HookCall) -> HookAnswer:
        """Return the memories to inject at this event, and the guard's decision on a tool call."""
        talk = self._talk(call.reader)
        if emptying := inject.emptying(call):
            talk.shown, talk.own, talk.is_owed_a_brief = set(), set(), True
            talk.is_compacted = emptying == COMPACTED
            with self._logged():
                self._log(call, emptying, ())
        if call.moment in ("reply", "end", "compaction") or (call.moment == "after tool" and not call.takes_context):
            return HookAnswer()
        if call.moment == "start":
            with self._logged():
                self._catch_up()
        folder = _home_folder(call)
        mem = self._memory(call, folder, max(self._loaded_by - time.monotonic(), _FOR_STORE))  # a cold start is slow
        if call.moment == "prompt":
            self._loaded.wait(max(self._loaded_by - time.monotonic(), 0))
        mem.upkeep.warm()  # from here on, no call waits for a model that is slow to load
        if call.moment in ("start", "prompt"):
            self.backlog.wait(_FOR_CAPTURES, but_for=call.reader)
        if talk.shown is None:
            talk.shown, talk.is_compacted = self._shown_in(mem, call.reader)
        answer = inject.answer(call, mem, talk, self.options)
        if call.moment == "before tool" and answer.decision != "deny":
            return self._in_visited_project(call, answer)
        return answer

    def _in_visited_project(self, call: HookCall, answer: HookAnswer) -> HookAnswer:
        """Return the answer, with the guard's decision in another repository that the agent has gone into."""
        visited = Repository.enclosing(Path(call.folder))
        if call.project or visited is None or str(visited.workspace) == call.worktree:
            return answer
        there = replace(call, origin=call.folder)
        mem = self._memory(there, call.folder, _FOR_STORE)
        theirs = inject.answer(there, mem, ConversationState(), replace(self.options, tool_budget=0))
        return replace(answer, decision=theirs.decision, reason=theirs.reason) if theirs.decision else answer

    def _catch_up(self) -> None:
        """Store the rest of any conversation that was killed, in time for the brief to tell how it ended."""
        if self.options.capture and self.backlog.catch_up():
            threading.Thread(target=self.drain, name="stet-catch-up", daemon=True).start()

    def _hear(self, call: HookCall) -> None:
        """Spool what is to be stored of a call.

        Nothing is spooled while the settings are wrong: the store may want a key, or be another.
        """
        if call.moment in ("reply", "end") and call.transcript and not call.transcript.is_file():
            self._hook_socket.note(
                f"At {call.event}, {call.client} had no transcript. Only the payload's words are kept."
            )
        if not self.options.capture or capture.is_delegated(call, self._talk(call.conversation).delegated):
            return
        heard = capture.heard(call, self._work_log(call.conversation))
        if heard is None:
            return
        spool = self.backlog.spool
        with suppress(TimeoutError):
            error = self._opening.exception(_FOR_STORE)
            if isinstance(error, stet.StoreFormatError | stet.InvalidInputError):
                spool.lose("the store could not be opened")
                raise error
        try:
            self.backlog.put(heard)
        except OSError as error:
            spool.lose(os.strerror(error.errno or 0).lower().replace("/", " or "))
            raise
        if call.moment == "end":
            spool.unfollow(call.conversation)
        elif heard.transcript:
            spool.follow(heard)

    def _with_losses(self, call: HookCall, answer: HookAnswer) -> HookAnswer:
        """Add what could not be stored to the first answer that the user will see."""
        causes = self.backlog.spool.take_losses() if call.takes_context and not call.label("agent_id") else []
        if not causes:
            return answer
        warning = f"Stet could not store some of what was said ({'; '.join(causes)}). Run `stet doctor`."
        return replace(answer, warning=f"{answer.warning} {warning}".lstrip())

    def _log(self, call: HookCall, event: str, ids: tuple[str, ...]) -> None:
        """Note that these memories are in the conversation's context, and spool that for the log of injections."""
        if (shown := self._talk(call.reader).shown) is not None:
            shown.update(ids)
        told = {"ids": ids, "client": call.client, "event": event, "conversation": call.reader, "at": datetime.now(UTC)}
        self.backlog.put(capture.capture_of(call, injection=told))

    def _shown_in(self, mem: Memory, reader: str) -> tuple[set[str], bool]:
        """Return the ids that earlier processes put into a context, and whether it has been compacted.

        The spool is read first, because what leaves it meanwhile is then in the store.
        """
        spool, logged = self.backlog.spool, []
        self._inherited = [file for file in self._inherited if file.exists()]
        for file in self._inherited:
            with suppress(stet.InvalidInputError):
                waiting = spool.read(file)
                injection = waiting.injection if waiting else None
                if injection and injection["conversation"] == reader:
                    logged.append((injection["at"], injection["event"], injection["ids"]))
        logged += [(told.at, told.event, told.ids) for told in mem.review.injections(conversation=reader, limit=500)]
        emptyings = [(at, event) for at, event, _ in logged if event in (AFRESH, COMPACTED)]
        since, emptying = max(emptyings, default=(None, AFRESH))
        return {id for at, _, ids in logged if since is None or at > since for id in ids}, emptying == COMPACTED

    def _report(self, call: HookCall) -> Fields:
        """Return the answer to `stet doctor`'s probe: the version, and any problem with the store."""
        problem = None
        try:
            self._memory(call, call.folder, 3 * _FOR_STORE).upkeep.status()
        except (stet.StetError, TimeoutError) as error:
            problem = str(error)
        return {"stet": stet.__version__, "warm": self._is_warm, "problem": problem}

    def _talk(self, name: str) -> ConversationState:
        """Return the state of a conversation, which is made on first use."""
        with self._lock:
            return self._conversation(name)

    def _memory(self, whose: HookCall | Capture, folder: str, patience: float | None) -> Memory:
        """Return the memory for a call's tenant and project, waiting up to `patience` seconds for the store to open."""
        with self._lock:
            if self._opening.done() and self._opening.exception():
                self._opening = self._open()
            opening = self._opening
        try:
            mem = opening.result(patience)
        except TimeoutError:
            raise stet.StoreBusyError("The store did not open in time. See whether another process holds it.") from None
        except stet.InvalidInputError as error:  # it is the settings that are at fault, and not a capture
            raise _SettingsError(str(error)) from error
        place = whose.project or locate(Path(folder))
        return self._scoped(mem, whose.tenant, place, time.monotonic() // _PROJECT_KEPT)

    def _open(self) -> Future[Memory]:
        opening = Future[Memory]()

        def open_and_load() -> None:
            try:
                if self._trouble:
                    raise self._trouble
                mem = self._given or stet.open(self._hook_socket.db, project=None)
                opening.set_result(mem)
            except Exception as error:
                opening.set_exception(error)
            else:
                with self._logged():
                    _rehearse(mem)
            self._loaded.set()

        threading.Thread(target=open_and_load, name="stet-open", daemon=True).start()
        return opening

    @contextmanager
    def _logged(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._hook_socket.log(error)


def _home_folder(call: HookCall) -> str:
    """Return the folder that tells a conversation's project."""
    return call.worktree if Path(call.worktree, ".git").exists() else call.project_folder


def _salvaged(db: str | None) -> Memory:
    """Return the store, opened with what can be made out of faulty settings. None is ever created from a guess."""
    settings = config.salvage()
    location = db or settings.store
    if "://" not in location and not Path(location).expanduser().exists():
        raise stet.NotFoundError(f"There is no store at {location}.")
    return open_with(settings, location)


def _rehearse(mem: Memory) -> None:
    """Run a few trial calls, so that no hook waits for the index, the model or a lexicon to load."""
    mem.review.orient("What was decided about the build?")
    mem.review.orient("Did the build fail today, last week, on a Monday in May 2025, or two days ago?")
    mem.upkeep.warm()
    mem.guard.screen("git push")


def _scoped(mem: Memory, tenant: str | None, place: str | Repository | None, _: float) -> Memory:
    scoped = mem.for_project(place.workspace if isinstance(place, Repository) else place)
    return scoped.for_tenant(tenant) if tenant else scoped


def _with_private_notice(call: HookCall, answer: HookAnswer) -> HookAnswer:
    """Tell the user that a part of their prompt is not stored."""
    prompt = call.said("prompt") if call.moment == "prompt" and not call.label("agent_id") else ""
    if drop_private(prompt) == prompt:
        return answer
    return replace(answer, warning=" ".join([answer.warning, "Stet:", *display.of_masked((PRIVATE,))]).lstrip())
