"""The write calls that have slow work to do before their plan."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from attrs import evolve

from troth._dossier import State
from troth._index.follower import batched
from troth._item import CheckedItem, Item, check_claims, check_item
from troth._records import Receipt
from troth._view import View
from troth._write import amend, erase, reviews
from troth._write.admit import Result, admit
from troth._write.extract import complete
from troth._write.plan import Plan, commit
from troth._write.prepare import Naming, Prepared, measure, prepare
from troth._write.screen import screen_item

if TYPE_CHECKING:
    from troth._handle import Troth

BATCH = 256


def remember(handle: Troth, items: Sequence[CheckedItem], name: Naming | None = None) -> list[Receipt]:
    handle._store.written[handle._access.home] += len(items)
    batches = prepare(handle, handle._access, list(batched(items, BATCH)), name)
    return [receipt for batch in batches for receipt in _commit_batch(handle, batch)]


def _commit_batch(handle: Troth, batch: Sequence[Prepared]) -> list[Receipt]:
    store, access = handle._store, handle._access

    def work(plan: Plan) -> list[Result]:
        # What was dated "now" has begun, even if the clock has been set back since.
        plan.now = max([plan.now, *(each.said.said_at for each in batch if each.said.given_time is None)])
        return [admit(plan, access.home, prepared) for prepared in batch]

    return [result.committed() for result in commit(store, access, work)]


def as_item(state: State, text: str, claims: Any = None) -> Item:
    """A memory's own arguments, with another text."""
    said = state.assertion
    kept = ("speaker", "thread", "said_at", "valid_from", "valid_to", "source", "kind", "metadata", "key")
    links = ("external_id", "revision", "supersedes", "position", "derived_from")
    return Item(
        text, tags=state.tags, claims=claims, **{name: getattr(said, name) for name in (*kept, *links)}
    )


def correct(handle: Troth, memory_id: str, text: str, claims: Any) -> Receipt:
    store, access = handle._store, handle._access
    with Plan(store, access) as plan:
        old = plan.target("correct", memory_id)
    if claims is None and old.assertion.stated and not old.assertion.claims:
        claims = ()
    item = check_item(as_item(old, text, claims), store.limits)
    [[prepared]] = prepare(handle, evolve(access, home=old.place), [[item]])
    return commit(store, access, lambda plan: amend.correct(plan, memory_id, prepared)).committed()


def reject(handle: Troth, memory_id: str, claims: Any) -> Receipt:
    store = handle._store

    def work(plan: Plan) -> Receipt:
        said = plan.target("reject", memory_id).assertion
        if claims is None or claims is True:
            return amend.reject(plan, memory_id, None).receipt
        false = complete(
            check_claims(claims or (), said.text, store.limits), said.text, said.speaker, store.vocabulary
        )
        return amend.reject(plan, memory_id, false).receipt

    return commit(store, handle._access, work)


def decide(handle: Troth, review_id: str, choice: str) -> Receipt:
    store, access = handle._store, handle._access
    with View(store, access) as view:
        question, (state, *_) = reviews.find(view, review_id, choice)
    rescreened = None
    if question.kind == "held" and choice == "approve":
        item = check_item(as_item(state, state.assertion.text), store.limits)
        _, draft, ruling = screen_item(store.registry, item, state.place.name)
        rescreened = Prepared(state.assertion, draft, ruling)
        measure(store, evolve(access, home=state.place), [rescreened], assess=False)
    result, swept = commit(store, access, lambda plan: reviews.decide(plan, review_id, choice, rescreened))
    erase.finish(store, swept)
    return result.receipt
