"""The plugin: an extractor, a vocabulary and a judge. The parser is imported at the first write."""

from collections.abc import Iterator

from attrs import field, frozen, validators

from troth import Claim
from troth.plugin import Component, Host, Pair, Relation, Utterance, Verdict, hookimpl
from troth_extract_rules._lexicon import attributes

_CHANCE = [validators.gt(0.0), validators.le(1.0)]


@frozen
class _Extractor:
    host: Host

    def extract(self, utterance: Utterance) -> Iterator[Claim]:
        from troth_extract_rules._claims import extract

        return extract(utterance, self.host.vocabulary)


@frozen
class Rules:
    """The settings under `[rules]`: how likely an update must be before wording alone is acted on."""

    replace_at: float = field(default=0.7, validator=_CHANCE)
    dispute_at: float = field(default=0.2, validator=_CHANCE)

    @hookimpl
    def troth_components(self) -> Iterator[Component]:
        yield Component("extractor", "rules", lambda _, host: _Extractor(host))
        yield Component("vocabulary", "rules", lambda _, host: tuple(attributes()))

    @hookimpl
    def troth_judge(self, pair: Pair, host: Host) -> Verdict | None:
        from troth_extract_rules._judge import second_thoughts, weigh

        if pair.old_claim and pair.new_claim:
            doubt = (
                None if pair.same_value else second_thoughts(pair.old_claim, pair.new_claim, pair.new.text)
            )
            return Verdict(Relation.DISPUTES, doubt) if doubt else None
        one_voice = pair.old.speaker == pair.new.speaker
        found = weigh(pair.old.text, pair.new.text, host.vocabulary, one_voice=one_voice)
        if not found or found.chance < self.dispute_at:
            return None
        sure = found.may_end and found.chance >= self.replace_at
        return Verdict(
            Relation.REPLACES if sure else Relation.DISPUTES, f"wording: {found.reason}", found.span
        )
