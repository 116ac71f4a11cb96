"""The attributes of threat intelligence, and their judge."""

from troth import Claim, Memory
from troth.plugin import Attribute, Pair, Relation, Verdict

CATALOGUE = "catalogue"
"""The kind and the tag of whatever a reader brings in."""
RULE = "rule"
USES, TARGETS, EXPLOITS, MITIGATES, CAUSES = "uses", "targets", "exploits", "mitigates", "causes"
ATTRIBUTED_TO, DETECTS, SUBTECHNIQUE_OF, ALIAS = "attributed to", "detects", "subtechnique of", "alias"

ATTRIBUTES = (
    *(Attribute(name, "multiple") for name in (USES, MITIGATES, CAUSES, DETECTS)),
    Attribute(TARGETS, "multiple", ("targeted",)),
    Attribute(EXPLOITS, "multiple", ("exploited",)),
    Attribute(ATTRIBUTED_TO, "single", ("attribution",)),
)


def judge(pair: Pair) -> Verdict | None:
    if pair.old_claim is None and _reports_activity(pair.old) and _reports_activity(pair.new):
        # Such claims meet in their slots. Like wording alone must not end either.
        return Verdict(Relation.COEXISTS, "intelligence accumulates")
    return _attribution(pair)


def _reports_activity(memory: Memory) -> bool:
    return any(claim.rule and claim.rule.startswith("cti-") for claim in memory.claims)


def _attribution(pair: Pair) -> Verdict | None:
    """Only a source itself can change its attribution. Anyone else who differs opens a dispute."""
    old, new = pair.old_claim, pair.new_claim
    if not old or not new or old.attribute != ATTRIBUTED_TO or not _differ(old, new, pair.same_value):
        return None
    same_source = pair.old.source is not None and pair.old.source == pair.new.source
    if same_source and CATALOGUE not in pair.new.tags:
        return None
    return Verdict(Relation.DISPUTES, "attribution")


def _differ(old: Claim, new: Claim, same_value: bool) -> bool:
    return old.negated != new.negated if same_value else not (old.negated or new.negated)
