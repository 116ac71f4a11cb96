"""From the arms' proposals to visible memories, fetching on until there are enough."""

from bisect import bisect
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import Any

import numpy as np
from attrs import define

from troth._dossier import State
from troth._ledger.keys import Place
from troth._read.arms import by_keyword, by_vector
from troth._read.fusion import Fused, fuse, scale
from troth._read.graph_arm import Reached, by_graph
from troth._read.heirs import answers
from troth._read.query import Filter, Query
from troth._view import View

POOL = 150
"""How many ids each arm proposes at first."""
_FEW = 2000
"""A filter that leaves no more than this is applied before the search, not after it."""


@define
class Candidate:
    state: State
    score: float
    why: dict[str, Any]

    @property
    def key(self) -> tuple[Place, str]:
        return self.state.place, self.state.id


def candidates(view: View, query: Query, wanted: Filter, count: int) -> list[Candidate]:
    among = {place: wanted.candidates(view, place) if wanted else None for place in view.places}
    few = {
        place: ids if ids is not None and len(ids) <= _FEW else None
        for place, ids in among.items()
        if ids != []
    }
    reached, limit = by_graph(query), max(POOL, 2 * count)
    allowed = {place: None if ids is None else set(ids) for place, ids in among.items()}
    while True:
        keyword = {place: by_keyword(view, place, query, limit, ids) for place, ids in few.items()}
        vector = {place: by_vector(view, place, query, limit, ids) for place, ids in few.items()}
        proposals = _proposals(view, query, keyword, vector, reached)
        possible = (p for p in proposals if (ids := allowed[p[0]]) is None or p[1] in ids)
        found = _visible(view, query, possible, wanted, count)
        more = any(
            len(arm[place]) >= limit for arm in (keyword, vector) for place, ids in few.items() if ids is None
        )
        if len(found) >= count or not more:
            return found
        limit *= 4


Proposal = tuple[Place, str, float, dict[str, Any]]


def _proposals(
    view: View,
    query: Query,
    keyword: Mapping[Place, dict[str, float]],
    vector: Mapping[Place, dict[str, float]],
    reached: Mapping[tuple[Place, str], Reached],
) -> Iterator[Proposal]:
    """Best first. Of equals, the later memory comes first."""
    scales = scale(list(keyword.values()), list(vector.values()))

    def fused_in(place: Place) -> Fused | None:
        graph = {memory: found.score for (where, memory), found in reached.items() if where == place}
        arms = {"keyword": keyword[place], "vector": vector[place], "graph": graph}
        return view.store.turns.ask(
            view, place, lambda turns: fuse(turns.shard(place.id), query, arms, scales)
        )

    fused = [(place, each) for place in keyword if (each := fused_in(place))]
    scores = np.concatenate([np.zeros(0), *(each.parts.sum(axis=0) for _, each in fused)])
    starts = [0, *accumulate(len(each.rows) for _, each in fused)]
    for row in np.argsort(scores, kind="stable")[::-1].tolist():
        part = bisect(starts, row) - 1
        (place, each), index = fused[part], row - starts[part]
        memory, why = each.memory(index), each.why(index)
        if path := reached.get((place, memory)):
            why["path"] = list(path.path)
        yield place, memory, float(scores[row]), why


def _visible(
    view: View, query: Query, proposals: Iterator[Proposal], wanted: Filter, count: int
) -> list[Candidate]:
    found: dict[tuple[Place, str], Candidate] = {}
    size = count
    while len(found) < count and (page := [p for _, p in zip(range(size), proposals, strict=False)]):
        for place in {proposal[0] for proposal in page}:
            view.dossiers(place, [memory for where, memory, _, _ in page if where == place])
        for place, memory, score, why in page:
            for state in view.states(place, [memory]):
                for served in answers(view, query, state):
                    if wanted.passes(served):
                        reasons = why if served is state else why | {"replaces": memory}
                        found.setdefault((place, served.id), Candidate(served, score, reasons))
        size *= 2
    return list(found.values())[:count]
