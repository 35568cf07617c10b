"""The schema `stet`, and how it is recognised, created and brought up to date.

Row-level security backs up the tenant that every statement names. It is forced, so it binds the tables' owner too.
It cannot bind a superuser, so each connection takes on the role that owns the schema: `pg_database_owner`, which every
database has, unless the schema was made by a role that does not own the database.
"""

from stet.errors import StoreError, StoreFormatError
from stet.model.checksums import with_checksum
from stet.store.postgres.connection import PATIENCE, PostgresConnection

TENANT = "substr(nullif(current_setting('stet.tenant', true), ''), 2)"
"""The tenant of this transaction. Its name follows a mark, since a setting that has lapsed reads as empty."""
_OLDEST_SERVER = 14
_LOCK = 0x53746574  # "Stet"

# Every statement is a look-up in one tenant. Statistics that lag behind a new tenant must not turn it into a scan.
# Keepalives free the lock of a writer whose machine has gone.
_SETTINGS = {
    "enable_seqscan": "off",
    "enable_hashjoin": "off",
    "enable_mergejoin": "off",
    "jit": "off",
    "plan_cache_mode": "force_generic_plan",
    "lock_timeout": f"{PATIENCE:.0f}s",
    "row_security": "on",
    "tcp_keepalives_idle": "15",
    "tcp_keepalives_interval": "5",
    "tcp_keepalives_count": "3",
}


def secured(table: str, rule: str = f"tenant = (SELECT tenant FROM tenants WHERE name = {TENANT})") -> str:
    """Return the SQL that forces row-level security on a table."""
    return f"""ALTER TABLE {table} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
               CREATE POLICY own_tenant ON {table} USING ({rule});"""


_FORMAT_1 = f"""
CREATE TABLE tenants (
    tenant bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name text NOT NULL UNIQUE, secret bytea NOT NULL,
    seq bigint NOT NULL, hash bytea NOT NULL, at bigint NOT NULL, size bigint NOT NULL, revision bigint NOT NULL,
    epoch bigint NOT NULL, embedder text, fingerprint text, policy text NOT NULL, unscrubbed smallint NOT NULL,
    graphed bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 20);

CREATE TABLE projects (
    tenant bigint, number bigint, name text NOT NULL, enabled smallint NOT NULL, marks text NOT NULL,
    PRIMARY KEY (tenant, number)
);

CREATE TABLE threads (
    tenant bigint, number bigint, digest bytea NOT NULL, stamp text,
    PRIMARY KEY (tenant, number), UNIQUE (digest, tenant)
);

CREATE TABLE records (
    tenant bigint, number bigint, content bigint GENERATED ALWAYS AS (number) STORED,
    scope bigint NOT NULL, thread bigint NOT NULL, position bigint, importance double precision NOT NULL,
    at bigint NOT NULL, recorded_at bigint NOT NULL, expires_at bigint, until bigint, restated bigint,
    first_line bigint, last_line bigint, pinned smallint NOT NULL, closed smallint NOT NULL, id text NOT NULL,
    form text NOT NULL, kind text NOT NULL, role text NOT NULL, provenance text NOT NULL, channel text NOT NULL,
    status text NOT NULL,
    PRIMARY KEY (tenant, number)
);
CREATE UNIQUE INDEX records_by_id ON records (id, tenant);
CREATE INDEX records_by_thread ON records (tenant, thread, number) WHERE thread > 0;
CREATE INDEX records_by_position ON records (position, tenant) WHERE position IS NOT NULL;
CREATE INDEX records_by_restated ON records (tenant, restated) WHERE restated IS NOT NULL;
CREATE INDEX records_by_form ON records (tenant, form) WHERE form != 'turn' AND form != 'passage';

CREATE TABLE contents (
    tenant bigint, content bigint, salt bytea,
    text text, key text, source text, conversation text, ref text, speaker text, heading text, labels text,
    PRIMARY KEY (tenant, content)
);

CREATE TABLE links (
    tenant bigint, source bigint, target bigint, relation text COLLATE "C", reason text NOT NULL,
    PRIMARY KEY (tenant, source, relation, target)
);
CREATE INDEX links_by_target ON links (target, tenant);

CREATE TABLE entries (
    tenant bigint, seq bigint, at bigint NOT NULL, number bigint, channel text NOT NULL, op text NOT NULL,
    data text NOT NULL, digest bytea NOT NULL, hash bytea NOT NULL,
    PRIMARY KEY (tenant, seq)
);
CREATE INDEX entries_by_op ON entries (tenant, op, seq) WHERE op != 'store';

CREATE TABLE blocks (
    tenant bigint, first bigint, size bigint NOT NULL, revision bigint NOT NULL,
    words bytea NOT NULL, vectors bytea NOT NULL,
    PRIMARY KEY (tenant, first)
);
ALTER TABLE blocks ALTER words SET STORAGE EXTERNAL, ALTER vectors SET STORAGE EXTERNAL;

CREATE TABLE slips (
    tenant text, kind text COLLATE "C", key text COLLATE "C", value text NOT NULL, expires_at bigint,
    PRIMARY KEY (tenant, kind, key)
);
CREATE INDEX slips_by_expiry ON slips (tenant, expires_at) WHERE expires_at IS NOT NULL;

-- ANALYZE would keep samples of content, which no erasure reaches.
ALTER TABLE contents ALTER salt SET STATISTICS 0, ALTER text SET STATISTICS 0, ALTER key SET STATISTICS 0,
    ALTER source SET STATISTICS 0, ALTER conversation SET STATISTICS 0, ALTER ref SET STATISTICS 0,
    ALTER speaker SET STATISTICS 0, ALTER heading SET STATISTICS 0, ALTER labels SET STATISTICS 0;
ALTER TABLE blocks ALTER words SET STATISTICS 0, ALTER vectors SET STATISTICS 0;
ALTER TABLE projects ALTER name SET STATISTICS 0, ALTER marks SET STATISTICS 0;

{secured("tenants", f"name = {TENANT}")}
{secured("slips", f"tenant = {TENANT}")}
{"".join(map(secured, ("projects", "threads", "records", "contents", "links", "entries", "blocks")))}
CREATE POLICY listing ON tenants FOR SELECT USING (current_setting('stet.listing', true) = 'on');
CREATE POLICY listing ON slips FOR SELECT USING (current_setting('stet.listing', true) = 'on');
"""

