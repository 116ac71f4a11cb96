"""Files from which a large scope's built-in indexes start, in the place of a pass over the ledger.

They hold ids, hashes and vectors. A file that is missing, damaged or stale costs that pass and no more.
Both saving and erasing happen under the chain's write lock, so no file outlives a memory that it holds.
"""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from troth._errors import StoreError
from troth._index.resident import ResidentIndex, Shard
from troth._ledger.chain import holds
from troth._ledger.entries import Erased
from troth._ledger.keys import Place
from troth.plugin._components import Cursor
from troth.plugin._ledger import Ledger

LEAST_ROWS = 4000
"""A shard is saved once it has grown by this many rows, and by a tenth."""
_LAYOUT = "1"


class Checkpoints:
    def __init__(self, store: Path) -> None:
        self._folder = store / "index" / "builtin"

    def load(self, kind: str, place: Place, index: ResidentIndex[Any]) -> None:
        file = self._folder / place.id / f"{kind}.npz"
        if not file.is_file():
            return
        try:
            with np.load(file, allow_pickle=False) as archive:  # each member has a CRC, which this checks
                layout, position, last_hash, fingerprint = archive["cursor"].tolist()
                if layout == _LAYOUT:
                    shard = index.shard(place.id)
                    shard.load(archive)
                    shard.cursor, shard.checkpointed = (
                        Cursor(int(position), last_hash, fingerprint),
                        len(shard.roster.ids),
                    )
        except Exception:
            index.drop(place.id)

    @staticmethod
    def is_due(shard: Shard) -> bool:
        """After an erasure a shard still holds the numbers, so it is left to the next process to save."""
        grown = len(shard.roster.ids) - shard.checkpointed
        return grown >= max(LEAST_ROWS, shard.checkpointed // 10) and not shard.roster.has_removed

    def save(self, kind: str, place: Place, shard: Shard, ledger: Ledger) -> None:
        cursor, folder = shard.cursor, self._folder / place.id
        if cursor is None or not self.is_due(shard):
            return
        shard.checkpointed = len(shard.roster.ids)
        with suppress(OSError, StoreError), ledger.write(place.chain) as locked:
            if not holds(locked, cursor.position, cursor.hash) or any(
                locked.rows(place.id, Erased.KIND, after=cursor.position)
            ):
                return
            for level in (self._folder.parent, self._folder, folder):
                level.mkdir(0o700, exist_ok=True)
            draft = folder / "draft.npz"
            draft.touch(0o600)
            header = np.array([_LAYOUT, str(cursor.position), cursor.hash, cursor.fingerprint])
            np.savez(draft, cursor=header, **shard.dump())  # type: ignore[arg-type]
            draft.replace(folder / f"{kind}.npz")

    def discard(self, place: Place | None = None) -> None:
        """One scope's files, or all."""
        folder = self._folder / place.id if place else self._folder
        try:
            shutil.rmtree(folder)
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            raise StoreError(f"{folder} cannot be removed: {error.strerror}. Remove it by hand.") from error
