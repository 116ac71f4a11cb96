"""Memories as CrewAI's records, and the part of its storage interface that lists and deletes them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import reduce
from itertools import islice
from typing import Any

from crewai.memory.types import MemoryRecord, ScopeInfo

import troth


class Records:
    """A CrewAI scope, such as /project/alpha, is the Troth scope at that path beneath the handle's."""

    def __init__(self, memory: troth.Troth) -> None:
        self._memory = memory

    def at(self, *paths: str | None) -> troth.Troth:
        names = (name for path in paths for name in (path or "").split("/") if name)
        return reduce(troth.Troth.scoped, names, self._memory)

    def record(self, memory: troth.Memory, content: str | None = None) -> MemoryRecord:
        return MemoryRecord(
            id=memory.id,
            content=content or memory.text,
            scope=self._path(memory) or "/",
            categories=list(memory.tags),
            metadata=dict(memory.metadata),
            created_at=memory.recorded_at.replace(tzinfo=None),
            source=memory.source,
        )

    def list_records(self, scope_prefix: str | None, limit: int, offset: int) -> list[MemoryRecord]:
        found = self.at(scope_prefix).list(newest_first=True)
        return [self.record(memory) for memory in islice(found, offset, offset + limit)]

    def list_categories(self, scope_prefix: str | None) -> dict[str, int]:
        return dict(Counter(tag for memory in self.at(scope_prefix).list() for tag in memory.tags))

    def list_scopes(self, parent: str) -> list[str]:
        return self.get_scope_info(parent).child_scopes

    def get_scope_info(self, scope: str) -> ScopeInfo:
        records = [self.record(memory) for memory in self.at(scope).list()]
        stem = f"/{scope.strip('/')}".rstrip("/") + "/"
        beneath = {r.scope.removeprefix(stem).split("/")[0] for r in records if r.scope.startswith(stem)}
        return ScopeInfo(
            path=scope,
            record_count=len(records),
            categories=sorted({category for record in records for category in record.categories}),
            oldest_record=min((record.created_at for record in records), default=None),
            newest_record=max((record.created_at for record in records), default=None),
            child_scopes=sorted(stem + name for name in beneath if name),
        )

    def delete(
        self,
        scope_prefix: str | None = None,
        categories: Sequence[str] | None = None,
        record_ids: Sequence[str] | None = None,
        older_than: datetime | None = None,
        metadata_filter: dict[str, Any] | None = None,
    ) -> int:
        """Erase without a tombstone, since CrewAI expects to be able to save the same text again."""
        if older_than and not older_than.tzinfo:
            older_than = older_than.replace(tzinfo=UTC)
        handle, erased = self.at(scope_prefix), 0
        for memory in list(self._own(handle, metadata_filter)):
            if (
                (record_ids is None or memory.id in record_ids)
                and (not categories or {*categories} & {*memory.tags})
                and (older_than is None or memory.recorded_at < older_than)
            ):
                with suppress(troth.NotFound):  # it went with a memory that it derives from
                    erased += handle.forget(memory.id, block=False).memories
        return erased

    def reset(self, scope_prefix: str | None) -> None:
        self.delete(scope_prefix)

    def _own(self, handle: troth.Troth, where: dict[str, Any] | None) -> Iterator[troth.Memory]:
        found = handle.list(history=True, where=where)
        return (memory for memory in found if f"{memory.scope}/".startswith(f"{handle.scope}/"))

    def _path(self, memory: troth.Memory) -> str:
        """Empty for the handle's own scope, and for those that it only reads."""
        root = self._memory.scope
        return memory.scope.removeprefix(root) if memory.scope.startswith(f"{root}/") else ""
