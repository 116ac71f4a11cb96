"""A text that claims are taken from: who its words stand for, and how a claim is cut out of it."""

from collections.abc import Iterator

from attrs import frozen

from troth import Claim, ClaimKind
from troth.plugin import Utterance, Vocabulary
from troth_extract_rules._clauses import Clause
from troth_extract_rules._dates import find_date
from troth_extract_rules._lexicon import lexicon
from troth_extract_rules._phrases import GROUP, SELF, Phrase, content, is_name, is_person, is_specific
from troth_extract_rules._tokens import MEASURES, Tokens

LONGEST_PHRASE = 12
PLACES = ("home", "employer", "location", "headquarters")
_POINTERS = frozenset({"this", "that", "these", "those", "your", "how"})


@frozen
class Source:
    utterance: Utterance
    vocabulary: Vocabulary
    alone: bool
    """Whether the text is one clause, so that "the port" cannot lean on a neighbour for its meaning."""

    def words(self, tokens: Tokens) -> str:
        return self.utterance.text[tokens[0].start : tokens[-1].end].strip("`")

    def name(self, tokens: Tokens) -> str | None:
        """Who or what the words stand for, whoever reads them. None for "it", "a friend" and the like."""
        if len(tokens) > 1 and (tokens[0].low, tokens[1].low) == ("the", "user"):
            tokens = tokens[1:]
        first, last, speaker = tokens[0], tokens[-1], self.utterance.speaker
        group = f"{speaker} and others" if speaker else "we"
        if len(tokens) == 1 and first.low in SELF | GROUP:
            return "I" if first.low in SELF else group
        if last.tag != "word" or len(tokens) > LONGEST_PHRASE or any(t.tag == "pron" for t in tokens):
            return None
        if first.low in ("my", "our") or (first.low == "user" and tokens[1].tag == "'s"):
            owned = tokens[2:] if first.low == "user" else tokens[1:]
            if len(owned) > 1 and is_person(owned[0]) and all(map(is_name, owned[1:])):
                return self.words(owned[1:])
            owner = group if first.low == "our" else speaker or "user"
            return None if last.stem in lexicon().others else f"{owner}'s {self.words(owned)}"
        if first.tag != "word" and first.low != "the" and not is_name(last):
            return None
        return self.words(tokens) if self.alone or any(map(is_name, tokens)) else None

    def value(self, words: Tokens) -> str | None:
        """None for words that mean nothing by themselves, such as "it" or "a great time"."""
        if names_its_sort(words):
            words = words[3:]
        if len(words) > LONGEST_PHRASE or words[0].low in _POINTERS:
            return None
        if any(t.tag in ("pron", "wh", "be") for t in words):
            return None
        vague = lexicon().vague
        return self.words(words) if any(t.capital or t.stem not in vague for t in content(words)) else None


def names_its_sort(words: Tokens) -> bool:
    """As "the city of Graz" does."""
    return len(words) > 3 and words[1].low in lexicon().sorts and words[2].low == "of"


@frozen
class Said:
    """A clause, and the subject of its claims."""

    source: Source
    clause: Clause
    subject: str

    def one(
        self, attribute: str, parts: list[Phrase], kind: ClaimKind, rule: str, end: int = 0
    ) -> Iterator[Claim]:
        """One value. Words that narrow it ("at weekends") go into the attribute, which keeps it apart."""
        words, more = parts[0].words, parts[1:]
        while more and (
            more[0].opener == "per" or (more[0].opener in (",", "to") and is_specific(more[0].words[:1]))
        ):
            words, more = [*words, *more[0].words], more[1:]
        end, narrowing = max(end, words[-1].end), self._lead()
        if more and self._narrows(attribute, more[0]):
            narrowing.append(f"{more[0].opener} {self.source.words(more[0].words)}")
            end = more[0].words[-1].end
        if narrowing:
            attribute = " ".join([self.source.vocabulary.canonical(attribute), *narrowing])
        if "also" in self.clause.cues or (more and more[0].opener.endswith(("and", "or"))):
            kind = ClaimKind.MULTIPLE
        return self._claim(attribute, words, kind, (self.clause.span[0], end), rule)

    def each(self, attribute: str, parts: list[Phrase], rule: str) -> Iterator[Claim]:
        """Each item of "tea, cake and jam". A narrowed item is a value of its own: "tea at night"."""
        attribute = " ".join([attribute, *self._lead()])
        for i, part in enumerate(parts):
            if i and not part.is_listed:
                return
            words = part.words
            if self.clause.negated or not any(map(is_name, words)):
                words = [*words, *(t for p in parts[i + 1 : i + 2] if p.is_prepositional for t in p.words)]
            span = (words[0].start if i else self.clause.span[0], words[-1].end)
            yield from self._claim(attribute, words, ClaimKind.MULTIPLE, span, rule)

    def _narrows(self, attribute: str, phrase: Phrase) -> bool:
        """Only a time narrows a home or a job: "lives in Rome with Ana" still says where home is."""
        if self.source.vocabulary.canonical(attribute) not in (*PLACES, "job"):
            return phrase.is_prepositional
        last = phrase.words[-1]
        is_time = last.kind in ("season", "date") or last.low.startswith(("weekend", "night"))
        return phrase.is_prepositional and (is_time or phrase.opener == "during")

    def _lead(self) -> list[str]:
        if not (lead := self.clause.lead):
            return []
        said = self.source.utterance
        dated = find_date(said.text, (lead[0].start, lead[-1].end), said.said_at, past=True)
        return [] if dated and dated.end == lead[-1].end else [" ".join(token.text for token in lead)]

    def _claim(
        self, attribute: str, words: Tokens, kind: ClaimKind, span: tuple[int, int], rule: str
    ) -> Iterator[Claim]:
        clause = self.clause
        if value := self.source.value(words):
            if all(t.tag == "adv" for t in clause.tokens if t.start >= span[1]):
                span = (span[0], clause.span[1])
            is_thing = len(words) < 4 or names_its_sort(words)
            is_entity = any(map(is_name, words)) or (is_thing and not any(t.kind in MEASURES for t in words))
            yield Claim(
                self.subject,
                attribute,
                value,
                kind,
                clause.negated,
                span=span,
                value_is_entity=is_entity,
                rule=rule,
            )
