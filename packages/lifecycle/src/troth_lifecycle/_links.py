"""Links between related memories. Each is a note about both, and so is erased with either."""

from collections import defaultdict
from collections.abc import Iterable

from troth import Troth
from troth.workbench import Note, Workbench
from troth_lifecycle._settings import NAME


def _bench(handle: Troth) -> Workbench:
    return Workbench(handle, f"{NAME}.links")


def linked(handle: Troth) -> defaultdict[str, list[str]]:
    """For each memory of the handle's own scope, those that it is linked to."""
    found: defaultdict[str, list[str]] = defaultdict(list)
    for note in _bench(handle).notes().values():
        first, second = note.about
        found[first].append(second)
        found[second].append(first)
    return found


def put(handle: Troth, pairs: Iterable[tuple[str, str]], *, present: bool = True) -> None:
    _bench(handle).put(Note(" ".join(pair), present or None, pair) for pair in map(sorted, pairs))
