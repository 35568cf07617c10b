"""The MCP server. It needs the extra `mcp`, whose SDK is imported only here."""

import gc
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from stet.errors import MissingExtraError
from stet.mcp.early_handshake import greeting

if TYPE_CHECKING:
    from stet.memory import Memory


def serve(mem: "Memory", *, finds_project: bool = False) -> None:
    """Serve over standard input and output, until the client closes them.

    With `finds_project`, each call's folder or the client's workspace decides the project.
    """
    if not (find_spec("mcp") and find_spec("mcp_types")):  # the second came with version 2
        raise MissingExtraError.of("The MCP server", "mcp")
    with greeting(_load) as is_wanted:
        if not is_wanted:
            return
        try:
            from stet.mcp.server import build
        except ImportError as error:
            raise MissingExtraError.of("The MCP server", "mcp") from error
        build(mem, owns_stdout=True, finds_project=finds_project).run()


def _load() -> None:
    collects = gc.isenabled()
    gc.disable()  # the first call waits for this import, a tenth of which would go on looking for garbage
    with suppress(Exception):  # `serve` will meet it again
        import_module("stet.mcp.server")
    if collects:
        gc.enable()
