"""What can be recognised with nothing loaded: public ids, and the schemes by which actors are named."""

import re
from collections.abc import Iterator

from attrs import frozen

from troth import Entity


@frozen
class Mention:
    start: int
    end: int
    entity: Entity


_DASH = "[-\u2010-\u2015]"
_IDS = {
    "vulnerability": rf"(?i:CVE){_DASH}\d{{4}}{_DASH}\d{{4,19}}",
    "weakness": rf"(?i:CWE){_DASH}\d{{1,5}}",
    "technique": r"T[01]\d{3}(?:[./]\d{3})?",
    "tactic": r"TA0[01]\d{2}",
    "actor": r"G[01]\d{3}",
    "software": r"S[019]\d{3}",
    "campaign": r"C0\d{3}",
    "mitigation": r"M[01]\d{3}",
    "data-source": r"D[SC]0\d{3}",
    "detection-strategy": r"DET\d{4}",
}
_NUMBERED = r"(?:APT|FIN|UNC)[ -]?\d{1,5}|TA[1-9]\d{2,3}|(?i:apt|unc)\d{1,5}"
_DASHED = r"(?:Storm|STORM|DEV|UAC|UAT|TAG|TG|APT-C|APT-Q|CL-STA|CL-CRI)-\d{2,5}"
_FAMILIES = "Bear|Panda|Kitten|Chollima|Spider|Jackal|Typhoon|Blizzard|Sandstorm|Sleet|Tempest|Ursa|Taurus"
_ID = re.compile("|".join(f"({pattern})" for pattern in _IDS.values()), re.ASCII)
_WRITTEN = re.compile(rf"(?<![\w-])(?:(?P<id>{_ID.pattern})|(?P<actor>{_DASHED}|{_NUMBERED}))(?!\w|\.\d)")
_FAMILY = re.compile(
    rf"\b(?!(?:The|A|An|This|That|In|On|Of|And|As|By)\b)"
    rf"(?:[A-Z][a-z]+ (?:{_FAMILIES})|[A-Z]+ (?:{_FAMILIES.upper()}))\b"
)


def identifier(text: str) -> Entity | None:
    """The entity that a public id, such as cve-2024-3094 or T1059.001, stands for."""
    normal = re.sub(_DASH, "-", text.upper()).replace("/", ".")
    match = _ID.fullmatch(normal)
    return Entity(list(_IDS)[match.lastindex - 1], normal) if match and match.lastindex else None


def label(entity: Entity) -> str:
    """A name with its public id, such as "PowerShell (T1059.001)"."""
    is_public = entity.name != entity.id and identifier(entity.id)
    return f"{entity.name} ({entity.id})" if is_public else entity.name


def identifiers(text: str) -> Iterator[Mention]:
    for match in _WRITTEN.finditer(text):
        if match["id"] and (entity := identifier(match[0])):
            yield Mention(*match.span(), entity)
        elif match["actor"]:
            name = match[0] if re.fullmatch(_DASHED, match[0]) else re.sub("[ -]", "", match[0]).upper()
            yield Mention(*match.span(), Entity("actor", name))


def nicknames(text: str) -> Iterator[Mention]:
    """Names such as Fancy Bear and Volt Typhoon."""
    return (Mention(*match.span(), Entity("actor", match[0])) for match in _FAMILY.finditer(text))
