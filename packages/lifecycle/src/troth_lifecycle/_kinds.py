"""Which profile a text falls under, going by its English wording."""

from collections.abc import Container

from troth import ClaimKind, Memory
from troth_lifecycle._words import spoken, vocabulary

_READ = 400
"""How much of a text is looked at, since this runs for every hit."""

_DECIDING = vocabulary("decide decided decides decision chose chosen agreed opted picked settled resolved")
_LIKING = vocabulary(
    """prefer prefers preferred preference favourite favorite likes love loves hate hates dislike dislikes
    enjoy enjoys always never usually allergic vegetarian vegan"""
)
_PASSING = vocabulary("today tonight temporarily")
_PHRASES = {
    "decision": ("going with", "go with", "from now on"),
    "preference": ("i like", "we like", "really like", "not like", "would rather", "not stand"),
    "passing": ("right now", "for now", "at the moment", "this morning", "this afternoon", "this evening"),
}
_CUES = (("decision", _DECIDING), ("preference", _LIKING), ("passing", _PASSING))
_LAST_WORDS = frozenset(phrase.split()[-1] for phrases in _PHRASES.values() for phrase in phrases)


def detect(text: str) -> str | None:
    words = spoken(text[:_READ])
    present = set(words)
    line = "" if _LAST_WORDS.isdisjoint(present) else f" {' '.join(words)} "
    for kind, cues in _CUES:
        if not cues.isdisjoint(present) or (line and any(f" {phrase} " in line for phrase in _PHRASES[kind])):
            return kind
    return None


def kind_of(memory: Memory, known: Container[str]) -> str:
    """A standing fact, such as a home or an employer, lasts as long as a preference."""
    if memory.kind is not None and memory.kind in known:
        return memory.kind
    if kind := detect(memory.text):
        return kind
    return "preference" if any(claim.kind is not ClaimKind.EVENT for claim in memory.claims) else "context"
