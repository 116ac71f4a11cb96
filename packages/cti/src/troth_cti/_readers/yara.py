"""YARA rules. A file is split into rules before it is parsed, so that a bad rule costs no other."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from plyara import Plyara  # type: ignore[import-untyped]
from plyara.exceptions import ParseError  # type: ignore[import-untyped]

from troth import Entity, Problem
from troth.plugin import Found, Item
from troth_cti import _tlp
from troth_cti._identifiers import identifier, identifiers
from troth_cti._indicators import indicators
from troth_cti._readers.records import SURE, Malformed, attempt, decode, each_file, edge, item, moment
from troth_cti._vocabulary import DETECTS, RULE

_START = (
    r"(?<![\w$#@!.])(?:(?:private|global)\s+){0,2}rule\s+[^\s{:]+\s*(?=[{:/]|meta\b|strings\b|condition\b)"
)
_TOKEN = re.compile(
    rf"""(?P<start>{_START})|(?P<brace>[{{}}])|"(?:[^"\\\n]|\\.)*+"?|//.*|/\*(?s:.*?)(?:\*/|\Z)"""
    r"""|(?:=|matches)\s*/(?![/*])(?:[^/\\\n]|\\.)++/"""
)
_IGNORED = re.compile(r"""//.*|/\*(?s:.*?)\*/|\b(?:import|include)\s*"[^"\n]*"|\ufeff""")
_SUBJECTS = {
    "malware": "malware",
    "malware_family": "malware",
    "family": "malware",
    "actor": "actor",
    "threat_actor": "actor",
    "tool": "tool",
}
_NOT_ABOUT = re.compile("ref|source|author|licen|contact|url|link")


class YaraReader:
    def sniff(self, path: Path, head: bytes) -> float:
        if path.suffix.lower() in (".yar", ".yara"):
            return SURE
        text = decode(head)
        is_rule = re.search(rf"^{_START}", text, re.MULTILINE) and re.search(r"\bcondition\s*:", text)
        return SURE if is_rule and path.suffix.lower() in ("", ".rule", ".rules") else 0

    def read(self, paths: Sequence[Path]) -> Iterator[Found | Problem]:
        return each_file(paths, _Rules().rules)


class _Rules:
    """Holds the parser, which is slow to make and is not safe to share."""

    def __init__(self) -> None:
        self._parser = Plyara()

    def rules(self, path: Path, text: str) -> Iterator[Found | Problem]:
        line, done = 1, 0
        for start, end in (*_spans(text), (len(text), len(text))):
            between = _IGNORED.sub(lambda match: "\n" * match[0].count("\n"), text[done:start])
            if stray := re.search(r"\S", between):
                message = "No rule can be made out here. Each begins with `rule NAME {`."
                yield Problem(str(path), line + between.count("\n", 0, stray.start()), message)
            line += text.count("\n", done, start)
            if start < end:
                yield from attempt(path, line, self._items(path, text[start:end], line))
            line, done = line + text.count("\n", start, end), end

    def _parse(self, source: str, line: int) -> dict[str, Any]:
        self._parser.lexer.lineno = line
        try:
            rules = self._parser.parse_string(source)
            if len(rules) == 1 and "condition_terms" in rules[0]:
                return dict(rules.pop())
            fault = Malformed("This rule has no condition, or no closing brace. Add it.")
        except ParseError as error:
            fault = Malformed(f"This is not valid YARA: {error!s:.160}", error.lineno)
        except (ValueError, TypeError, AttributeError, LookupError):
            fault = Malformed("This is not valid YARA. Mend it.")
        self._parser = Plyara()
        raise fault

    def _items(self, path: Path, source: str, line: int) -> Iterator[Item]:
        rule = self._parse(source, line)
        meta = [
            (key.lower(), str(value).strip())
            for pair in rule.get("metadata", ())
            for key, value in pair.items()
        ]
        name, first = rule["rule_name"], dict(reversed(meta))
        # A rule is often named after what it detects, and must not be taken for it.
        own = Entity(RULE, f"YARA rule {name}", f"yara:{name}")
        detected = list(dict.fromkeys(_detected(name, meta)))
        labels = [value for key, value in meta if key == "tlp"] + _tlp.among(value for _, value in meta)
        yield item(
            f"YARA rule: {name}. {first.get('description', '')}".strip() + f"\n\n{source}",
            [edge(own, DETECTS, other) for other in detected],
            [*detected, own],
            tags=["yara", RULE, *rule.get("tags", ())],
            metadata={
                "defines": own.id,
                "title": name,
                "author": first.get("author"),
                "tlp": _tlp.strictest(labels),
            },
            source=str(path.resolve()),
            external_id=name,
            valid_from=_date(first),
        )


def _spans(text: str) -> Iterator[tuple[int, int]]:
    """Each rule, up to its closing brace or, if it has none, up to the next rule."""
    start, depth = None, 0
    for token in _TOKEN.finditer(text):
        if token["start"]:
            if start is not None:
                yield start, token.start()
            start, depth = token.start(), 0
        elif token["brace"] and start is not None:
            depth += 1 if token["brace"] == "{" else -1
            if depth <= 0:
                yield start, token.end()
                start = None
    if start is not None:
        yield start, len(text)


def _detected(name: str, meta: Sequence[tuple[str, str]]) -> Iterator[Entity]:
    words = re.sub(r"(?i)CVE_?(\d{4})_?(\d{4,})", r"CVE-\1-\2", name).replace("_", " ")
    yield from (found.entity for found in identifiers(words))
    for key, value in meta:
        if key in _SUBJECTS and value:
            yield identifier(value) or Entity(_SUBJECTS[key], value)
        elif "hash" in key or key.startswith(("md5", "sha")):
            yield from (found.entity for found in indicators(value))
        elif not _NOT_ABOUT.search(key):
            yield from (found.entity for found in identifiers(value))


def _date(meta: Mapping[str, str]) -> datetime | None:
    """YARA has no rule for dates, so one that does not begin with its year is not guessed at."""
    with suppress(Malformed):
        return moment(meta, "date")
    return None
