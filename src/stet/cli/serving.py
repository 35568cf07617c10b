"""Commands that serve the store."""

import os
import sys
from typing import NoReturn

from stet.cli.frame import Call, command

_PANEL = "Serve"


@command(_PANEL)
def mcp(call: Call) -> NoReturn:
    """Serve an agent over MCP on standard input and output."""
    from stet.mcp import serve

    with call.open() as mem:
        serve(mem)
    sys.stderr.flush()
    os._exit(0)  # a model that is still loading must not hold up the host
