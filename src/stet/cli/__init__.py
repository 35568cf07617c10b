"""The `stet` command. It mirrors the library."""

import io
import os
import sys

from stet.errors import StetError


def main() -> None:
    from stet.cli import governance, memories, review, upkeep  # noqa: F401 (importing one registers its commands)
    from stet.cli.frame import app
    from stet.cli.show import warn

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="stet")
    except StetError as error:
        warn(f"stet: {error}")
        sys.exit(1)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # what could not be written is not tried again
        warn(f"stet: Cannot use {error.filename or 'the output'} ({error.strerror}). Check its path and free space.")
        sys.exit(1)
