"""Verdicts on texts that share no slot, and second thoughts on claims that do."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from troth import Claim
from troth.plugin import Vocabulary
from troth_extract_rules._claims import RULES
from troth_extract_rules._clauses import Clause
from troth_extract_rules._comparison import Comparison
from troth_extract_rules._evidence import Evidence
from troth_extract_rules._lexicon import lexicon
from troth_extract_rules._objections import is_ruled_out
from troth_extract_rules._phrases import GROUP, content, is_name
from troth_extract_rules._statements import LONGEST_READ, NOTE, Reading, Statement, read, stems
from troth_extract_rules._tokens import MEASURES, tokenize

WEIGHTS = Path(__file__).with_name("weights.json")
IN_PASSING = 0.2
"""The scorer was fitted to notes. This much of its chance is left for a loose likeness in conversation."""


class Finding(NamedTuple):
    chance: float
    reason: str
    span: tuple[int, int] | None
    may_end: bool
    """False where wording is too weak a witness to hide anything, whatever the chance."""


@cache
def _weights() -> Mapping[str, float]:
    return dict(json.loads(WEIGHTS.read_bytes()))


def chance(features: Mapping[str, float], weights: Mapping[str, float]) -> float:
    total = weights["bias"] + sum(weights.get(name, 0.0) * value for name, value in features.items())
    return 1 / (1 + math.exp(-total))


def weigh(old: str, new: str, vocabulary: Vocabulary, *, one_voice: bool = True) -> Finding | None:
    """The part of the older text that the newer most likely overtakes."""
    if max(len(old), len(new)) > LONGEST_READ or not read(new).remarks:
        return None
    found = [_finding(evidence, old, new, one_voice) for evidence in cases(old, new, vocabulary, one_voice)]
    return max(found, key=lambda finding: finding.chance, default=None)


def _finding(evidence: Evidence, old: str, new: str, one_voice: bool) -> Finding:
    pair, before, after = evidence.pair, read(old), read(new)
    whose = not one_voice and any(t.low in GROUP for t in (*pair.old.tokens, *pair.new.tokens))
    in_passing = not (before.is_note and after.is_note) and not (
        pair.same_subject and pair.old.names & pair.new.names
    )
    span = pair.was.span if before.says_more_than(pair.was) else None
    may_end = evidence.is_firm and not whose and not in_passing
    likelihood = chance(evidence.features(), _weights())
    if in_passing and not evidence.is_firm:
        likelihood *= IN_PASSING
    return Finding(likelihood, evidence.grounds or "", span, may_end)


def cases(old: str, new: str, vocabulary: Vocabulary, one_voice: bool = True) -> Iterator[Evidence]:
    """Each older statement and newer remark for which there are grounds, and no objection."""
    after, lowered = read(new), old.lower()
    brief = after.is_note and len(old) <= NOTE
    for remark in after.remarks:
        if (not one_voice and remark.is_personal) or not remark.may_touch(lowered, brief=brief):
            continue
        before = read(old)
        notes = brief and before.is_note
        for statement in before.statements:
            if not (notes or remark.is_close_to(statement)) or (not one_voice and statement.is_personal):
                continue
            pair = Comparison(statement, remark, vocabulary)
            if not (notes or _stands_out(pair)) or _other_context(before, after, statement, remark):
                continue
            if not is_ruled_out(pair) and (evidence := Evidence(pair)).grounds:
                yield evidence


def _stands_out(pair: Comparison) -> bool:
    """In conversation and longer texts, the same thing must be spoken of in nearly the same words."""
    if pair.recounted or (pair.displaced and pair.about > 0 and any(map(is_name, pair.value))):
        return True
    specific = any(t.kind or is_name(t) for t in pair.value)
    return pair.same_subject and pair.same_verb and (specific or bool(pair.shifts and pair.flipped))


def _other_context(old: Reading, new: Reading, statement: Statement, remark: Statement) -> bool:
    """A "status: open" under one ticket's name says nothing of "status: closed" under another's."""
    if len(old.clauses) == 1 or statement.names & remark.names:
        return False
    around = old.names - statement.names
    return (
        bool(around)
        and not around & new.names
        and bool(new.names - stems(t for c in remark.clauses for t in c.rest))
    )


def second_thoughts(old: Claim, new: Claim, text: str) -> str | None:
    """Why two values in a single slot may both hold. Claims that others made are left to core."""
    if old.rule not in RULES or new.rule not in RULES or old.kind != new.kind or old.negated or new.negated:
        return None
    before, after = (content(tokenize(claim.value, 0, len(claim.value))) for claim in (old, new))
    if new.rule == "verb" and new.attribute in ("home", "location", "birthplace"):
        regions = [all(t.kind == "region" for t in side) for side in (before, after)]
        within = re.search(
            rf"(?:,|\bin)(?: [a-z]+)?(?<! not)(?<! from) {re.escape(old.value)}\b",
            text.partition(new.value)[2][:40],
        )
        if within or regions[0] != regions[1] or stems(before) < stems(after) or stems(after) < stems(before):
            return "one place may lie in the other"
    figures = [all(t.kind in MEASURES - {"address"} for t in side[:1]) for side in (before, after)]
    known = any(word in lexicon().nouns or word in lexicon().attributes for word in new.attribute.split())
    if new.rule == "attribute" and figures[0] != figures[1] and not known:
        return "values of different kinds"
    if new.rule == "attribute" and all(figures) and _measure_apart(old, new, known):
        return "figures of different kinds"
    return None


def _measure_apart(old: Claim, new: Claim, known: bool) -> bool:
    """A gym is 2 km away and $35 a month, and Dina is 34 and 170 cm."""
    if new.subject.casefold() != new.attribute.casefold():
        return False
    first, second = (Statement([Clause(tokenize(c.value, 0, len(c.value)))]).figures[:1] for c in (old, new))
    return any(
        not a.measures_as(b, set(), set())
        or (bool(a.unit) != bool(b.unit) and new.subject.istitle() and not known)
        for a, b in zip(first, second, strict=False)
    )
