"""Claims from clauses with a verb: states, changes and events."""

from collections.abc import Iterable, Iterator

from attrs import evolve

from troth import Claim, ClaimKind
from troth_extract_rules._lexicon import lexicon, third_person
from troth_extract_rules._phrases import (
    Phrase,
    cardinality,
    content,
    is_name,
    is_person,
    is_specific,
    phrases,
    predicate,
)
from troth_extract_rules._source import PLACES, Said, names_its_sort
from troth_extract_rules._tokens import MEASURES, Token, Tokens

_MOVES = ("move", "relocate", "emigrate")


def of_verb(said: Said, verb: Token, parts: list[Phrase], *, dated: bool) -> Iterable[Claim]:
    clause, first = said.clause, parts[0]
    if "cease" in clause.cues and not clause.negated and not clause.passive:
        return _ceased(said, verb, parts)
    if "change" in clause.cues and first.opener in ("to", "from", "back to", "over to"):
        return _moved(said, verb, parts)
    if verb.lemma == "join" and clause.tense != "present" and not first.opener and _is_employer(first.words):
        return said.one("employer", [first], ClaimKind.SINGLE, "joined")
    if verb.low == "known" and first.opener == "as" and "also" in clause.cues and is_specific(first.words):
        return said.each("alias", parts, "alias")
    if clause.tense == "present" or (
        clause.tense == "perfect" and (verb.form == "ing" or verb.low == "lived")
    ):
        return _state(evolve(said, clause=evolve(clause, tense="present")), verb, parts)
    if said.source.vocabulary.kind(attribute := predicate(clause, first.opener)) is ClaimKind.SINGLE:
        return said.one(attribute, parts, ClaimKind.SINGLE, "verb")
    is_notable = dated or said.source.alone or any(is_specific(part.words) for part in parts)
    return _event(said, parts) if is_notable else ()


def _state(said: Said, verb: Token, parts: list[Phrase]) -> Iterable[Claim]:
    clause, first, vocabulary = said.clause, parts[0], said.source.vocabulary
    if "dislike" in clause.cues:
        return (_denied(said) if not clause.negated else _affirmed(said)).each("likes", parts, "verb")
    if first.opener == "to" and first.words[0].form == "base" and verb.lemma not in ("like", "love"):
        return ()
    attribute = predicate(clause, first.opener)
    kind = vocabulary.kind(attribute)
    if kind is ClaimKind.SINGLE and (
        vocabulary.canonical(attribute) not in PLACES or _is_place(said, first.words)
    ):
        return said.one(attribute, parts, kind, "verb")
    is_notable = is_specific([*clause.subject, *first.words]) or names_its_sort(first.words)
    return (
        said.each(attribute, parts, "verb")
        if kind or is_notable or cardinality(verb.lemma, first.opener)
        else ()
    )


def _denied(said: Said) -> Said:
    return evolve(said, clause=evolve(said.clause, negated=True))


def _affirmed(said: Said) -> Said:
    return evolve(said, clause=evolve(said.clause, negated=False))


def _is_place(said: Said, words: Tokens) -> bool:
    """A name, or a bare word from someone who writes no capitals. "A small town" is neither."""
    if words[0].low in ("a", "an") or words[0].tag == "poss":
        return False
    bare = all(t.tag == "word" and not t.english and t.kind not in MEASURES for t in words)
    return is_name(words[-1]) or (bare and not said.clause.tokens[0].capital)


def _is_employer(words: Tokens) -> bool:
    social = any(t.low in lexicon().clubs or t.kind in ("network", "chat") for t in words)
    return is_name(words[0]) and all(map(is_name, content(words))) and not social


def _moved(said: Said, verb: Token, parts: list[Phrase]) -> Iterator[Claim]:
    to = next((part for part in parts[:2] if part.opener.endswith("to")), None)
    origin = next((part for part in parts[:2] if part.opener == "from"), None)
    if not to or said.clause.passive:
        return
    who, end = said.clause.subject, (origin or to).words[-1].end
    is_someone = said.subject == "I" or who[0].low in ("he", "she") or is_person(who[-1]) or is_name(who[0])
    kinds = {token.kind for token in to.words}
    is_somewhere = kinds <= {"region", "city"} or (is_someone and kinds <= {"", "region", "city"})
    if (
        verb.lemma in _MOVES
        and is_somewhere
        and (is_someone or who[0].low == "we")
        and _is_place(said, to.words)
    ):
        yield from said.one("home", [to], ClaimKind.SINGLE, "moved", end)
    elif (
        verb.lemma in ("switch", "migrate", "move", "change")
        and origin
        and len(parts) == 2
        and kinds.isdisjoint(MEASURES)
    ):
        for claim in said.one("uses", [to], ClaimKind.MULTIPLE, "switched", end):
            yield claim
            if old := said.source.value(origin.words):
                yield evolve(claim, value=old, negated=True)


def _ceased(said: Said, verb: Token, parts: list[Phrase]) -> Iterable[Claim]:
    """Someone who stopped using Vim does not use it, and someone who left Acme does not work there."""
    first, doing = parts[0], parts[0].words[0]
    if doing.form == "ing" and first.opener in ("", "up"):
        objects = phrases([t for t in said.clause.rest if doing.end <= t.start <= parts[-1].words[-1].start])
        attribute = " ".join([third_person(doing.lemma), *(part.opener for part in objects[:1])]).strip()
        return _denied(said).each(attribute, objects, "stopped")
    if (
        verb.lemma in ("leave", "quit", "resign")
        and first.opener in ("", "from")
        and _is_employer(first.words)
    ):
        return _denied(said).one("employer", [first], ClaimKind.MULTIPLE, "left")
    return _event(said, parts) if said.clause.tense != "present" else ()


def _event(said: Said, parts: list[Phrase]) -> Iterator[Claim]:
    clause, source = said.clause, said.source
    if not clause.negated and (value := source.value(parts[0].words)):
        legs = (part for part in parts[1:] if part.is_prepositional and any(map(is_name, part.words)))
        roles = {leg.opener: name for leg in legs if (name := source.value(leg.words))}
        attribute = predicate(clause, parts[0].opener)
        yield Claim(
            said.subject, attribute, value, ClaimKind.EVENT, span=clause.span, roles=roles, rule="event"
        )
