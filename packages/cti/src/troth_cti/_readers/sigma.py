"""Sigma rules."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from attrs import evolve

from troth import Entity, Problem
from troth.plugin import Found, Item
from troth_cti import _tlp
from troth_cti._identifiers import identifier
from troth_cti._readers.records import (
    SURE,
    Malformed,
    attempt,
    decode,
    each_file,
    edge,
    fields,
    item,
    listed,
    moment,
    optional,
    required,
)
from troth_cti._vocabulary import DETECTS, RULE

_DOCUMENT = re.compile(r"^(?=---[ \t]*(?:#.*)?$)", re.MULTILINE)
_BODIES = {"detection", "correlation", "filter"}
_REPLACING = {"obsolete", "obsoletes", "renamed"}
_RETIRED = {"deprecated", "unsupported"}


class SigmaReader:
    def sniff(self, path: Path, head: bytes) -> float:
        keys = set(re.findall(r"^(\w+)[ \t]*:", decode(head), re.MULTILINE))
        marks = len(keys & {"title", "logsource", "falsepositives", "level", *_BODIES})
        is_sigma = marks > 1 and keys & {"logsource", "detection", "correlation"}
        return SURE if is_sigma and path.suffix.lower() in (".yml", ".yaml", ".sigma") else 0

    def read(self, paths: Sequence[Path]) -> Iterator[Found | Problem]:
        return each_file(paths, _documents)


def _documents(path: Path, text: str) -> Iterator[Found | Problem]:
    line = 1
    for document in _DOCUMENT.split(text):
        yield from attempt(path, line, _items(document, line))
        line += document.count("\n")


def _parse(document: str, line: int) -> object:
    """Every scalar stays a string, so that `id: 1e5` or `title: No` is read as it was written."""
    try:
        return yaml.load(document, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        below = error.problem_mark.line if error.problem_mark else 0
        raise Malformed(f"This is not valid YAML ({error.problem}). Mend it.", line + below) from None
    except (yaml.YAMLError, RecursionError):
        raise Malformed("This YAML has a control character, or is nested too deeply.") from None


def _items(document: str, line: int) -> Iterator[Item]:
    if not (parsed := _parse(document, line)):
        return
    rule = fields(parsed, "rule")
    title = required(rule, "title")
    if not any(isinstance(rule.get(body), dict) for body in _BODIES):
        raise Malformed("This rule has no detection. Add one.")
    if "detection" in rule and "condition" not in fields(rule["detection"], "detection"):
        raise Malformed("This rule's detection has no condition. Add one.")
    own, tags = Entity(RULE, title, optional(rule, "id") or title), listed(rule, "tags", str)
    related = [
        (optional(link, "type").lower(), required(link, "id")) for link in listed(rule, "related", dict)
    ]
    links = [link for tag in tags if (link := _tagged(tag))]
    links += ((how or "related to", Entity(RULE, other)) for how, other in related if how not in _REPLACING)
    created, modified, status = moment(rule, "date"), moment(rule, "modified"), optional(rule, "status")
    claims = [edge(own, *link) for link in links]
    if status.lower() in _RETIRED and (retired := modified or created):
        claims = [evolve(claim, valid_to=retired) for claim in claims]
    detected = ", ".join(other.id for attribute, other in links if attribute == DETECTS)
    source = document.strip().removeprefix("---").strip()
    yield item(
        f"Sigma rule: {title}.{detected and f' It detects {detected}.'}\n\n{source}",
        claims,
        [*(other for _, other in links), own],
        tags=["sigma", RULE, *tags],
        metadata={
            "defines": own.id,
            "title": title,
            "status": status,
            "level": optional(rule, "level"),
            "logsource": _logsource(rule),
            "tlp": _tlp.strictest(_tlp.among(tags)),
        },
        source="sigma",
        external_id=own.id,
        revision=modified or created,
        valid_from=created,
        supersedes=[other for how, other in related if how in _REPLACING],
    )


def _tagged(tag: str) -> tuple[str, Entity] | None:
    space, _, name = tag.strip().lower().partition(".")
    if not name or space == "tlp":
        return None
    found = identifier(f"cve-{name.replace('.', '-')}" if space == "cve" else name)
    if found and space in ("attack", "cve"):
        return ("tactic" if found.kind == "tactic" else DETECTS), found
    if space == "attack":
        return "tactic", Entity("tactic", re.sub("[-_]", " ", name))
    return "tagged", Entity("tag", tag)


def _logsource(rule: Mapping[str, Any]) -> str:
    source = fields(rule.get("logsource") or {}, "logsource")
    return "/".join(filter(None, (optional(source, part) for part in ("product", "category", "service"))))
