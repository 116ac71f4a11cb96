"""Entities and claims from prose."""

from collections.abc import Iterable, Iterator

from attrs import evolve

from troth import Claim, Entity
from troth.plugin import Utterance
from troth.workbench import Workbench
from troth_cti._identifiers import Mention, identifiers, nicknames
from troth_cti._indicators import indicators
from troth_cti._names import catalogued, uncatalogued
from troth_cti._prose import claims


class Extractor:
    def extract(self, utterance: Utterance) -> Iterator[Claim | Entity]:
        text, bench = utterance.text, Workbench(utterance.memory, "cti")
        addresses = list(indicators(text))
        ids = _identified(list(identifiers(text)), bench)
        names = catalogued(text, bench, addresses)
        mentions = _apart(addresses, names, ids, nicknames(text), uncatalogued(text))
        # A URL's host, and an id within a URL, are entities too.
        yield from {mention.entity.id: mention.entity for mention in (*addresses, *ids, *mentions)}.values()
        yield from claims(text, mentions)


def _identified(mentions: list[Mention], bench: Workbench) -> list[Mention]:
    """With what the catalogues know: T1059.001 gets its name, and APT28 its id."""
    known = bench.meanings({mention.entity.id for mention in mentions})
    return [
        evolve(mention, entity=evolve(found[0], aliases=()))
        if len(found := known.get(mention.entity.id, [])) == 1 and found[0].kind != "entity"
        else mention
        for mention in mentions
    ]


def _apart(*sources: Iterable[Mention]) -> list[Mention]:
    """In order of position. Of mentions that overlap, the one from the earlier source is kept."""
    kept, covered = [], set[int]()
    for mention in (mention for source in sources for mention in source):
        if covered.isdisjoint(span := range(mention.start, mention.end)):
            covered.update(span)
            kept.append(mention)
    return sorted(kept, key=lambda mention: mention.start)
