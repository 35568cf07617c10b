"""`stet-hook CLIENT`: hands one payload to the warm process, and prints its answer.

A host runs this before and after every step of an agent, so it parses nothing and imports only what Python has loaded
already. Whatever goes wrong, it prints nothing, logs the cause and exits with 0: to a host, 2 means "block".
"""

import os
import sys

from stet.hooks.hook_socket import CREDENTIALS, STOP, HookSocket

_USAGE = "stet-hook CLIENT [--home DIR] [--db STORE] [--project NAME] [--tenant NAME]"
_FLAGS = ("--home", "--db", "--project", "--tenant")
_FOR_INPUT, _FOR_ANSWER, _FOR_START, _FOR_ALONE, _FOR_STOP = 3, 3, 10, 12, 20  # seconds


def main() -> None:
    """Run `stet-hook`, log any failure, and exit with status 0."""
    try:
        _run(sys.argv[1:])
    except BaseException as error:
        HookSocket().log(error)
    os._exit(0)  # an orderly end of the interpreter takes longer than the answer did


def stop(home: str | None = None, db: str | None = None) -> bool:
    """Have the warm process store what waits and exit, and wait for that. Return False if there was none."""
    try:
        HookSocket(home, db).ask(STOP, _FOR_STOP)
    except OSError:
        return False
    return True


def is_warm(home: str | None = None, db: str | None = None) -> bool:
    """Return whether a warm process is listening for this store's hooks."""
    try:
        HookSocket(home, db).connect(_FOR_ANSWER).close()
    except OSError:
        return False
    return True


def _run(arguments: list[str]) -> None:
    if arguments[:1] in ([], ["-h"], ["--help"]):
        os.write(2, f"Usage: {_USAGE}\nA client runs this, with one JSON payload on standard input.\n".encode())
        return
    client, *rest = arguments
    rest = [part for word in rest for part in (word.split("=", 1) if word.startswith("--") else [word])]
    flags = dict(zip(rest[::2], rest[1::2], strict=False))
    if flags.get("--home"):
        os.environ["STET_HOME"] = flags["--home"]
    hook_socket, payload = HookSocket(db=flags.get("--db")), _input()
    if len(rest) % 2 or flags.keys() - _FLAGS:
        hook_socket.note(f"The hook's command has a wrong flag. Write it as: {_USAGE}")
        return
    header = client, flags.get("--project", ""), flags.get("--tenant", ""), _folder()
    request = b"\0".join([*map(os.fsencode, header), payload])
    answer = _from_warm(hook_socket, request)
    with open(1, "wb", closefd=False) as out:
        out.write(_from_alone(hook_socket, request) if answer is None else answer)


def _input() -> bytes:
    """Return standard input, read for a few seconds at most.

    A host that never closes the pipe must not be left waiting.
    """
    import _signal  # type: ignore[import-not-found]  # `signal` would bring `enum`

    def give_up(*_: object) -> None:
        raise TimeoutError

    parts = []
    has_alarm = hasattr(_signal, "alarm")
    if has_alarm:
        _signal.signal(_signal.SIGALRM, give_up)
        _signal.alarm(_FOR_INPUT)
    try:
        while part := os.read(0, 1 << 20):
            parts.append(part)
    except TimeoutError:
        pass
    if has_alarm:
        _signal.alarm(0)
    return b"".join(parts)


def _folder() -> str:
    try:
        return os.getcwd()  # noqa: PTH109
    except OSError:
        return os.sep


def _from_warm(hook_socket: HookSocket, request: bytes) -> bytes | None:
    """Return the warm process's answer, starting one if need be, or `None` if none answers.

    A process that is out of date or just leaving hangs up, and then another is started.
    """
    patience = _FOR_ANSWER
    request = b"\0".join([*(os.fsencode(os.environ.get(name, "")) for name in CREDENTIALS), request])
    for _ in range(3 if hook_socket.can_exist else 0):
        try:
            if answer := hook_socket.ask(request, patience):
                return answer[1:]
        except TimeoutError:
            hook_socket.abandon()
            break
        except OSError:
            pass
        try:
            if patience == _FOR_START:
                break
            patience = _FOR_START if hook_socket.start() else patience
        except OSError as error:
            hook_socket.log(error)
            break
    return None


def _from_alone(hook_socket: HookSocket, request: bytes) -> bytes:
    """Return the answer of a process started for this one payload. It stores afterwards, when nobody waits for it."""
    import subprocess
    import threading

    child = hook_socket.spawn("stet.hooks.alone", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    answers = []

    def talk() -> None:
        assert child.stdin and child.stdout
        with child.stdin:
            child.stdin.write(request)
        answers.append(child.stdout.read())

    talking = threading.Thread(target=talk, daemon=True)
    talking.start()
    talking.join(_FOR_ALONE)
    if not answers:
        hook_socket.note("No answer came in time. Run `stet doctor`.")
    return b"".join(answers)
