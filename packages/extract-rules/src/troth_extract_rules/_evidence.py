"""What speaks for or against an update that nothing rules out."""

from functools import cached_property

from troth_extract_rules._comparison import (
    Comparison,
    direct_object,
    families,
    is_timing,
    matters,
    opener,
    share,
)
from troth_extract_rules._doubts import is_in_doubt
from troth_extract_rules._lexicon import lexicon
from troth_extract_rules._objections import is_rival
from troth_extract_rules._phrases import GROUP, SELF, is_name, phrases
from troth_extract_rules._statements import meaningful, person, stems
from troth_extract_rules._tokens import MEASURES

_CUES = ("now", "correction", "instead", "change", "cease", "finish", "start", "new")
_CAREER_MOVES = frozenset({"retire", "leave", "quit", "resign", "step", "divorce"})
"""What a person does, and goes on being much else."""


class Evidence:
    def __init__(self, pair: Comparison) -> None:
        self.pair, was, now = pair, pair.was, pair.now
        topic, subject = stems(pair.topic), stems(meaningful(now.subject))
        self.lost = [t for t in pair.lost if t.stem not in topic]
        self.gained = [t for t in pair.gained if t.stem not in subject or not topic & subject]
        self.verb_kept = bool(was.verb and was.verb.stem in pair.new.stems)
        self.family = bool(families(self.lost) & families(pair.gained))
        self.name = any(map(is_name, self.lost)) and any(map(is_name, pair.gained))
        spoken_of = [t for t in pair.old.words if t.stem not in topic & subject or t is pair.topic[-1]]
        self.matter = matters([t for t in pair.new.words if t.stem not in topic])
        self.akin = bool(matters(spoken_of) & self.matter) or pair.is_relocated
        said = stems(pair.value) or ({was.verb.stem} if was.verb else set())
        self.denied = pair.flipped * share(said, pair.new.stems)
        timeless = (p.words for p in phrases(now.rest) if not is_timing(p))
        self.extra = {
            t.stem for words in timeless for t in meaningful(words) if t.form != "past"
        } - pair.old.stems
        self.over = (
            pair.flipped
            and not now.negated
            and "dislike" not in now.cues
            and bool(subject)
            and subject <= pair.old.stems
            and not self.extra
        )
        if now.verb and now.verb.lemma in _CAREER_MOVES and not now.passive:
            self.over &= pair.is_post or not matters(pair.old.words).isdisjoint(("job", "team", "customer"))
        self.many = (
            pair.count == "multiple" and not pair.flipped and not pair.displaced and not is_rival(pair)
        )
        is_sort = was.opens_with("a", "an") or now.opens_with("a", "an")
        is_defined = (
            bool(was.subject) and was.subject[0].low == "the" and any(t.low == "of" for t in was.subject)
        )
        is_quality = (
            pair.count != "single" and not is_defined and not any(t.kind or is_name(t) for t in pair.value)
        )
        is_choice = any(t.low in lexicon().choices for t in was.subject[-1:])
        self.describes = not was.verb and was.tense != "label" and (is_sort or is_quality) and not is_choice
        unnamed = any(
            t.tag in ("pron", "det") and t.low not in {*SELF, *GROUP, "there"} for t in was.subject[-1:]
        )
        self.vague = unnamed or (bool(pair.value) and stems(pair.value) <= lexicon().vague)

    @cached_property
    def grounds(self) -> str | None:
        """What would make this an update, in words for the audit trail. None if nothing would."""
        pair = self.pair
        related = pair.about > 0 or bool(pair.old.stems & pair.new.stems) or self.akin or self.family
        tests = {
            "the old value is named as gone": pair.displaced,
            "a correction": "correction" in pair.shifts
            and (related or pair.recounted or (self.name and not meaningful(pair.now.subject))),
            "a denial": self.denied >= 0.5,
            "its subject has ended": self.over,
            "the opposite": pair.opposed and related,
            "another figure": pair.recounted and related and not self._is_another_measure(),
            "same words, another value": pair.same_frame,
            "a change": bool(pair.shifts) and related and not self._is_another_matter(),
            "news on the same matter": not pair.shifts and self._is_news() and not self._is_another_matter(),
        }
        return next((name for name, holds in tests.items() if holds), None)

    def _is_another_measure(self) -> bool:
        """What a class costs is not when it starts."""
        pair = self.pair
        other_verb = bool(pair.was.verb and pair.now.verb) and not self.verb_kept and not pair.shifts
        return other_verb and not any(a.unit == b.unit and a.kind == b.kind for a, b in pair.figures)

    def _is_news(self) -> bool:
        """Without a word of change, the newer must be about the same subject and the same matter."""
        pair, now = self.pair, self.pair.now
        subject = stems(meaningful(now.subject))
        if subject and not subject & stems(pair.topic) and not (pair.is_post and self.akin):
            return False
        begun_or_done = not pair.new.cues.isdisjoint(("finish", "start", "new"))
        happened = begun_or_done or (now.tense in ("past", "perfect") and not now.passive)
        if not pair.topic:
            return bool(pair.value) and ((self.akin and happened) or (self.family and pair.about > 0))
        if self.akin or self.family or self.denied:
            return happened or (pair.about >= 0.5 and now.tense != "past")
        return pair.about >= 0.5 and (happened or (self.verb_kept and pair.same_verb))

    @property
    def is_firm(self) -> bool:
        """Whether the grounds are of a kind that may hide a memory, if the scorer is sure too."""
        pair, was = self.pair, self.pair.was
        if self.vague or (self.many and pair.same_verb and pair.shifts <= {"now"}):
            return False
        if pair.displaced:
            return True
        if is_in_doubt(pair):
            return False
        if pair.shifts or pair.new.cues & {"finish", "start", "new"}:
            return self._has_same_attribute()
        if pair.flipped:
            return (self.denied == 1 and pair.about > 0) or self.over
        if pair.opposed:
            return pair.about > 0
        if pair.differs_in_form or (not was.subject and not was.verb):
            return False
        if person(was.subject) and not (
            pair.same_verb and (pair.only_figures_differ or self.name or self.family)
        ):
            return False
        if was.verb and pair.count != "single" and any(a.kind == "address" for a, _ in pair.figures):
            return False
        if pair.recounted:
            same_shape = pair.same_verb and opener(was) == opener(pair.now)
            return same_shape or self.akin or bool(pair.figures[0][0].unit) or not pair.same_subject
        is_equation = not was.verb and bool(was.tense) and not self.many
        is_one = pair.count == "single" or is_equation
        return (
            pair.same_frame
            and is_one
            and (
                not self.describes
                or (self.family and (pair.count == "single" or not was.opens_with("a", "an")))
            )
        )

    def _has_same_attribute(self) -> bool:
        """A sign of change says that something is different, and more is needed to tell what."""
        pair = self.pair
        if pair.opposed or self.denied or self.over:
            return True
        if self._names_another_attribute():
            return False
        if (
            pair.recounted
            or self.family
            or self.akin
            or self.verb_kept
            or (pair.same_verb and not self.describes)
        ):
            return True
        if (
            pair.same_subject
            and opener(pair.was) == opener(pair.now) != ""
            and (self.name or not pair.now.verb)
        ):
            return True
        is_bare = not self.matter and bool(pair.shifts & {"change", "instead"}) and not pair.was.verb
        return "correction" in pair.shifts or (is_bare and self.name and not pair.was.opens_with("a", "an"))

    def _names_another_attribute(self) -> bool:
        """As "changed the car insurance" and "the car insurance is now" do, after a note on the car."""
        pair, now = self.pair, self.pair.now
        nouns = [meaningful(now.subject)]
        if "change" in now.cues and not now.passive:
            nouns.append(direct_object(now))
        heads = [
            noun[-1]
            for noun in nouns
            if len(noun) > 1 and noun[-1] in pair.gained and not noun[-1].kind and not is_name(noun[-1])
        ]
        same_unit = any(a.unit == b.unit != "" or a.kind == b.kind != "number" for a, b in pair.figures)
        return bool(heads) and not same_unit and not matters(heads) & matters(pair.old.words)

    def _is_another_matter(self) -> bool:
        pair = self.pair
        if (
            self.akin
            or self.family
            or self.verb_kept
            or pair.flipped
            or "correction" in pair.shifts
            or pair.recounted
        ):
            return False
        is_new_deed = (
            pair.shifts == {"now"}
            and bool(pair.now.verb)
            and not pair.now.passive
            and bool(pair.now.rest)
            and not opener(pair.now)
        )
        return is_new_deed or bool(self.matter and matters(self.lost)) or self._names_another_attribute()

    def features(self) -> dict[str, float]:
        """What the scorer weighs. Each feature has a second weight for texts with a sign of change."""
        found = {name: float(value) for name, value in (self._sameness() | self._change()).items() if value}
        return found | {f"{name}, cued": value for name, value in found.items() if self.pair.shifts}

    def _sameness(self) -> dict[str, float]:
        pair, was, now = self.pair, self.pair.was, self.pair.now
        topic, subject = stems(pair.topic), stems(meaningful(now.subject))
        words, frame, one = lexicon(), pair.same_frame, pair.count == "single"
        definite = was.tense == "label" or any(
            t.low in ("the", "our", "my") or t.tag == "'s" for t in was.subject
        )
        return {
            "same subject": pair.about,
            "same named subject": pair.about * bool(topic),
            "subject lost": bool(topic) and not pair.about,
            "stranger as subject": bool(subject) and not subject & pair.old.stems,
            "subject narrowed": bool(subject & topic) and bool(subject - pair.old.stems),
            "speaker as subject": bool(person(was.subject)),
            "words in common": share(pair.old.stems, pair.new.stems),
            "nothing in common": not pair.old.stems & pair.new.stems,
            "value kept": share(stems(pair.value), pair.new.stems),
            "same verb": self.verb_kept,
            "other verb": bool(was.verb and now.verb) and not self.verb_kept and pair.shifts <= {"now"},
            "same preposition": bool(opener(was)) and opener(was) in {p.opener for p in phrases(now.rest)},
            "other shape": not was.verb and not now.verb and opener(was) != opener(now),
            "same frame": frame,
            "same frame, one value": frame and one,
            "same frame, said to change": frame and bool(pair.shifts - {"now"}),
            "same frame, a name": frame and self.name,
            "same frame, definite": frame and definite and not self.many,
            "a description": self.describes,
            "one value": one,
            "many values": self.many,
            "many values, same verb": self.many and pair.same_verb,
            "same matter": self.akin,
            "other matter": bool(self.matter) and not self.akin and not self.verb_kept and not pair.recounted,
            "both of known matters": bool(matters(self.lost)) and bool(self.matter) and not self.akin,
            "another attribute": not self.akin
            and any(t.low in words.nouns or t.low in words.attributes for t in pair.gained),
            "new qualifier": bool(meaningful(now.lead)) and not was.lead,
            "vague": self.vague,
            "wordy": min(len(pair.gained), 10) / 10,
        }

    def _change(self) -> dict[str, float]:
        pair = self.pair
        figure_on = [any(t.kind in MEASURES for t in side) for side in (self.lost, pair.gained)]
        return {
            "another figure": pair.recounted,
            "another figure, same thing": pair.recounted and bool(pair.old.stems & pair.new.stems),
            "only figures differ": pair.only_figures_differ,
            "another unit": bool(pair.figures) and not pair.recounted,
            "figure on one side": any(figure_on) and not pair.figures,
            "another of a family": self.family,
            "other family": not self.family
            and not self.akin
            and bool(families(self.lost) and families(pair.gained)),
            "another name": self.name,
            "a name and no more": self.name and all(is_name(t) or t.form for t in pair.gained),
            "opposite": pair.opposed,
            "opposite, same subject": pair.opposed * pair.about,
            "denied": self.denied,
            "denied, same subject": self.denied * pair.about,
            "denied in part": pair.flipped and bool(self.extra),
            "something else denied": pair.flipped
            and not self.denied
            and not pair.opposed
            and bool(self.extra),
            "subject ended": self.over,
            "displaced": pair.displaced,
            "an event": pair.now.tense == "past" and not pair.shifts,
            "cue": bool(pair.shifts),
            **{f"cue: {cue}": cue in pair.new.cues for cue in _CUES},
        }
