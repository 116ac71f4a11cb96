"""A person's decisions."""

from typing import Annotated

from attrs import frozen
from fastapi import Query

from troth import Erasure, InvalidInput, Receipt, Review, Tombstone
from troth_web._api.inputs import Input, Window
from troth_web._api.routing import Handle, Page, Routes, window

routes = Routes("Decisions")


class Decision(Input):
    choice: str


class Confirmation(Input):
    confirm: str


@frozen
class Lifted:
    id: str


@routes("GET /reviews", "agent")
def reviews(memory: Handle, asked: Annotated[Window, Query()]) -> Page[Review]:
    """What waits for a person. An agent sees only those whose memories it can see."""
    return window(memory.reviews(), asked.limit, asked.after)


@routes("POST /reviews/{id}/decide", "owner")
def decide(memory: Handle, id: str, decision: Decision) -> Receipt:
    """Settle a review with one of its `choices`."""
    return memory.decide(id, decision.choice)


@routes("GET /tombstones", "owner")
def tombstones(memory: Handle, asked: Annotated[Window, Query()]) -> Page[Tombstone]:
    return window(memory.tombstones(), asked.limit, asked.after)


@routes("DELETE /tombstones/{id}", "owner")
def lift(memory: Handle, id: str) -> Lifted:
    """Let a blocked text and its claims be remembered again."""
    memory.lift(id)
    return Lifted(id)


@routes("DELETE /scope", "owner")
def forget_scope(memory: Handle, given: Annotated[Confirmation, Query()]) -> Erasure:
    """Erase this scope and all beneath it. `confirm` must be its full name, and chooses nothing."""
    if given.confirm != memory.scope:
        raise InvalidInput(f"This would erase the scope {memory.scope!r}. Give that name as confirm.")
    return memory.forget_scope()
