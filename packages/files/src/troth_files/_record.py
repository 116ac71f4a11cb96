"""The one record of verdicts, in the ledger, which recall and the reconciler both read and write."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from attrs import evolve, frozen

from troth import Memory, NotFound, Troth
from troth.plugin import to_json
from troth.workbench import Note, Workbench
from troth_files._anchors import Anchor, Verdict, written

if TYPE_CHECKING:
    from troth_files._inspector import Inspector

PLUGIN = "files"
_ORDER = list(Verdict)


def verdict_note(memory_id: str) -> str:
    return f"verdict {memory_id}"


def tree_note(root_key: str) -> str:
    """While this note matches a root's listing, a sync has nothing to do."""
    return f"tree {root_key}"


@frozen
class Standing:
    """A memory's anchors as they were written, and as they were last found."""

    memory: str
    first: Sequence[Anchor]
    last: Sequence[Anchor]
    version: str | None = None

    @classmethod
    def read(cls, note: Note) -> Standing:
        first, last = ([Anchor(**fields) for fields in note.value[side]] for side in ("first", "last"))
        return cls(note.about[0], first, last, note.version)

    @property
    def verdict(self) -> Verdict:
        return max((anchor.verdict for anchor in self.last), key=_ORDER.index)

    @property
    def detail(self) -> str:
        """What is the matter, anchor by anchor. Empty if all are intact."""
        pairs = [
            (a, b) for a, b in zip(self.first, self.last, strict=True) if b.verdict is not Verdict.INTACT
        ]
        return ", ".join(f"{b}" if a.place == b.place else f"now {b}, was {a.path}" for a, b in pairs)

    def checked(self, inspector: Inspector) -> Standing:
        return evolve(self, last=list(map(inspector.check, self.first, self.last)))

    def differs(self, other: Standing) -> bool:
        return [(a.place, a.verdict) for a in self.last] != [(a.place, a.verdict) for a in other.last]


class Record:
    """The verdicts of one scope."""

    def __init__(self, memory: Troth) -> None:
        self._bench = Workbench(memory, PLUGIN)

    def standings(self, memories: Collection[Memory]) -> list[Standing]:
        """Of those memories that are anchored."""
        found = self._as_written(memories)
        notes = self._bench.notes(verdict_note(memory.id) for memory in memories)
        return list((found | {note.about[0]: Standing.read(note) for note in notes.values()}).values())

    def history(self, memory: Memory) -> list[Standing]:
        later = map(Standing.read, self._bench.versions(verdict_note(memory.id)))
        return [*self._as_written([memory]).values(), *later]

    def _as_written(self, memories: Collection[Memory]) -> dict[str, Standing]:
        labels = self._bench.labels([memory.id for memory in memories])
        anchors = {memory.id: written(memory, labels.get(memory.id, {})) for memory in memories}
        return {id: Standing(id, found, found) for id, found in anchors.items() if found}

    def save(self, standings: Sequence[Standing]) -> bool:
        """False if someone else has recorded one of them meanwhile, or erased its memory."""
        notes = [
            Note(verdict_note(s.memory), to_json({"first": s.first, "last": s.last}), [s.memory])
            for s in standings
        ]
        # The disk has differed from the record, so the next sync must look again.
        trees = self._bench.notes({tree_note(anchor.root) for s in standings for anchor in s.last})
        with suppress(NotFound):
            expect = {verdict_note(s.memory): s.version for s in standings}
            return self._bench.put([*notes, *(Note(name, None) for name in trees)], expect=expect)
        return False
