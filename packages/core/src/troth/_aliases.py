"""Other names for one thing, as the visible alias claims give them."""

from collections.abc import Iterable, Sequence

from troth._ledger.keys import Place
from troth._text import normal_name
from troth._view import View
from troth._vocabulary import ALIAS


class Aliases:
    """An alias leads to its subject. One that leads to two different things merges nothing."""

    def __init__(self, view: View, places: Sequence[Place]) -> None:
        self._view, self._places = view, places
        self._read: set[str] = set()
        self._subjects: dict[str, set[str]] = {}
        self._values: dict[str, set[str]] = {}
        self.spelling: dict[str, str] = {}
        """How each name was written, by its normal form."""

    def load(self, names: Iterable[str]) -> None:
        """Read all that bears on these normal names, in as few lookups as possible."""
        while unread := set(names) - self._read:
            self._read |= unread
            names = [name for place in self._places for name in self._read_place(place, unread)]

    def _read_place(self, place: Place, names: set[str]) -> Iterable[str]:
        view = self._view
        for state in view.served(place, view.ids(place, *(("alias", name) for name in names))):
            for i, claim in enumerate(state.claims):
                if claim.attribute == ALIAS and not claim.negated and state.claim_until(i) > view.as_of:
                    subject, value = normal_name(claim.subject), normal_name(claim.value)
                    if subject != value:
                        self._subjects.setdefault(value, set()).add(subject)
                        self._values.setdefault(subject, set()).add(value)
                        self.spelling.setdefault(subject, claim.subject)
                        self.spelling.setdefault(value, claim.value)
                        yield from (subject, value)

    def meanings(self, name: str) -> list[str]:
        """The things that a name can stand for: more than one if it is shared."""
        name = normal_name(name)
        self.load([name])
        reached = self._reach(name, self._subjects)
        ends = set()
        for candidate in reached:
            onward = self._reach(candidate, self._subjects)
            # An end leads nowhere but back to itself; the names of a cycle are one thing.
            if all(candidate in self._reach(other, self._subjects) for other in onward):
                ends.add(min(onward))
        return sorted(ends)

    def canonical(self, name: str) -> str:
        meanings = self.meanings(name)
        return meanings[0] if len(meanings) == 1 else normal_name(name)

    def group(self, name: str) -> list[str]:
        """Every normal name of the thing, the canonical one first."""
        first = self.canonical(name)
        others = self._reach(first, self._values) - {first}
        return [first, *sorted(other for other in others if self.canonical(other) == first)]

    @staticmethod
    def _reach(start: str, edges: dict[str, set[str]]) -> set[str]:
        seen, frontier = {start}, {start}
        while frontier := {other for name in frontier for other in edges.get(name, ())} - seen:
            seen |= frontier
        return seen
