"""Two statements side by side: what is the same, and what differs."""

from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

from troth.plugin import Vocabulary
from troth_extract_rules._clauses import Clause
from troth_extract_rules._dates import HINTS
from troth_extract_rules._lexicon import lexicon
from troth_extract_rules._phrases import Phrase, cardinality, is_name, noun_kind, phrases, predicate
from troth_extract_rules._statements import SHIFTS, Figure, Statement, meaningful, person, stems
from troth_extract_rules._tokens import MEASURES, Token

_DISPLACING = frozenset(
    {"from", "instead of", "rather than", "in place of", "replace", "succeed", "overtake", "swap", "rename"}
)
_KEEPING = frozenset({"live", "keep", "store", "host", "sit", "reside", "locate"})
_NEGATIVE_PREFIXES = ("un", "in", "dis", "non-", "de")


def share(wanted: set[str], among: set[str]) -> float:
    return len(wanted & among) / len(wanted) if wanted else 0.0


def families(tokens: Iterable[Token]) -> set[str]:
    return {token.kind for token in tokens} - MEASURES - {"", "id"}


def matters(tokens: list[Token]) -> set[str]:
    """The topics that the words speak of."""
    topics, kinds = lexicon().topics, families(tokens)
    keys = (*stems(tokens), *map(lexicon().stem, kinds))
    return kinds.union(*(topics.get(key, ()) for key in keys))


def denies(clause: Clause) -> bool:
    is_back = [token.low for token in clause.rest[:2]] == ["back", "from"]
    is_over = (
        not clause.verb and clause.tense != "label" and (is_back or clause.opens_with("off", "over", "out"))
    )
    is_gone = bool(clause.verb and clause.verb.low == "gone" and not clause.rest)
    return (clause.negated or is_over or is_gone) != bool(clause.cues & {"cease", "dislike"})


def is_timing(phrase: Phrase) -> bool:
    return any(token.kind in ("date", "time") or token.low in HINTS for token in phrase.words)


def opener(clause: Clause) -> str:
    return next((phrase.opener for phrase in phrases(clause.rest)), "")


def direct_object(clause: Clause) -> list[Token]:
    return [t for phrase in phrases(clause.rest)[:1] if not phrase.opener for t in meaningful(phrase.words)]


