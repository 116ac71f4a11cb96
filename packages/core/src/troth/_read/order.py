"""The order of hits that speak of the same thing."""

from troth._read.candidates import Candidate
from troth._read.query import Filter
from troth._records import Trust
from troth._view import View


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
