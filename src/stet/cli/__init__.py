"""The `stet` command. It mirrors the library."""

import gc
import io
import os
import sys

from stet.errors import StetError

_PATIENT_COLLECTOR = 200_000  # objects; most of a short run is imports, which leave no garbage to look for


def main() -> None:
    """Run the `stet` command. An error is printed as one line, and the exit status is then 1."""
    gc.set_threshold(_PATIENT_COLLECTOR)
    from stet.cli import app
    from stet.cli.show import warn

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app.application(sys.argv[1:])(prog_name="stet")
    except StetError as error:
        warn(f"stet: {error}")
        sys.exit(1)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # what could not be written is not tried again
        warn(f"stet: Cannot use {error.filename or 'the output'} ({error.strerror}). Check its path and free space.")
        sys.exit(1)
    finally:
        gc.freeze()  # nor is there any use in looking for it at exit
