"""Plans and makes the changes to clients' files. A client with one unusable file is left alone altogether."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from stet.clients import backups, files
from stet.clients.catalog import CLIENTS, Client, File, named
from stet.clients.config_entries import Hooks
from stet.clients.formats import Document
from stet.clients.launch import Launch
from stet.errors import InvalidInputError, StetError
from stet.ingest.repository import Repository
from stet.integrations.hermes import plugin

Action = Literal["create", "edit", "delete", "keep"]


@dataclass(frozen=True, slots=True)
class FileChange:
    """What was done to one file, or in a dry run would be."""

    path: str
    action: Action
    parts: list[str]


@dataclass(frozen=True, slots=True)
class Outcome:
    """What was done about one client, or in a dry run would be. It holds nothing of the files' content."""

    client: str
    state: Literal["wired", "removed", "unchanged", "skipped", "refused"]
    files: Sequence[FileChange] = ()
    reason: str | None = None
    notes: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Wired:
    """A client whose files hold entries of Stet's."""

    client: str
    files: dict[str, list[str]]
    """What each holds of Stet's."""


@dataclass(frozen=True, slots=True)
class ClientSelection:
    """Which clients a command is about, and which of their files."""

    clients: tuple[Client, ...] = ()
    """Empty for all."""
    project: Path | None = None
    settings: Path | None = None

    @classmethod
    def of(cls, names: Sequence[str], project_scoped: bool, settings: Path | None) -> "ClientSelection":
        """Return the selection that `--client`, `--project-scoped` and `--settings` describe."""
        listed = [named(name.strip()) for given in names for name in given.split(",")]
        clients = {client.name: client for client in listed}
        if settings and len(clients) != 1:
            raise InvalidInputError("--settings names the file of one client. Name that client with --client.")
        project = None
        if project_scoped:
            repository = Repository.enclosing()
            project = repository.workspace if repository else Path.cwd()
        return cls(tuple(clients.values()), project, settings and settings.expanduser().absolute())


@dataclass(frozen=True, slots=True)
class Target:
    """One settings file of a client, at a particular path."""

    client: Client
    file: File
    path: Path

    def document(self, content: bytes | None) -> Document:
        """Return this content, parsed in the file's format."""
        return Document(str(self.path), self.file.format, content or b"")

    def record(self) -> backups.WiredFile | None:
        """Return the record of Stet's changes to this file, or `None` if there is none."""
        return next((r for r in backups.records() if (r.client, r.path) == (self.client.name, str(self.path))), None)


@dataclass(frozen=True, slots=True)
class _Edit:
    target: Target
    old: bytes | None
    new: bytes | None

    @property
    def change(self) -> FileChange:
        """Return this edit as it is reported, without the file's content."""
        action: Action = "create" if self.old is None else "delete" if self.new is None else "edit"
        labels = [part.label for part in self.target.file.parts]
        return FileChange(str(self.target.path), "keep" if self.old == self.new else action, labels)


def wire(selection: ClientSelection, launch: Launch, *, force: bool = False, dry_run: bool = False) -> list[Outcome]:
    """Add Stet to the selected clients, or to all that are installed, and return an outcome for each."""
    launch.check()
    outcomes = []
    for client in selection.clients or CLIENTS:
        if not (selection.clients or client.is_installed()):
            outcomes.append(Outcome(client.name, "skipped", reason="not installed"))
        elif not (targets := _targets(client, selection)):
            refusal = f"{client.title} has no settings for one project. Wire it without --project-scoped."
            passed_over = Outcome(client.name, "skipped", reason="without settings for one project")
            outcomes.append(Outcome(client.name, "refused", reason=refusal) if selection.clients else passed_over)
        else:
            try:
                outcomes.append(_wire(client, targets + _borrowed(client, selection), launch, force, dry_run))
            except StetError as error:
                outcomes.append(Outcome(client.name, "refused", reason=str(error)))
    return outcomes


def unwire(selection: ClientSelection, *, dry_run: bool = False) -> list[Outcome]:
    """Remove Stet from the selected clients, or from all, and return an outcome for each."""
    outcomes = []
    for client in selection.clients or CLIENTS:
        try:
            outcomes.append(_unwire(client, _to_unwire(client, selection), dry_run))
        except StetError as error:
            outcomes.append(Outcome(client.name, "refused", reason=str(error)))
    return outcomes


def mend_hooks() -> list[Outcome]:
    """Bring the hooks that are wired already up to date, and return an outcome for each file that needed it."""
    outcomes = []
    for client in CLIENTS:
        if client.name == "codex":  # it skips a changed hook until that is approved again, which would end the guard
            continue
        for target in known(client):
            try:
                changed = _mend(target)
            except StetError as error:
                outcomes.append(Outcome(client.name, "refused", reason=str(error)))
            else:
                outcomes += [Outcome(client.name, "wired", [edit.change]) for edit in changed]
    return outcomes


def _mend(target: Target) -> list[_Edit]:
    parts = [part for part in target.file.parts if isinstance(part, Hooks)]
    if not parts:
        return []
    try:
        old = files.read(target.path)
        document = target.document(old)
    except StetError:  # `stet doctor` tells of a file that cannot be read
        return []
    for part in parts:
        part.mend(document)
    changed = _checked([_Edit(target, old, document.content)]) if old else []
    for edit in changed:
        backups.note(target.client.name, target.file.name, target.path, _without_stet(target, old), edit.new)
        _make(edit)
    return changed


