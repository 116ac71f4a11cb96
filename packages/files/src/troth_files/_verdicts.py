"""Anchoring a stored memory, and reading its verdicts."""

from attrs import evolve

from troth import InvalidInput, Memory, StoreError, Troth
from troth.workbench import Workbench
from troth_files._anchors import FACT, Anchor
from troth_files._mentions import MOST_ANCHORS, given, mentioned
from troth_files._record import PLUGIN, Record, Standing
from troth_files._roots import Roots


def anchor(memory: Troth, id: str, *references: str) -> list[str]:
    """Anchor a memory to files or symbols as they are now, and say which.

    With none given, vouch that it still holds for those that it has or, if it has none, those in its text.
    """
    roots: Roots = Workbench(memory, PLUGIN).plugin.allowed
    stored, record = _open(memory, id)
    was = next(iter(record.standings([stored])), Standing(id, (), ()))
    references = references or tuple(_reference(roots, each) for each in was.last)
    if len(references) > MOST_ANCHORS:
        raise InvalidInput(f"A memory has at most {MOST_ANCHORS} anchors. Give fewer.")
    anchors = [_existing(roots, reference) for reference in references] or mentioned(roots, stored.text)
    if not anchors:
        raise InvalidInput(f"The memory {id} names no file under [files] roots. Give a path.")
    if not record.save([evolve(was, first=anchors, last=anchors)]):
        raise StoreError(f"The anchors of {id} have just been changed by someone else. Try again.")
    return list(map(str, anchors))


def verdicts(memory: Troth, id: str) -> list[tuple[str, str]]:
    """Each verdict on record for a memory, oldest first, with the anchors that were not intact."""
    stored, record = _open(memory, id)
    return [(standing.verdict.value, standing.detail) for standing in record.history(stored)]


def _open(memory: Troth, id: str) -> tuple[Memory, Record]:
    stored = memory.get(id)
    return stored, Record(Workbench(memory, PLUGIN).scopes()[stored.scope])


def _reference(roots: Roots, anchor: Anchor) -> str:
    if (root := roots.get(anchor.root)) is None:
        raise InvalidInput(f"{anchor} lies in a folder that is no longer among [files] roots. Give a path.")
    if anchor.symbol.startswith(FACT):
        raise InvalidInput(f"This memory is a fact of {anchor}. Edit that file, and sync.")
    return f"{root.path}/{anchor}"


def _existing(roots: Roots, reference: str) -> Anchor:
    found = given(roots, reference)
    if found is None or not found.hash:
        raise InvalidInput(f"{reference!r:.200} is no file or symbol under [files] roots. Give one that is.")
    return found
