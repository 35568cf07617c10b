"""Runs the warm process, which answers hooks on the private socket and stores their captures in the background."""

import os
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import stet
from stet import config
from stet.hooks import stop
from stet.hooks.handler import HookHandler
from stet.hooks.hook_socket import CREDENTIALS, HANDED, STOP, HookSocket, received
from stet.memory import Memory, is_a_server

_TICK = 0.5  # seconds between looks at whether it is time to leave
_TURN = 0.0005  # of a thread. A hook gives up the interpreter at every query, and must soon get it back
_FOR_REQUEST, _FOR_LEAVING = 5, 15
_RETRY, _LONGEST_RETRY = 2, 300
_LULL, _LONGEST_BURST = 0.06, 20


def serve_until_idle(db: str | None) -> None:
    """Serve a store's hooks until none has come for a while. Return at once if another process serves them."""
    hook_socket, handed = HookSocket(db=db), os.environ.pop(HANDED, "").split()
    claimed = (int(handed[0]), int(handed[1])) if handed else hook_socket.can_exist and hook_socket.claim()
    if claimed:
        sys.setswitchinterval(_TURN)
        handler = HookHandler(hook_socket)
        _Server(hook_socket, handler, *claimed).run(handler.options.idle)


@contextmanager
def listening(mem: Memory, db: str | None) -> Iterator[None]:
    """Serve hooks from threads of this process, in place of one that a hook has started."""
    hook_socket, claimed = HookSocket(db=db), None
    try:
        stop(db=db)
        claimed = hook_socket.claim() if hook_socket.can_exist else None
    except OSError as error:
        hook_socket.log(error)
    if not claimed:
        yield
        return
    server = _Server(hook_socket, HookHandler(hook_socket, mem), *claimed)
    thread = threading.Thread(target=server.run, args=(float("inf"),), name="stet-hooks", daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.leave()
        thread.join(_FOR_LEAVING)


class _Server:
    def __init__(self, hook_socket: HookSocket, handler: HookHandler, lock: int, listener: int) -> None:
        self._hook_socket, self._handler, self._lock = hook_socket, handler, lock
        self._listener = socket.socket(fileno=listener)
        self._listener.settimeout(_TICK)
        self._listener.set_inheritable(False)
        os.set_inheritable(lock, False)
        self._socket, self._footing = _inode(hook_socket.socket), self._stands_on()
        self._store = _inode(handler.store)
        self._leaving, self._is_shut, self._work = threading.Event(), threading.Event(), threading.Event()
        self._threads: list[threading.Thread] = []
        self._stoppers: list[socket.socket] = []
        self._used = self._due = time.monotonic()
        """When a hook last came, and when what waits is to be stored even if they keep coming."""

    def run(self, idle: float) -> None:
        """Accept hooks until told to leave, outdated, or unused for `idle` seconds.

        Then store what waits, and close.
        """
        self._handler.backlog.take_over()
        keeping = threading.Thread(target=self._keep, name="stet-keep", daemon=True)
        keeping.start()
        while not self._leaving.is_set() and time.monotonic() < self._used + max(idle, _TICK):
            connection = None
            with suppress(TimeoutError):
                connection = self._listener.accept()[0]
            if self._is_outdated():
                self._shut()
                if connection:
                    connection.close()
            elif connection:
                self._threads = [thread for thread in self._threads if thread.is_alive()]
                self._threads.append(threading.Thread(target=self._serve, args=(connection,), daemon=True))
                self._threads[-1].start()
        self._shut()
        for thread in self._threads:
            thread.join(_FOR_REQUEST)
        self._threads.clear()
        self._work.set()
        keeping.join(_FOR_LEAVING)
        if not keeping.is_alive():
            self._handler.close()
        for stopper in self._stoppers:
            stopper.close()

    def leave(self) -> None:
        """Make `run` stop accepting hooks."""
        self._leaving.set()
        with suppress(OSError):
            self._hook_socket.connect(_TICK).close()  # ends the wait for a connection

    def _shut(self) -> None:
        """Give up the socket and the lock, so that the next hook starts another process."""
        self._leaving.set()
        if self._listener.fileno() >= 0:
            if _inode(self._hook_socket.socket) == self._socket:
                Path(self._hook_socket.socket).unlink(missing_ok=True)
            os.close(self._lock)
            self._listener.close()
        self._is_shut.set()

    def _serve(self, connection: socket.socket) -> None:
        def send(answer: bytes) -> None:
            connection.sendall(b"+" + answer)  # so that an empty answer differs from none
            connection.close()

        request = b""
        with suppress(OSError):
            connection.settimeout(_FOR_REQUEST)
            request = received(connection)
        if request == STOP:
            self._stoppers.append(connection)
            self.leave()
            return
        *credentials, request = request.split(b"\0", len(CREDENTIALS))
        with connection:
            if credentials and self._is_anothers(*map(os.fsdecode, credentials)):
                self.leave()
                self._is_shut.wait(_FOR_REQUEST)
            elif request:
                self._used = time.monotonic()
                self._handler.serve(request, send)
                self._used = time.monotonic()
                self._work.set()

    def _keep(self) -> None:
        """Store captures as they come, in the one thread that writes.

        While the store is out of reach, try less and less often.
        """
        self._handler.backlog.spool.tidy()
        pause = _RETRY
        while True:
            is_last = self._leaving.is_set() and not self._threads
            self._work.clear()
            pause = _RETRY if self._handler.drain(self._gives_way) else min(2 * pause, _LONGEST_RETRY)
            if is_last:
                return
            is_behind = bool(self._handler.backlog.spool.waiting())
            self._work.wait(pause)
            self._due = self._due if is_behind else time.monotonic() + _LONGEST_BURST
            while self._gives_way():
                time.sleep(_LULL / 4)

    def _gives_way(self) -> bool:
        """Return whether storing should wait. Hooks come in bursts, and it would slow those that follow."""
        is_urgent = self._handler.backlog.is_awaited or self._leaving.is_set()
        return not is_urgent and time.monotonic() < min(self._used + _LULL, self._due)

    def _is_anothers(self, key: str = "", token: str = "") -> bool:
        """Return whether a hook has another key or token than this process.

        Some clients pass no variables on, so a hook that has none is served.
        """
        given, name = (token, "STET_TOKEN") if is_a_server(self._handler.store) else (key, "STET_KEY")
        return given not in ("", config.variable(name))

    def _is_outdated(self) -> bool:
        """Return whether Stet was upgraded, its settings changed, or the socket or the store is now another file."""
        self._store = self._store or _inode(self._handler.store)
        is_same = _inode(self._hook_socket.socket) == self._socket and _inode(self._handler.store) == self._store
        return not (is_same and self._socket and self._stands_on() == self._footing)

    def _stands_on(self) -> list[object]:
        """Return the stamps of Stet's code and of `config.toml`, which change when either does."""
        stamps: list[object] = []
        for file in (Path(stet.__file__), Path(self._hook_socket.home, "config.toml")):
            with suppress(OSError):
                found = file.stat()
                stamps.append((found.st_ino, found.st_mtime_ns, found.st_size))
        return stamps


def _inode(file: str) -> int | None:
    with suppress(OSError, ValueError):
        return Path(file).stat().st_ino
    return None