# Format 2 has noticed statements, which an earlier Stet would take for confirmed.
# `engine.admin.regrading` reads the key-value.
# It also does without the pgvector tables of large tenants, which held copies of their vectors.
_FORMAT_2 = """
SELECT set_config('stet.listing', 'on', true), set_config('stet.tenant', ':', true);
INSERT INTO slips SELECT '', 'upgrade', 'regrade', '{}', NULL WHERE EXISTS (SELECT 1 FROM tenants);
DO $$ DECLARE graph text; BEGIN
    FOR graph IN SELECT tablename FROM pg_tables WHERE schemaname = 'stet' AND tablename ~ '^graph_[0-9]+$' LOOP
        EXECUTE format('DROP TABLE stet.%I', graph);
    END LOOP;
END $$;
ALTER TABLE tenants DROP COLUMN IF EXISTS graphed;
"""

MIGRATIONS = [_FORMAT_1, _FORMAT_2]
"""Step n takes a schema from format n to n + 1. A released step never changes."""


def set_up(db: PostgresConnection) -> None:
    """Prepare a new connection, creating or migrating the schema if need be.

    A foreign or newer schema is left untouched.
    """
    if _format_of(db) < len(MIGRATIONS):
        _upgrade(db)
    _enter(db)


def _upgrade(db: PostgresConnection) -> None:
    """Create the schema, or migrate it to the current format, under a lock."""
    version, encoding = db.script("SELECT current_setting('server_version_num')::int, getdatabaseencoding()")[0]
    if version < _OLDEST_SERVER * 10_000 or encoding != "UTF8":
        raise StoreError(f"{db.location} cannot hold a store. Use PostgreSQL {_OLDEST_SERVER} or later, in UTF8.")
    db.script(f"SELECT pg_advisory_lock({_LOCK})")  # before BEGIN, so that the catalogue is read afresh
    db.script("BEGIN")
    found = _format_of(db)  # asked again: another process may have come first
    if not found:
        _create(db)
    _enter(db)
    if not found:
        db.script("CREATE TABLE format (version integer NOT NULL); INSERT INTO format VALUES (0)")
    for step in MIGRATIONS[found:]:
        db.script(step)
    if found == 1:
        _add_checksums(db)
    db.script(f"UPDATE format SET version = {len(MIGRATIONS)}; COMMIT; RESET ROLE; SELECT pg_advisory_unlock({_LOCK})")


def _add_checksums(db: PostgresConnection) -> None:
    """Add a checksum to each block that was copied from a SQLite store of format 1."""
    db.script("SET LOCAL stet.listing = 'on'")
    for tenant, name in db.script("SELECT tenant, name FROM tenants"):
        db.script(f"SET LOCAL stet.tenant = {db.quoted(f':{name}')}")
        for (first,) in db.run("SELECT first FROM blocks WHERE tenant = ?", tenant):
            (parts,) = db.run("SELECT words, vectors FROM blocks WHERE tenant = ? AND first = ?", tenant, first)
            checked = tuple(map(with_checksum, parts))
            if checked != parts:
                db.run(
                    "UPDATE blocks SET words = ?, vectors = ? WHERE tenant = ? AND first = ?", *checked, tenant, first
                )


def _create(db: PostgresConnection) -> None:
    """Create the empty schema, if there is none."""
    if not db.script("SELECT 1 FROM pg_namespace WHERE nspname = 'stet'"):
        is_owner = db.script("SELECT pg_has_role('pg_database_owner', 'MEMBER')")[0][0]
        db.script(f"CREATE SCHEMA stet AUTHORIZATION {'pg_database_owner' if is_owner else 'CURRENT_USER'}")


def _enter(db: PostgresConnection) -> None:
    """Apply the connection's settings, and take on the role that owns the schema."""
    settings = "".join(f"SET {name} = '{value}';" for name, value in _SETTINGS.items())
    ((is_exempt,),) = db.script(
        f"""{settings}
        SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
        SET search_path = stet;
        SELECT set_config('role', pg_get_userbyid(nspowner), false)
        FROM pg_namespace WHERE nspname = 'stet' AND pg_has_role(nspowner, 'MEMBER');
        SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE rolname = current_user"""
    )
    if is_exempt:
        raise StoreError(
            f"Row-level security would not bind the role in {db.location}. "
            "Give the schema stet and its tables to a role that is neither a superuser nor has BYPASSRLS."
        )


def _format_of(db: PostgresConnection) -> int:
    """Return the schema's format, or 0 where there is no store yet."""
    sql = "SELECT relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = 'stet'"
    if not (tables := {name for (name,) in db.script(sql)}):
        return 0
    if not tables >= {"format", "tenants"}:
        raise StoreFormatError(f"In {db.location}, the schema stet is another program's. Name a different database.")
    if (version := int(db.script("SELECT coalesce(max(version), 1) FROM stet.format")[0][0])) > len(MIGRATIONS):
        known = f"this one reads up to {len(MIGRATIONS)}"
        raise StoreFormatError(f"{db.location} has format {version}, from a newer Stet; {known}. Upgrade Stet.")
    return version
