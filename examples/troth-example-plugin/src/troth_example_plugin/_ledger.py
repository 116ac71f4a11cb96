"""A ledger in dictionaries. A writer changes a copy of its chain, and commits by swapping it in."""

import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

from attrs import define, evolve, field, frozen

from troth.plugin import Event, Head, Row


@frozen
class _Stored:
    row: Row
    keys: frozenset[int]
    derived: Mapping[str, bytes] = field(factory=dict)


@define
class _Chain:
    """Both a `Snapshot` and a `Transaction`."""

    _events: list[Event] = field(factory=list)
    _stored: dict[tuple[str, str], _Stored] = field(factory=dict)
    """By scope and id, in the order of appending."""

    def copy(self) -> "_Chain":
        return _Chain(list(self._events), dict(self._stored))

    @property
    def head(self) -> Head:
        return next((Head(e.position, e.hash, e.recorded_at) for e in self._events[-1:]), Head())

    def events(self, after: int, limit: int) -> list[Event]:
        return self._events[after : after + limit]

    def lookup(self, keys: Collection[int], after: int = 0) -> list[Row]:
        wanted = set(keys)
        return [s.row for s in self._stored.values() if s.row.position > after and s.keys & wanted]

    def ids(self, keys: Collection[int]) -> list[str]:
        return [row.id for row in self.lookup(keys)]

    def rows(
        self,
        scope: str | None = None,
        kind: str | None = None,
        *,
        after: int = 0,
        before: int | None = None,
        reverse: bool = False,
    ) -> Iterator[Row]:
        for stored in reversed(self._stored.values()) if reverse else self._stored.values():
            row = stored.row
            between = row.position > after and (before is None or row.position < before)
            if between and scope in (None, row.scope) and kind in (None, row.kind):
                yield row

    def derived(self, scope: str, name: str, after: int) -> Iterator[tuple[str, bytes | None]]:
        for row in self.rows(scope, "memory", after=after):
            yield row.id, self._stored[scope, row.id].derived.get(name)

    def derived_for(self, scope: str, name: str, ids: Collection[str]) -> dict[str, bytes]:
        found = (self._stored.get((scope, row)) for row in ids)
        return {stored.row.id: stored.derived[name] for stored in found if stored and name in stored.derived}

    def append(self, events: Sequence[Event], rows: Sequence[tuple[Row, Collection[int]]]) -> None:
        self._events += events
        self._stored |= {(row.scope, row.id): _Stored(row, frozenset(keys)) for row, keys in rows}

    def erase(self, rows: Sequence[tuple[Row, Collection[int]]]) -> None:
        for row, _ in rows:
            self._stored.pop((row.scope, row.id), None)

    def put_derived(self, scope: str, name: str, values: Mapping[str, bytes]) -> None:
        for row, value in values.items():
            if stored := self._stored.get((scope, row)):
                self._stored[scope, row] = evolve(stored, derived={**stored.derived, name: value})


class DictLedger:
    def __init__(self) -> None:
        self._chains: dict[str, _Chain] = {}
        self._settings: dict[str, str] = {}
        self._writer = threading.Lock()

    @contextmanager
    def read(self, chain: str) -> Iterator[_Chain]:
        yield self._chains.get(chain, _Chain())

    @contextmanager
    def write(self, chain: str) -> Iterator[_Chain]:
        with self._writer:
            draft = self._chains.get(chain, _Chain()).copy()
            yield draft
            if draft.head.position:
                self._chains[chain] = draft

    def chains(self) -> list[str]:
        return list(self._chains)

    def settings(self) -> dict[str, str]:
        return dict(self._settings)

    def put_setting(self, name: str, value: str, *, replace: bool = True) -> None:
        if replace:
            self._settings[name] = value
        else:
            self._settings.setdefault(name, value)

    def scrub(self) -> bool:
        return True

    def problems(self) -> list[str]:
        return []

    def close(self) -> None:
        pass
