"""Lists, writes and removes the files under `.stet/` in a repository, each of which is one statement in Markdown."""

import os
from collections.abc import Sequence
from pathlib import Path

from stet import config
from stet.errors import InvalidInputError
from stet.ingest.files import refusing
from stet.ingest.rule_paths import SHARED
from stet.model.records import Record
from stet.model.results import Shared

MOST_FILES, LARGEST = 500, 20_000  # the second in bytes


def listing(workspace: Path) -> list[Path]:
    """Return a checkout's shared files. Links are left out, since a repository could aim one at a private file."""
    folder = workspace / SHARED
    try:
        with os.scandir(folder) as entries:
            names = sorted(entry.name for entry in entries if entry.is_file(follow_symlinks=False))
    except OSError:
        return []
    wanted = [name for name in names if name.endswith(".md") and name.lower() != "readme.md"]
    return [folder / name for name in wanted[:MOST_FILES]] if _is_the_repositorys(folder) else []


def write(workspace: Path, statement: Record, versions: Sequence[Record]) -> Shared:
    """Write a statement to its file, and return where. Its id names the file, so no two additions collide in git.

    If an earlier version was shared, that file is rewritten, so that the team does not get both.

    Raises:
        InvalidInputError: The statement cannot be shared, or the folder cannot be written to.
    """
    content = _rendered(_checked(statement))
    folder = workspace / SHARED
    if not _is_the_repositorys(folder):
        raise InvalidInputError(
            f"{folder} is Stet's own home or a link, so nothing was shared. Use another repository."
        )
    if len(content) > LARGEST:
        raise InvalidInputError(f"{statement.id} is over {LARGEST:,} bytes long. Put it in the repository's own docs.")
    file = _file_of(folder, statement, versions)
    with refusing(file):
        is_changed = file.is_symlink() or not file.exists() or file.read_bytes() != content
        if is_changed:
            folder.mkdir(exist_ok=True)
            file.unlink(missing_ok=True)
            file.write_bytes(content)
    return Shared(id=statement.id, path=str(file), changed=is_changed)


def withdraw(workspace: Path, statement: Record, versions: Sequence[Record], in_favour_of: Record | None) -> Shared:
    """Remove a statement's file, or write an earlier version into it, and return where it was.

    Raises:
        InvalidInputError: The file says something else by now, or cannot be changed.
    """
    folder = workspace / SHARED
    file = _file_of(folder, statement, versions)
    if not _is_the_repositorys(folder) or file.is_symlink() or not file.is_file():
        return Shared(id=statement.id, path=str(file), changed=False)
    with refusing(file):
        if file.read_bytes().replace(b"\r\n", b"\n") != _rendered(statement).replace(b"\r\n", b"\n"):
            raise InvalidInputError(f"{file} says something else than {statement.id}. Edit or delete it yourself.")
        file.unlink()
        if in_favour_of:
            file.write_bytes(_rendered(in_favour_of))
    return Shared(id=statement.id, path=str(file), changed=True)


def _file_of(folder: Path, statement: Record, versions: Sequence[Record]) -> Path:
    """Return the file of the latest version that has one, or else the one that the statement would get."""
    earlier = (folder / f"{version.id}.md" for version in reversed(versions))
    return next((file for file in earlier if file.is_file()), folder / f"{statement.id}.md")


def _checked(record: Record) -> Record:
    """Return the record if it can be shared, and otherwise raise `InvalidInputError`."""
    if record.form != "statement":
        raise InvalidInputError(
            f"{record.id} is a {record.form}, and only a statement is shared. `remember` one first."
        )
    if record.status != "current":
        raise InvalidInputError(f"{record.id} is {record.status}. Share the version that holds.")
    if record.is_from_rule_file and not Path(record.meta.get("rule_file", os.sep)).is_absolute():
        raise InvalidInputError(f"{record.id} is in the repository already, in {record.meta['rule_file']}.")
    if record.expires_at or record.binding:
        raise InvalidInputError(f"{record.id} expires or is bound to an environment, which a shared file cannot say.")
    from stet.text.secrets import cleaned  # slow to import, and every recall imports this module

    if cleaned(record.text)[0] != record.text:
        raise InvalidInputError(f"{record.id} holds a credential, so it was not shared. Reword it with `stet edit`.")
    return record


def _rendered(record: Record) -> bytes:
    settings = {"kind": record.kind, "date": f"{record.at.astimezone():%Y-%m-%d}", "key": record.key}
    lines = [f"{name}: {' '.join(value.split())}" for name, value in settings.items() if value]
    return "\n".join(["---", *lines, "---", "", record.text, ""]).encode()


def _is_the_repositorys(folder: Path) -> bool:
    """Return whether a `.stet` folder is the repository's own, and neither a link nor Stet's home."""
    homes = {config.home().resolve(), (Path.home() / SHARED).resolve()}
    return not folder.is_symlink() and folder.resolve() not in homes
