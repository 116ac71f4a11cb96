"""Growing arrays and sorted postings: what the built-in indexes are made of."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from troth.plugin._components import Hashes


class Column:
    """An array that is appended to in amortised constant time."""

    def __init__(self) -> None:
        self._buffer: NDArray[Any] = np.empty(0)
        self.values: NDArray[Any] = self._buffer

    def extend(self, rows: NDArray[Any]) -> None:
        used, needed = len(self.values), len(self.values) + len(rows)
        if needed > len(self._buffer):
            self._buffer = np.empty((needed + used // 2, *rows.shape[1:]), rows.dtype)
            if used:
                self._buffer[:used] = self.values
        self._buffer[used:needed] = rows
        self.values = self._buffer[:needed]


class Roster:
    """Which id each row of an index belongs to, and whether it is still there."""

    def __init__(self) -> None:
        self.ids: list[str] = []
        self.alive = Column()
        self.removed = 0

    def extend(self, ids: Sequence[str]) -> None:
        self.ids += ids
        self.alive.extend(np.ones(len(ids), dtype=bool))

    def remove(self, ids: Collection[str]) -> list[int]:
        gone = set(ids)
        rows = [row for row, held in enumerate(self.ids) if held in gone]
        for row in rows:
            self.ids[row] = ""
            self.alive.values[row] = False
        self.removed += len(rows)
        return rows

    def size(self) -> int:
        return len(set(self.ids) - {""})

    def best(self, rows: NDArray[Any], scores: NDArray[Any], limit: int) -> list[tuple[str, float]]:
        """The best `limit` ids among scored rows, each with the score of its best row."""
        if self.removed:
            kept = self.alive.values[rows]
            rows, scores = rows[kept], scores[kept]
        take = limit
        while True:
            top = np.argpartition(-scores, take)[:take] if take < len(rows) else np.arange(len(rows))
            top = top[np.lexsort((-rows[top], -scores[top]))]
            found: dict[str, float] = {}
            for row, score in zip(rows[top].tolist(), scores[top].tolist(), strict=True):
                found.setdefault(self.ids[row], score)
            if len(found) >= limit or take >= len(rows):
                return list(found.items())[:limit]
            take *= 4


class Postings:
    """Rows by key, in sorted runs that merge as they grow, so that adding a few costs little."""

    _LARGEST_MERGE = 2_000_000

    def __init__(self) -> None:
        self._runs: list[tuple[Hashes, NDArray[np.int32]]] = []

    def add(self, keys: Hashes, rows: NDArray[Any]) -> None:
        while self._runs and len(self._runs[-1][0]) <= min(4 * len(keys), self._LARGEST_MERGE):
            older_keys, older_rows = self._runs.pop()
            keys, rows = np.concatenate((older_keys, keys)), np.concatenate((older_rows, rows))
        order = np.argsort(keys, kind="stable")
        self._runs.append((keys[order], rows[order].astype(np.int32)))

    def find(self, keys: Collection[int]) -> list[NDArray[np.int32]]:
        """For each key its rows in rising order, a row repeated as often as it was added."""
        wanted = np.fromiter(keys, np.int64, len(keys))
        pieces: list[list[NDArray[np.int32]]] = [[] for _ in keys]
        for run_keys, run_rows in self._runs:
            starts, ends = (
                run_keys.searchsorted(wanted).tolist(),
                run_keys.searchsorted(wanted, "right").tolist(),
            )
            for found, start, end in zip(pieces, starts, ends, strict=True):
                if start < end:
                    found.append(run_rows[start:end])
        return [np.concatenate(found) if found else _NO_ROWS for found in pieces]


_NO_ROWS = np.empty(0, np.int32)
