"""Gives a memory its place in time: it ends what it follows, and is ended by what follows it."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from datetime import timedelta
from functools import partial
from itertools import product

from attrs import evolve

from troth._aliases import Aliases
from troth._dossier import State
from troth._ledger.entries import Annotation
from troth._records import ClaimKind
from troth._text import normal_name
from troth._view import Parts
from troth._vocabulary import ALIAS
from troth._write.endings import Side, end, made_by, undo
from troth._write.judging import judge
from troth._write.plan import Plan
from troth._write.prepare import is_plain

_RECENT_NEWS = timedelta(days=366)


def place(
    plan: Plan,
    memory: State,
    nearest: Sequence[tuple[str, float]] = (),
    *,
    onward_only: bool = False,
    among: Container[str] | None = None,
) -> None:
    """With `onward_only`, only the memory's own ending is sought. `among` limits its rivals."""
    _Placement(plan, memory, onward_only, among).run(nearest)


def place_revision(plan: Plan, memory: State, origin: tuple[str, str]) -> None:
    """A source has given a known text again, under this (source, external id)."""
    _Placement(plan, memory, onward_only=False).place_revision(origin)


def release(plan: Plan, memory: State) -> None:
    """Take back what a memory has ended, now that it no longer stands, and place those memories again."""
    endings = made_by(plan, memory)
    undo(plan, endings)
    successors = [(ending.by, 1.0) for ending in memory.endings.values() if ending.by and ending.judged]
    for freed in plan.states(memory.place, dict.fromkeys(ending.memory for ending in endings)):
        if freed.standing:
            place(plan, freed, successors, onward_only=True)


def precedes(first: Side, second: Side) -> bool:
    """Valid time decides, and arrival breaks ties."""
    if _is_news_to(second, first) or _is_news_to(first, second):
        return _is_news_to(second, first)
    return (first.start, first.arrival) < (second.start, second.arrival)


def _is_news_to(report: Side, belief: Side) -> bool:
    """Today's "I moved last week" follows yesterday's undated "I live in Boston", which was stale."""
    said, believed = report.state.assertion, belief.state.assertion
    dated_by_text = report.start < said.said_at and said.given_time in (None, said.said_at)
    said_later = (believed.said_at, belief.arrival) < (said.said_at, report.arrival)
    return (
        dated_by_text
        and said_later
        and belief.start == believed.said_at
        and belief.start - report.start <= _RECENT_NEWS
    )


