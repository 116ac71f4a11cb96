"""One chain of the ledger, inside one transaction."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import UTC
from itertools import groupby
from typing import Any

from troth.plugin import Event, Head, Row
from troth_store_postgres._database import Connection, Database

_SHIFT = 28
"""An entry's number is its event's position, shifted left by this, plus its place among the event's rows."""
_END = 1 << (62 - _SHIFT)
_ROW = f"number >> {_SHIFT}, scope, kind, id, body"
_UNDER_KEYS = """FROM entries WHERE chain = %(chain)s AND number > 0 AND number = ANY(ARRAY(
    SELECT number FROM lookup_keys
    WHERE chain = %(chain)s AND key = ANY(%(keys)b::bigint[]) AND number >= %(first)s
    )) ORDER BY number"""
_FIRST_PAGE, _LARGEST_PAGE = 32, 1024

WHERE_ENTRY_EXISTS = """WHERE EXISTS (
    SELECT FROM entries e WHERE (e.chain, e.scope, e.id) = (%(chain)s, %(scope)s, given.id) OFFSET 0)"""
"""OFFSET keeps this a probe for each given row, however few entries the planner believes there are."""


def _first(position: int) -> int:
    return min(position, _END) << _SHIFT


class PostgresChain:
    def __init__(self, database: Database, db: Connection, chain: str, *, lock: bool = False) -> None:
        self._database, self._db, self._id = database, db, chain
        found = self._run(
            f"""SELECT position, hash, recorded_at FROM chains WHERE chain = %(chain)s
            {"FOR NO KEY UPDATE" if lock else ""}"""
        )
        position, digest, at = found[0] if found else (0, "", None)
        self.head = Head(position, digest, at.astimezone(UTC)) if at else Head()

    def events(self, after: int, limit: int) -> list[Event]:
        found = self._run(
            """SELECT position, recorded_at, scope, actor, action, ids, rule, seal, hash FROM audit_events
            WHERE chain = %(chain)s AND position > %(after)s ORDER BY position LIMIT %(limit)s""",
            after=after,
            limit=limit,
        )
        return [
            Event(position, at.astimezone(UTC), scope, actor, action, tuple(ids.split()), *rest)
            for position, at, scope, actor, action, ids, *rest in found
        ]

    def lookup(self, keys: Collection[int], after: int = 0) -> list[Row]:
        return [Row(*row) for row in self._under_keys(_ROW, keys, after)]

    def ids(self, keys: Collection[int]) -> list[str]:
        return [found for (found,) in self._under_keys("id", keys, 0)]

    def rows(
        self,
        scope: str | None = None,
        kind: str | None = None,
        *,
        after: int = 0,
        before: int | None = None,
        reverse: bool = False,
    ) -> Iterator[Row]:
        return (Row(*row) for row in self._pages(_ROW, after, before, reverse, scope=scope, kind=kind))

    def derived(self, scope: str, name: str, after: int) -> Iterator[tuple[str, bytes | None]]:
        columns = """id, (SELECT value FROM derived d
            WHERE (d.chain, d.scope, d.id, d.name) = (e.chain, e.scope, e.id, %(name)s))"""
        return self._pages(columns, after, None, False, scope=scope, kind="memory", name=name)

    def derived_for(self, scope: str, name: str, ids: Collection[str]) -> dict[str, bytes]:
        found = self._run(
            """SELECT id, value FROM derived
            WHERE chain = %(chain)s AND scope = %(scope)s AND name = %(name)s
            AND id = ANY(%(ids)b::text[])""",
            scope=scope,
            name=name,
            ids=list(ids),
        )
        return dict(found)

    def append(self, events: Sequence[Event], rows: Sequence[tuple[Row, Collection[int]]]) -> None:
        numbered = [
            (number, row, keys)
            for position, group in groupby(rows, key=lambda pair: pair[0].position)
            for number, (row, keys) in enumerate(group, _first(position))
        ]
        last = events[-1]
        self._run(
            """WITH new_scopes AS (
                INSERT INTO scopes SELECT %(chain)s, unnest(%(scopes)b::text[]) ON CONFLICT DO NOTHING)
            UPDATE chains SET position = %(position)s, hash = %(hash)s, recorded_at = %(at)s
            WHERE chain = %(chain)s""",
            scopes=list({row.scope for row, _ in rows}),
            position=last.position,
            hash=last.hash,
            at=last.recorded_at,
        )
        self._insert(
            "audit_events",
            ("bigint", "timestamptz", *("text",) * 7),
            [
                (
                    e.position,
                    e.recorded_at,
                    e.scope,
                    e.actor,
                    e.action,
                    " ".join(e.ids),
                    e.rule,
                    e.seal,
                    e.hash,
                )
                for e in events
            ],
        )
        self._insert(
            "entries",
            ("bigint", "text", "text", "text", "bytea"),
            [(number, row.scope, row.kind, row.id, row.body) for number, row, _ in numbered],
        )
        self._insert(
            "lookup_keys",
            ("bigint", "bigint"),
            [(key, number) for number, _, keys in numbered for key in set(keys)],
        )
        self.head = Head(last.position, last.hash, last.recorded_at)

    def erase(self, rows: Sequence[tuple[Row, Collection[int]]]) -> None:
        for scope in {row.scope for row, _ in rows}:
            own = [(row.id, keys) for row, keys in rows if row.scope == scope]
            lock_scope(self._db, self._id, scope)
            self._run(
                """WITH gone AS (
                    DELETE FROM entries WHERE chain = %(chain)s AND scope = %(scope)s
                    AND id = ANY(%(ids)b::text[]) RETURNING number)
                DELETE FROM lookup_keys WHERE chain = %(chain)s AND key = ANY(%(keys)b::bigint[])
                AND (number + 0) IN (SELECT number FROM gone)""",
                scope=scope,
                ids=[row for row, _ in own],
                keys=list({key for _, keys in own for key in keys}),
            )

    def put_derived(self, scope: str, name: str, values: Mapping[str, bytes]) -> None:
        self._run(
            f"""INSERT INTO derived SELECT %(chain)s, %(scope)s, id, %(name)s, value
            FROM unnest(%(ids)b::text[], %(values)b::bytea[]) given (id, value) {WHERE_ENTRY_EXISTS}
            ON CONFLICT (chain, scope, id, name) DO UPDATE SET value = excluded.value""",
            scope=scope,
            name=name,
            ids=list(values),
            values=list(values.values()),
        )

    def _under_keys(self, columns: str, keys: Collection[int], after: int) -> list[Any]:
        query = f"SELECT {columns} {_UNDER_KEYS}"
        return self._run(query, keys=list(keys), first=_first(after + 1)) if keys else []

    def _pages(
        self, columns: str, after: int, before: int | None, reverse: bool, **given: str | None
    ) -> Iterator[Any]:
        filters = "".join(
            f" AND {name} = %({name})s" for name in ("scope", "kind") if given[name] is not None
        )
        query = f"""SELECT number, {columns} FROM entries e
            WHERE chain = %(chain)s AND number > 0 AND number >= %(low)s AND number < %(high)s {filters}
            ORDER BY number {"DESC" if reverse else "ASC"} LIMIT %(size)s"""
        low, high, size = _first(after + 1), _first(_END if before is None else before), _FIRST_PAGE
        while page := self._run(query, low=low, high=high, size=size, **given):
            yield from (row[1:] for row in page)
            if len(page) < size:
                return
            low, high = (low, page[-1][0]) if reverse else (page[-1][0] + 1, high)
            size = min(4 * size, _LARGEST_PAGE)

    def _insert(self, table: str, types: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        if rows:
            arrays = ", ".join(f"%b::{name}[]" for name in types)
            columns = map(list, zip(*rows, strict=True))
            self._db.execute(f"INSERT INTO {table} SELECT %s, * FROM unnest({arrays})", [self._id, *columns])

    def _run(self, query: str, /, **parameters: object) -> list[Any]:
        # Translated here, or core would blame a lost connection on the index that was reading the snapshot.
        with self._database.explained():
            cursor = self._db.execute(query, {"chain": self._id, **parameters}, binary=True)
            return cursor.fetchall() if cursor.rownumber is not None else []


def lock_scope(db: Connection, chain: str, scope: str) -> None:
    """Erasures and changes to a scope's indexes take turns, so that each sees all that the other did."""
    db.execute("SELECT FROM scopes WHERE chain = %s AND scope = %s FOR NO KEY UPDATE", [chain, scope])
