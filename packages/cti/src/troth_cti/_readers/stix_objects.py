"""One STIX object: what it stands for, when it holds, and how it reads."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from attrs import evolve, frozen

from troth import Entity
from troth_cti._identifiers import identifier
from troth_cti._indicators import indicator
from troth_cti._readers.records import Malformed, fields, listed, moment, optional, required

KINDS = {
    "attack-pattern": "technique",
    "course-of-action": "mitigation",
    "intrusion-set": "actor",
    "threat-actor": "actor",
    "x-mitre-tactic": "tactic",
}
"""An entity's kind, where it is not the STIX type."""
LINKS = {"relationship": ("source_ref", "target_ref"), "sighting": ("sighting_of_ref",)}

_MITRE = "identity--c78cb6e5-0c4b-4611-8297-d1b8b55e40b5"
_NAMED = {*KINDS, "campaign", "identity", "infrastructure", "report", "tool", "vulnerability"}
_CATALOGUES = {"mitre-attack", "mitre-mobile-attack", "mitre-ics-attack", "cve"}
_MARKUP = re.compile(
    r" ?\(Citation: [^()]*(?:\([^()]*\)[^()]*)*\)|</?code>|\[([^\[\]]+)\]\(https://attack\.mitre\.org/[^()]*\)"
)
_PROSE = ("description", "abstract", "content", "opinion", "explanation")
_STARTS = ("valid_from", "start_time", "first_seen", "first_observed", "published", "created")
_STOPS = ("valid_until", "stop_time", "last_seen")


@frozen(kw_only=True)
class StixObject:
    path: Path
    line: int
    raw: Mapping[str, Any]
    type: str
    id: str
    source: str
    entity: Entity
    is_public: bool
    """Whether the entity's id is a catalogue's, such as T1059."""
    aliases: list[str]
    description: str
    observables: list[Entity]
    refs: list[str]
    """The ends of a relationship, or what any other object is about."""
    markings: list[str]
    labels: list[str]
    modified: datetime | None
    start: datetime | None
    stop: datetime | None
    withdrawn: bool

    @property
    def relation(self) -> str | None:
        return self.raw["relationship_type"] if self.type == "relationship" else None


def kind_of(stix_id: str) -> str:
    stix_type = stix_id.partition("--")[0]
    return KINDS.get(stix_type) or stix_type.removeprefix("x-mitre-") or "entity"


def parse(path: Path, line: int, given: object) -> StixObject:
    raw = fields(given, "object")
    stix_type, stix_id = required(raw, "type"), required(raw, "id")
    if not stix_id.startswith(f"{stix_type}--"):
        raise Malformed(f"The id {stix_id!r:.80} does not begin with its type and two hyphens.")
    if stix_type == "relationship":
        required(raw, "relationship_type")
    name = (required if stix_type in _NAMED else optional)(raw, "name")
    observables = list(dict.fromkeys(_observables(raw, stix_type)))
    public = _public_id(raw, kind_of(stix_id), name)
    creator = optional(raw, "created_by_ref")
    start, stop = _interval(raw)
    granular = (optional(marking, "marking_ref") for marking in listed(raw, "granular_markings", dict))
    return StixObject(
        path=path,
        line=line,
        raw=raw,
        type=stix_type,
        id=stix_id,
        source="mitre-attack" if creator == _MITRE else f"stix:{creator}" if creator else "stix",
        entity=observables[0] if len(observables) == 1 else _entity(stix_id, name, public),
        is_public=public is not None,
        aliases=[*listed(raw, "aliases", str), *listed(raw, "x_mitre_aliases", str)],
        description=_description(raw),
        observables=observables,
        refs=[required(raw, end) for end in LINKS.get(stix_type, ())] or listed(raw, "object_refs", str),
        markings=[*listed(raw, "object_marking_refs", str), *filter(None, granular)],
        labels=listed(raw, "labels", str),
        modified=moment(raw, "modified") or moment(raw, "created"),
        start=start,
        stop=stop,
        withdrawn=raw.get("revoked") is True or raw.get("x_mitre_deprecated") is True,
    )


def _entity(stix_id: str, name: str, public: str | None) -> Entity:
    """Things with no public id are known by name, so that two feeds' "Emotet" meet."""
    entity = Entity(kind_of(stix_id), name or public or stix_id, public or stix_id)
    by_name = not public and stix_id.partition("--")[0] in {*_NAMED, "malware", "location"} - {"report"}
    return evolve(entity, id=entity.name) if by_name else entity


def _public_id(raw: Mapping[str, Any], kind: str, name: str) -> str | None:
    references = listed(raw, "external_references", dict)
    ids = [
        optional(r, "external_id") for r in references if optional(r, "source_name").lower() in _CATALOGUES
    ]
    for candidate in filter(None, (*ids, name if kind == "vulnerability" else None)):
        found = identifier(candidate)
        # ATT&CK's oldest mitigations carry the id of their technique, and a report may cite a CVE.
        if not found or found.kind in (kind, {"malware": "software", "tool": "software"}.get(kind)):
            return found.id if found else candidate
        if found.kind == "data-source":
            return found.id
    return None


def _description(raw: Mapping[str, Any]) -> str:
    parts = [optional(raw, name) for name in _PROSE]
    if isinstance(definition := raw.get("definition"), dict):
        parts.append(optional(definition, "statement"))
    return _MARKUP.sub(lambda match: match[1] or "", "\n\n".join(filter(None, parts))).strip()


def _interval(raw: Mapping[str, Any]) -> tuple[datetime | None, datetime | None]:
    starts, stops = (
        {name: when for name in names if (when := moment(raw, name))} for names in (_STARTS, _STOPS)
    )
    start, stop = (next(iter(times.values()), None) for times in (starts, stops))
    if stop is None or (start and start < stop):
        return start, stop
    if start and stop < start and len(starts.keys() - {"created"}):
        raise Malformed(f"Its {next(iter(stops))} is earlier than its {next(iter(starts))}.")
    return stop, stop + timedelta(seconds=1)


def _observables(raw: Mapping[str, Any], stix_type: str) -> Iterator[Entity]:
    if stix_type == "indicator":
        pattern = required(raw, "pattern")
        values = _compared(pattern) if raw.get("pattern_type", "stix") == "stix" else []
    else:
        hashes = fields(raw.get("hashes") or {}, "list of hashes")
        values = [optional(raw, "value"), *(optional(hashes, name) for name in hashes)]
    return filter(None, (indicator(value.removesuffix("/32")) for value in values))


def _compared(pattern: str) -> list[str]:
    """The addresses and hashes that a pattern tests for."""
    from stix2patterns.exceptions import ParseException  # type: ignore[import-untyped]
    from stix2patterns.v21.pattern import Pattern  # type: ignore[import-untyped]

    try:
        comparisons = Pattern(pattern).inspect().comparisons
    except (ParseException, RecursionError) as error:
        raise Malformed(f"The pattern is not valid STIX: {error!s:.120}") from None
    return [
        re.sub(r"\\(.)", r"\1", literal)
        for tests in comparisons.values()
        for steps, operator, operand in tests
        if operator in ("=", "IN") and ("value" in steps or "hashes" in steps)
        for literal in re.findall(r"'((?:[^'\\]|\\.)*)'", operand)
    ]
