"""Commands that set Stet up and check on it."""

import stet
from stet import display
from stet.cli.frame import Report, command

_PANEL = "Set up"


@command(_PANEL)
def status(mem: "stet.Memory") -> Report:
    """Show the store, the scope and the embedder."""
    return Report(overview := mem.upkeep.status(), display.of_overview(overview))
