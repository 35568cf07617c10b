"""Answers one hook where no warm process can: the request on standard input, the answer on standard output."""

import os
import sys

from stet.hooks.handler import HookHandler
from stet.hooks.hook_socket import HookSocket


def main() -> None:
    """Answer the request on standard input, then store what waits, and exit."""
    out = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a model prints is no part of the answer
    handler = HookHandler(HookSocket(), is_warm=False)

    def send(answer: bytes) -> None:
        with out:
            out.write(answer)

    handler.serve(sys.stdin.buffer.read(), send)
    handler.drain()
    handler.close()
    os._exit(0)


if __name__ == "__main__":
    main()
