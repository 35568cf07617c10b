"""Importing a file, a folder or a ZIP: each file in its own format, and each memory to its own project."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePath, PureWindowsPath
from typing import NamedTuple, get_args

from stet.engine.core.session import Session
from stet.engine.imports import export_importer, export_reader
from stet.engine.imports.import_batches import ImportSession
from stet.engine.imports.record_importer import ImportCounts, RecordImporter
from stet.engine.scopes.remote_repository import Checkout
from stet.engine.scopes.scope import ProjectRef
from stet.engine.sources import notes, rule_updates
from stet.engine.write import drafting
from stet.engine.write.vectorize import Progress
from stet.errors import InvalidInputError, MissingExtraError
from stet.ingest import formats
from stet.ingest.folders import HIDDEN, resolved
from stet.ingest.inputs import Input, inputs, parts_of_path
from stet.ingest.notes import listing
from stet.ingest.pictures import PICTURES
from stet.ingest.readers import rules
from stet.ingest.repository import Repository, storable
from stet.ingest.source_records import Fault, Format, Omission, SourceRecord
from stet.ingest.times import DateOrder
from stet.model import checks
from stet.model.batching import batched
from stet.model.reasons import Skip
from stet.model.results import Imported

_TURNS = 512, 1_000_000  # so many, or so many characters, are stored at once
_STATEMENTS = 50_000, 20_000_000  # and so many are put in order of time
_UNKNOWN, _OTHERS = "files in no known format", "files in other formats"


@dataclass(frozen=True, slots=True, kw_only=True)
class ImportOptions:
    """What the caller chose for one import."""

    format: Format | None = None
    dates: DateOrder | None = None
    dry_run: bool = False
    here: bool = False
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.format is not None:
            checks.choice(self.format, Format, "format")
        if self.dates is not None:
            checks.choice(self.dates, DateOrder, "date order")


class _Read(NamedTuple):
    """A record that was read, with its share of the progress."""

    item: SourceRecord
    share: int
    """How many bytes of the input it stands for."""


class Import:
    """Reads an import's files. A subclass does the storing, since the store may be on a server."""

    def __init__(self, path: Path, options: ImportOptions) -> None:
        self.root, self.options, self.tally = resolved(path, "file or folder"), options, ImportCounts()
        self.is_alone = False
        """Whether one file was named, whose trouble is then the whole import's."""
        self._read = self._total = 0

    def store(self, items: list[SourceRecord]) -> Iterator[int]:
        """Store the records, and yield how many are done as it goes."""
        raise NotImplementedError

    def take_whole(self, found: list[tuple[Input, Format]]) -> list[tuple[Input, Format]]:
        """Import the files that are not read record by record, and return the rest."""
        return found

    def run(self) -> ImportCounts:
        """Read and store every file, and return the counts."""
        unreadable: list[str] = []
        with inputs(self.root, unreadable, self.tally.skipped) as listed:
            found = [(input, format) for input in listed if (format := self._format_of(input))]
            self.tally.formats.update(format for _, format in found)
            self._total = sum(input.size for input, _ in found)
            found.sort(key=_reading_order)
            read = (each for input, format in self.take_whole(found) for each in self._items(input, format))
            for statements in _in_batches(self._store_turns(read), _STATEMENTS):
                self._store_batch(statements)
        for problem in unreadable:
            self.tally.problem(problem)
        tally = self.tally
        if tally.problems and not (tally.counts["stored"] or tally.counts["known"]) and self.is_alone:
            others = tally.skipped[Skip.UNREADABLE] - 1
            more = f" {others:,} more could not be read." if others else ""
            raise InvalidInputError(tally.problems[0] + more)
        return tally

    def attempt(self, step: Callable[[], None]) -> None:
        """Run one file's step, and report its failure as a problem. It is raised if that file is the whole import."""
        try:
            step()
        except (InvalidInputError, MissingExtraError) as error:
            if self.is_alone and not self.tally.counts["stored"]:
                raise
            self.tally.problem(str(error))

    def advance(self, more: int = 0, part: float = 0) -> None:
        """Report progress: `more` bytes are done, and `part` of the next ones."""
        self._read += more
        if self.options.progress:
            self.options.progress(min(int(self._read + part), self._total), self._total)

    def _format_of(self, input: Input) -> Format | None:
        """Return the format in which to read a file, or None if the file is to be skipped."""
        self.is_alone, wanted = input.origin == str(self.root), self.options.format
        if wanted and self.is_alone:
            return wanted
        try:
            format = formats.detect(input, is_named=self.is_alone)
        except InvalidInputError as error:
            if self.is_alone:
                raise
            self.tally.problem(str(error))
            return None
        if wanted and format != wanted:
            if formats.may_be(input, format, wanted):
                return wanted
            self.tally.skipped[_OTHERS] += 1
            return None
        if not format and self.is_alone:
            raise InvalidInputError(
                f"{input.name} is {'not an export or a transcript in a known format' if input.size else 'empty'}. "
                f"Check the file, or name its format with --from: {', '.join(get_args(Format))}."
            )
        if not format:
            self.tally.skipped[_UNKNOWN] += 1
        return format

    def _items(self, input: Input, format: Format) -> Iterator[_Read]:
        """Yield what a file has to store, and report the rest."""
        done, is_empty = 0, True
        try:
            for found in formats.read(input, format, self.options.dates):
                is_empty = False
                if isinstance(found, Omission):
                    self.tally.skipped[found.reason] += 1
                elif isinstance(found, Fault):
                    self.tally.problem(found.reason, input.name, found.line)
                else:
                    share = max(min(input.done, input.size) - done, 0)
                    done += share
                    yield _Read(found, share)
        except (InvalidInputError, MissingExtraError) as error:
            if self.is_alone and is_empty:
                raise
            self.tally.problem(str(error))
            is_empty = False
        self.advance(input.size - done)
        if is_empty and self.is_alone and self.options.format:
            raise InvalidInputError(f"{input.name} has nothing to read as {format}. Try it without --from.")
        if is_empty:
            self.tally.skipped[f"files with nothing to read as {format}"] += 1

    def _store_turns(self, read: Iterable[_Read]) -> Iterator[_Read]:
        """Store the turns as they come, and yield the statements, which wait to be put in order of time."""
        for batch in _in_batches(read, _TURNS):
            self._store_batch([each for each in batch if each.item.role])
            yield from (each for each in batch if not each.item.role)

    def _store_batch(self, batch: list[_Read]) -> None:
        """Store one batch, and report the progress."""
        size = sum(each.share for each in batch)
        if batch:
            for done in self.store([each.item for each in batch]):
                self.advance(part=size * done / len(batch))
        self.advance(size)


