"""An analyst's questions: who is this, what happened when, and what would we not detect."""

from collections import defaultdict
from datetime import UTC, date, datetime
from typing import TypeAlias

from attrs import frozen

from troth import Edge, Entity, Memory, Status, Troth
from troth.workbench import Workbench
from troth_cti._vocabulary import DETECTS, RULE, USES

When: TypeAlias = datetime | date | str | None


@frozen
class Fact:
    """One edge of the graph, with every memory that states it."""

    subject: Entity
    attribute: str
    value: Entity
    memories: tuple[Memory, ...]
    disputed: bool

    @property
    def sources(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(s for memory in self.memories for s in memory.sources or (memory.author,)))


@frozen
class Profile:
    entity: Entity
    descriptions: tuple[Memory, ...]
    """The catalogue records that define it."""
    facts: tuple[Fact, ...]
    mentions: tuple[Memory, ...]
    """Whatever else names it."""


@frozen
class Moment:
    at: datetime
    change: str
    """`began`, or the status with which the memory ended."""
    memory: Memory


@frozen
class Coverage:
    technique: Entity
    rules: tuple[Memory, ...]


def profile(memory: Troth, name: str, *, as_of: When = None, known_at: When = None) -> Profile:
    """What is believed of an entity, under any of its names, and who says so."""
    bench, entity = Workbench(memory, "cti"), memory.entity(name, as_of=as_of, known_at=known_at)
    grouped: dict[tuple[str, str, str], list[Edge]] = defaultdict(list)
    for edge in memory.neighbors(name, as_of=as_of, known_at=known_at):
        if edge.claim.kind != "event":  # its memory tells it better than its legs, and is among the mentions
            grouped[edge.attribute, edge.source.id.casefold(), edge.target.id.casefold()].append(edge)
    disputed = {
        each.id for review in bench.disputes(as_of=as_of, known_at=known_at) for each in review.memories
    }
    facts = [_fact(edges, disputed) for _, edges in sorted(grouped.items())]
    names = {each.casefold() for each in (entity.id, entity.name, *entity.aliases)}
    cited = {each.id for fact in facts for each in fact.memories}
    # A campaign that is over is still described by its record.
    found = bench.mentions(name, as_of=as_of, known_at=known_at, history=True)
    descriptions = [m for m in found if m.status in (Status.CURRENT, Status.EXPIRED) and _defines(m, names)]
    cited.update(each.id for each in descriptions)
    mentions = [m for m in found if m.status is Status.CURRENT and m.id not in cited]
    return Profile(entity, tuple(descriptions), tuple(facts), tuple(mentions))


def _fact(edges: list[Edge], disputed: set[str]) -> Fact:
    memories, first = {edge.memory.id: edge.memory for edge in edges}, edges[0]
    contested = any(edge.claim.kind == "single" and edge.memory.id in disputed for edge in edges)
    return Fact(first.source, first.attribute, first.target, tuple(memories.values()), contested)


def _defines(memory: Memory, names: set[str]) -> bool:
    defined = memory.metadata.get("defines")
    return isinstance(defined, str) and defined.casefold() in names


def timeline(memory: Troth, name: str, *, known_at: When = None) -> list[Moment]:
    """When each memory about an entity began and ended, oldest first."""
    moments = []
    for each in Workbench(memory, "cti").mentions(name, known_at=known_at, history=True):
        if each.valid_to != each.valid_from:
            moments.append(Moment(each.valid_from, "began", each))
            if each.valid_to and each.status not in (Status.CURRENT, Status.UPCOMING):
                moments.append(Moment(each.valid_to, str(each.status), each))
    return sorted(moments, key=lambda moment: (moment.at, moment.change == "began"))


def coverage(memory: Troth, name: str, *, as_of: When = None, known_at: When = None) -> list[Coverage]:
    """Each technique that an actor, a campaign or software uses, with its rules. A technique gives itself."""
    entity = memory.entity(name, as_of=as_of, known_at=known_at)
    techniques = {entity.id: entity}
    if entity.kind != "technique":
        edges = memory.neighbors(name, as_of=as_of, known_at=known_at)
        techniques = {
            e.target.id: e.target for e in edges if e.attribute == USES and e.target.kind == "technique"
        }
    rules = _rules(memory, as_of, known_at)
    return [Coverage(techniques[each], tuple(rules.get(each, {}).values())) for each in sorted(techniques)]


def _rules(memory: Troth, as_of: When, known_at: When) -> dict[str, dict[str, Memory]]:
    """The rules in force for each id. A rule for a revoked technique counts for its successor."""
    bench = Workbench(memory, "cti")
    now = _instant(as_of or known_at or bench.host.now())
    detections = [
        (claim.value, rule)
        for rule in memory.list(tags=[RULE], as_of=as_of, known_at=known_at)
        for claim in rule.claims
        if claim.attribute == DETECTS and not claim.negated and claim not in rule.outdated
        if not claim.valid_to or now < claim.valid_to
    ]
    meanings = bench.meanings({value for value, _ in detections})
    found: dict[str, dict[str, Memory]] = defaultdict(dict)
    for value, rule in detections:
        for each in (value, *(entity.id for entity in meanings.get(value, ()))):
            found[each][rule.id] = rule
    return found


def _instant(when: When) -> datetime:
    moment = datetime.fromisoformat(str(when).strip())
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
