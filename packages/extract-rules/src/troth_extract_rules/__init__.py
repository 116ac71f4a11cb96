"""Claims from English text, without a model."""

import re
from collections.abc import Iterator

from troth import Claim, ClaimKind
from troth.plugin import Attribute, Component, Utterance, hookimpl

__all__: list[str] = []

_NAME = r"[A-Z][\w'-]*(?: [A-Z][\w'-]*){0,5}"
_WHO = rf"(?P<subject>{_NAME}|[Tt]he user) (?:now |(?P<no>no longer |do(?:es)?(?: not|n't) ))?"
_VALUE = r"(?:now )?(?P<value>.+?)(?: now| any ?more)?$"
_PATTERNS = {
    "home": re.compile(rf"{_WHO}(?:lives? in|moved to) {_VALUE}"),
    "employer": re.compile(rf"{_WHO}(?:works? (?:at|for)|joined) {_VALUE}"),
    "habit": re.compile(rf"{_WHO}(?P<attribute>like|use|drink|prefer)s? {_VALUE}"),
    "possessive": re.compile(
        rf"(?:(?P<subject>{_NAME})'s|[Mm]y) (?P<attribute>\w+(?: \w+){{0,2}}) is {_VALUE}"
    ),
}
_CLAUSE = re.compile(r"\w(?:(?![.!?,;]\s|[.!?]$| and |\n).)*\??")
_VOCABULARY = (
    Attribute("home", "single", ("lives in", "residence")),
    Attribute("employer", "single", ("works at", "works for")),
    *(Attribute(f"{verb}s", "multiple", (verb,)) for verb in ("like", "use", "drink", "prefer")),
)


class _Rules:
    def extract(self, utterance: Utterance) -> Iterator[Claim]:
        for clause in _CLAUSE.finditer(utterance.text[:20000]):
            for rule, pattern in _PATTERNS.items():
                if len(clause[0]) < 200 and clause[0][-1] != "?" and (match := pattern.match(clause[0])):
                    found = match.groupdict()
                    subject = found["subject"] or "I"
                    kind = ClaimKind.MULTIPLE if rule == "habit" else ClaimKind.SINGLE
                    attribute, negated = found.get("attribute", rule), bool(found.get("no"))
                    yield Claim(
                        subject, attribute, match["value"], kind, negated, span=clause.span(), rule=rule
                    )


@hookimpl
def troth_components() -> Iterator[Component]:
    yield Component("extractor", "rules", lambda settings, host: _Rules())
    yield Component("vocabulary", "rules", lambda settings, host: _VOCABULARY)
