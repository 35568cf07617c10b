"""The server's log. An exception's message, or another library's, may quote a request, so it gives only places."""

import logging
import traceback
from pathlib import Path

log = logging.getLogger("stet.server")


class WithoutContent(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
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
    handler = logging.StreamHandler()
    handler.setFormatter(WithoutContent())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("stet").setLevel(logging.INFO)
