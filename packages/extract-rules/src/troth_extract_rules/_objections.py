"""What rules an update out, however alike two statements are."""

from collections.abc import Callable
from itertools import pairwise

from troth_extract_rules._clauses import Clause
from troth_extract_rules._comparison import (
    Comparison,
    denies,
    direct_object,
    families,
    is_timing,
    matters,
    opener,
    share,
)
from troth_extract_rules._lexicon import lexicon
from troth_extract_rules._phrases import GROUP, SELF, is_name, phrases
from troth_extract_rules._statements import meaningful, person, stems
from troth_extract_rules._tokens import MEASURES, Token, Tokens

_THIRD_PARTIES = frozenset({"their", "his", "her", "your", "he", "she"})
_BOUNDS = frozenset({"under", "over", "above", "below", "before", "after", "with", "without", "outside"})
_JOINTS = frozenset({"of", "for", "on", "in", "at", "with", "(", "the"})


def is_ruled_out(pair: Comparison) -> bool:
    return any(test(pair) for test in _TESTS)


def _says_nothing_else(pair: Comparison) -> bool:
    """It repeats, confirms or refines the older statement, or adds to it in so many words."""
    cues = pair.new.cues
    if not pair.old.words or (not pair.new.words and not pair.flipped):
        return True
    adds = (pair.now.cues if pair.recounted else cues) & {"also", "still"}
    if adds and not (cues & {"instead", "correction", "cease"} or pair.now.negated):
        return True
    if pair.flipped or pair.displaced or pair.opposed or pair.figures:
        return False
    if cues & {"change", "finish"} and pair.lost and pair.gained and pair.was.verb:
        return False
    restates_value = bool(pair.value) and stems(pair.value) <= pair.new.stems and not pair.is_post
    return (not pair.lost or restates_value) and not (pair.shifts & {"correction", "instead"} and pair.gained)


def _is_of_another_time(pair: Comparison) -> bool:
    was, now = pair.was, pair.now
    if "intend" in was.cues and not pair.shifts and not pair.same_verb and "finish" not in pair.new.cues:
        return True
    if pair.displaced and not pair.shifts:
        return False
    looks_back = now.tense == "past" and was.tense != "past" and (pair.same_verb or not now.verb)
    looks_back &= not (now.negated and len(pair.new.clauses) > 1)  # "it wasn't the cache, it is the pool"
    if (looks_back or "former" in pair.new.cues - pair.old.cues) and not pair.shifts:
        return True
    is_running_total = was.tense == "perfect" and now.tense != "past" and pair.recounted
    undone = "correction" in pair.shifts or (pair.displaced and now.tense != was.tense)
    return _is_event(was) and not undone and not is_running_total


def _is_event(clause: Clause) -> bool:
    """Events accumulate. A change leaves a state behind, which may change again."""
    if clause.tense == "label" or not (clause.subject or clause.verb):
        return any(t.kind in ("date", "time") for t in clause.subject or clause.tokens[:1])
    if clause.tense == "perfect" and (clause.negated or not clause.verb or clause.verb.form == "ing"):
        return False
    if clause.tense not in ("past", "perfect") or any(
        t.low == "last" and n.form for t, n in zip(clause.rest, clause.rest[1:2], strict=False)
    ):
        return False
    if clause.cues & {"cease", "start"} and clause.rest and clause.rest[0].form == "ing":
        return False
    return not (clause.cues & {"change", "now"} and any(t.low in ("to", "into") for t in clause.rest[:4]))


def _both_can_hold(pair: Comparison) -> bool:
    """Liking jazz leaves room for liking folk, and for not liking free jazz."""
    was, now = pair.was, pair.now
    if pair.displaced or (pair.shifts - {"now"} and not denies(was)):
        return False
    if denies(was) and denies(now):
        return not pair.figures and not pair.shifts - {"cease"} - ({"now"} if "cease" in was.cues else set())
    if pair.flipped:
        if (
            pair.shifts
            or not person(was.subject)
            or (was.negated and now.tense in ("past", "perfect") and not now.negated)
        ):
            return False
        same_words = stems(meaningful(now.rest)) == stems(pair.value) and opener(now) in (opener(was), "off")
        is_feeling = bool((was.cues | now.cues) & {"dislike"}) and pair.opposed
        return not (same_words and pair.same_verb) and not (
            is_feeling and stems(pair.value) <= pair.new.stems
        )
    if not pair.same_verb or pair.count != "multiple" or pair.shifts or pair.opposed:
        return False
    return not is_rival(pair)


def is_rival(pair: Comparison) -> bool:
    """Even among many values, "three cats" displaces "two cats", and one database in use another."""
    in_use = bool(pair.was.verb and pair.was.verb.lemma in ("use", "run", "require", "take"))
    if pair.only_figures_differ and any(a.kind != "address" for a, _ in pair.figures):
        amounts = any(
            a.unit or a.kind in ("money", "percent") or not a.label
            for a, _ in pair.figures
            if a.kind not in ("date", "time")
        )
        return amounts or in_use
    same_family = families(pair.lost) & families(pair.gained) - {"os", "code", "city", "region"}
    return in_use and not person(pair.was.subject) and bool(same_family)


