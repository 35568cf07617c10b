"""The command that opens the inspector."""

import json
import os
import signal
import sys
import threading
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlencode

import typer
from typer import Option

import stet
from stet.cli import show
from stet.cli.app import Call, Report, command, is_at_terminal

if TYPE_CHECKING:
    from stet.server import Server

_USUAL_PORT = 7839  # always the same one, if it is free, so that bookmarks outlast the process


@command("Review")
def inspect(
    call: Call,
    port: Annotated[int | None, Option(help="In place of 7839. 0 takes any that is free.")] = None,
    browser: Annotated[bool, Option(help="Open the link in a browser, or only print it.")] = True,
) -> Report:
    """Open a web page on which to see what is remembered, and why, and to fix it."""
    from stet.remote.client import connection_of

    with call.open() as mem, ExitStack() as stack:
        project = _project(call, mem)

        def offer(url: str, code: str) -> None:
            link = f"{url}/#/sign-in?{urlencode({'code': code} | ({} if project is None else {'project': project}))}"
            if call.as_json:
                typer.echo(json.dumps({"url": link}))
            else:
                show.echo(["This link signs a browser in. It works once, and for five minutes:", "", f"  {link}", ""])
            if browser:
                _open(link)

        if connection := connection_of(mem):
            if port is not None:
                raise stet.InvalidInputError("That store's server has an inspector of its own. Leave out --port.")
            reply = connection.post("/v1/links")
            if call.tenant not in (None, reply["tenant"]):
                raise stet.NotPermittedError(
                    f"The page shows only the token's tenant, {reply['tenant']!r}. Use another."
                )
            offer(connection.url, reply["code"])
            return Report(None)

        server = _serve(mem, port, stack)
        from stet.server.browser import LINK_LIFETIME

        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            while True:
                offer(server.url, server.tokens.lend(server.owner, LINK_LIFETIME, once=True))
                _wait_for_enter()
    return Report(None)


def _project(call: Call, mem: "stet.Memory") -> str | None:
    """Return the project that the page opens in.

    It is "" for global, and `None` for all, as when this repository has no memories.
    """
    if call.is_global or call.project is not None:
        return call.project or ""
    with suppress(stet.NotPermittedError):  # a token that is for other projects than this repository's
        here = mem.upkeep.status().project
        return here if any(project.name == here for project in mem.projects.list()) else None
    return None


def _serve(mem: "stet.Memory", port: int | None, stack: ExitStack) -> "Server":
    """Start a server on loopback, whatever `[server]` says, under a token that is never written down."""
    from stet.server import running

    if port is None:
        with suppress(stet.InvalidInputError):
            return _serve(mem, _USUAL_PORT, stack)
    return stack.enter_context(running(mem, host="127.0.0.1", port=port or 0, allowed_hosts=(), reads_files=True))


def _open(link: str) -> None:
    """Open a link in a browser, or warn.

    With no screen, `webbrowser` would use one in the terminal, which cannot run the page.
    """
    import webbrowser

    has_screen = sys.platform in ("darwin", "win32") or any(map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    if not (has_screen and webbrowser.open(link)):
        show.warn("No browser could be opened here. Copy the link into one.")


def _wait_for_enter() -> None:
    """Wait for the user to press Enter, or with no terminal for a signal."""
    show.warn("Press Enter for a new link, or Ctrl-C to stop." if is_at_terminal() else "Press Ctrl-C to stop.")
    if not (is_at_terminal() and sys.stdin.readline()):
        while not threading.Event().wait(1):  # in steps, since on Windows a signal does not end a wait
            pass