def _in_batches(read: Iterable[_Read], limits: tuple[int, int]) -> Iterator[list[_Read]]:
    """Yield the records in batches, within these limits on their number and their characters."""
    most, characters = limits
    return batched(read, most, size=lambda each: len(each.item.text), largest=characters)


def _reading_order(found: tuple[Input, Format]) -> tuple[float, str]:
    """Put the oldest file first. A rollout's name tells when it began, so that a parent comes before its forks."""
    input, format = found
    return (0, parts_of_path(input.name)[-1]) if format == "codex" else (input.written, "")


class _Local(Import):
    """An import into a store that this process has open."""

    def __init__(self, session: Session, path: Path, options: ImportOptions) -> None:
        super().__init__(path, options)
        self.session = ImportSession.of(session, drafting.new_id(), storable(self.root))

    def store(self, items: list[SourceRecord]) -> Iterator[int]:
        """Store each record in its own project, and yield how many are done as it goes."""
        homes: dict[tuple[str | None, str | None], list[SourceRecord]] = {}
        for item in items:
            home = (None, None) if self.options.here else (item.project, None if item.project else item.folder)
            homes.setdefault(home, []).append(item)
        done = 0
        for (project, folder), own in homes.items():
            try:
                project_ref = self._project_ref(project, folder)
            except InvalidInputError as error:
                for item in own:
                    self.tally.problem(str(error), item.source, item.line)
                continue
            receiving = RecordImporter(
                replace(self.session, project_ref=project_ref), self.tally, dry_run=self.options.dry_run
            )
            yield from (done + more for more in receiving.take(own))
            done += len(own)

    def take_whole(self, found: list[tuple[Input, Format]]) -> list[tuple[Input, Format]]:
        """Import the notes, the rule files and Stet's own exports, and return the other files.

        Notes on disk are kept in sync like any others, and an export keeps its ids and history.
        """
        synced = {i.origin: i.size for i, format in found if format == "notes" and isinstance(i.origin, str)}
        if synced:
            self._sync(synced)
        for input in (input for input, format in found if format == "stet"):
            self.attempt(partial(self._transfer, input))
        followed = [i for i, format in found if format == "rules" and i.path and rules.is_rule_file(i.name)]
        for input in followed:
            self.attempt(partial(self._follow, input))
        taken = {*synced, *(input.origin for input in followed)}
        return [(i, format) for i, format in found if format != "stet" and i.origin not in taken]

    def _follow(self, input: Input) -> None:
        """Take in a rule file, to be followed from now on. A link to another file of the import adds nothing."""
        path = Path(str(input.origin))
        target = path.resolve()
        if target == path or not (target.is_relative_to(self.root) and rules.is_rule_file(str(target))):
            project_ref = (
                self.session.project_ref if self.options.here else self._project_ref(None, rules.home_of(path))
            )
            session = replace(self.session, project_ref=project_ref)
            rule_updates.take_in(session, path, self.root, self.tally, dry_run=self.options.dry_run)
        self.advance(input.size)

    def _sync(self, sizes: dict[str, int]) -> None:
        """Sync the notes at these paths, and add the results to the counts."""
        found, size = listing(self.root), sum(sizes.values())
        found.stamps = {path: stamp for path, stamp in found.stamps.items() if path in sizes}
        sync = notes.FolderScan(
            found, lambda done, total: self.advance(part=size * done / total), self.options.dry_run, only_new=True
        )
        synced, moved = sync.run(self.session), sync.counts["moved"]
        with self.session.read() as state:
            self.tally.stored(synced.added - moved, state.scope.name)
        known, retired = sync.counts["kept"] + moved, max(synced.retired - moved, 0)
        self.tally.add(Imported(stored=0, known=known, retired=retired, masked=synced.masked, degraded=synced.degraded))
        self.tally.counts["known"] += synced.erased
        self.tally.skipped += Counter({Skip.ERASED: synced.erased, PICTURES.reason: sync.counts["pictures"]})
        for reason in sync.skipped.values():
            self.tally.problem(reason)
        self.tally.skipped.update([HIDDEN] * (len(sizes) - len(found.stamps)))
        self.advance(size)

    def _transfer(self, input: Input) -> None:
        """Import one of Stet's own exports."""
        try:
            export_importer.load(self.session, input, self.tally, dry_run=self.options.dry_run)
        except InvalidInputError as error:
            raise error if self.is_alone else InvalidInputError(f"{input.name}: {error}") from None
        self.advance(input.size)

    def _project_ref(self, project: str | None, folder: str | None) -> ProjectRef | Checkout:
        """Return the project for a record that names this project or folder.

        A folder that is not on this machine stands for the project that had its path, or else that has its name.
        """
        if project:
            return _name(project)
        if not folder:
            return self.session.project_ref
        if _is_folder(folder):
            return Repository.enclosing(Path(folder))
        path = PureWindowsPath(folder) if "\\" in folder else PurePath(folder)
        with self.session.read() as state:
            projects = state.reader.projects()
        above = [p.name for p in projects if (root := p.identity.get("path")) and path.is_relative_to(root)]
        name = above[-1] if above else path.name
        is_known = any(project.name == name for project in projects)
        is_named = is_known or not self.is_alone or self.session.project_ref is None  # it must not become global
        return _name(name) if name and is_named else self.session.project_ref


def load(session: Session, path: Path, options: ImportOptions) -> Imported:
    """Import a file, a folder or a ZIP, and return what was stored and skipped."""
    running = _Local(session, path, options)
    return running.run().result(None if options.dry_run else running.session.finish())


def receive(session: Session, items: Sequence[SourceRecord], batch: str, *, dry_run: bool) -> Imported:
    """Store records that a client has read on its own machine, all in this project, and return the counts."""
    in_batch, tally = ImportSession.of(session, export_reader.checked_id(batch)), ImportCounts()
    tally.statements = in_batch.statements()
    receiving = RecordImporter(in_batch, tally, dry_run=dry_run, is_local=False)
    for _ in receiving.take(items):
        pass
    return tally.result()


def _name(project: str) -> str:
    """Return a project's name from a file, masked and checked."""
    return checks.label(drafting.Redactor().text(project), "project")


def _is_folder(name: str) -> bool:
    """Tell whether a name is the absolute path of a folder on this machine."""
    return os.path.isabs(name) and os.path.isdir(name)  # noqa: PTH112, PTH117 (these never raise)
