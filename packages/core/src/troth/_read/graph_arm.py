"""The graph arm: from the entities that a query names, along claims.

The walk follows a claim from its subject to its value. It goes against that direction only from the named
entities themselves, since everything else that points at a value is seldom what was asked.
"""

from collections.abc import Iterator

from attrs import frozen

from troth._ledger.keys import Place
from troth._read.graph import Link
from troth._read.query import Query
from troth._terms import terms

HOPS = 4
HUB = 40
"""A node with more memories than this says too little about any one of them."""
BEAM = 6
"""How many nodes the walk goes on from, at each hop."""
WEIGHT, DECAY = 1.2, 0.9
BACKWARD, UNASKED, OLDER = 0.4, 0.75, 0.6
"""What is left of a step against a claim, by an attribute not asked about, or to an older value."""
FAINTEST = 0.15


@frozen
class Reached:
    score: float
    path: tuple[str, ...]


def by_graph(query: Query) -> dict[tuple[Place, str], Reached]:
    frontier = dict.fromkeys(sorted(_named(query)), Reached(WEIGHT / DECAY, ()))
    seen, asked = set(frontier), set(query.terms)
    found: dict[tuple[Place, str], Reached] = {}
    for _ in range(HOPS):
        if not frontier:
            break
        links = query.walker.links(frontier, HUB)
        onward: dict[str, Reached] = {}
        for link, reached in sorted(_steps(links, frontier, query, asked), key=lambda step: -step[1].score):
            found.setdefault((link.state.place, link.state.id), reached)
            for node in link.nodes:
                if node not in seen and len(onward) < BEAM:
                    onward.setdefault(node, reached)
        frontier = onward
        seen.update(onward)
    return found


def _steps(
    links: list[Link], frontier: dict[str, Reached], query: Query, asked: set[str]
) -> Iterator[tuple[Link, Reached]]:
    taken: dict[tuple[str, str, bool], int] = {}
    for link in sorted(links, key=lambda link: link.state.assertion.valid_from)[::-1]:
        claim, origin = link.claim, next(node for node in link.nodes if node in frontier)
        start, forward = frontier[origin], origin == link.nodes[0]
        if not forward and start.path:
            continue
        newer = taken[origin, claim.attribute, forward] = (
            taken.get((origin, claim.attribute, forward), -1) + 1
        )
        is_asked = claim.attribute in query.attributes or not asked.isdisjoint(terms(claim.attribute))
        score = start.score * DECAY * (1 if is_asked else UNASKED)
        score *= (OLDER if newer else 1) if forward else BACKWARD
        if score >= FAINTEST:
            yield link, Reached(score, (*start.path, f"{claim.subject} -{claim.attribute}-> {claim.value}"))


def _named(query: Query) -> set[str]:
    """The nodes that a query names. "New York" does not name "York", if the asker can see both."""
    walker = query.walker
    return {
        node
        for name, node in query.nodes.items()
        if not any(
            name != longer and f" {name} " in f" {longer} " and walker.mentions([other], HUB)
            for longer, other in query.nodes.items()
        )
    }
