"""Claims from clauses. A claim is `single`, and so can end another, only where that is plain."""

from collections.abc import Iterable, Iterator

from attrs import evolve

from troth import Claim, ClaimKind
from troth.plugin import Utterance, Vocabulary
from troth_extract_rules._clauses import Clause
from troth_extract_rules._dates import HINTS, Dated, find_date
from troth_extract_rules._lexicon import lexicon, third_person
from troth_extract_rules._phrases import (
    GROUP,
    SELF,
    Phrase,
    cardinality,
    content,
    is_name,
    is_specific,
    noun_kind,
    phrases,
    predicate,
)
from troth_extract_rules._tokens import MEASURES, Token, Tokens

SINGLE, MULTIPLE, EVENT = ClaimKind.SINGLE, ClaimKind.MULTIPLE, ClaimKind.EVENT
LONGEST_PHRASE = 12
RULES = frozenset({"verb", "moved", "joined", "attribute", "role", "relation", "age"})
"""The rules that can find a single claim."""

_PLACES = ("home", "employer", "location", "headquarters")
_LISTING = ("and", ",", ", and", "or", ", or")


class Claims:
    """The claims of one text."""

    def __init__(self, utterance: Utterance, vocabulary: Vocabulary, *, alone: bool) -> None:
        """`alone` says that the text is one clause, so that "the port" cannot lean on a neighbour."""
        self._text, self._said_at, self._speaker = utterance.text, utterance.said_at, utterance.speaker
        self._vocabulary, self._alone = vocabulary, alone
        self._last_named: str | None = None

    def of(self, clause: Clause) -> Iterator[Claim]:
        if not clause.tense or not clause.rest or not clause.asserted or "former" in clause.cues:
            return
        if len(clause.subject) > LONGEST_PHRASE or not (subject := self._subject(clause)):
            return
        if clause.verb is None:
            yield from self._equation(clause, subject) if clause.tense != "past" else ()
            return
        dated = self._date(clause)
        rest = [t for t in clause.rest if not dated or not dated.start <= t.start < dated.end]
        if parts := phrases(rest):
            for claim in self._action(clause, subject, parts):
                yield self._in_time(claim, clause, dated)
        elif dated and clause.tense == "present":
            yield from self._state(clause, subject, phrases(clause.rest))

    # Names

    def _words(self, tokens: Tokens) -> str:
        return self._text[tokens[0].start : tokens[-1].end].strip("`")

    def _subject(self, clause: Clause) -> str | None:
        tokens = clause.subject
        if not tokens:
            said_of_self = clause.verb is None or clause.verb.form not in ("base", "ing")
            return "I" if said_of_self and clause.tense != "label" and clause.span[0] == 0 else None
        if len(tokens) == 1 and tokens[0].low in ("he", "she"):
            return self._last_named
        name = self._name(tokens)
        if name not in ("I", None):
            self._last_named = name if is_name(tokens[-1]) or tokens[-1].stem in lexicon().relatives else None
        return name

    def _name(self, tokens: Tokens) -> str | None:
        """Who or what the words stand for, whoever reads them. None for "it", "a friend" and the like."""
        if len(tokens) > 1 and tokens[0].low == "the" and tokens[1].low == "user":
            tokens = tokens[1:]
        first, last = tokens[0], tokens[-1]
        group = f"{self._speaker} and others" if self._speaker else "we"
        if len(tokens) == 1 and first.low in SELF | GROUP:
            return "I" if first.low in SELF else group
        if last.tag != "word" or any(t.tag == "pron" for t in tokens):
            return None
        if first.low in ("my", "our") or (first.low == "user" and tokens[1].tag == "'s"):
            owned = tokens[2:] if first.low == "user" else tokens[1:]
            if len(owned) > 1 and self._is_person(owned[0]) and all(map(is_name, owned[1:])):
                return self._words(owned[1:])
            owner = group if first.low == "our" else self._speaker or "user"
            return None if last.stem in lexicon().others else f"{owner}'s {self._words(owned)}"
        if first.tag != "word" and first.low != "the" and not (len(tokens) > 1 and is_name(last)):
            return None
        return self._words(tokens) if self._alone or any(map(is_name, tokens)) else None

    @staticmethod
    def _is_person(token: Token) -> bool:
        return token.stem in lexicon().relatives or token.stem in lexicon().others

    def _value(self, words: Tokens) -> str | None:
        if len(words) > 3 and words[1].low in lexicon().sorts and words[2].low == "of":
            words = words[3:]
        vague = lexicon().vague
        if len(words) > LONGEST_PHRASE or any(t.tag in ("pron", "wh", "be") for t in words):
            return None
        if words[0].low in ("this", "that", "these", "those", "your", "how"):
            return None
        return self._words(words) if any(t.capital or t.stem not in vague for t in content(words)) else None

    # Time

    def _date(self, clause: Clause) -> Dated | None:
        if any(t.kind in ("date", "number") or t.low in HINTS for t in clause.tokens):
            return find_date(self._text, clause.span, self._said_at, past=clause.tense != "present")
        return None

    def _in_time(self, claim: Claim, clause: Clause, dated: Dated | None) -> Claim:
        if not dated or not claim.span:
            return claim
        if claim.span[1] + 2 >= dated.start:
            claim = evolve(claim, span=(claim.span[0], max(claim.span[1], dated.end)))
        if dated.preposition == "until":
            return evolve(claim, valid_to=dated.when) if dated.when > self._said_at else claim
        if clause.tense != "present" or dated.preposition in (
            "since",
            "from",
            "as of",
            "starting",
            "effective",
        ):
            begins = claim.kind is EVENT or dated.when != self._said_at
            return evolve(claim, valid_from=dated.when) if begins else claim
        # "I work at Acme on Monday" says when, as "at weekends" would.
        return evolve(claim, attribute=f"{claim.attribute} {self._text[dated.start : dated.end]}")

    # Clauses with a verb

    def _action(self, clause: Clause, subject: str, parts: list[Phrase]) -> Iterable[Claim]:
        assert clause.verb is not None
        by_opener = {part.opener: part for part in reversed(parts)}
        lemma, first = clause.verb.lemma, parts[0]
        if "cease" in clause.cues and not clause.negated and not clause.passive:
            return self._ceased(clause, subject, parts)
        if (
            "change" in clause.cues
            and "to" in by_opener
            and first.opener in ("to", "from", "back to", "over to")
        ):
            return self._moved(clause, subject, by_opener["to"], by_opener.get("from"))
        if (
            lemma == "join"
            and clause.tense != "present"
            and not first.opener
            and self._is_employer(first.words)
        ):
            return self._one(clause, subject, "employer", [first], SINGLE, "joined")
        if lemma == "know" and clause.passive and first.opener == "as" and "also" in clause.cues:
            return self._listed(clause, subject, "alias", parts, "alias") if is_specific(first.words) else ()
        lasting = clause.tense == "perfect" and (clause.verb.form == "ing" or lemma in ("live", "work"))
        if clause.tense == "present" or (lasting and clause.verb.low != "worked"):
            return self._state(evolve(clause, tense="present"), subject, parts)
        if self._vocabulary.kind(attribute := predicate(clause, first.opener)) is SINGLE:
            return self._one(clause, subject, attribute, parts, SINGLE, "verb")
        return self._event(clause, subject, parts)

    def _state(self, clause: Clause, subject: str, parts: list[Phrase]) -> Iterable[Claim]:
        assert clause.verb is not None
        first = parts[0]
        if "dislike" in clause.cues:
            return self._listed(evolve(clause, negated=not clause.negated), subject, "likes", parts, "habit")
        if (
            first.opener == "to"
            and first.words[0].form == "base"
            and clause.verb.lemma not in ("like", "love")
        ):
            return ()
        attribute = predicate(clause, first.opener)
        kind = self._vocabulary.kind(attribute)
        if kind is SINGLE:
            is_place = self._vocabulary.canonical(attribute) in _PLACES
            passing = clause.verb.form == "ing" and attribute == "works for"
            if passing or (is_place and not self._is_place(clause, first.words)):
                return self._listed(clause, subject, attribute, parts, "verb")
            return self._one(clause, subject, attribute, parts, SINGLE, "verb")
        if kind or cardinality(clause.verb.lemma, first.opener) or is_specific(first.words):
            return self._listed(clause, subject, attribute, parts, "habit" if subject == "I" else "verb")
        return ()

    @staticmethod
    def _is_place(clause: Clause, words: Tokens) -> bool:
        """A name, or a bare word from someone who writes no capitals. "A small town" is neither."""
        if any(t.kind in MEASURES for t in words) and not any(map(is_name, words)):
            return False
        if words[0].low in ("a", "an") or words[0].tag == "poss":
            return False
        bare = not clause.tokens[0].capital and all(t.tag == "word" and not t.english for t in words)
        return bare or is_name(words[-1])

    @staticmethod
    def _is_employer(words: Tokens) -> bool:
        clubs = lexicon().clubs
        return all(
            is_name(t) and t.low not in clubs and t.kind not in ("network", "chat") for t in content(words)
        ) and is_name(words[0])

    def _moved(self, clause: Clause, subject: str, to: Phrase, origin: Phrase | None) -> Iterator[Claim]:
        assert clause.verb is not None
        who, lemma = clause.subject, clause.verb.lemma
        is_person = (
            subject == "I"
            or not who
            or is_name(who[-1])
            and who[0].low != "the"
            or self._is_person(who[-1])
            or who[0].low in ("he", "she")
        )
        somewhere = all(t.kind in ("", "region", "city") for t in to.words) and self._is_place(
            clause, to.words
        )
        parts = phrases([t for t in clause.rest if t.start >= to.words[0].start])
        if lemma in ("move", "relocate", "emigrate") and is_person and somewhere and not clause.passive:
            yield from self._one(clause, subject, "home", [to], SINGLE, "moved")
        elif (
            lemma in ("switch", "migrate", "move", "change")
            and origin
            and not is_specific([t for t in to.words if t.kind in MEASURES])
        ):
            for claim in self._one(clause, subject, "uses", [to], MULTIPLE, "switched"):
                yield claim
                if len(parts) == 1 and (old := self._value(origin.words)):
                    yield evolve(claim, value=old, negated=True)

    def _ceased(self, clause: Clause, subject: str, parts: list[Phrase]) -> Iterable[Claim]:
        """ "Stopped using Vim" denies "uses Vim", and "left Acme" denies "works at Acme"."""
        assert clause.verb is not None
        first, denial = parts[0], evolve(clause, negated=True)
        doing = first.words[0]
        if doing.form == "ing" and first.opener in ("", "up"):
            if objects := phrases(
                [t for t in clause.rest if doing.end <= t.start <= parts[-1].words[-1].start]
            ):
                attribute = f"{third_person(doing.lemma)} {objects[0].opener}".strip()
                return self._listed(denial, subject, attribute, objects, "stopped")
        elif (
            clause.verb.lemma in ("leave", "quit", "resign")
            and first.opener in ("", "from")
            and self._is_employer(first.words)
        ):
            return self._one(denial, subject, "employer", [first], MULTIPLE, "left")
        return self._event(clause, subject, parts)

    def _event(self, clause: Clause, subject: str, parts: list[Phrase]) -> Iterator[Claim]:
        first = parts[0]
        if clause.negated or not (value := self._value(first.words)):
            return
        if not any(is_specific(part.words) for part in parts) and not (self._alone or self._date(clause)):
            return
        legs = (p for p in parts[1:] if p.opener.isalpha() and p.opener not in _LISTING)
        roles = {
            p.opener: name for p in legs if any(map(is_name, p.words)) and (name := self._value(p.words))
        }
        yield Claim(
            subject,
            predicate(clause, first.opener),
            value,
            EVENT,
            span=clause.span,
            roles=roles,
            rule="event",
        )

    # Clauses that say what something is

    def _equation(self, clause: Clause, subject: str) -> Iterable[Claim]:
        parts = phrases(clause.rest)
        if not parts or parts[0].opener:
            return ()
        value, who = parts[0].words, clause.subject
        is_age = value[0].kind == "number" and (
            value[-1].low == "old" or (len(value) == 1 and (subject == "I" or self._is_person(who[-1])))
        )
        if is_age and len(parts) == 1:
            return self._one(
                clause,
                subject,
                "age",
                [Phrase("", value if value[1:2] and value[1].low != "years" else value[:1])],
                SINGLE,
                "age",
                end=value[-1].end,
            )
        words = [t for t in value if t.low not in ("a", "an")]
        if clause.tense != "label" and not is_specific(words[:1]):
            related = self._relation(clause, subject, parts)
            if related is not None:
                return related
        if who and subject != "I" and (slot := self._slot(who)):
            owner, attribute = slot
            if kind := self._kind(clause, attribute, value):
                family = value[-1].kind if value[-1].kind not in (*MEASURES, "id") else ""
                apart = family and not value[-1].capital and not self._is_single(attribute)
                name = " ".join([*(t.text for t in attribute), *([family] if apart else [])])
                if kind is MULTIPLE:
                    return self._listed(clause, owner, name, parts, "attribute")
                return self._one(clause, owner, name, parts, kind, "attribute")
        if value[0].low in ("a", "an") and len(value) > 1 and clause.tense != "label":
            return self._listed(clause, subject, "is a", [Phrase("", words)], "sort")
        return ()

    def _relation(self, clause: Clause, subject: str, parts: list[Phrase]) -> Iterable[Claim] | None:
        """ "Allergic to nuts", "a citizen of Peru", and "our CFO" said of a name."""
        value, who = parts[0].words, clause.subject
        if (
            who
            and all(map(is_name, who))
            and (value[0].low in ("my", "our", "the") or any(t.tag == "'s" for t in value))
        ):
            slot = (
                self._slot(value)
                if len(parts) == 1 and (value[0].low != "the" or is_name(value[-1]))
                else None
            )
            if slot and slot[1]:
                kind = SINGLE if self._is_single(slot[1]) else MULTIPLE
                name = " ".join(t.text for t in slot[1])
                return self._one(
                    clause, slot[0], name, [Phrase("", list(who))], kind, "role", end=value[-1].end
                )
        words = value[value[0].low in ("a", "an") :]
        if len(words) > 2 and words[1].low == "of" and value[0].low != "the":
            parts, words = [Phrase("of", words[2:]), *parts[1:]], words[:1]
        else:
            parts = parts[1:]
        if (
            len(words) != 1
            or words[0].kind
            or words[0].stem in lexicon().vague
            or not parts
            or not parts[0].opener.isalpha()
            or parts[0].opener in _LISTING
        ):
            return None
        attribute = f"{words[0].low} {parts[0].opener}"
        if self._vocabulary.kind(attribute) is SINGLE:
            return self._one(clause, subject, attribute, parts, SINGLE, "relation")
        return self._listed(clause, subject, attribute, parts, "relation")

    def _slot(self, tokens: Tokens) -> tuple[str, Tokens] | None:
        """The owner and the attribute in "Dana's desk", "my desk", "the capital of Peru" or "staging db"."""
        owner, attribute = _split(tokens)
        if not owner or not attribute or attribute[0].tag != "word":
            return None
        name = self._name(
            [owner[0]._replace(low={"my": "i", "our": "we"}[owner[0].low])]
            if len(owner) == 1 and owner[0].low in ("my", "our")
            else owner
        )
        return (name, attribute) if name else None

    def _is_single(self, attribute: Tokens) -> bool:
        return noun_kind(attribute, self._vocabulary) == "single"

    def _kind(self, clause: Clause, attribute: Tokens, value: Tokens) -> ClaimKind | None:
        listed = noun_kind(attribute, self._vocabulary)
        name = " ".join(t.low for t in attribute)
        plural = any(t.low == "are" for t in clause.tokens) and not any(t.kind in MEASURES for t in value)
        if listed == "multiple" or plural or name in ("favorite", "favourite"):
            return (
                MULTIPLE
                if is_specific(value)
                or clause.tense != "label"
                and value[0].low not in ("a", "an")
                and not self._is_person(attribute[-1])
                else None
            )
        chosen = self._vocabulary.kind(name) and self._vocabulary.canonical(name) not in lexicon().attributes
        if chosen or (
            listed and (clause.tense == "label" or attribute[0].low.startswith(("favo", "prefer")))
        ):
            return SINGLE
        if value[0].low in ("a", "an") or (
            self._is_person(attribute[-1]) and value[-1].low.endswith(("ian", "ish", "ese", "can"))
        ):
            return None
        return (
            SINGLE
            if is_specific(content(value)[:1]) or (value[0].capital) or (len(value) == 1 and value[0].kind)
            else None
        )

    # Making claims

    def _one(
        self,
        clause: Clause,
        subject: str,
        attribute: str,
        parts: list[Phrase],
        kind: ClaimKind,
        rule: str,
        *,
        end: int = 0,
    ) -> Iterator[Claim]:
        """One value. Words that narrow a single value ("at weekends") go into the attribute."""
        words, more = parts[0].words, parts[1:]
        while (
            more
            and more[0].opener in (",", "to", "per")
            and is_specific(more[0].words[:1]) | (more[0].opener == "per")
        ):
            words, more = [*words, *more[0].words], more[1:]
        if not (value := self._value(words)):
            return
        end = end or words[-1].end
        if more and more[0].opener in ("and", "or", ", and"):
            kind = MULTIPLE
        narrowing = [self._words(clause.lead)] if clause.lead and not self._is_dated(clause.lead) else []
        if more and self._narrows(attribute, more[0]):
            narrowing.append(f"{more[0].opener} {self._words(more[0].words)}")
            end = more[0].words[-1].end
        if narrowing:
            attribute = " ".join([self._vocabulary.canonical(attribute), *narrowing])
        kind = MULTIPLE if "also" in clause.cues else kind
        yield self._claim(clause, subject, attribute, value, words, kind, (clause.span[0], end), rule)

    def _narrows(self, attribute: str, phrase: Phrase) -> bool:
        if not phrase.opener.isalpha() or phrase.opener in _LISTING:
            return False
        if self._vocabulary.canonical(attribute) in (*_PLACES, "job"):
            return (
                phrase.opener in ("during", "on")
                or phrase.words[-1].kind in ("season", "date")
                or phrase.words[-1].low.startswith(("weekend", "night"))
            )
        return True

    def _is_dated(self, tokens: Tokens) -> bool:
        dated = find_date(self._text, (tokens[0].start, tokens[-1].end), self._said_at, past=True)
        return bool(dated and dated.end == tokens[-1].end)

    def _listed(
        self, clause: Clause, subject: str, attribute: str, parts: list[Phrase], rule: str
    ) -> Iterator[Claim]:
        """Each item of "tea, cake and jam". A narrowed item is a value of its own: "tea at night"."""
        start = clause.span[0]
        for i, part in enumerate(parts):
            if i and part.opener not in _LISTING:
                return
            words = part.words
            if narrowing := [
                p for p in parts[i + 1 : i + 2] if p.opener.isalpha() and p.opener not in _LISTING
            ]:
                if clause.negated or not any(map(is_name, words)):
                    words = [*words, *narrowing[0].words]
            if value := self._value(words):
                narrowed = (
                    f"{attribute} {self._words(clause.lead)}"
                    if clause.lead and not self._is_dated(clause.lead)
                    else attribute
                )
                span = (words[0].start if i else start, words[-1].end)
                yield self._claim(clause, subject, narrowed, value, words, MULTIPLE, span, rule)

    @staticmethod
    def _claim(
        clause: Clause,
        subject: str,
        attribute: str,
        value: str,
        words: Tokens,
        kind: ClaimKind,
        span: tuple[int, int],
        rule: str,
    ) -> Claim:
        if all(t.tag == "adv" for t in clause.tokens if t.start >= span[1]):
            span = (span[0], clause.span[1])
        is_entity = any(map(is_name, words)) or (
            len(words) < 4 and not any(t.kind in MEASURES for t in words)
        )
        return Claim(
            subject, attribute, value, kind, clause.negated, span=span, value_is_entity=is_entity, rule=rule
        )


