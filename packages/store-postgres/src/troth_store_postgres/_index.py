"""What the two indexes share: a table of passages that many processes keep level at once.

Dropping a scope starts a new generation of it. A process may add, move the cursor or believe an answer only
in the generation whose cursor it read. And a passage can be added only while its entry exists, so a process
that is behind cannot bring an erased one back.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby, islice
from typing import Any, ClassVar

from troth import ConfigError
from troth.plugin import Cursor, IndexReset, Ledger
from troth_store_postgres._chain import WHERE_ENTRY_EXISTS, lock_scope
from troth_store_postgres._database import Connection
from troth_store_postgres._ledger import PostgresLedger

IN_SCOPE = "chain = %(chain)s AND scope = %(scope)s"
_OWN_CURSOR = f"FROM index_cursors WHERE {IN_SCOPE} AND name = %(name)s"
_PUT_CURSOR = """INSERT INTO index_cursors
    VALUES (%(chain)s, %(scope)s, %(name)s, %(generation)s, %(position)s, %(hash)s, %(fingerprint)s)
    ON CONFLICT (chain, scope, name) DO UPDATE SET generation = excluded.generation,
    position = excluded.position, hash = excluded.hash, fingerprint = excluded.fingerprint"""
_BATCH = 1000


class Shard:
    """One scope of one index, inside a transaction."""

    def __init__(self, db: Connection, name: str, chain: str | None, scope: str) -> None:
        self.db, self._key = db, {"name": name, "chain": chain, "scope": scope}
        found = self.run(f"SELECT generation, position, hash, fingerprint {_OWN_CURSOR}").fetchone()
        self.generation: int = found[0] if found else 0
        self.cursor = Cursor(*found[1:]) if found and found[1] is not None else None

    def run(self, query: str, /, **parameters: object) -> Any:
        return self.db.execute(query, self._key | parameters, binary=True)


class PostgresIndex:
    TABLE: ClassVar[str]
    TYPE: ClassVar[str]
    """The SQL type of a passage's value."""

    def __init__(self, ledger: Ledger) -> None:
        if not isinstance(ledger, PostgresLedger):
            raise ConfigError(f'[{self.TABLE}] use = "postgres" needs [ledger] use = "postgres" as well.')
        self._database = ledger.database
        self._chains: dict[str, str] = {}
        self._generations: dict[str, int] = {}

    def cursor(self, scope: str) -> Cursor | None:
        with self._shard(scope, follows=False) as shard:
            self._generations[scope] = shard.generation
            return shard.cursor

    def set_cursor(self, scope: str, cursor: Cursor) -> None:
        with self._shard(scope, write=True) as shard:
            self._put_cursor(shard, scope, shard.generation, cursor)

    def remove(self, scope: str, ids: Collection[str]) -> None:
        with self._shard(scope, write=True, follows=False) as shard:
            shard.run(
                f"DELETE FROM {self.TABLE} WHERE {IN_SCOPE} AND id = ANY(%(ids)b::text[])", ids=list(ids)
            )

    def drop(self, scope: str) -> None:
        with self._shard(scope, write=True, follows=False) as shard:
            shard.run(f"DELETE FROM {self.TABLE} WHERE {IN_SCOPE}")
            self._put_cursor(shard, scope, shard.generation + 1, None)

    def size(self, scope: str) -> int:
        with self._shard(scope) as shard:
            [(count,)] = shard.run(f"SELECT count(DISTINCT id) FROM {self.TABLE} WHERE {IN_SCOPE}")
            return int(count)

    def close(self) -> None:
        """The connections are the ledger's."""

    def _add(self, scope: str, ids: Sequence[str], values: Iterator[str]) -> None:
        """`values` are literals. Each batch commits by itself, so that an erasure never waits long."""
        parts = (part for _, same in groupby(ids) for part, _ in enumerate(same))
        rows = zip(ids, parts, values, strict=True)
        while batch := list(islice(rows, _BATCH)):
            columns = dict(zip(("ids", "parts", "values"), map(list, zip(*batch, strict=True)), strict=True))
            with self._shard(scope, write=True) as shard:
                shard.run(
                    f"""INSERT INTO {self.TABLE} SELECT %(chain)s, %(scope)s, id, part, value::{self.TYPE}
                    FROM unnest(%(ids)b::text[], %(parts)b::integer[], %(values)b::text[])
                    given (id, part, value) {WHERE_ENTRY_EXISTS} ON CONFLICT DO NOTHING""",
                    **columns,
                )

    def _put_cursor(self, shard: Shard, scope: str, generation: int, at: Cursor | None) -> None:
        if scope in self._chains:
            position, digest, fingerprint = (at.position, at.hash, at.fingerprint) if at else (None,) * 3
            shard.run(
                _PUT_CURSOR, generation=generation, position=position, hash=digest, fingerprint=fingerprint
            )
            self._generations[scope] = generation

    @contextmanager
    def _shard(self, scope: str, *, write: bool = False, follows: bool = True) -> Iterator[Shard]:
        """A scope that the ledger has never seen has no chain, and so matches no row."""
        with self._database.transaction(write=write) as db:
            if scope not in self._chains:
                self._chains.update(db.execute("SELECT scope, chain FROM scopes WHERE scope = %s", [scope]))
            chain = self._chains.get(scope)
            if write and chain is not None:
                lock_scope(db, chain, scope)
            shard = Shard(db, self.TABLE, chain, scope)
            if follows and self._generations.setdefault(scope, shard.generation) != shard.generation:
                raise IndexReset
            yield shard
