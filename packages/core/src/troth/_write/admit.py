"""Takes a prepared item through the remaining gates: tombstones, duplicates and placement."""

from collections.abc import Sequence

from attrs import evolve, frozen

from troth._dossier import State
from troth._errors import InvalidInput
from troth._ledger.entries import Annotation, Assertion, Ending, Question
from troth._ledger.keys import Place
from troth._records import Outcome, Receipt, Status, Trust
from troth._write import tombstones
from troth._write.endings import Side, end
from troth._write.placement import place, place_revision
from troth._write.plan import Plan
from troth._write.prepare import Prepared
from troth._write.screen import Ruling

DROPPED = "dropped-by-source"
_DELETED = "deleted-at-source"


@frozen
class Result:
    """A receipt that waits for the commit to set its memory's record time."""

    receipt: Receipt
    said: Assertion | None = None

    def committed(self) -> Receipt:
        if self.receipt.memory is None or self.said is None:
            return self.receipt
        return evolve(self.receipt, memory=evolve(self.receipt.memory, recorded_at=self.said.recorded_at))


def admit(plan: Plan, where: Place, prepared: Prepared) -> Result:
    plan.begin(where, "remember")
    said = evolve(prepared.said)  # a retried plan must not find its last try's marks
    for other in (*said.replaces, *said.derived_from):
        same_scope(plan.target("supersede" if other in said.replaces else "get", other), where)
    ruling = tombstones.gate(plan, prepared.ruling, said.text, said.claims, said.given_time)
    if ruling.action == "refuse":
        return refusal(ruling)
    if original := _original(plan, where, said, ruling, deleted=bool(prepared.retracted_at)):
        return _repeat(plan, original, said, prepared)
    memory = store(plan, said, prepared, ruling)
    if not said.held:
        take_effect(plan, memory, prepared.nearest)
    if prepared.retracted_at:
        _retract_for_source(plan, memory, prepared)
    return result(plan, memory, Outcome.HELD if said.held else Outcome.STORED, ruling)


def refusal(ruling: Ruling) -> Result:
    return Result(Receipt(Outcome.REFUSED, None, reason=ruling.reason))


def store(plan: Plan, said: Assertion, prepared: Prepared, ruling: Ruling) -> State:
    said.held, said.labels = ruling.action == "hold", ruling.labels
    plan.add(said)
    plan.keep_derived(said.id, prepared.derived)
    for rule in ruling.rules:
        plan.note(rule)
    if said.held:
        plan.add(Question(kind="held", memories=[said.id], reason=ruling.reason))
    return plan.state(plan.change.place, said.id)


def take_effect(plan: Plan, memory: State, nearest: Sequence[tuple[str, float]]) -> None:
    replace(plan, memory, memory.assertion.replaces)
    place(plan, memory, nearest)


def replace(plan: Plan, memory: State, ids: Sequence[str], *, from_now: bool = False) -> None:
    for old in plan.states(memory.place, [other for other in ids if other != memory.id]):
        at = max(old.assertion.valid_from, plan.now if from_now else memory.assertion.valid_from)
        if old.standing and old.until > at:
            end(plan, Side(old), Side(memory), "replaces", at=at, judged=False)


def same_scope(state: State, where: Place) -> None:
    if state.place != where:
        raise InvalidInput(
            f"The memory {state.id} is in another scope. Memories are linked within one scope only."
        )


def result(plan: Plan, memory: State, outcome: Outcome, ruling: Ruling | None = None) -> Result:
    """Describe what the current change did around one memory."""
    ruling = ruling or Ruling()
    memory, entries = plan.state(memory.place, memory.id), plan.change.entries
    endings = [e for e in entries if isinstance(e, Ending) and e.by == memory.id and e.at <= plan.now]
    ended = plan.states(memory.place, dict.fromkeys(ending.memory for ending in endings))
    rules = [rule for rule in plan.change.rules if rule not in ruling.rules]
    questions = [entry for entry in entries if isinstance(entry, Question)] or list(memory.questions.values())
    receipt = Receipt(
        outcome,
        plan.memory(memory),
        superseded=tuple(old.id for old in ended if old.until <= plan.now),
        conflicts=tuple(dict.fromkeys(other.id for _, other in plan.disputes(memory))),
        reason="; ".join(dict.fromkeys((*ruling.reasons, *rules))) or None,
        outdated=tuple(old.id for old in ended if old.until > plan.now),
        review=questions[0].id if outcome is Outcome.HELD and questions else None,
    )
    return Result(receipt, memory.assertion)


