"""Asks the graph index on a walk's behalf, many hops at a time if the index is able."""

from collections import defaultdict
from collections.abc import Collection
from functools import partial

from troth._ledger.keys import Place
from troth._view import View
from troth.plugin._components import GraphIndex, GraphSearch


class Scout:
    """What it reads ahead only spares later questions, so a walk's answer is the same on every index."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._ahead: dict[Place, dict[int, list[str]]] = defaultdict(dict)
        self.hidden: dict[Place, set[str]] = defaultdict(set)
        """Memories that the walk has found it may not cross."""

    def touching(self, place: Place, nodes: Collection[int], limit: int | None) -> dict[int, list[str]]:
        ahead = self._ahead[place]
        found = {node: ahead[node][:limit] for node in nodes if node in ahead}
        if rest := [node for node in nodes if node not in ahead]:
            found |= self._view.store.graph.ask(
                self._view, place, lambda index: index.touching(place.id, rest, limit)
            )
        return found

    def read_ahead(self, starts: Collection[str], hops: int, goals: Collection[str] = ()) -> None:
        """Prepare for a walk out from some names or, with `goals`, for one from both ends."""
        store = self._view.store
        if hops > 1 and store.graph.name != "builtin":
            ends = [list(map(store.hasher.node, names)) for names in (starts, goals)]
            for place in self._view.places:
                question = partial(self._search, place, ends[0], ends[1], hops)
                self._ahead[place] |= store.graph.ask(self._view, place, question)

    def _search(
        self, place: Place, starts: list[int], goals: list[int], hops: int, index: GraphIndex
    ) -> dict[int, list[str]]:
        if not isinstance(index, GraphSearch):
            return {}
        avoid = self.hidden[place]
        if goals:
            hops = ((index.distance(place.id, starts, goals, hops, avoid) or hops) + 1) // 2
        return index.around(place.id, starts + goals, max(hops - 1, 1), avoid)
