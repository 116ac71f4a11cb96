"""Other readings of a seeming update, likely enough that it may open a dispute and hide nothing."""

from collections.abc import Callable
from itertools import pairwise, takewhile

from troth_extract_rules._comparison import Comparison, matters
from troth_extract_rules._lexicon import lexicon
from troth_extract_rules._phrases import phrases
from troth_extract_rules._statements import Statement, meaningful, stems
from troth_extract_rules._tokens import MEASURES


def is_in_doubt(pair: Comparison) -> bool:
    return any(test(pair) for test in _TESTS)


def _stops_another(pair: Comparison) -> bool:
    """Who has stopped drinking beer may still drink tea."""
    verb, said = pair.was.verb, [token.stem for token in meaningful(pair.now.rest)]
    if not (verb and pair.flipped and pair.count == "multiple" and pair.value):
        return False
    return said[:1] == [verb.stem] and len(said) > 1 and stems(pair.value).isdisjoint(pair.new.stems)


def _is_a_strangers_doing(pair: Comparison) -> bool:
    """That the CFO has stopped says nothing of the CEO."""
    if not (pair.flipped or pair.opposed):
        return False
    now = pair.now
    doer = stems(meaningful(now.subject))
    is_active = bool(doer and now.verb and now.rest and pair.was.subject) and not now.passive
    return is_active and not doer & pair.old.stems and not pair.about


def _gives_an_increment(pair: Comparison) -> bool:
    """Three employees hired are not the new number of employees."""
    now = pair.now
    if not (now.verb and now.rest and pair.figures) or pair.same_verb or len(pair.new.figures) > 2:
        return False
    gives_total = len(pair.new.clauses) > 1 or "tally" in now.cues or any(t.low == "to" for t in now.rest)
    return now.verb.lemma in lexicon().increments and now.rest[0].kind == "number" and not gives_total


def _counts_a_part(pair: Comparison) -> bool:
    """Twelve flaky tests may be among nine hundred."""
    if pair.shifts:
        return False
    return any(
        a.unit and a.unit == b.unit and _between(pair.new, b.stem, b.unit) - pair.old.stems
        for a, b in pair.figures
    )


def _between(statement: Statement, figure: str, unit: str) -> set[str]:
    words = [token.stem for token in statement.words]
    if figure not in words or unit not in words:
        return set()
    return set(takewhile(lambda word: word != unit, words[words.index(figure) + 1 :]))


def _measures_another_deed(pair: Comparison) -> bool:
    """When a shop opens is not when it closes, and what a depot holds is not what it ships."""
    was, now = pair.was, pair.now
    if not (was.verb and now.verb and pair.figures and pair.same_subject) or pair.same_verb or pair.shifts:
        return False
    is_habit = was.tense == now.tense == "present" and not (was.passive or now.passive)
    verbs = [was.verb, now.verb]
    if not is_habit or len(meaningful(verbs)) < 2 or any(verb.lemma == "have" for verb in verbs):
        return False
    return pair.opposed or matters(verbs[:1]).isdisjoint(matters(verbs[1:]))


def _offers_one_more(pair: Comparison) -> bool:
    """What can return 404 can also return 409, and who sells a 1 l bottle may sell a 2 l one."""
    if pair.shifts or not pair.only_figures_differ or not pair.was.verb or pair.was.verb.lemma == "have":
        return False
    is_possible = any(t.low == "can" for t in pair.was.tokens) and not pair.figures[0][0].unit
    return is_possible or (pair.count == "multiple" and pair.was.opens_with("a", "an"))


def _is_about_a_belonging(pair: Comparison) -> bool:
    """The launch rehearsal is not the launch, though the launch date is its date."""
    before, after = pair.topic, meaningful(pair.now.subject)
    if pair.shifts or "new" in pair.new.cues or not pair.same_verb or not 0 < len(before) < len(after):
        return False
    head, words = after[-1], lexicon()
    if [t.stem for t in after[: len(before)]] != [t.stem for t in before] or head.kind in MEASURES:
        return False
    return (
        bool(pair.was.verb)
        or head.stem in words.relatives
        or head.stem == before[-1].stem
        or not words.is_attribute(head.low)
    )


def _is_about_one_sort(pair: Comparison) -> bool:
    """Express delivery is not all delivery."""
    before, after = pair.topic, meaningful(pair.now.subject)
    if pair.shifts or "new" in pair.new.cues or not before or not (pair.same_verb or pair.opposed):
        return False
    in_front = after[: -len(before)]
    is_narrowed = stems(after[-len(before) :]) == stems(before) and bool(stems(in_front) - pair.old.stems)
    return is_narrowed and not any(t.tag == "'s" or t.kind in MEASURES for t in pair.now.subject)


def _measures_against_it(pair: Comparison) -> bool:
    """Neither "$600 of the budget" nor what one weighs today is a new budget or goal."""
    if pair.shifts or not pair.figures:
        return False
    if {t.low for t in pair.topic} & lexicon().aims - {t.low for t in pair.new.tokens} and pair.now.verb:
        return True
    said = [token.stem for token in pair.new.tokens if token.tag not in ("det", "poss")]
    owned = {after for before, after in pairwise(said) if before == "of"}
    return bool(owned & stems(pair.topic)) and not stems(pair.now.subject) & stems(pair.topic)


def _turns_in_another_case(pair: Comparison) -> bool:
    """Open on Saturday and closed on Sunday, or access to staging and none to production."""
    if not (pair.flipped or pair.opposed) or pair.was.negated or "correction" in pair.shifts:
        return False
    if any(a.kind == b.kind == "date" or a.label == b.label != "" for a, b in pair.figures):
        return True
    before, after = (
        {p.opener: stems(meaningful(p.words)) for p in phrases(clause.rest)}
        for clause in (pair.was, pair.now)
    )
    same_object = bool(before.get("")) and before[""] == after.get("")
    return same_object and any(
        words and after.get(opener) and not words & pair.new.stems for opener, words in before.items()
    )


def _tells_of_an_episode(pair: Comparison) -> bool:
    """What was off for an hour is on again, and a figure that was asked for is not yet so."""
    now = pair.now
    if now.tense != "past" or not now.verb or len(pair.new.clauses) > 1:
        return False
    if now.verb.lemma in ("ask", "request", "offer", "want"):
        return not pair.shifts and bool(pair.figures) and now.verb.stem not in pair.old.stems
    spell = {token.low for phrase in phrases(now.rest) if phrase.opener == "for" for token in phrase.words}
    return pair.flipped and not spell.isdisjoint(("hour", "hours", "minutes"))


_TESTS: tuple[Callable[[Comparison], bool], ...] = (
    _stops_another,
    _is_a_strangers_doing,
    _gives_an_increment,
    _counts_a_part,
    _measures_another_deed,
    _offers_one_more,
    _is_about_a_belonging,
    _is_about_one_sort,
    _measures_against_it,
    _turns_in_another_case,
    _tells_of_an_episode,
)
