"""What passes from a memory to its merge or its corrected version, and how a merge is taken back."""

from collections.abc import Sequence
from datetime import timedelta

from attrs import evolve

from troth import InvalidInput, Memory, Trust
from troth.workbench import Note, Workbench
from troth_lifecycle import _links
from troth_lifecycle._decay import Trace
from troth_lifecycle._settings import NAME
from troth_lifecycle._shelf import Shelf, is_served

_UNDONE = f"{NAME}.undone"


def was_corrected(memory: Memory) -> bool:
    return memory.ended_by_rule == "correction"


def latest_version(shelf: Shelf, memory: Memory) -> Memory:
    while was_corrected(memory) and (newer := shelf.find([memory.superseded_by or ""])):
        memory = newer[0]
    return memory


def merged_into(shelf: Shelf, memory: Memory) -> Memory | None:
    for heir in shelf.find([memory.superseded_by] if memory.superseded_by else []):
        if memory.id in {latest_version(shelf, source).id for source in shelf.find(heir.derived_from)}:
            return heir
    return None


def inherit(shelf: Shelf, heir: Memory, ancestors: Sequence[Memory]) -> None:
    """Uses add up, and the strongest of everything else is kept. Doing this twice changes nothing."""
    ids = [ancestor.id for ancestor in ancestors]
    traces = shelf.traces(ids)
    joined = Trace(
        uses=sum(trace.uses for trace in traces),
        last=max(trace.since(ancestor) for trace, ancestor in zip(traces, ancestors, strict=True)),
        pace=max(trace.pace for trace in traces),
        importance=max(trace.importance for trace in traces),
        pinned=any(trace.pinned for trace in traces),
        promoted=any(trace.promoted for trace in traces),
        card=min((trace.card for trace in traces if trace.card), key=lambda card: card["due"], default=None),
    )
    if joined != Trace(last=Trace().since(heir)):
        shelf.change(heir.id, lambda own: joined if own == Trace() else own)
    links = _links.linked(shelf.handle)
    if others := {other for memory in ids for other in links[memory]} - {heir.id, *ids, *links[heir.id]}:
        _links.put(shelf.handle, [(heir.id, other) for other in others])


def was_undone(shelf: Shelf, sources: Sequence[Memory]) -> bool:
    return bool(Workbench(shelf.handle, _UNDONE).notes([_name(sources)]))


def _name(sources: Sequence[Memory]) -> str:
    return " ".join(sorted(source.id for source in sources))


def undo(shelf: Shelf, merge: Memory) -> list[Memory]:
    """Core gives back what a memory ended once it is retracted from before its start, all in one event."""
    sources = [latest_version(shelf, source) for source in shelf.find(merge.derived_from)]
    if merge.trust is Trust.PENDING:
        raise InvalidInput(f"The merge {merge.id} has not been applied. Reject its review instead.")
    if not any(source.superseded_by == merge.id for source in sources):
        raise InvalidInput(f"The memory {merge.id} is not a merge in force, so there is nothing to undo.")
    if not is_served(merge):
        raise InvalidInput(
            f"The merge {merge.id} is {merge.status}. Restore it, or undo the merge that took it in, first."
        )
    [kept] = shelf.traces([merge.id])
    shelf.handle.retract(merge.id, at=merge.valid_from - timedelta(microseconds=1))
    Workbench(shelf.handle, _UNDONE).put([Note(_name(sources), True, [source.id for source in sources])])
    for source in sources if kept.last else ():  # or what was in use until now would look long unused
        shelf.change(source.id, lambda own: evolve(own, last=kept.last, pinned=own.pinned or kept.pinned))
    return shelf.find(source.id for source in sources)


def dissolve(shelf: Shelf, source: Memory) -> None:
    """A merge must not go on saying what its source has been found not to mean."""
    chain = [source]
    while merge := merged_into(shelf, chain[-1]):
        chain.append(merge)
    if is_served(chain[-1]) and all(merge.trust is Trust.ACCEPTED for merge in chain[1:]):
        for merge in reversed(chain[1:]):
            undo(shelf, shelf.handle.get(merge.id))