class _Placement:
    def __init__(
        self, plan: Plan, memory: State, onward_only: bool, among: Container[str] | None = None
    ) -> None:
        self.plan, self.place, self.id, self.onward_only = plan, memory.place, memory.id, onward_only
        self.among = among
        self.aliases = Aliases(plan, [memory.place])
        self.met: set[str] = {memory.id}
        """Memories that a slot has dealt with, which are therefore not judged by their wording."""

    @property
    def memory(self) -> State:
        return self.plan.state(self.place, self.id)

    def run(self, nearest: Sequence[tuple[str, float]]) -> None:
        said = self.memory.assertion
        if said.key:
            self._line_up(
                None, map(Side, self._contenders(None, ("key", said.key))), partial(self._take_over, "key")
            )
        if said.external_id:
            self.place_revision((said.source or "", said.external_id))
        self._follow_links()
        claims = [
            (i, claim) for i, claim in enumerate(self.memory.claims) if claim.kind is not ClaimKind.EVENT
        ]
        self.aliases.load(normal_name(name) for _, claim in claims for name in (claim.subject, claim.value))
        for index, _ in claims:
            self._line_up(index, self._slot_mates(index), self._judge_claims)
        if nearest and is_plain(said):
            self._place_by_wording(dict(nearest))

    def _rivals(self, *parts: Parts) -> list[State]:
        return self._standing(self.plan.ids(self.place, *parts))

    def _contenders(self, claim: int | None, *parts: Parts) -> list[State]:
        """Most of a slot's history was over before this memory began, and needs no closer look."""
        start, states = (
            Side(self.memory, claim).start,
            self.plan.states(self.place, self.plan.ids(self.place, *parts)),
        )
        return self._standing(state.id for state in states if state.until >= start)

    def _standing(self, ids: Iterable[str]) -> list[State]:
        states = self.plan.states(
            self.place, [i for i in ids if i != self.id and (self.among is None or i in self.among)]
        )
        return [
            state for state in states if state.standing and not state.cancelled and self.plan.permits(state)
        ]

    def _line_up(
        self, claim: int | None, rivals: Iterable[Side], contest: Callable[[Side, Side], bool]
    ) -> None:
        own, later = Side(self.memory, claim), []
        for rival in rivals:
            self.met.add(rival.state.id)
            if not precedes(self._as_said(rival), self._as_said(own)):
                later.append(rival)
            elif not self.onward_only and rival.until > max(own.start, rival.start):
                contest(rival, own)
        for rival in sorted(later, key=lambda side: (side.start, side.arrival)):
            if own.until <= max(own.start, rival.start) or contest(own, rival):
                return

    def _as_said(self, side: Side) -> Side:
        """A claim that a merge took over stands in time as it did in the memory that made it."""
        if side.claim is not None and (sources := side.state.assertion.derived_from):
            claim = side.state.claims[side.claim]
            for source in self.plan.states(self.place, sources):
                for i, other in enumerate(source.claims):
                    same = evolve(other, span=claim.span, valid_from=claim.valid_from) == claim
                    if same and Side(source, i).start == side.start:
                        return self._as_said(Side(source, i))
        return side

    def _take_over(self, rule: str, old: Side, new: Side) -> bool:
        if new.state.id in old.state.settled:
            return False
        end(self.plan, old, new, rule, judged=False)
        return True

    # Claims

    def _slot_mates(self, index: int) -> Iterator[Side]:
        claim, vocabulary = self.memory.claims[index], self.plan.store.vocabulary
        subjects, values = (
            self._names(claim.subject, claim.attribute),
            self._names(claim.value, claim.attribute),
        )
        attributes = vocabulary.spellings(claim.attribute)
        single = claim.kind is ClaimKind.SINGLE and not claim.negated
        parts = [("value", *names) for names in product(subjects, attributes, values)]
        slots = [("slot", *names) for names in product(subjects, attributes)] if single else []
        for rival in self._contenders(index, *parts, *slots):
            for i, other in enumerate(rival.claims):
                if other.kind is ClaimKind.EVENT or other.attribute not in attributes:
                    continue
                contends = normal_name(other.value) in values or (single and other.kind is ClaimKind.SINGLE)
                if contends and normal_name(other.subject) in subjects:
                    yield Side(rival, i)

    def _names(self, name: str, attribute: str) -> list[str]:
        return [normal_name(name)] if attribute == ALIAS else self.aliases.group(name)

    def _judge_claims(self, old: Side, new: Side) -> bool:
        first, second = (side.state.claims[side.claim or 0] for side in (old, new))
        return judge(
            self.plan,
            old,
            new,
            same_value=normal_name(first.value) in self._names(second.value, second.attribute),
        )

    # Wording

    def _place_by_wording(self, similarity: dict[str, float]) -> None:
        said = self.memory.assertion
        rivals = [
            Side(rival)
            for rival in self._standing(other for other in similarity if other not in self.met)
            if is_plain(rival.assertion) and not (said.stated and rival.assertion.stated)
            # Paragraphs of one document read alike, and yet hold together.
            if not (
                said.is_paragraph and rival.assertion.is_paragraph and said.source == rival.assertion.source
            )
        ]

        def contest(old: Side, new: Side) -> bool:
            other = new if old.state.id == self.id else old
            return judge(self.plan, old, new, similarity=similarity[other.state.id])

        self._line_up(None, rivals, contest)

    # Items from outside

    def place_revision(self, origin: tuple[str, str]) -> None:
        def order(state: State) -> tuple[object, ...]:
            revision = state.origins.get(origin)
            return (revision or 0.0, Side(state).start, Side(state).arrival)

        own = self.memory
        for rival in sorted(self._rivals(("external", *origin)), key=order):
            self.met.add(rival.id)
            old, new = sorted((rival, own), key=order)
            if origin not in rival.origins or (old is rival and self.onward_only):
                continue
            if old.until > max(Side(old).start, Side(new).start):
                if len(old.origins) > 1:
                    self.plan.add(
                        Annotation(memory=old.id, source=origin[0], external_id=origin[1], dropped=True)
                    )
                else:
                    self._take_over("revision", Side(old), Side(new))
            if old is own:
                return

    def _follow_links(self) -> None:
        said = self.memory.assertion
        source = said.source or ""
        if said.supersedes and not self.onward_only:
            for old in self._rivals(*(("external", source, other) for other in said.supersedes)):
                if old.end is None or old.end.rule != "revision":
                    self._take_over("source-link", Side(old), Side(self.memory))
        if said.external_id:
            for new in self._rivals(("supersedes", source, said.external_id)):
                self._take_over("source-link", Side(self.memory), Side(new))