def _split(tokens: Tokens) -> tuple[Tokens, Tokens]:
    for i in range(len(tokens) - 2, 0, -1):
        if tokens[i].tag == "'s" and not (
            tokens[i + 1].capital and tokens[i - 1].capital and tokens[0].low == "the"
        ):
            return tokens[:i], tokens[i + 1 :]
    if tokens[0].low in ("my", "our"):
        return tokens[:1], tokens[1:]
    words = tokens[tokens[0].low == "the" :] or tokens
    joint = next((i for i, t in enumerate(words) if t.tag != "word"), None)
    if joint is None:
        known = words[-1].low in lexicon().nouns or words[-1].low in lexicon().attributes
        return (words[:-1], words[-1:]) if known and len(words) > 1 else (words, words[-1:])
    named = [i for i in range(joint + 1, len(words)) if is_name(words[i])]
    if named and words[joint].low != "'s":
        before = list(words[: named[0]])
        while before[-1].tag != "word" and len(before) > 1:
            before.pop()
        end = (
            len(words)
            if len(before) == joint and words[joint].low == "of" and named[0] == joint + 1
            else named[-1] + 1
        )
        return words[named[0] : end], [*before, *words[end:]]
    return (words[joint + 1 :], words[:joint]) if words[joint].low in ("of", "for") else ((), ())