def _original(plan: Plan, where: Place, said: Assertion, ruling: Ruling, *, deleted: bool) -> State | None:
    """The memory of which this is a duplicate."""
    twins = [state for state in plan.states(where, plan.ids(where, said.sameness)) if plan.permits(state)]
    if said.external_id:
        twins.sort(key=lambda twin: (said.source or "", said.external_id) in twin.origins)
    for twin in reversed(twins):
        # What a screen would hold must not reach a served memory by way of its tags or source.
        adds = said.replaces or not {*said.tags} <= {*twin.tags} or said.source not in (None, *twin.sources)
        if (ruling.action == "allow" or not adds or not twin.standing) and _repeats(
            plan, said, twin, deleted
        ):
            return twin
    return None


def _repeats(plan: Plan, said: Assertion, twin: State, deleted: bool) -> bool:
    earlier, origin = twin.assertion, (said.source or "", said.external_id or "")
    if said.external_id and origin in twin.origins:
        # A later snapshot of an unchanged record says nothing new.
        covered = said.given_time in (None, earlier.given_time) or (
            earlier.valid_from <= said.valid_from < twin.until
        )
        if (said.revision or 0.0) <= (twin.origins[origin] or 0.0) and said.revision is not None:
            if said.revision == twin.origins[origin] or covered:
                return _same_content(said, earlier) and not _was_dropped(twin)
        elif not _same_content(said, earlier) or _comes_back(twin, deleted):
            return False
        elif covered:
            return True
    if said.valid_to not in (None, earlier.valid_to):
        return False
    if said.given_time:
        return said.given_time in (earlier.given_time, earlier.valid_from)
    current = twin.status(plan.now) is Status.CURRENT and not twin.outdated(plan.now)
    return current and twin.trust is not Trust.REJECTED


def _same_content(said: Assertion, earlier: Assertion) -> bool:
    if (earlier.source, earlier.external_id) != (said.source, said.external_id):
        return True
    stated = [[claim for claim in each.claims if claim.rule is None] for each in (said, earlier)]
    details = [(each.metadata, each.valid_to, each.supersedes) for each in (said, earlier)]
    return stated[0] == stated[1] and details[0] == details[1]


def _comes_back(state: State, deleted: bool) -> bool:
    """Whether its source had ended the memory, and now gives it as true again."""
    rule = state.end.rule if state.end else None
    return rule in ("revision", DROPPED) or (rule == _DELETED and not deleted)


def _was_dropped(state: State) -> bool:
    return state.end is not None and state.end.rule == DROPPED


def _repeat(plan: Plan, original: State, said: Assertion, prepared: Prepared) -> Result:
    if original.trust is Trust.PENDING:
        return result(
            plan, original, Outcome.HELD, Ruling(reasons=("the same text is already waiting for review",))
        )
    plan.change.action = "duplicate"
    tags = [tag for tag in said.tags if tag not in original.tags]
    origin = (said.source or "", said.external_id or "")
    known = origin in original.origins and (said.revision or 0.0) <= (original.origins[origin] or 0.0)
    if prepared.dated_by_file and not (prepared.retracted_at and original.until > plan.now):
        known = origin in original.origins  # saving a file again leaves no mark on what has not changed
    if tags or said.source not in (None, *original.sources) or (said.external_id and not known):
        external_id, revision = (None, None) if known else (said.external_id, said.revision)
        plan.add(
            Annotation(
                memory=original.id, tags=tags, source=said.source, external_id=external_id, revision=revision
            )
        )
        if external_id and original.standing:
            place_revision(plan, original, origin)
    if original.standing:
        replace(plan, original, said.replaces, from_now=said.given_time is None)
    if prepared.retracted_at and (said.revision is None or not known):
        _retract_for_source(plan, original, prepared)
    return result(plan, original, Outcome.DUPLICATE)


def _retract_for_source(plan: Plan, memory: State, prepared: Prepared) -> None:
    assert prepared.retracted_at is not None
    at = max(prepared.retracted_at, memory.assertion.valid_from)
    if memory.trust is not Trust.VERIFIED and plan.state(memory.place, memory.id).until > at:
        plan.add(Ending(memory=memory.id, at=at, rule=_DELETED, status=Status.RETRACTED))
