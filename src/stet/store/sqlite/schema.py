"""The file format, and how a file is recognised, created and brought up to date.

`secure_delete` zeroes freed space, but SQLite leaves stale copies of rows behind when it rebalances a b-tree. So
content is kept where no rebalancing can reach it:

- `contents` is only appended to, and an erasure blanks a row in place instead of deleting it;
- a block's bytes follow a page of padding, which pushes them out of the b-tree into overflow pages;
- no SQL index holds content or a hash of it. Keys, tags and subjects are looked up in the blocks.
"""

from stet.errors import StoreError, StoreFormatError
from stet.model.checksums import with_checksum
from stet.store.sqlite.connection import SQLiteConnection

APPLICATION_ID = 0x53746574  # "Stet"
PAGE_SIZE = 4096

_FORMAT_1 = """
CREATE TABLE tenants (
    tenant INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, secret BLOB NOT NULL,
    seq INTEGER NOT NULL, hash BLOB NOT NULL, at INTEGER NOT NULL, size INTEGER NOT NULL, revision INTEGER NOT NULL,
    epoch INTEGER NOT NULL, embedder TEXT, fingerprint TEXT, policy TEXT NOT NULL, unscrubbed INTEGER NOT NULL
) STRICT;

CREATE TABLE projects (
    tenant INTEGER, number INTEGER, name TEXT NOT NULL, enabled INTEGER NOT NULL, marks TEXT NOT NULL,
    PRIMARY KEY (tenant, number)
) STRICT, WITHOUT ROWID;

CREATE TABLE threads (
    tenant INTEGER, number INTEGER, digest BLOB NOT NULL, stamp TEXT,
    PRIMARY KEY (tenant, number), UNIQUE (tenant, digest)
) STRICT, WITHOUT ROWID;

CREATE TABLE records (
    tenant INTEGER, number INTEGER, id TEXT NOT NULL, content INTEGER NOT NULL,
    scope INTEGER NOT NULL, thread INTEGER NOT NULL, position INTEGER,
    form TEXT NOT NULL, kind TEXT NOT NULL, role TEXT NOT NULL, provenance TEXT NOT NULL, channel TEXT NOT NULL,
    importance REAL NOT NULL, at INTEGER NOT NULL, recorded_at INTEGER NOT NULL, expires_at INTEGER,
    status TEXT NOT NULL, until INTEGER, pinned INTEGER NOT NULL, closed INTEGER NOT NULL,
    first_line INTEGER, last_line INTEGER, restated INTEGER,
    PRIMARY KEY (tenant, number)
) STRICT, WITHOUT ROWID;
CREATE UNIQUE INDEX records_by_id ON records (tenant, id);
CREATE INDEX records_by_thread ON records (tenant, thread) WHERE thread > 0;
CREATE INDEX records_by_position ON records (tenant, position) WHERE position IS NOT NULL;
CREATE INDEX records_by_restated ON records (tenant, restated) WHERE restated IS NOT NULL;
CREATE INDEX records_by_form ON records (tenant, form) WHERE form != 'turn' AND form != 'passage';

CREATE TABLE contents (
    content INTEGER PRIMARY KEY, tenant INTEGER NOT NULL, salt BLOB,
    text TEXT, key TEXT, source TEXT, conversation TEXT, ref TEXT, speaker TEXT, heading TEXT, labels TEXT
) STRICT;

CREATE TABLE links (
    tenant INTEGER, source INTEGER, relation TEXT, target INTEGER, reason TEXT NOT NULL,
    PRIMARY KEY (tenant, source, relation, target)
) STRICT, WITHOUT ROWID;
CREATE INDEX links_by_target ON links (tenant, target);

CREATE TABLE entries (
    tenant INTEGER, seq INTEGER, at INTEGER NOT NULL, channel TEXT NOT NULL, op TEXT NOT NULL, number INTEGER,
    data TEXT NOT NULL, digest BLOB NOT NULL, hash BLOB NOT NULL,
    PRIMARY KEY (tenant, seq)
) STRICT, WITHOUT ROWID;
CREATE INDEX entries_by_op ON entries (tenant, op) WHERE op != 'store';

CREATE TABLE blocks (
    tenant INTEGER NOT NULL, first INTEGER NOT NULL, size INTEGER NOT NULL, revision INTEGER NOT NULL,
    padding BLOB NOT NULL, words BLOB NOT NULL, vectors BLOB NOT NULL,
    UNIQUE (tenant, first)
) STRICT;
CREATE INDEX blocks_by_revision ON blocks (tenant, revision, first)
"""

_FORMAT_2 = """
CREATE TABLE slips (
    tenant TEXT, kind TEXT, key TEXT, value TEXT NOT NULL, expires_at INTEGER,
    PRIMARY KEY (tenant, kind, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX slips_by_expiry ON slips (tenant, expires_at) WHERE expires_at IS NOT NULL
"""

# Format 3 has noticed statements, which an earlier Stet would take for confirmed.
# `engine.admin.regrading` reads the key-value.
_FORMAT_3 = "INSERT INTO slips SELECT '', 'upgrade', 'regrade', '{}', NULL WHERE EXISTS (SELECT 1 FROM tenants)"

MIGRATIONS = [_FORMAT_1, _FORMAT_2, _FORMAT_3]
"""Step n takes a file from format n to n + 1. A released step never changes."""


def prepare(db: SQLiteConnection) -> None:
    """Make sure that the file is a store of the current format. A foreign or newer file is left untouched."""
    with db.transaction():
        found = format_of(db)
        if found == len(MIGRATIONS):
            return
        if found == 1 and not db.is_writable:
            raise StoreError(f"{db.path} is read-only, and needs an upgrade. Open a copy that can be written to.")
        if found and not db.is_writable:  # formats 2 and 3 have the same tables
            return
        db.run(f"PRAGMA page_size = {PAGE_SIZE}")
    db.enable_wal()
    with db.transaction(write=True):
        found = format_of(db)  # asked again: another process may have come first
        for step in MIGRATIONS[found:]:
            for statement in step.split(";"):
                db.run(statement)
        if found in (1, 2):
            _add_checksums(db)
        db.run(f"PRAGMA application_id = {APPLICATION_ID}")
        db.run(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _add_checksums(db: SQLiteConnection) -> None:
    """Add a checksum to each block that format 1 wrote. The upgrade to format 2 left them as they were."""
    for (row,) in db.run("SELECT rowid FROM blocks"):
        (parts,) = db.run("SELECT words, vectors FROM blocks WHERE rowid = ?", row)
        checked = tuple(map(with_checksum, parts))
        if checked != parts:
            db.run("UPDATE blocks SET words = ?, vectors = ? WHERE rowid = ?", *checked, row)


def format_of(db: SQLiteConnection) -> int:
    """Return a file's format, or 0 if it is empty. Raises `StoreFormatError` for a foreign or newer file."""
    application, version = db.value("PRAGMA application_id"), int(db.value("PRAGMA user_version"))
    if application != APPLICATION_ID and (application or version or db.value("SELECT count(*) FROM sqlite_schema")):
        raise StoreFormatError(f"{db.path} is another program's database, not a Stet store. Name a different file.")
    if version > len(MIGRATIONS):
        raise StoreFormatError(
            f"{db.path} has format {version}, from a newer Stet; this one reads up to {len(MIGRATIONS)}. Upgrade Stet."
        )
    return version
