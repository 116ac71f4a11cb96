"""A memory as statements, and whether two memories may become one.

Similarity only proposes a pair. Two statements are the same only if they have the same words in the same
order, so a difference in a value or a negation can never be folded away.
"""

import re
from collections.abc import Iterator
from datetime import date
from functools import cached_property
from itertools import product

from attrs import frozen

from troth import Claim, ClaimKind, Memory
from troth_lifecycle._words import NEGATIONS, gist, in_full, sentences, spoken, vocabulary

_CHUNK = re.compile(r"\S+")
_OPENING, _CLOSING = "\"'“‘(", "\"'”’).,;:!。！"
_FILLER = vocabulary("a an the really actually btw fyi")
_BACKWARD = vocabulary("he she it they him her them his its their this that these those there then")
_RELATIVE = vocabulary(
    """today tonight tomorrow yesterday ago last next soon recently morning afternoon evening weekend week
    month year monday tuesday wednesday thursday friday saturday sunday"""
)


@frozen(slots=False)
class Statement:
    """A sentence, together with any that lean on it."""

    text: str
    start: int

    @cached_property
    def key(self) -> tuple[str, ...]:
        return tuple(word for word, _, _ in self.words()) or (self.text,)

    @cached_property
    def gist(self) -> frozenset[str]:
        return gist(self.key)

    @property
    def negated(self) -> bool:
        return not NEGATIONS.isdisjoint(self.key)

    def words(self) -> Iterator[tuple[str, int, int]]:
        """The words that count, with their spans. Signs and unusual capitals count: -5, C#, mW."""
        for chunk in _CHUNK.finditer(self.text):
            end = chunk.start() + len(chunk[0].rstrip(_CLOSING))
            start = chunk.end() - len(chunk[0].lstrip(_OPENING))
            for word in in_full(self.text[start:end]).split():
                plain = word.lower() if word[1:] == word[1:].lower() else word
                if plain not in _FILLER or (word == "A" and start):
                    yield plain, start, end


class Reading:
    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        text = memory.text
        spans: list[tuple[int, int]] = []
        for start, end in sentences(text):
            if spans and (
                not _BACKWARD.isdisjoint(spoken(text[start:end]))
                or any(c.span and c.span[0] < spans[-1][1] and start < c.span[1] for c in memory.claims)
            ):
                start = spans.pop()[0]
            spans.append((start, end))
        self.statements = [Statement(text[start:end], start) for start, end in spans]
        self.keys = frozenset(statement.key for statement in self.statements)

    @cached_property
    def day(self) -> date | None:
        """The day on which it was said, if its meaning hangs on that."""
        words = spoken(self.memory.text)
        dated = any(claim.kind is ClaimKind.EVENT for claim in self.memory.claims)
        return self.memory.said_at.date() if dated or not _RELATIVE.isdisjoint(words) else None


def identity(claim: Claim) -> tuple[object, ...]:
    return claim.subject.casefold(), claim.attribute, claim.value.casefold(), claim.negated


def overlap(first: Reading, second: Reading) -> bool:
    """Whether they share a statement or a claim, or one has a statement that the other only adds to."""
    if first.keys == second.keys:
        return True
    if not {*map(identity, first.memory.claims)}.isdisjoint(map(identity, second.memory.claims)):
        return True
    return any(
        min(len(a.gist), len(b.gist)) > 1 and (a.gist <= b.gist or b.gist <= a.gist)
        for a, b in product(first.statements, second.statements)
    )


def compatible(first: Reading, second: Reading) -> bool:
    """Whether one memory could stand for both without changing what either means, or who may see it."""
    a, b = first.memory, second.memory
    if (a.speaker, a.metadata) != (b.speaker, b.metadata) or (a.kind and b.kind and a.kind != b.kind):
        return False
    if (first.day or second.day) and a.said_at.date() != b.said_at.date():
        return False
    own = [s for s in first.statements if s.key not in second.keys]
    other = [s for s in second.statements if s.key not in first.keys]
    worded = (*product(own, second.statements), *product(first.statements, other))
    return not any(_differ(*pair) for pair in worded) and not any(
        _contend(*pair) for pair in product(a.claims, b.claims)
    )


def _differ(a: Statement, b: Statement) -> bool:
    """Whether they say one thing with another value, or the one denies the other."""
    if a.negated != b.negated and (a.gist <= b.gist or b.gist <= a.gist):
        return True
    if a.key != b.key and sorted(a.key) == sorted(b.key):
        return True
    swapped = min(len(a.gist - b.gist), len(b.gist - a.gist))
    same_frame = len(a.key) == len(b.key) > 2 and sum(map(str.__ne__, a.key, b.key)) == 1
    return same_frame or 0 < swapped < len(a.gist & b.gist)


def _contend(a: Claim, b: Claim) -> bool:
    (*slot, value, negated), (*other_slot, other_value, other_negated) = identity(a), identity(b)
    if slot != other_slot:
        return False
    if value == other_value:
        return negated != other_negated
    return a.kind is b.kind is ClaimKind.SINGLE and not negated and not other_negated
