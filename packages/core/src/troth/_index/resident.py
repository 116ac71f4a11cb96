"""What the built-in indexes share: they live in memory, a shard for each scope."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Collection
from typing import Generic, TypeVar

from troth._index.columns import Array, Arrays, Column, Postings, Roster
from troth.plugin._components import Cursor

_SCOPES_KEPT = 4096


class Shard:
    """One scope's part of an index. Its columns, postings and roster are all that a checkpoint keeps."""

    def __init__(self) -> None:
        self.cursor: Cursor | None = None
        self.checkpointed = 0
        """How many rows it had when it was last saved or loaded."""
        self.roster = Roster()

    def _parts(self) -> dict[str, Column | Postings | Roster]:
        return {
            name: part for name, part in vars(self).items() if isinstance(part, Column | Postings | Roster)
        }

    def dump(self) -> dict[str, Array]:
        return {
            f"{name}/{key}": array
            for name, part in self._parts().items()
            for key, array in part.dump().items()
        }

    def load(self, arrays: Arrays) -> None:
        for name, part in self._parts().items():
            part.load({key.partition("/")[2]: arrays[key] for key in arrays if key.startswith(f"{name}/")})


_S = TypeVar("_S", bound=Shard)


class ResidentIndex(Generic[_S]):
    """Keeps the scopes that were used last. Any other is read again when it is wanted."""

    def __init__(self, new_shard: Callable[[], _S]) -> None:
        self._new_shard = new_shard
        self._shards: OrderedDict[str, _S] = OrderedDict()
        self._lock = threading.Lock()

    def shard(self, scope: str) -> _S:
        with self._lock:
            if scope not in self._shards:
                self._shards[scope] = self._new_shard()
                self._evict()
            self._shards.move_to_end(scope)
            return self._shards[scope]

    def _evict(self) -> None:
        if len(self._shards) > _SCOPES_KEPT:
            # A shard without a cursor may be in the middle of loading.
            self._shards.pop(next((s for s, shard in self._shards.items() if shard.cursor), ""), None)

    def cursor(self, scope: str) -> Cursor | None:
        return self.shard(scope).cursor

    def set_cursor(self, scope: str, cursor: Cursor) -> None:
        self.shard(scope).cursor = cursor

    def remove(self, scope: str, ids: Collection[str]) -> None:
        self.shard(scope).roster.remove(ids)

    def drop(self, scope: str) -> None:
        with self._lock:
            self._shards.pop(scope, None)

    def size(self, scope: str) -> int:
        return self.shard(scope).roster.size()

    def close(self) -> None:
        with self._lock:
            self._shards.clear()
