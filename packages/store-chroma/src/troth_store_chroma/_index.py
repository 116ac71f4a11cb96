"""A collection for each scope, which holds its passages' vectors and, as its metadata, its cursor.

A cursor therefore never outlives the contents that it describes. Calls go to the very collection whose cursor
was read, so they fail if another process has dropped it since, even if a new one has taken its name.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import count, groupby
from typing import Any

import numpy as np
from attrs import asdict
from numpy.typing import NDArray

from troth.plugin import Cursor, IndexFolder
from troth_store_chroma._clients import Server

_BATCH = 2000
_HNSW = {"space": "ip", "ef_search": 200}


class ChromaVectors:
    def __init__(self, chroma: IndexFolder[Any] | Server) -> None:
        self._chroma = chroma
        self._collections: dict[str, Any] = {}

    def cursor(self, scope: str) -> Cursor | None:
        with self._chroma.use(scope, begins=True) as client:
            collection = self._collections[scope] = _find(client, scope)
            return Cursor(**collection.metadata) if collection and collection.metadata else None

    def set_cursor(self, scope: str, cursor: Cursor) -> None:
        with self._chroma.use(scope):
            if collection := self._collections.get(scope):
                collection.modify(metadata=asdict(cursor))

    def add(self, scope: str, ids: Sequence[str], vectors: NDArray[np.float32]) -> None:
        passages = [f"{memory}.{part}" for memory, same in groupby(ids) for part, _ in enumerate(same)]
        with self._chroma.use(scope) as client:
            if not self._collections.get(scope):
                self._collections[scope] = client.get_or_create_collection(
                    _name(scope), configuration={"hnsw": _HNSW}, embedding_function=None
                )
            for batch in _batches(len(ids)):
                self._collections[scope].upsert(
                    passages[batch], vectors[batch], [{"memory": memory} for memory in ids[batch]]
                )

    def remove(self, scope: str, ids: Collection[str]) -> None:
        listed = list(ids)
        with self._chroma.use() as client:
            if collection := _find(client, scope):
                for batch in _batches(len(listed)):
                    collection.delete(where={"memory": {"$in": listed[batch]}})

    def drop(self, scope: str) -> None:
        with self._chroma.use() as client:
            self._collections.pop(scope, None)
            if _find(client, scope):
                client.delete_collection(_name(scope))

    def size(self, scope: str) -> int:
        with self._chroma.use(scope):
            collection = self._collections.get(scope)
            return len({_memory(i) for page in _pages(collection) for i in page["ids"]}) if collection else 0

    def search(self, scope: str, vector: NDArray[np.float32], limit: int) -> list[tuple[str, float]]:
        with self._chroma.use(scope):
            if not (collection := self._collections.get(scope)):
                return []
            best: dict[str, float] = {}
            for passage, cosine in _nearest(collection, vector, limit):
                best.setdefault(_memory(passage), cosine)
            return list(best.items())[:limit]

    def close(self) -> None:
        self._chroma.close()


def _nearest(collection: Any, vector: NDArray[np.float32], limit: int) -> list[tuple[str, float]]:
    """Passages, best first: those of at least `limit` memories, or all that there are."""
    wanted = 2 * limit
    while wanted <= _BATCH:
        answer = collection.query(vector, n_results=wanted, include=["distances"])
        found = [(i, 1 - far) for i, far in zip(answer["ids"][0], answer["distances"][0], strict=True)]
        if len({_memory(i) for i, _ in found}) >= limit or len(found) == collection.count():
            return found
        wanted *= 4
    # HNSW may never reach some of many equal vectors, and a short answer tells core that there is no more.
    pages = _pages(collection, "embeddings")
    found = [pair for p in pages for pair in zip(p["ids"], (p["embeddings"] @ vector).tolist(), strict=True)]
    return sorted(found, key=lambda pair: -pair[1])


def _pages(collection: Any, *include: str) -> Iterator[Any]:
    for offset in count(0, _BATCH):
        page = collection.get(limit=_BATCH, offset=offset, include=list(include))
        if not page["ids"]:
            return
        yield page


def _find(client: Any, scope: str) -> Any:
    from chromadb.errors import NotFoundError

    with suppress(NotFoundError):
        return client.get_collection(_name(scope), embedding_function=None)
    return None


def _batches(size: int) -> Iterator[slice]:
    return (slice(start, start + _BATCH) for start in range(0, size, _BATCH))


def _name(scope: str) -> str:
    return f"troth-{scope}"


def _memory(passage: str) -> str:
    return passage.rpartition(".")[0]
