"""Manages the private socket of one store's warm process, and the log.

Every hook imports this, so it imports next to nothing.

Whoever holds the lock owns the socket. A hook that finds no process makes both itself and hands them to the one that it
starts, so its request is already in line, and so are those of the hooks that come meanwhile.
"""
# ruff: noqa: PTH100, PTH101, PTH103, PTH108, PTH110, PTH111, PTH118, PTH119, PTH120, PTH123, PTH202, PTH204

import _socket
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from subprocess import Popen
    from typing import Any

STOP = b"stop"
HANDED = "STET_HOOK_DESCRIPTORS"
"""The variable that tells a warm process which of its descriptors are the lock and the socket."""

CREDENTIALS = ("STET_KEY", "STET_TOKEN")
"""A request opens with the hook's own, so that a process which was started with others does not answer for it."""

_PROTOCOL = 1
_PRIME = 2**64 - 59
_LONGEST_ADDRESS = 100  # bytes
_LONGEST_LOG = 256_000
_STARTING = 30  # seconds in which a process that does not answer is taken to be still starting


class HookSocket:
    """The socket, lock and log of the warm process for one home and store."""

    can_exist = sys.platform != "win32"

    def __init__(self, home: str | None = None, db: str | None = None) -> None:
        self.home = _absolute(home or os.environ.get("STET_HOME") or "~/.stet")
        named = db or os.environ.get("STET_DB")
        self.db = named and (named if "://" in named else _absolute(named))
        store = self.db or os.path.join(self.home, "memory.db")
        digest = int.from_bytes(os.fsencode(store)) % _PRIME  # `hashlib` would take a tenth of a hook's time
        stem = os.path.join(self.home, "run", f"{_PROTOCOL}-{digest:016x}")
        self.socket, self._lock = f"{stem}.sock", f"{stem}.lock"

    def connect(self, patience: float) -> _socket.socket:
        """Return a connection to the warm process, with a timeout of `patience` seconds.

        Raise `OSError` if none listens.
        """
        if not self.can_exist:
            raise ConnectionRefusedError
        connection = _socket.socket(_socket.AF_UNIX)
        try:
            connection.settimeout(patience)
            self._at_socket(connection.connect)
        except OSError:
            connection.close()
            raise
        return connection

    def ask(self, request: bytes, patience: float) -> bytes:
        """Send a request to the warm process, and return its whole answer."""
        connection = self.connect(patience)
        try:
            connection.sendall(request)
            connection.shutdown(_socket.SHUT_WR)
            return received(connection)
        finally:
            connection.close()

    def claim(self) -> tuple[int, int] | None:
        """Take the lock and bind the socket. Return their descriptors, or `None` if another process has them."""
        import fcntl

        os.makedirs(self.home, 0o700, exist_ok=True)
        folder = os.path.dirname(self.socket)
        os.makedirs(folder, 0o700, exist_ok=True)
        os.chmod(folder, 0o700)
        lock, listener = os.open(self._lock, os.O_CREAT | os.O_RDWR, 0o600), _socket.socket(_socket.AF_UNIX)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _remove(self.socket)
            self._at_socket(listener.bind)
            os.chmod(self.socket, 0o600)
            listener.listen(128)
        except OSError as error:
            os.close(lock)
            listener.close()
            if isinstance(error, BlockingIOError):
                return None
            raise
        return lock, listener.detach()

    def start(self) -> bool:
        """Start a warm process. Return False if another process holds the lock, as a hook does while it starts one."""
        if not (claimed := self.claim()):
            time.sleep(0.1)
            return False
        try:
            self.spawn("stet", "serve", "--on-demand", pass_fds=claimed)
        finally:
            for descriptor in claimed:
                os.close(descriptor)
        return True

    def abandon(self) -> None:
        """Remove the socket of a process that does not answer, so that another can start.

        One that has hung leaves if it ever wakes, as its socket is gone.
        """
        if os.path.exists(self.socket) and os.path.getmtime(self.socket) < time.time() - _STARTING:
            self.note("The warm process did not answer, and will be replaced.")
            _remove(self.socket, self._lock)

    def spawn(self, *module: str, **options: "Any") -> "Popen[bytes]":
        """Start a Python module in a detached process, and return that.

        It would otherwise keep the host's pipes, process group and folder in use.
        """
        import subprocess

        environment = os.environ | {"STET_HOME": self.home, HANDED: " ".join(map(str, options.get("pass_fds", ())))}
        environment |= {"STET_DB": self.db} if self.db else {}
        options = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL) | options
        command = [sys.executable, "-P", "-m", *module]
        return subprocess.Popen(command, env=environment, cwd=os.sep, start_new_session=True, **options)

    def log(self, error: BaseException) -> None:
        """Write an error to `hooks.log`.

        Of one that is not Stet's or the system's, only the type and place are written: its message might quote a
        memory.
        """
        from stet.errors import StetError

        trace = error.__traceback__
        while trace and trace.tb_next:
            trace = trace.tb_next
        place = f" at {trace.tb_frame.f_code.co_filename}:{trace.tb_lineno}" if trace else ""
        self.note(str(error) if isinstance(error, StetError | OSError) else f"{type(error).__name__}{place}")

    def note(self, line: str) -> None:
        """Write a line to `hooks.log`, or to standard error if that fails. A full log starts over."""
        file, stamped = os.path.join(self.home, "hooks.log"), f"{time.strftime('%Y-%m-%d %H:%M:%S')} {line}\n"
        try:
            os.makedirs(self.home, 0o700, exist_ok=True)
            is_full = os.path.exists(file) and os.path.getsize(file) > _LONGEST_LOG
            flags = os.O_WRONLY | os.O_CREAT | (os.O_TRUNC if is_full else os.O_APPEND)
            with open(os.open(file, flags, 0o600), "wb") as log:
                log.write(stamped.encode(errors="backslashreplace"))
        except OSError:
            if sys.stderr:
                sys.stderr.write(f"stet-hook: {line!a}\n")
                sys.stderr.flush()

    def _at_socket(self, use: "Callable[[str], None]") -> None:
        """Call `use` with the socket's address, made relative if the whole path is too long for one."""
        if len(os.fsencode(self.socket)) <= _LONGEST_ADDRESS:
            use(self.socket)
            return
        here = os.open(os.curdir, os.O_RDONLY)
        try:
            os.chdir(os.path.dirname(self.socket))
            use(os.path.basename(self.socket))
        finally:
            os.fchdir(here)
            os.close(here)


def received(connection: _socket.socket) -> bytes:
    """Return all that a connection sends until its other end stops."""
    return b"".join(iter(lambda: connection.recv(1 << 18), b""))


def _absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))


def _remove(*files: str) -> None:
    for file in files:
        try:  # noqa: SIM105 (`contextlib` is slow to import)
            os.unlink(file)
        except FileNotFoundError:
            pass
