"""Tools for a model. It may use, review and propose; applying, archiving and promoting are a person's."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from troth import Memory
from troth.plugin import Tool
from troth_lifecycle._lifecycle import Lifecycle
from troth_lifecycle._review import OUTCOMES

if TYPE_CHECKING:
    from troth import Troth

_ID = {"type": "string", "description": "A memory's id, from an earlier reply."}
_PROPOSALS = 10


def _shown(memory: Memory, **more: object) -> dict[str, Any]:
    shown = {"id": memory.id, "text": memory.text, "date": memory.valid_from.date().isoformat(), **more}
    outdated = [f"{claim.subject} {claim.attribute} {claim.value}" for claim in memory.outdated]
    return shown | {"outdated": outdated} if outdated else shown


def _touch(memory: Troth, id: str) -> dict[str, Any]:
    strength = Lifecycle(memory).touch(id)
    return {"id": id, "uses": strength.uses, "strength": round(strength.value, 3)}


def _consider(memory: Troth, message: str) -> dict[str, Any]:
    advice = Lifecycle(memory).consider(message)
    return {
        "save": [{"text": each.text, "kind": each.kind, "reason": each.reason} for each in advice.save],
        "bring_up": [
            _shown(hit.memory, text=hit.passage, **({"conflicts": hit.conflicts} if hit.conflicts else {}))
            for hit in advice.bring_up
        ],
        "reinforced": advice.reinforced,
    }


def _due(memory: Troth) -> dict[str, Any]:
    return {"due": [_shown(due.memory, due=due.at.date().isoformat()) for due in Lifecycle(memory).due()]}


def _grade(memory: Troth, id: str, outcome: str) -> dict[str, Any]:
    return {"id": id, "next_review": Lifecycle(memory).grade(id, outcome).at.date().isoformat()}


def _faded(memory: Troth) -> dict[str, Any]:
    return {"faded": [_shown(s.memory, strength=round(s.value, 3)) for s in Lifecycle(memory).gc()]}


def _propose(memory: Troth) -> dict[str, Any]:
    merges = Lifecycle(memory).consolidate(limit=_PROPOSALS).merges
    return {
        "proposals": [
            {"review": merge.review, "kind": merge.kind, "sources": [source.id for source in merge.sources]}
            for merge in merges
        ],
        "next": "Nothing has changed yet: a person decides each in `troth review`." if merges else "",
    }


def _takes(**properties: Mapping[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties)}


TOOLS = (
    Tool(
        name="lifecycle_consider",
        description=(
            "Give it the user's latest message. It says which parts are worth saving with `remember` and "
            "which memories are worth bringing up, and reinforces those that the message refers to."
        ),
        parameters=_takes(message={"type": "string", "description": "The user's words, unchanged."}),
        run=_consider,
        read_only=False,
    ),
    Tool(
        name="lifecycle_touch",
        description="Reinforce a memory that you relied on in an answer, not one that you merely recalled.",
        parameters=_takes(id=_ID),
        run=_touch,
        read_only=False,
    ),
    Tool(
        name="lifecycle_due",
        description="List the memories that are due for review. Raise one with the user, then grade it.",
        parameters=_takes(),
        run=_due,
    ),
    Tool(
        name="lifecycle_grade",
        description="Record how well the user knew a memory under review, which sets the date of the next.",
        parameters=_takes(
            id=_ID,
            outcome={"type": "string", "enum": list(OUTCOMES), "description": "again means not at all."},
        ),
        run=_grade,
        read_only=False,
    ),
    Tool(
        name="lifecycle_faded",
        description="List the memories that have gone unused the longest. Only a person can archive them.",
        parameters=_takes(),
        run=_faded,
    ),
    Tool(
        name="lifecycle_propose_merges",
        description="Propose merging near-duplicate and overlapping memories. A person approves each merge.",
        parameters=_takes(),
        run=_propose,
        read_only=False,
    ),
)
