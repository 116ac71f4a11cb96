"""Where each memory stands in its conversation: what fusion needs to know without reading the ledger."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from troth._index.columns import Column
from troth._index.resident import ResidentIndex, Shard

TURN = np.dtype([("said_at", "<i8"), ("thread", "<i8"), ("speaker", "<i8"), ("length", "<i8")])
"""Seconds since 1970, two hashes (0 for none) and the number of characters."""


class TurnShard(Shard):
    def __init__(self) -> None:
        super().__init__()
        self.rows: dict[str, int] = {}
        self.turns = Column()
        self.before, self.after = Column(), Column()
        """The neighbouring rows in the same thread, or -1."""
        self.last_in_thread: dict[int, int] = {}


class Turns(ResidentIndex[TurnShard]):
    def __init__(self) -> None:
        super().__init__(TurnShard)

    def add(self, scope: str, ids: Sequence[str], turns: NDArray[Any]) -> None:
        shard = self.shard(scope)
        rows = range(len(shard.roster.ids), len(shard.roster.ids) + len(ids))
        before = []
        for row, thread in zip(rows, turns["thread"].tolist(), strict=True):
            before.append(shard.last_in_thread.get(thread, -1) if thread else -1)
            shard.last_in_thread[thread] = row
        earlier = np.array(before, np.int32)
        shard.before.extend(earlier)
        shard.after.extend(np.full(len(ids), -1, np.int32))
        shard.after.values[earlier[earlier >= 0]] = np.array(rows)[earlier >= 0]
        shard.turns.extend(turns)
        shard.rows.update(zip(ids, rows, strict=True))
        shard.roster.extend(ids)
