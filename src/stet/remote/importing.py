"""Imports files into a server's store. They are read here, and what they say is sent in parts."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from stet.engine.imports.importing import Import, ImportOptions
from stet.engine.write import drafting
from stet.ingest.inputs import Input
from stet.ingest.readers import rules
from stet.ingest.source_records import Format, Row, SourceRecord
from stet.model import checks
from stet.model.batching import batched
from stet.model.results import Imported

Send = Callable[[dict[str, Any]], Imported]
_MOST_ITEMS, _MOST_CHARACTERS = 256, 300_000  # in one request, which the server commits as one transaction


class _Remote(Import):
    def __init__(self, send: Send, file: object, options: ImportOptions) -> None:
        super().__init__(checks.path(file), options)
        self._send, self.batch = send, drafting.new_id()

    def store(self, items: list[SourceRecord]) -> Iterator[int]:
        """Send records to the server in parts, and yield how many are done after each."""
        items = sorted(items, key=lambda item: item.at.timestamp() if item.at and not item.role else 0)
        sendable = (replace(item, text=item.fields()["text"], folder=None, meta=_meta_of(item)) for item in items)
        done = 0
        for part in batched(sendable, _MOST_ITEMS, size=lambda item: len(item.text), largest=_MOST_CHARACTERS):
            self.tally.add(self._send({"items": part, "batch": self.batch, "dry_run": self.options.dry_run}))
            done += len(part)
            yield done

    def take_whole(self, found: list[tuple[Input, Format]]) -> list[tuple[Input, Format]]:
        """Return the files without Stet's own exports, each of which is reported as a problem."""
        for input in (input for input, format in found if format == "stet"):
            self.tally.problem(f"{input.name} is Stet's own export, which keeps its ids. Import it on the server.")
        return [(input, format) for input, format in found if format != "stet"]


def _meta_of(item: SourceRecord) -> Row | None:
    """Return an item's `meta`, with a rule's folder, which the server cannot work out."""
    folder = rules.folder_of(Path(item.source)) if item.together and item.folder and item.source else ""
    return {**(item.meta or {}), "rule_folder": folder} if folder else item.meta


def load(send: Send, file: object, **options: Any) -> Imported:
    """Read a file, folder or ZIP, `send` its records to a server, and return the counts."""
    running = _Remote(send, file, ImportOptions(**options))
    tally = running.run()
    return tally.result(running.batch if tally.counts["stored"] and not running.options.dry_run else None)
