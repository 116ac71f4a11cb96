"""The parts of a clause after its verb, and what can be told of a run of words."""

from itertools import pairwise
from typing import NamedTuple

from troth.plugin import Vocabulary
from troth_extract_rules._clauses import Clause
from troth_extract_rules._lexicon import lexicon, third_person
from troth_extract_rules._tokens import MEASURES, Token, Tokens

SELF = frozenset({"i", "me", "my", "myself", "user"})
GROUP = frozenset({"we", "us", "our"})


class Phrase(NamedTuple):
    opener: str
    """The preposition, conjunction or comma before the words. Empty for a direct object."""
    words: list[Token]

    @property
    def is_listed(self) -> bool:
        return self.opener in ("and", "or", ",", ", and", ", or")

    @property
    def is_prepositional(self) -> bool:
        return self.opener.isalpha() and not self.is_listed


def phrases(tokens: Tokens) -> list[Phrase]:
    found = [Phrase("", [])]
    for i, token in enumerate(tokens):
        opens = token.tag in ("prep", "conj", "punct", "sub")
        if not opens or (found[-1].words and _binds(tokens, i)):
            found[-1].words.append(token)
        elif found[-1].words:
            found.append(Phrase(token.low, []))
        else:
            found[-1] = Phrase(f"{found[-1].opener} {token.low}".strip(), [])
    return [phrase for phrase in found if phrase.words]


def _binds(tokens: Tokens, index: int) -> bool:
    """Whether a small word is inside a name or a date, as in "Bank of Spain" and "May 4, 2031"."""
    before, token, after = tokens[index - 1], tokens[index], tokens[index + 1 : index + 2]
    if not after or token.low in ("of", "&"):
        return bool(after)
    if token.low == ",":
        return before.kind == after[0].kind == "number" and len(after[0].low) == 4
    return token.low in ("at", "on") and before.kind in ("date", "time") and after[0].kind in MEASURES


def content(tokens: Tokens) -> list[Token]:
    return [token for token in tokens if token.tag == "word"]


def is_name(token: Token) -> bool:
    """A capital at the start of a sentence proves little, so there the word must be unknown as well."""
    if token.kind in ("id", "address"):
        return True
    plain = token.opens and (token.english or token.low.endswith("s"))
    return token.capital and token.tag == "word" and token.kind not in MEASURES and not plain


def is_person(token: Token) -> bool:
    """Whether the word stands for someone by their tie to another, as "sister" and "rival" do."""
    return token.stem in lexicon().relatives or token.stem in lexicon().others


def is_specific(tokens: Tokens) -> bool:
    """Whether the words pick out one value, as a name or a number does and "lovely" does not."""
    return any(token.kind in MEASURES or is_name(token) for token in tokens)


def predicate(clause: Clause, opener: str) -> str:
    """A verb and its preposition as an attribute: "lives in", "owned by", "visited"."""
    verb = clause.verb
    assert verb is not None
    as_written = clause.passive or (clause.tense != "present" and verb.form != "ing")
    return f"{verb.low if as_written else third_person(verb.lemma)} {opener}".strip()


def noun_kind(noun: Tokens, vocabulary: Vocabulary) -> str | None:
    """`single` or `multiple`, by what is known of an attribute's whole name or, failing that, of its head."""
    if kind := vocabulary.kind(" ".join(token.low for token in noun)):
        return kind
    head, words = (
        next(
            (t for t, after in pairwise(noun) if after.tag not in ("word", "'s") and t.tag == "word"),
            noun[-1],
        ),
        lexicon(),
    )
    if noun[0].low in words.several and len(noun) > 1:
        return "multiple"
    if any(token.low in words.unique for token in noun[:-1]):
        return "multiple" if head.stem in words.vague or head.low in ("part", "memory", "one") else "single"
    return vocabulary.kind(head.low) or words.nouns.get(head.low)


def cardinality(lemma: str, opener: str) -> str | None:
    """`single` or `multiple`, if the word lists say how many values a verb usually has."""
    known = lexicon().predicates
    return known.get(f"{lemma} {opener}") or known.get(lemma)
