"""Full-text search: BM25 over a GIN index of core's hashed terms.

A tsvector would split and stem words differently from every other backend, and ts_rank knows nothing of how
rare a word is.
"""

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from troth_store_postgres._index import IN_SCOPE, PostgresIndex

_K1, _B = 1.2, 0.4
_SEARCH = f"""
    WITH whole AS MATERIALIZED (
        SELECT count(*)::float8 AS passages, avg(cardinality(terms))::float8 AS length
        FROM keywords WHERE {IN_SCOPE}
    ), matches AS (
        SELECT id, part, cardinality(terms) AS length, cardinality(array_positions(terms, term)) AS frequency,
            (count(*) OVER (PARTITION BY term))::float8 AS holders
        FROM keywords, LATERAL (
            SELECT term FROM unnest(%(terms)b::bigint[]) term WHERE term = ANY(terms) OFFSET 0) held
        WHERE {IN_SCOPE} AND terms && %(terms)b::bigint[]
    ), scored AS (
        SELECT id, sum(
            ln(1 + (passages - holders + 0.5) / (holders + 0.5)) * frequency * (%(k1)s + 1)
            / (frequency + %(k1)s * (1 - %(b)s + %(b)s * matches.length / whole.length))
        )::real AS score FROM matches, whole GROUP BY id, part
    )
    SELECT id, max(score) FROM scored GROUP BY id ORDER BY 2 DESC, id LIMIT %(limit)s"""


class PostgresKeywords(PostgresIndex):
    TABLE, TYPE = "keywords", "bigint[]"

    def add(
        self, scope: str, ids: Sequence[str], terms: NDArray[np.int64], lengths: NDArray[np.int64]
    ) -> None:
        passages = np.split(terms ^ _salt(scope), np.cumsum(lengths)[:-1])
        self._add(scope, ids, (f"{{{str(passage.tolist())[1:-1]}}}" for passage in passages))

    def search(self, scope: str, terms: Sequence[int], limit: int) -> list[tuple[str, float]]:
        salt = _salt(scope)
        salted = list({term ^ salt for term in terms})
        with self._shard(scope) as shard:
            return list(shard.run(_SEARCH, terms=salted, limit=limit, k1=_K1, b=_B))


def _salt(scope: str) -> int:
    """Gives each scope its own entries in the GIN index, so that a search never reads another's."""
    return int.from_bytes(blake2b(scope.encode(), digest_size=8).digest(), signed=True)