def _is_about_someone_else(pair: Comparison) -> bool:
    was, now, old = pair.was.subject, pair.now.subject, pair.old.stems
    people = lexicon().relatives | lexicon().others
    before = stems(was) & people
    if stems(now) & people - old or (before - pair.new.stems and any(t.low in SELF for t in now)):
        return True
    if not now or person(now):
        return False
    stranger = not stems(now) & old
    theirs = (now[0].low in _THIRD_PARTIES and not before) or (
        stranger and any(t.low in ("its", "their") for t in pair.now.rest)
    )
    if theirs and any(t.low in SELF | GROUP for t in was) and not pair.displaced:
        return True
    if any(t.tag == "'s" for t in now) and now[0].low != "user" and not stems(meaningful(now[:2])) & old:
        return True
    if not stranger or now[-1].tag != "word":
        return False
    if person(was) and pair.flipped and pair.now.verb and not pair.now.passive and pair.now.rest:
        return True
    if pair.was.verb and pair.same_verb and pair.was.passive == pair.now.passive and was and not pair.is_post:
        return "correction" not in pair.shifts
    return person(was) == "I" and is_name(now[0]) and not any(t.low in SELF for t in pair.new.tokens)


def _has_another_owner(pair: Comparison) -> bool:
    """Her rent is not my rent, and a rise in Ana's salary leaves Bo's as it was."""
    if "correction" in pair.shifts or pair.displaced:
        return False
    owners = {clause.subject[0].low for clause in (pair.was, pair.now) if clause.subject}
    if owners == {"his", "her"} or (owners & {"my", "our"} and owners & (_THIRD_PARTIES - {"he", "she"})):
        return True
    before, after = (
        {owner.stem for owner, sign in pairwise(side.tokens) if sign.tag == "'s" and is_name(owner)}
        for side in (pair.old, pair.new)
    )
    return bool(pair.figures and before - pair.new.stems and after - pair.old.stems)


def _changes_another_thing(pair: Comparison) -> bool:
    """Raising the staging timeout does not undo raising the production timeout."""
    if "change" not in pair.was.cues & pair.now.cues or "correction" in pair.shifts:
        return False
    before, after = stems(direct_object(pair.was)), stems(direct_object(pair.now))
    return bool(before - pair.new.stems and after - pair.old.stems)


def _was_turned_down(pair: Comparison) -> bool:
    """If raising the limit to 60 was rejected, the limit stands."""
    now, proposed = pair.now, {figure.stem for _, figure in pair.figures}
    is_refusal = now.passive and now.verb and now.verb.lemma in ("reject", "decline", "refuse", "deny")
    return bool(is_refusal and not now.negated and proposed & stems(now.subject))


def _is_about_something_else(pair: Comparison) -> bool:
    """Tell "the read timeout" from "the write timeout", and one ticket from the next."""
    was, now = pair.was.subject, pair.now.subject
    lost = stems(t for t in pair.lost if not pair.was.counts_with(t))
    if _differ_in_one_qualifier(pair.was, pair.now):
        return True
    for shared in stems(pair.topic) & pair.new.stems:
        in_subject = shared in stems(now)
        gained = stems(t for t in pair.gained if in_subject or t.kind not in MEASURES)
        sides = _qualifiers(was, shared), _qualifiers(now if in_subject else pair.now.rest, shared)
        in_front, behind = (bool(a & lost and b & gained) for a, b in zip(*sides, strict=True))
        if in_front or (behind and (in_subject or not pair.recounted or any(map(is_name, pair.lost)))):
            return True
    if (
        {t.low for t in was} & _BOUNDS
        and {t.low for t in was} & _BOUNDS != {t.low for t in pair.new.tokens} & _BOUNDS
        and not pair.shifts
    ):
        return True
    bare = pair.same_verb and len(was) == len(now) == 1
    before, after = (
        stems(t for t in meaningful(side) if is_name(t) or (bare and t.capital)) for side in (was, now)
    )
    if before - pair.new.stems and after - pair.old.stems:
        return not (pair.is_post and share(stems(pair.value), pair.new.stems) > 0.6)
    ids = [stems(t for t in side if t.kind == "id") for side in (pair.lost, pair.gained)]
    return (
        all(ids)
        and not pair.topic
        and pair.was.tense == pair.now.tense == "past"
        and "correction" not in pair.shifts
    )