def known(client: Client) -> list[Target]:
    """Return a client's user-wide files, and every other file of it that was wired."""
    roles = {file.name: file for file in client.files}
    found = {file.path(): file for file in client.files}
    found |= {Path(r.path): roles[r.role] for r in backups.records() if r.client == client.name and r.role in roles}
    return [Target(client, file, path) for path, file in found.items()]


def wired() -> Iterator[Wired]:
    """Yield each client whose files now hold an entry of Stet's."""
    for client in CLIENTS:
        held: dict[str, list[str]] = {}
        for target in known(client):
            with suppress(StetError):  # `stet doctor` tells of a file that cannot be read
                document = target.document(files.read(target.path))
                if labels := [part.label for part in target.file.parts if part.is_in(document)]:
                    held[str(target.path)] = labels
        if held:
            yield Wired(client.name, held)


def _targets(client: Client, selection: ClientSelection) -> list[Target]:
    if selection.project:
        chosen = [file for file in client.files if file.in_project]
    else:
        chosen = [file for file in client.files if not file.is_optional or file.path().parent.is_dir()]
        chosen = chosen or [client.files[0]]
    targets = [Target(client, file, file.path(selection.project)) for file in chosen]
    if given := selection.settings:
        namesakes = (f for f in client.files if given.name in (f.name, Path(f.in_project or f.name).name))
        meant = next(namesakes, client.files[0])
        return [Target(client, meant, given), *(target for target in targets if target.file.parts != meant.parts)]
    return targets


def _borrowed(client: Client, selection: ClientSelection) -> list[Target]:
    """Return the files of another client that this one reads too. The ledger has them under their owner."""
    if not client.runs_hooks_of:
        return []
    owners = _targets(named(client.runs_hooks_of), replace(selection, settings=None))
    return [target for target in owners if target.file.is_shared]


def _to_unwire(client: Client, selection: ClientSelection) -> list[Target]:
    """Return a client's files, without a shared one that a client which stays wired still reads."""
    targets = _targets(client, selection) if selection.project or selection.settings else known(client)
    if not selection.clients:
        return targets
    staying = [other for other in CLIENTS if other not in selection.clients]
    sharers = [other for other in staying if other.runs_hooks_of == client.name or client.runs_hooks_of == other.name]
    theirs = [target for other in sharers for target in _targets(other, replace(selection, settings=None))]
    if any(target.record() for target in theirs if not target.file.is_shared):
        return [target for target in targets if not target.file.is_shared]
    return targets + _borrowed(client, selection)


def _wire(client: Client, targets: list[Target], launch: Launch, force: bool, dry_run: bool) -> Outcome:
    edits, notes = [], []
    for target in targets:
        old = files.read(target.path)
        document = target.document(old)
        notes += [note for part in target.file.parts if (note := part.add(document, launch, force=force))]
        edits.append(_Edit(target, old, document.content))
    changed = _checked(edits)
    originals = [_without_stet(edit.target, edit.old) for edit in changed]
    if not dry_run:
        for edit, original in zip(changed, originals, strict=True):
            backups.note(edit.target.client.name, edit.target.file.name, edit.target.path, original, edit.new)
            _make(edit)
    if client.name == "hermes":
        notes += plugin.prepare(dry_run=dry_run)
    if changed and client.note:
        notes.append(client.note)
    return Outcome(client.name, "wired" if changed else "unchanged", [edit.change for edit in edits], None, notes)


def _unwire(client: Client, targets: list[Target], dry_run: bool) -> Outcome:
    edits = []
    for target in targets:
        old = files.read(target.path)
        edits.append(_Edit(target, old, _without_stet(target, old)))
    changed = _checked(edits)
    if not dry_run:
        for edit in edits:
            if edit.old != edit.new:
                _make(edit)
            if record := edit.target.record():
                backups.close(record, keep_backup=edit.new != record.original)
    if not changed:
        return Outcome(client.name, "skipped", reason="not wired")
    return Outcome(client.name, "removed", [edit.change for edit in changed])


def _without_stet(target: Target, content: bytes | None) -> bytes | None:
    """Return a file's content without Stet.

    That is the bytes from before if nobody has touched the file since, and otherwise only Stet's entries go.
    """
    record = target.record()
    original = record.original if record else None
    if record and record.written == backups.digest(content):
        return original
    if content is None or b"stet" not in content.lower():
        return content
    document = target.document(content)
    for part in target.file.parts:
        part.remove(document, target.document(original))
    is_ours_alone = target.file.format == "text" or (record is not None and original is None)
    return None if is_ours_alone and document.is_blank else document.content


def _checked(edits: list[_Edit]) -> list[_Edit]:
    """Return the edits that change something, once their files are known to be writable."""
    changed = [edit for edit in edits if edit.old != edit.new]
    for edit in changed:
        files.require_writable(edit.target.path)
    return changed


def _make(edit: _Edit) -> None:
    """Back up a file, and write its new content."""
    backups.back_up(edit.target.client.name, edit.target.path, edit.old)
    files.replace(edit.target.path, edit.old, edit.new)
