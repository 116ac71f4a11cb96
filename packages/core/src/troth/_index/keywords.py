"""The built-in keyword index: BM25 over hashed terms. Its statistics never cross a scope."""

import math
from collections.abc import Sequence

import numpy as np

from troth._index.columns import Column, Postings
from troth._index.resident import ResidentIndex, Shard
from troth.plugin._components import Hashes

K1, B = 1.2, 0.4


class _Shard(Shard):
    def __init__(self) -> None:
        super().__init__()
        self.postings = Postings()
        self.lengths = Column()
        self.total_length = 0


class Keywords(ResidentIndex[_Shard]):
    def __init__(self) -> None:
        super().__init__(_Shard)

    def add(self, scope: str, ids: Sequence[str], terms: Hashes, lengths: Hashes) -> None:
        shard = self.shard(scope)
        first = len(shard.roster.ids)
        shard.postings.add(terms, np.repeat(np.arange(first, first + len(ids)), lengths))
        shard.lengths.extend(lengths.astype(np.float32))
        shard.total_length += len(terms)
        shard.roster.extend(ids)

    def search(self, scope: str, terms: Sequence[int], limit: int) -> list[tuple[str, float]]:
        shard = self.shard(scope)
        if not shard.total_length:
            return []
        count = len(shard.roster.ids)
        scores = np.zeros(count, np.float32)
        for posting in shard.postings.find(set(terms)):
            if len(posting):
                starts = np.flatnonzero(np.diff(posting, prepend=-1))
                rows, frequency = posting[starts], np.diff(starts, append=len(posting))
                rarity = math.log(1 + (count - len(rows) + 0.5) / (len(rows) + 0.5))
                damping = K1 * (1 - B + B * shard.lengths.values[rows] * (count / shard.total_length))
                scores[rows] += rarity * frequency * (K1 + 1) / (frequency + damping)
        matched = np.flatnonzero(scores)
        return shard.roster.best(matched, scores[matched], limit)
