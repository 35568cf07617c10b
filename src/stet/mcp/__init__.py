"""The MCP server. It needs the extra `mcp`, whose SDK is imported only here."""

import gc
from importlib.util import find_spec
from typing import TYPE_CHECKING

from stet.errors import MissingExtraError
from stet.mcp.opening import greeting

if TYPE_CHECKING:
    from mcp.server import MCPServer

    from stet.memory import Memory


def serve(mem: "Memory") -> None:
    """Over standard input and output, until the client closes them."""
    if not (find_spec("mcp") and find_spec("mcp_types")):  # the second came with version 2
        raise MissingExtraError.of("The MCP server", "mcp")
    with greeting() as tell_loaded:
        server = _built(mem)
        tell_loaded()
        server.run()


def _built(mem: "Memory") -> "MCPServer":
    collects = gc.isenabled()
    gc.disable()  # the first call waits for this import, a tenth of which would go on looking for garbage
    try:
        from stet.mcp.server import build
    except ImportError as error:
        raise MissingExtraError.of("The MCP server", "mcp") from error
    finally:
        if collects:
            gc.enable()
    return build(mem, owns_stdout=True)
