"""The MCP server. It needs the extra `mcp`, whose SDK is imported only here."""

import gc
from typing import TYPE_CHECKING

from stet.errors import MissingExtraError
from stet.mcp.opening import skip_abandoned_discovery

if TYPE_CHECKING:
    from stet.memory import Memory


def serve(mem: "Memory") -> None:
    """Over standard input and output, until the client closes them."""
    collects = gc.isenabled()
    gc.disable()  # the handshake waits for this import, a tenth of which would go on looking for garbage
    try:
        from stet.mcp.server import build
    except ImportError as error:
        raise MissingExtraError.of("The MCP server", "mcp") from error
    finally:
        if collects:
            gc.enable()
    server = build(mem, owns_stdout=True)
    skip_abandoned_discovery()
    server.run()
