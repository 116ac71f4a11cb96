"""The built-in vector index: an exact scan."""

from collections.abc import Sequence

import numpy as np

from troth._index.columns import Column
from troth._index.resident import ResidentIndex, Shard
from troth.plugin._components import Floats


class _Shard(Shard):
    def __init__(self) -> None:
        super().__init__()
        self.vectors = Column()


class Vectors(ResidentIndex[_Shard]):
    def __init__(self) -> None:
        super().__init__(_Shard)

    def add(self, scope: str, ids: Sequence[str], vectors: Floats) -> None:
        shard = self.shard(scope)
        shard.vectors.extend(vectors)
        shard.roster.extend(ids)

    def search(self, scope: str, vector: Floats, limit: int) -> list[tuple[str, float]]:
        shard = self.shard(scope)
        if not shard.roster.ids:
            return []
        # BLAS would wake its threads for this, and they spin while the embedder wants the cores.
        scores = np.vecdot(shard.vectors.values, vector)
        return shard.roster.best(np.arange(len(scores)), scores, limit)
