"""Claims from clauses that say what something is: "my desk is 4", "port: 80", "Ana is our CFO"."""

from collections.abc import Iterable, Iterator

from attrs import evolve

from troth import Claim, ClaimKind
from troth_extract_rules._lexicon import lexicon
from troth_extract_rules._phrases import Phrase, content, is_name, is_person, is_specific, noun_kind, phrases
from troth_extract_rules._source import Said
from troth_extract_rules._tokens import MEASURES, Tokens

_INDEFINITE = ("a", "an")
_NATIONAL = ("ian", "ish", "ese", "can")


def of_equation(said: Said) -> Iterable[Claim]:
    parts = phrases(said.clause.rest)
    if not parts or parts[0].opener:
        return ()
    rules = (_attribute,) if said.clause.tense == "label" else (_age, _role, _relation, _attribute, _sort)
    return next(filter(None, (list(rule(said, parts)) for rule in rules)), ())


def _age(said: Said, parts: list[Phrase]) -> Iterator[Claim]:
    value = parts[0].words
    is_someone = said.subject == "I" or is_person(said.clause.subject[-1])
    if (
        len(parts) == 1
        and value[0].kind == "number"
        and (value[-1].low == "old" or (is_someone and len(value) == 1))
    ):
        number = value[:1] if len(value) == 1 or value[1].low == "years" else value
        yield from said.one("age", [Phrase("", number)], ClaimKind.SINGLE, "age", value[-1].end)


def _role(said: Said, parts: list[Phrase]) -> Iterator[Claim]:
    """A name, and then its post: "Ana is our CFO"."""
    value, who = parts[0].words, said.clause.subject
    is_owned = value[0].low in ("my", "our") or any(t.tag == "'s" for t in value)
    is_post = is_owned or (value[0].low == "the" and is_name(value[-1]) and any(t.low == "of" for t in value))
    if who and all(map(is_name, who)) and is_post and len(parts) == 1 and (slot := _slot(said, value)):
        owner, post = slot
        kind = ClaimKind(noun_kind(post, said.source.vocabulary) or "multiple")
        yield from owner.one(_spelt(post), [Phrase("", list(who))], kind, "role", value[-1].end)


def _relation(said: Said, parts: list[Phrase]) -> Iterator[Claim]:
    """One word and a preposition: "allergic to nuts", "a citizen of Peru"."""
    value = parts[0].words
    words, objects = value[value[0].low in _INDEFINITE :], parts[1:]
    if len(words) > 2 and words[1].low == "of":
        words, objects = words[:1], [Phrase("of", words[2:]), *objects]
    if len(words) == 1 and objects and objects[0].is_prepositional:
        word, attribute = words[0], f"{words[0].low} {objects[0].opener}"
        if said.source.vocabulary.kind(attribute) is ClaimKind.SINGLE:
            yield from said.one(attribute, objects, ClaimKind.SINGLE, "relation")
        elif word.tag == "word" and not (word.kind or word.capital or word.stem in lexicon().vague):
            yield from said.each(attribute, objects, "relation")


def _attribute(said: Said, parts: list[Phrase]) -> Iterator[Claim]:
    who, value = said.clause.subject, parts[0].words
    if said.subject == "I" or not (slot := _slot(said, who)):
        return
    owner, noun = slot
    if _is_single(said, noun, value):
        # "My car is blue" and "my car is a Ford" are two slots.
        family = value[-1].kind if value[-1].kind not in (*MEASURES, "id") and not value[-1].capital else ""
        apart = family and not noun_kind(noun, said.source.vocabulary)
        yield from owner.one(
            f"{_spelt(noun)} {family}" if apart else _spelt(noun), parts, ClaimKind.SINGLE, "attribute"
        )
    elif value[0].low not in _INDEFINITE:
        is_defined = who[0].low == "the" and any(map(is_name, who[2:]))
        is_listed = (
            said.clause.tense != "label"
            and not is_person(noun[-1])
            and noun_kind(noun, said.source.vocabulary) == "multiple"
        )
        if is_defined or is_listed or is_specific(value):
            yield from owner.each(_spelt(noun), parts, "attribute")


def _sort(said: Said, parts: list[Phrase]) -> Iterator[Claim]:
    value = parts[0].words
    if value[0].low in _INDEFINITE and len(value) > 1:
        narrowed = [Phrase("", value[1:]), *(part for part in parts[1:2] if part.is_prepositional)]
        yield from said.each("is a", narrowed, "sort")


def _is_single(said: Said, noun: Tokens, value: Tokens) -> bool:
    """It is not enough that a noun has one value: "my dentist is expensive" does not give it."""
    vocabulary, name = said.source.vocabulary, " ".join(token.low for token in noun)
    known = noun_kind(noun, vocabulary)
    plural = any(t.low == "are" for t in said.clause.tokens) and not any(t.kind in MEASURES for t in value)
    is_one_of_several = said.clause.subject[0].low in lexicon().several
    if known == "multiple" or plural or is_one_of_several or name in ("favorite", "favourite", "one"):
        return False
    configured = vocabulary.kind(name) and vocabulary.canonical(name) not in lexicon().attributes
    if configured or (known and (said.clause.tense == "label" or name.startswith(("favo", "prefer")))):
        return True
    if value[0].low in _INDEFINITE or (is_person(noun[-1]) and value[-1].low.endswith(_NATIONAL)):
        return False
    return is_specific(content(value)[:1]) or (len(value) == 1 and bool(value[0].kind))


def _spelt(noun: Tokens) -> str:
    return " ".join(token.text for token in noun)


def _slot(said: Said, tokens: Tokens) -> tuple[Said, Tokens] | None:
    owner, noun = _split(tokens)
    name = said.source.name(owner) if owner and noun and noun[0].tag == "word" else None
    return (evolve(said, subject=name), noun) if name else None


def _split(tokens: Tokens) -> tuple[Tokens, Tokens]:
    """The owner and the attribute in "Dana's desk", "my desk", "the capital of Peru" or "staging db"."""
    for i in range(len(tokens) - 2, 0, -1):
        in_title = tokens[0].low == "the" and tokens[i - 1].capital and tokens[i + 1].capital
        if tokens[i].tag == "'s" and not in_title:
            return tokens[:i], tokens[i + 1 :]
    if tokens[0].low in ("my", "our"):
        return tokens[:1], tokens[1:]
    words = tokens[tokens[0].low == "the" :] or tokens
    joint = next((i for i, token in enumerate(words) if token.tag != "word"), None)
    if joint is None:
        known = words[-1].low in lexicon().nouns or words[-1].low in lexicon().attributes
        return (words[:-1] if known and len(words) > 1 else words), words[-1:]
    named = [i for i in range(joint + 1, len(words)) if is_name(words[i])]
    if words[joint].low in ("of", "for") and (not named or named[0] == joint + 1):
        return words[joint + 1 :], words[:joint]
    if not named or not joint:
        return (), ()
    last_word = max(i for i in range(named[0]) if words[i].tag == "word")
    return words[named[0] : named[-1] + 1], [*words[: last_word + 1], *words[named[-1] + 1 :]]