class Comparison:
    def __init__(self, old: Statement, new: Statement, vocabulary: Vocabulary) -> None:
        self.old, self.new, self._vocabulary = old, new, vocabulary
        self.was = was = old.clauses[0]
        self.now = now = max(new.clauses, key=self._closeness)
        """The clause of the newer remark that has most in common with the older statement."""
        self.topic, self.value = meaningful(was.subject), meaningful(was.rest)
        self.lost = [token for token in old.words if token.stem not in new.stems]
        self.gained = [token for token in new.words if token.stem not in old.stems]
        self.shifts = new.cues & SHIFTS
        self.same_verb = (was.verb and was.verb.stem) == (now.verb and now.verb.stem)
        self.flipped = denies(was) != denies(now) or self._is_settled()

    def _is_settled(self) -> bool:
        """Whether the fault that the older tells of is fixed, or what was under way is finished."""
        was, now = self.was, self.now
        if not now.verb or now.negated or was.negated or "finish" not in now.cues or was.tense == "past":
            return False
        said = [token for token in self.old.words if token is not was.verb]
        if now.verb.lemma in ("fix", "resolve", "repair"):
            faults = [token for token in self.old.words if "fault" in matters([token])]
            return bool(faults) and share(stems(said) - stems(faults), self.new.stems) > 0.7
        is_under_way = was.verb.form == "ing" if was.verb else was.opens_with("on")
        return (
            now.verb.lemma in ("finish", "complete")
            and is_under_way
            and stems(said) <= self.new.stems - {now.verb.stem} <= self.old.stems
        )

    def _closeness(self, clause: Clause) -> tuple[int, bool]:
        return len(stems(clause.tokens) & self.old.stems), bool(clause.cues & SHIFTS)

    @cached_property
    def about(self) -> float:
        """How much of the older subject the newer remark speaks of."""
        if self.topic:
            return share(stems(self.topic), self.new.stems)
        return float(all(person(clause.subject) or not clause.subject for clause in (self.was, self.now)))

    @cached_property
    def same_subject(self) -> bool:
        return self.about == 1 and stems(self.topic) == stems(meaningful(self.now.subject))

    @cached_property
    def same_frame(self) -> bool:
        """Whether the two differ in their values alone."""
        same = self.same_verb and self.same_subject and opener(self.was) == opener(self.now)
        return same and not self.flipped and bool(self.lost)

    @cached_property
    def old_matters(self) -> set[str]:
        """The older statement's topics, by its verb too, however slight that is."""
        return matters([*self.old.words, *filter(None, [self.was.verb])])

    @cached_property
    def is_post(self) -> bool:
        """Whether the older statement gives a post, as "Ana runs support" does, which another can take."""
        return "leader" in self.old_matters or (not self.was.verb and self.was.opens_with("the", "our", "my"))

    @cached_property
    def displaced(self) -> bool:
        """Whether the newer names the older value as the one that goes: "from X", "replaced X", ", not X"."""
        said = stems(self.value) | stems(
            t for t in self.topic if is_name(t) and (self.is_post or self.same_verb)
        )
        subject = stems(meaningful(self.now.subject))
        if (
            self.now.passive
            and self.now.verb
            and self.now.verb.lemma in _DISPLACING
            and subject
            and subject <= said
        ):
            return self.now.verb.lemma != "rename" or "name" in self.old_matters
        tokens = [t for t in self.new.tokens if t.tag not in ("det", "poss") and t.low != "old"]
        for i, (sign, word) in enumerate(pairwise(tokens)):
            if word.stem in said:
                if sign.low == "not" and not self.was.negated and (i == 0 or tokens[i - 1].low == ","):
                    return True
                if sign.lemma == "rename" and "name" not in self.old_matters:
                    continue
                if (
                    self.shifts
                    and sign.lemma in _DISPLACING
                    and not (sign.low == "from" and self.was.opens_with("from"))
                ):
                    return True
        return False

    @cached_property
    def is_relocated(self) -> bool:
        """Whether the older says where a thing is kept, and the newer puts that same thing elsewhere."""
        was, now = self.was, self.now
        places = (p for p in phrases(was.rest) if p.opener in ("in", "on", "at") and not is_timing(p))
        if not self.shifts or not any(places) or any(t.kind in MEASURES for t in self.gained):
            return False
        if now.verb and now.verb.lemma in ("move", "migrate") and not opener(now):
            moved = stems(direct_object(now))
            return bool(moved) and moved <= self.old.stems and any(t.low == "to" for t in now.rest)
        verbs = {clause.verb.lemma for clause in (was, now) if clause.verb}
        return (
            bool(self.topic and verbs)
            and verbs <= _KEEPING
            and self.same_subject
            and opener(was) == opener(now)
        )

    @cached_property
    def opposed(self) -> bool:
        before, after = _polar([self.was]), _polar(self.new.clauses)
        before, after = before - after, after - before
        crossed = any(
            (before & a and after & b) or (before & b and after & a) for a, b in lexicon().opposites
        )
        prefixed = any(
            prefix + stem in other
            for own, other in ((before, after), (after, before))
            for stem in own
            for prefix in _NEGATIVE_PREFIXES
            if len(stem) > 3
        )
        return (crossed or prefixed) and self.was.negated == self.now.negated

    @cached_property
    def figures(self) -> list[tuple[Figure, Figure]]:
        """Each figure that is gone, with each new one of its kind."""
        naming = stems(t for t in self.topic if not self.was.counts_with(t))
        before = [f for f in self.old.figures if f.stem not in self.new.stems and f.stem not in naming]
        after = [f for f in self.new.figures if f.stem not in self.old.stems]
        return [(a, b) for a in before for b in after if a.is_like(b)]

    @cached_property
    def recounted(self) -> bool:
        """Whether a figure has given way to another for the same thing."""
        return any(a.measures_as(b, self.old.stems, self.new.stems) for a, b in self.figures)

    @cached_property
    def only_figures_differ(self) -> bool:
        units = {figure.unit for pair in self.figures for figure in pair}
        return self.recounted and all(t.kind in MEASURES or t.stem in units for t in self.lost)

    @cached_property
    def differs_in_form(self) -> bool:
        """Whether more differs than one value for another of its kind: a phrase is added, or a unit."""
        shapes = [
            [p.opener for p in phrases(c.rest) if p.is_prepositional and not is_timing(p)][bool(opener(c)) :]
            for c in (self.was, self.now)
        ]
        if self.same_verb and (shapes[0] != shapes[1] or bool(self.was.lead) != bool(self.now.lead)):
            return True
        if self.figures:
            counted = self.old.stems & self.new.stems | {""}
            return all(
                bool(a.unit) != bool(b.unit) and (a.unit or b.unit) not in counted for a, b in self.figures
            )
        if families(self.lost) and not families(self.gained) and self.count != "single":
            return not any(map(is_name, self.gained))
        return any(t.kind in MEASURES for t in self.gained) and any(t.low in HINTS for t in self.was.rest)

    @cached_property
    def count(self) -> str | None:
        """`single` or `multiple`, where it is known how many values the older statement can have."""
        was, parts = self.was, phrases(self.was.rest)
        if was.verb:
            first = opener(was)
            known = self._vocabulary.kind(predicate(was, first)) or cardinality(was.verb.lemma, first)
            if known == "single" and was.verb.lemma in ("work", "live") and not any(map(is_name, self.value)):
                return known if self.topic or first == "as" else "multiple"
            takes_object = bool(parts) and not first and not was.passive and not self.only_figures_differ
            return known or ("multiple" if takes_object else None)
        if len(parts) > 1 and not parts[0].opener and (known := cardinality(parts[0].words[-1].low, "")):
            return known
        if len(was.rest) > 2 and was.rest[1].low == "of" and (known := cardinality(was.rest[0].low, "")):
            return known
        if was.opens_with("a") and len(was.rest) > 2 and (known := cardinality(was.rest[1].low, "")):
            return known
        if was.subject and was.subject[0].low == "one":
            return "multiple"
        noun = next((phrase.words for phrase in phrases(was.subject)), [])
        while len(noun) > 1 and noun[0].tag != "word":
            noun = noun[1:]
        return noun_kind(noun, self._vocabulary) if noun else None


def _polar(clauses: list[Clause]) -> set[str]:
    """The words that may have an opposite, with the "on" of "is on" and "turned it on" but of no phrase."""
    found = set()
    for clause in clauses:
        found |= {token.stem for token in clause.tokens if token.tag == "word"}
        for token, after in pairwise([*clause.rest, None]):
            if token and token.tag == "prep" and (after is None or after.tag == "prep" or token.low == "off"):
                found.add(token.stem)
    return found
