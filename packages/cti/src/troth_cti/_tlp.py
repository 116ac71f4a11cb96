"""The Traffic Light Protocol: how a memory is marked, and whether that is within a ceiling."""

import re
from collections.abc import Iterable

from troth import Memory
from troth.plugin import Draft

LEVELS = ("clear", "green", "amber", "amber+strict", "red")
MARKINGS = {
    "marking-definition--613f2e26-407d-48c7-9eca-b8e91df99dc9": "clear",
    "marking-definition--34098fce-860f-48ae-8e50-ebd3cc5e41da": "green",
    "marking-definition--f88d31f6-486f-44da-b317-01333bde0b82": "amber",
    "marking-definition--5e57c739-391a-4eb3-b6be-7d15ca92d5ed": "red",
    "marking-definition--94868c89-83c2-464b-929b-a1a8aa3c8487": "clear",
    "marking-definition--bab4a63c-aed9-4cf5-a766-dfca5abac2bb": "green",
    "marking-definition--55d920b0-5e8b-4f79-9ee9-91f868d9b421": "amber",
    "marking-definition--939a9414-2ddd-4d32-a0cd-375ea402b003": "amber+strict",
    "marking-definition--e828b379-4e03-4974-9ac4-e53a884c97c1": "red",
}
"""STIX's fixed ids for TLP 1.0, then those for TLP 2.0."""

_PREFIX = re.compile(r"^tlp[\s:._-]+")
_STRICT = re.compile(r"[\s+_-]+strict$")
_IN_TEXT = re.compile(
    r"\bTLP[ :_-]{1,3}(?:CLEAR|WHITE|GREEN|AMBER(?:[ +_-]{1,3}STRICT)?|RED)\b", re.IGNORECASE
)


def level(label: object) -> str | None:
    """The level that a label such as "TLP:WHITE" or "amber" names."""
    name = _STRICT.sub("+strict", _PREFIX.sub("", str(label).strip().lower()))
    return "clear" if name == "white" else name if name in LEVELS else None


def strictest(labels: Iterable[object]) -> str | None:
    """A label that cannot be read counts as red."""
    return max((level(label) or "red" for label in labels if label), key=LEVELS.index, default=None)


def among(tags: Iterable[str]) -> list[str]:
    return [tag for tag in tags if _PREFIX.match(tag.lower())]


def of(memory: Memory) -> str | None:
    stated = [value for name, value in memory.metadata.items() if name.lower() == "tlp"]
    return strictest([*stated, memory.labels.get("tlp"), *among(memory.tags), *_IN_TEXT.findall(memory.text)])


def exceeds(memory: Memory, ceiling: str, unmarked: str) -> bool:
    return ceiling != "red" and LEVELS.index(of(memory) or unmarked) > LEVELS.index(ceiling)


class Documents:
    """A reader splits a report into parts, in order. The label in its header must reach all of them."""

    def __init__(self) -> None:
        self._levels: dict[tuple[str, str], str] = {}

    def level(self, draft: Draft) -> str | None:
        if draft.purpose != "write" or draft.kind != "document" or "source" not in draft.fields:
            return None
        document = draft.scope, draft.fields["source"]
        if found := strictest([self._levels.get(document), *_IN_TEXT.findall(draft.text)]):
            self._levels[document] = found
        return found