def _differ_in_one_qualifier(was: Clause, now: Clause) -> bool:
    """Even a slight word tells two things apart: the morning dose and the evening dose."""
    if len(was.subject) != len(now.subject):
        return False
    unlike = [(a, b) for a, b in zip(was.subject, now.subject, strict=True) if a.stem != b.stem]
    if len(unlike) != 1 or unlike[0][0] is was.subject[-1] or was.counts_with(unlike[0][0]):
        return False
    return all((t.tag == "word" or t.low == "back") and not t.cue and t.low != "current" for t in unlike[0])


def _qualifiers(tokens: Tokens, stem: str) -> list[set[str]]:
    """The words that qualify a noun: those before it, and those after it."""
    at = next((i for i, token in enumerate(tokens) if token.stem == stem), None)
    if at is None:
        return [set(), set()]
    found = []
    for side, joints in ((tokens[:at][::-1], {"'s"}), (tokens[at + 1 :], _JOINTS)):
        end = next((i for i, t in enumerate(side) if t.tag != "word" and t.low not in joints), len(side))
        found.append(stems(meaningful(side[:end])))
    return found


def _is_next_in_a_series(pair: Comparison) -> bool:
    """In "lesson 4" and "meeting notes 2031-03-01" the figure names the thing, and measures nothing."""
    was = pair.was
    is_pointed_at = [t.low for t in was.subject] in (["this"], ["here"])
    is_heading = not was.tense or is_pointed_at or bool(was.verb and was.verb.lemma == "note")
    if pair.shifts or not pair.only_figures_differ or not is_heading:
        return False
    numbers = {figure.stem for figure, _ in pair.figures if figure.kind in ("number", "date")}
    return any(
        figure.stem in numbers and word.tag == "word" and not _is_attribute(word, was)
        for word, figure in pairwise(was.tokens)
    )


def _is_attribute(word: Token, clause: Clause) -> bool:
    if word.low == "number":
        return any(t.low in lexicon().attributes for t in clause.subject)
    return lexicon().is_attribute(word.low)


def _is_another_attribute(pair: Comparison) -> bool:
    """Where one works is not where one lives, and when a wedding is says nothing of where."""
    was, now = pair.was, pair.now
    if was.verb and now.verb and now.verb.lemma == "turn" and now.rest and now.rest[0].kind == "number":
        return True
    if pair.shifts - {"now"} or pair.flipped or pair.opposed or not pair.same_subject:
        return False
    if was.verb and now.verb:
        before, after = matters([was.verb]), matters([now.verb])
        is_agent = bool(person(was.subject)) or all(map(is_name, pair.topic))
        return is_agent and not was.passive and bool(before and after) and not before & after
    if was.verb or now.verb or pair.shifts or pair.count == "single":
        return False
    dated = {any(f.kind in ("date", "time") for f in side.figures) for side in (pair.old, pair.new)}
    placed = any(is_name(t) and t.kind not in MEASURES for t in (*pair.lost, *pair.gained))
    return (len(dated) == 2 and placed) or was.opens_with("a", "an") != now.opens_with("a", "an")


def _is_for_another_case(pair: Comparison) -> bool:
    """ "In summer" and "in winter", or a second difference beside the value, mark two cases."""
    if pair.displaced:
        return False
    first, second = (stems(meaningful(clause.lead)) for clause in (pair.was, pair.now))
    if first and second and first != second:
        return True
    if (pair.flipped or pair.opposed) and _differ_in_setting(pair):
        return True
    if pair.shifts or pair.flipped or not pair.same_verb:
        return False
    if first - pair.new.stems or (second - pair.old.stems and pair.now.lead[0].low != "after"):
        return True
    before, after = (
        [(p.opener, *(t.stem for t in p.words)) for p in phrases(c.rest)] for c in (pair.was, pair.now)
    )
    gone, come = [p for p in before if p not in after], [p for p in after if p not in before]
    is_appointment = (not pair.was.verb or pair.was.passive) and all(
        figure.kind in ("date", "time") or (figure.kind == "number" and not figure.unit and not figure.label)
        for figure in pair.old.figures
    )
    return len(gone) > 1 and len(come) > 1 and not (is_appointment and pair.only_figures_differ)


def _differ_in_setting(pair: Comparison) -> bool:
    """What is off in tests may be on in production."""
    before, after = (
        {
            p.opener.rpartition(" ")[2]: stems(meaningful(p.words))
            for p in phrases(clause.rest)
            if not is_timing(p)
        }
        for clause in (pair.was, pair.now)
    )
    return any(
        before.get(word)
        and after.get(word)
        and not before[word] & pair.new.stems
        and not after[word] & pair.old.stems
        for word in ("in", "for", "on")
    )


_TESTS: tuple[Callable[[Comparison], bool], ...] = (
    _says_nothing_else,
    _is_of_another_time,
    _both_can_hold,
    _is_about_someone_else,
    _has_another_owner,
    _changes_another_thing,
    _was_turned_down,
    _is_about_something_else,
    _is_next_in_a_series,
    _is_another_attribute,
    _is_for_another_case,
)
