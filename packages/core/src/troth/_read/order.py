"""The order of hits that speak of the same thing."""

import re
from datetime import timedelta

from troth._dossier import State
from troth._read.candidates import Candidate
from troth._read.query import Filter, Query
from troth._records import Trust
from troth._terms import terms
from troth._text import PASSAGE_BYTES, normal_name
from troth._view import View

HEAD = 4
"""How many of the best hits may be found to speak of the same thing as the first."""
CLOSE = 0.7
"""The share of the first hit's score that such a hit must have."""

_APART = timedelta(days=1)
_LOOKS_BACK = re.compile(
    r"\b(?:when|first|earl(?:y|ier|iest)|before|previous(?:ly)?|former(?:ly)?|original(?:ly)?|initial(?:ly)?"
    r"|used to|ago|(?:19|20)\d\d)\b",
    re.IGNORECASE,
)
_ASKS_LATEST = re.compile(
    r"\b(?:now|current(?:ly)?|latest|most recent(?:ly)?|these days|still|so far)\b", re.IGNORECASE
)
_ASKS_STATE = re.compile(r"\b(?:how (?:many|much|long|often|old)|my|our|I|we)\b", re.IGNORECASE)
_PAST_TENSE = re.compile(r"\b(?:did|was|were)\b", re.IGNORECASE)


def newer_first(query: Query, found: list[Candidate]) -> list[Candidate]:
    """Put a later word on the same thing above the best hit, unless the question looks back.

    The judges miss some updates, and this way a missed one still comes first. Scores keep their order.
    """
    if len(found) < 2 or found[0].state.trust is Trust.VERIFIED or "date" in found[0].why:
        return found
    if _LOOKS_BACK.search(query.text) and not _ASKS_LATEST.search(query.text):
        return found
    best = found[0]
    later = [
        other
        for other in found[1:HEAD]
        if other.score >= CLOSE * best.score
        and _standing(other)[1:] > _standing(best)[1:]
        and _speaks_again(query, best.state, other.state)
    ]
    if not later:
        return found
    newest = max(later, key=_standing)
    ordered = [Candidate(newest.state, newest.score, newest.why | {"newer than": best.state.id})]
    ordered += (candidate for candidate in found if candidate is not newest)
    return [Candidate(c.state, place.score, c.why) for c, place in zip(ordered, found, strict=True)]


def _speaks_again(query: Query, old: State, new: State) -> bool:
    """Whether the newer fills the same slot and matches as well, or matches nearly as well days later."""
    before, after = old.assertion, new.assertion
    if new.end or before.speaker != after.speaker or max(len(before.text), len(after.text)) > PASSAGE_BYTES:
        return False
    same_slot = not _slots(old).isdisjoint(_slots(new))
    days_later = after.valid_from - before.valid_from >= _APART and _asks_about_the_present(query.text)
    if not same_slot and not days_later:
        return False
    in_old, in_new = (set(query.terms).intersection(terms(said.text)) for said in (before, after))
    if same_slot and in_old <= in_new:
        return bool(in_old)
    common = len(in_old & in_new)
    return days_later and common > 0 and 2 * common >= len(in_old)


def _asks_about_the_present(text: str) -> bool:
    return bool(_ASKS_LATEST.search(text) or (_ASKS_STATE.search(text) and not _PAST_TENSE.search(text)))


def _slots(state: State) -> set[tuple[str, str]]:
    return {(normal_name(claim.subject), claim.attribute) for claim in state.claims}


def with_disputes(view: View, found: list[Candidate], wanted: Filter) -> list[Candidate]:
    """Both sides of a dispute are served together: the verified one first, otherwise the newer."""
    known, ordered = {candidate.key: candidate for candidate in found}, {}
    for candidate in found:
        if candidate.key in ordered:
            continue
        others = {other.id: other for _, other in view.disputes(candidate.state) if wanted.passes(other)}
        group = [candidate]
        for other in others.values():
            if (key := (other.place, other.id)) not in ordered:
                group.append(known.get(key) or Candidate(other, 0.0, {"disputes": candidate.state.id}))
        for member in sorted(group, key=_standing, reverse=True):
            ordered[member.key] = Candidate(member.state, candidate.score, member.why)
    return list(ordered.values())


def _standing(candidate: Candidate) -> tuple[object, ...]:
    said = candidate.state.assertion
    return candidate.state.trust is Trust.VERIFIED, said.valid_from, said.recorded_at
