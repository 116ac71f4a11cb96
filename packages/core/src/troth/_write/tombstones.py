"""Tombstones: what was rejected or erased does not come back by itself."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import product

from troth._aliases import Aliases
from troth._dossier import State
from troth._errors import NotFound
from troth._ledger.entries import Block, Lift
from troth._ledger.keys import Place, keyed
from troth._records import Claim, ClaimKind, Tombstone
from troth._text import normal_text
from troth._view import Parts, View
from troth._write.plan import Plan
from troth._write.screen import Ruling
from troth.plugin._gates import Screening


def _marks(plan: Plan, text: str | None, claims: Iterable[Claim]) -> Iterator[Parts]:
    if text is not None:
        yield "text", normal_text(text)
    aliases = Aliases(plan, [plan.change.place])
    for claim in claims:
        names = (
            aliases.group(claim.subject),
            plan.store.vocabulary.spellings(claim.attribute),
            aliases.group(claim.value),
        )
        # Two visits to one city are two events, so an event is known by its day as well.
        day = str(claim.valid_from.date()) if claim.kind is ClaimKind.EVENT and claim.valid_from else ""
        yield from (("claim", *parts, str(claim.negated), day) for parts in product(*names))


def block(plan: Plan, state: State, reason: str, claims: Iterable[Claim]) -> None:
    secret = plan.own_secret()
    hashes = {keyed(secret, *mark).hex() for mark in _marks(plan, state.assertion.text, claims)}
    since = state.assertion.valid_from if reason == "rejected" else None
    plan.add(Block(memory=state.id, reason=reason, hashes=sorted(hashes), valid_from=since))


def in_force(view: View, place: Place, *parts: Parts) -> list[Block]:
    blocks = view.entries(Block, place, *parts)
    lifts = view.entries(Lift, place, *(("lifted", found.id) for found in blocks)) if blocks else []
    lifted = {lift.tombstone for lift in lifts}
    return [found for found in blocks if found.id not in lifted]


def matching(plan: Plan, text: str | None, claims: Sequence[Claim]) -> list[Block]:
    place = plan.change.place
    if not plan.has(place, ("tombstones",)):
        return []
    hashes = [
        keyed(secret, *mark).hex() for mark in _marks(plan, text, claims) for secret in plan.secrets(place)
    ]
    return in_force(plan, place, *(("blocks", digest) for digest in hashes))


def gate(plan: Plan, ruling: Ruling, text: str, claims: Sequence[Claim], given: datetime | None) -> Ruling:
    """A match refuses the write, unless a rejected claim has come back with a later date."""
    dates = [date for date in (given, *(claim.valid_from for claim in claims)) if date]
    for found in matching(plan, text, claims):
        if found.valid_from and dates and max(dates) > found.valid_from:
            answer = Screening(
                "hold",
                "tombstone-later-date",
                "this was rejected before, and has come back with a later date",
            )
        else:
            reason = (
                f"this was {found.reason}; a person can allow it again by lifting the tombstone {found.id}"
            )
            answer = Screening("refuse", "tombstone", reason)
        ruling = ruling.plus([("", answer)])
    return ruling


def listing(view: View) -> list[Tombstone]:
    return [
        Tombstone(id=b.id, scope=place.name, reason=b.reason, memory_id=b.memory, recorded_at=b.recorded_at)
        for place in view.own_places
        for b in in_force(view, place, ("tombstones",))
    ]


def lift(plan: Plan, tombstone_id: str) -> None:
    for place in plan.own_places:
        if any(found.id == tombstone_id for found in in_force(plan, place, ("tombstones",))):
            plan.begin(place, "lift")
            plan.add(Lift(tombstone=tombstone_id))
            plan.change.ids[tombstone_id] = None
            return
    raise NotFound(
        f"There is no tombstone {tombstone_id!r:.60} in this scope. `troth tombstones` lists them."
    )
