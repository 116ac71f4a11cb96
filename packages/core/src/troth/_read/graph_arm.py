"""The graph arm: from the entities that a query names, along claims."""

import re

from attrs import frozen

from troth._ledger.keys import Place
from troth._read.graph import Walker
from troth._read.query import Query
from troth._text import normal_name
from troth._view import View

HOPS = 2
HUB = 30
"""A node with more memories than this says too little about any one of them."""
WEIGHT, DECAY = 0.3, 0.6

_LONGEST_NAME, _WORDS_READ = 6, 64
_POSSESSIVE = re.compile(r"['’]s$")


@frozen
class Reached:
    score: float
    path: tuple[str, ...]


def by_graph(view: View, query: Query) -> dict[tuple[Place, str], Reached]:
    walker = Walker(view)
    named = walker.proposed(_phrases(query.text), limit=1)
    walker.aliases.load(named)
    frontier: dict[str, tuple[str, ...]] = {walker.aliases.canonical(name): () for name in named}
    seen = set(frontier)
    found: dict[tuple[Place, str], Reached] = {}
    for hop in range(HOPS):
        onward: dict[str, tuple[str, ...]] = {}
        for link in walker.links(frontier, HUB) if frontier else ():
            claim, origin = link.claim, next(node for node in link.nodes if node in frontier)
            path = (*frontier[origin], f"{claim.subject} -{claim.attribute}-> {claim.value}")
            found.setdefault((link.state.place, link.state.id), Reached(WEIGHT * DECAY**hop, path))
            onward.update((node, path) for node in link.nodes if node not in seen)
        frontier = onward
        seen.update(onward)
    return found


def _phrases(text: str) -> set[str]:
    tokens = text.split()[:_WORDS_READ]
    runs = (" ".join(tokens[i : i + n]) for i in range(len(tokens)) for n in range(1, _LONGEST_NAME + 1))
    return {name for run in map(normal_name, runs) for name in (run, _POSSESSIVE.sub("", run))}
