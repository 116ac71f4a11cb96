"""Claims from English text, without a model."""

import re
from collections.abc import Iterator

from troth import Claim, ClaimKind
from troth.plugin import Attribute, Component, Utterance, hookimpl

__all__: list[str] = []

_NAME = r"[A-Z][\w'-]*(?: [A-Z][\w'-]*)*"
_WHO = rf"(?P<subject>{_NAME})"
_PATTERNS = {
    "home": re.compile(rf"{_WHO} (?:now )?(?:lives? in|moved to) (?P<value>{_NAME})"),
    "employer": re.compile(rf"{_WHO} (?:now )?(?:works? (?:at|for)|joined) (?P<value>{_NAME})"),
    "possessive": re.compile(rf"{_WHO}'s (?P<attribute>\w+(?: \w+)?) is (?P<value>[^.,;?]+)"),
}
_VOCABULARY = (
    Attribute("home", "single", ("lives in", "residence")),
    Attribute("employer", "single", ("works at", "works for")),
)


class _Rules:
    def extract(self, utterance: Utterance) -> Iterator[Claim]:
        if utterance.text.rstrip().endswith("?"):
            return
        for rule, pattern in _PATTERNS.items():
            for match in pattern.finditer(utterance.text):
                attribute = match.groupdict().get("attribute", rule)
                yield Claim(
                    match["subject"],
                    attribute,
                    match["value"],
                    ClaimKind.SINGLE,
                    span=match.span(),
                    rule=rule,
                )


@hookimpl
def troth_components() -> Iterator[Component]:
    yield Component("extractor", "rules", lambda settings, host: _Rules())
    yield Component("vocabulary", "rules", lambda settings, host: _VOCABULARY)
