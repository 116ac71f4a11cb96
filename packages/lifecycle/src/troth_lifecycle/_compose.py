"""The proposal that stands for several memories."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from attrs import evolve

from troth import Claim, ClaimKind, Entity, Memory
from troth.plugin import Item
from troth_lifecycle._statements import Reading, Statement, identity
from troth_lifecycle._words import sentences

_T = TypeVar("_T")

_REASONS = {"fold": "near-duplicates can fold into one", "merge": "overlapping notes can merge into one"}


def kind_of_merge(sources: Sequence[Memory]) -> str:
    return "fold" if len({Reading(source).keys for source in sources}) == 1 else "merge"


def proposal(sources: Sequence[Memory], text: str | None = None) -> Item:
    """Every distinct statement once, oldest first, unless a person gives another `text`.

    The merge takes over when its newest source began. Until then the sources answer, so a question about
    the past never gets a statement that had not been made yet.
    """
    sources = sorted(sources, key=lambda source: (source.said_at, source.recorded_at))
    whole, claims = _join([Reading(source) for source in sources])
    if text is not None:
        claims = list(_surviving(claims, whole, text))
    ids = [source.id for source in sources]
    return Item(
        whole if text is None else text,
        speaker=sources[0].speaker,
        metadata=sources[0].metadata,
        thread=_shared(source.thread for source in sources),
        source=_shared(source.source for source in sources),
        kind=next((source.kind for source in sources if source.kind), None),
        said_at=sources[0].said_at,
        valid_from=max(source.valid_from for source in sources),
        tags=[tag for source in sources for tag in source.tags],
        entities=_entities(sources),
        claims=claims or None,
        replaces=ids,
        derived_from=ids,
        hold=_REASONS[kind_of_merge(sources)],
    )


def _shared(values: Iterable[_T]) -> _T | None:
    first, *others = set(values)
    return None if others else first


def _entities(sources: Sequence[Memory]) -> list[Entity]:
    found: dict[str, Entity] = {}
    for entity in (entity for source in sources for entity in source.entities):
        first = found.get(entity.id, entity)
        found[entity.id] = evolve(first, aliases=dict.fromkeys((*first.aliases, *entity.aliases)))
    return list(found.values())


def _join(readings: Sequence[Reading]) -> tuple[str, list[Claim]]:
    text = ""
    kept: dict[tuple[str, ...], Statement] = {}
    claims: dict[tuple[object, ...], Claim] = {}
    for reading in readings:
        own, end = reading.memory.text, 0
        for statement in reading.statements:
            if statement.key not in kept:
                gap = own[end : statement.start] if end else " " if text[-1:] in ".!?" else "\n"
                text += gap if text else ""
                kept[statement.key] = Statement(statement.text, len(text))
                text += statement.text
            end = statement.start + len(statement.text)
        for claim in reading.memory.claims:
            start = claim.span[0] if claim.span else 0
            said = next((s for s in reversed(reading.statements) if s.start <= start), reading.statements[0])
            since = claim.valid_from or (None if claim.kind is ClaimKind.EVENT else reading.memory.valid_from)
            moved = evolve(claim, span=_span(claim, said, kept[said.key]), valid_from=since)
            # A claim dates from its last telling, or a late report of a change in between would end it.
            first = claims.setdefault(
                key := (said.key, *identity(claim), *sorted(claim.roles.items())), moved
            )
            if since and first.valid_from and since > first.valid_from:
                claims[key] = moved
    return text, list(claims.values())


def _span(claim: Claim, said: Statement, kept: Statement) -> tuple[int, int]:
    """Where a claim stands in the telling of its statement that was kept. The two have the same words."""
    start, end = (edge - said.start for edge in claim.span or (0, said.start + len(said.text)))
    if said.text != kept.text:
        words = zip(said.words(), kept.words(), strict=False)
        spans = [(a, b) for (_, left, right), (_, a, b) in words if left < end and start < right]
        start, end = (spans[0][0] if start else 0, spans[-1][1]) if spans else (0, len(kept.text))
    return kept.start + max(start, 0), kept.start + min(end, len(kept.text))


def _surviving(claims: Iterable[Claim], before: str, after: str) -> Iterator[Claim]:
    """The claims whose sentences an edit left alone. The extractors read the rest afresh."""
    spans, places = list(sentences(before)), {after[start:end]: start for start, end in sentences(after)}
    for claim in claims:
        start, end = claim.span or (0, len(before))
        for left, right in spans:
            if left <= start and end <= right and before[left:right] in places:
                shift = places[before[left:right]] - left
                yield evolve(claim, span=(start + shift, end + shift))
