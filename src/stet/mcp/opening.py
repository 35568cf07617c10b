"""The first lines of standard input, which a client may have given up on while the server was starting."""

import json
import os
import select
import threading
from contextlib import suppress

_PIPE = 65_536


def skip_abandoned_discovery() -> None:
    """A client whose `server/discover` goes unanswered sends `initialize`, which the SDK refuses after a discovery."""
    try:
        waiting = os.read(0, _PIPE) if select.select([0], [], [], 0)[0] else b""
    except OSError:  # Windows cannot select on a pipe
        return
    if not waiting:
        return
    lines = waiting.splitlines(keepends=True)
    methods = [_method(line) for line in lines]
    if methods[0] == "server/discover" and "initialize" in methods:
        lines = lines[methods.index("initialize") :]
    # What has been read cannot be put back, so from here on the input comes through a pipe of our own.
    client, (ours, feed) = os.dup(0), os.pipe()
    os.dup2(ours, 0)
    os.close(ours)
    threading.Thread(target=_relay, args=(b"".join(lines), client, feed), name="stet-input", daemon=True).start()


def _method(line: bytes) -> object:
    with suppress(ValueError, AttributeError, RecursionError):
        return json.loads(line).get("method")
    return None


def _relay(data: bytes, source: int, target: int) -> None:
    with suppress(OSError), os.fdopen(target, "wb") as out:
        while data:
            out.write(data)
            out.flush()
            data = os.read(source, _PIPE)
