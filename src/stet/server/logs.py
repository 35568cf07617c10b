"""Sets up the server's log.

An exception's message, or another library's, may quote a request, so only their places are logged.
"""

import logging
import traceback
from pathlib import Path

log = logging.getLogger("stet.server")


class WithoutContent(logging.Formatter):
    """A log formatter that never writes what a request or a memory said."""

    def format(self, record: logging.LogRecord) -> str:
        """Return a log line with Stet's own message.

        Of another library's, or of an exception, it has only the place.
        """
        is_ours = record.name.startswith("stet.")
        parts = [
            record.getMessage() if is_ours else f"{record.name} reports trouble at {record.module}:{record.lineno}"
        ]
        if record.exc_info and (error := record.exc_info[1]):
            frames = reversed(traceback.extract_tb(error.__traceback__))
            parts.append(
                f"{type(error).__name__} at {' < '.join(f'{Path(f.filename).name}:{f.lineno}' for f in frames)}"
            )
        return f"{self.formatTime(record, '%Y-%m-%dT%H:%M:%S%z')} {': '.join(parts)}"


def to_stderr() -> None:
    """Send the process's log to standard error, without content."""
    handler = logging.StreamHandler()
    handler.setFormatter(WithoutContent())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("stet").setLevel(logging.INFO)
