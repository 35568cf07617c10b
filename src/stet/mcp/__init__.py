"""The MCP server. It needs the extra `mcp`, whose SDK is imported only here."""

from typing import TYPE_CHECKING

from stet.errors import MissingExtraError

if TYPE_CHECKING:
    from stet.memory import Memory


def serve(mem: "Memory") -> None:
    """Over standard input and output, until the client closes them."""
    try:
        from stet.mcp.server import build
    except ImportError as error:
        raise MissingExtraError.of("The MCP server", "mcp") from error
    build(mem, owns_stdout=True).run()
