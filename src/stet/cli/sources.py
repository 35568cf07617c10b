"""Commands that bring in what is kept elsewhere."""

from pathlib import Path

import stet
from stet import display
from stet.cli.frame import DryRun, Report, command

_PANEL = "Bring in"


@command(_PANEL, "import")
def import_(mem: "stet.Memory", path: Path, dry_run: DryRun = False) -> Report:
    """Take in an export. Running it twice adds nothing."""
    done = mem.sources.load(path, dry_run=dry_run)
    counts = f"{'Would store' if dry_run else 'Stored'} {done.stored:,}; {done.known:,} were known."
    return Report(done, [counts, *display.of_masked(done.masked)])
