"""The tables. Migrations are named, and are only ever added.

Every key but those of the two store-wide tables begins with `chain`, the top-level scope, and no statement
joins two chains. Whatever is made from an entry refers to it, and so goes in the transaction that erases it.
"""

from psycopg import sql

from troth import StoreError
from troth_store_postgres._database import Connection, Database

_ID = 'text COLLATE "C" NOT NULL'
_OF_AN_ENTRY = "FOREIGN KEY (chain, scope, id) REFERENCES entries (chain, scope, id) ON DELETE CASCADE"

LEDGER = {
    "ledger-1": f"""
        CREATE TABLE settings (name text PRIMARY KEY, value text NOT NULL);
        CREATE TABLE chains (
            chain {_ID} PRIMARY KEY, position bigint NOT NULL DEFAULT 0, hash text, recorded_at timestamptz);
        CREATE TABLE scopes (chain {_ID}, scope {_ID}, PRIMARY KEY (chain, scope));
        CREATE INDEX ON scopes (scope);
        CREATE TABLE audit_events (
            chain {_ID}, position bigint, recorded_at timestamptz NOT NULL, scope {_ID}, actor text NOT NULL,
            action text NOT NULL, ids text NOT NULL, rule text NOT NULL, seal text NOT NULL,
            hash text NOT NULL, PRIMARY KEY (chain, position));
        CREATE TABLE entries (
            chain {_ID}, number bigint, scope {_ID}, kind {_ID}, id {_ID}, body bytea NOT NULL,
            PRIMARY KEY (chain, scope, id));
        -- Every number is above 0. Saying so keeps these out of searches by id, for which a planner that has
        -- no statistics yet would take them, and read a whole scope for each row that it checks.
        CREATE UNIQUE INDEX ON entries (chain, number) WHERE number > 0;
        CREATE INDEX ON entries (chain, scope, kind, number) WHERE number > 0;
        CREATE TABLE lookup_keys (chain {_ID}, key bigint, number bigint, PRIMARY KEY (chain, key, number));
        CREATE TABLE derived (
            chain {_ID}, scope {_ID}, id {_ID}, name {_ID}, value bytea NOT NULL,
            PRIMARY KEY (chain, scope, id, name), {_OF_AN_ENTRY});

        CREATE TABLE index_cursors (
            chain {_ID}, scope {_ID}, name {_ID}, generation bigint NOT NULL, position bigint, hash text,
            fingerprint text, PRIMARY KEY (chain, scope, name));
        CREATE TABLE keywords (
            chain {_ID}, scope {_ID}, id {_ID}, part integer, terms bigint[] NOT NULL,
            PRIMARY KEY (chain, scope, id, part), {_OF_AN_ENTRY});
        CREATE INDEX ON keywords USING gin (terms) WITH (gin_pending_list_limit = 256);

        -- ANALYZE would keep samples of these, which no erasure reaches.
        ALTER TABLE entries ALTER body SET STATISTICS 0;
        ALTER TABLE derived ALTER value SET STATISTICS 0;
        ALTER TABLE keywords ALTER terms SET STATISTICS 0""",
}

PGVECTOR = {
    "pgvector-1": f"""
        CREATE EXTENSION IF NOT EXISTS vector WITH SCHEMA public;
        CREATE TABLE vectors (
            chain {_ID}, scope {_ID}, id {_ID}, part integer, embedding vector NOT NULL,
            PRIMARY KEY (chain, scope, id, part), {_OF_AN_ENTRY});
        ALTER TABLE vectors ALTER embedding SET STATISTICS 0""",
}
"""Applied when vectors are first used, so that the ledger also works on a server without the extension."""


def migrate(database: Database, migrations: dict[str, str]) -> None:
    with database.transaction() as db:
        if migrations.keys() <= _applied(db, database.schema):
            return
    with database.transaction(write=True) as db:
        take_turns(db)
        applied = _applied(db, database.schema)
        # IF NOT EXISTS would need the right to create schemas, which the owner of a ready one may lack.
        if not db.execute("SELECT FROM pg_namespace WHERE nspname = %s", [database.schema]).rowcount:
            db.execute(sql.SQL("CREATE SCHEMA {}").format(sql.Identifier(database.schema)))
        db.execute("CREATE TABLE IF NOT EXISTS troth_migrations (name text PRIMARY KEY)")
        for name, statements in migrations.items():
            if name not in applied:
                db.execute(statements)
                db.execute("INSERT INTO troth_migrations VALUES (%s)", [name])


def take_turns(db: Connection) -> None:
    """Processes that start together change the tables one after another."""
    db.execute("SELECT pg_advisory_xact_lock(hashtext('troth migrations'))")


def has_relation(db: Connection, schema: str, name: str) -> bool:
    query = """SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
        WHERE n.nspname = %s AND c.relname = %s"""
    return bool(db.execute(query, [schema, name]).rowcount)


def _applied(db: Connection, schema: str) -> set[str]:
    if not has_relation(db, schema, "troth_migrations"):
        return set()
    applied = {name for (name,) in db.execute("SELECT name FROM troth_migrations")}
    if unknown := sorted(applied - {*LEDGER, *PGVECTOR}):
        raise StoreError(
            f"The schema {schema!r} was written by a newer Troth (it has the migration {unknown[0]}). "
            "Upgrade Troth. The store was not changed."
        )
    return applied
