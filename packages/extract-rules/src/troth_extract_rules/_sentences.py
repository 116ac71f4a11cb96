"""From a text to its sentences, and from each to its clauses."""

import re
from collections.abc import Iterator

from troth_extract_rules._clauses import Clause, parse
from troth_extract_rules._lexicon import lexicon
from troth_extract_rules._tokens import MEASURES, Token, Tokens, is_english, tokenize

LONGEST_SENTENCE = 600

_SENTENCE_END = re.compile(r"""[.!?]["”')]?(?=\s|$)|\n""")
_ABBREVIATION = re.compile(
    r"(?:\b(?:Dr|Mrs?|Ms|St|Prof|Inc|Ltd|Corp|Co|Jr|Sr|Mt|vs|approx|e\.g|i\.e)|(?<![\w'’-])[A-HJ-Z])$"
)
_IDLE = re.compile(r"(?s:.*)\?\W*|\W*(?:[A-Za-z',]+ ){0,2}[A-Za-z]+!|\W*")
"""A question, a short exclamation, or nothing."""
_NOT_SPEECH = re.compile(r"\s*(?:>|```|\[)")
_BREAKS = frozenset({",", ";", "-", "–", "—", "(", ")", "[", "]", ":", "=", "->", "→"})
_LABELS = frozenset({":", "=", "-", "–", "—", "->", "→"})
_ASIDES = frozenset({"update", "edit", "note", "reminder", "fact", "wait", "no", "remember", "news", "ps"})


def sentences(text: str) -> Iterator[list[Clause]]:
    """The clauses of each English sentence. Quoted lines and code blocks are not the writer's own words."""
    start, fenced = 0, False
    for end in _sentence_ends(text):
        aside = _NOT_SPEECH.match(text, start, end)
        fenced ^= bool(aside and aside[0].endswith("`"))
        if not aside and not fenced and end - start <= LONGEST_SENTENCE and not _is_idle(text, start, end):
            tokens = tokenize(text, start, end)
            if is_english(tokens) and (found := _clauses(tokens)):
                yield found
        start = end


def _is_idle(text: str, start: int, end: int) -> bool:
    """An exclamation that stands alone may be news, as "Graduated last week!" is."""
    return bool(_IDLE.fullmatch(text, start, end)) and not (end - start == len(text) and text.endswith("!"))


def _sentence_ends(text: str) -> Iterator[int]:
    for match in _SENTENCE_END.finditer(text):
        at = match.start()
        short = _ABBREVIATION.search(text, max(at - 7, 0), at) if match[0] == "." else None
        if not short or (short[0] in ("Inc", "Ltd", "Corp", "Co") and not text[at + 2 : at + 3].islower()):
            yield match.end()
    yield len(text)


def _clauses(tokens: list[Token]) -> list[Clause]:
    found: list[Clause] = []
    waiting: list[Token] = []
    for joint, part in _parts(tokens):
        previous = found[-1] if found else None
        clause = parse(part, continues=bool(previous and joint))
        if previous and (not clause.tense or _is_list_item(previous, joint, clause)):
            previous.tokens += (*joint, *part)
            if words := [t for t in part if t.tag != "adv"]:
                previous.rest += (*joint, *words)
            previous.cues |= clause.cues & {"now", "correction", "instead", "also", "still"}
            if part[0].low == "no more":
                previous.cues.add("cease")
        elif not clause.tense:
            waiting += (*joint, *part)
        else:
            if waiting:
                clause = _introduced(waiting, joint, clause)
            elif previous:
                _continue(previous, joint, clause)
            found.append(clause)
            waiting = []
    if waiting:
        found.append(_note(waiting))
    _spread_mood(found)
    return found


def _parts(tokens: list[Token]) -> Iterator[tuple[list[Token], list[Token]]]:
    """Runs of words, each with the commas and conjunctions before it."""
    joint: list[Token] = []
    part: list[Token] = []
    for token in tokens:
        if token.tag == "conj" or token.low in _BREAKS:
            if part:
                yield joint, part
                joint, part = [], []
            joint.append(token)
        elif token.tag == "sub" and part:
            yield joint, part
            joint, part = [], [token]
        elif token.tag != "punct":
            part.append(token)
    if part:
        yield joint, part


def _is_list_item(previous: Clause, joint: Tokens, clause: Clause) -> bool:
    """In "I like tea and books", "books" is no verb."""
    verb = clause.verb
    if clause.subject or not verb or not previous.subject or clause.tokens[0] is not verb:
        return False
    return not clause.rest or (verb.capital and bool(joint))


def _introduced(before: list[Token], joint: Tokens, clause: Clause) -> Clause:
    """Join a clause to the verbless words before it: an aside, a qualifier, or the start of its subject."""
    words = [t for t in before if t.tag not in ("adv", "punct", "conj") and t.low not in _ASIDES]
    cues = {t.cue for t in before if t.cue} | ({"correction"} if _is_retraction(before) else set())
    if words and joint and words[0].tag != "prep" and (not clause.subject or joint[-1].tag == "conj"):
        clause = parse([*before, *joint, *clause.tokens]) if joint[-1].low != ":" else clause
        clause.lead = words if joint[-1].low == ":" else clause.lead
    elif "correction" not in cues:
        clause.lead = [*words, *clause.lead]
    if clause.tokens[0] is not before[0]:
        clause.tokens = [*before, *joint, *clause.tokens]
    clause.cues |= cues
    return clause


def _is_retraction(before: Tokens) -> bool:
    return any(t.low in ("update", "edit", "wait") for t in before) and len(before) < 4


def _continue(previous: Clause, joint: Tokens, clause: Clause) -> None:
    """In "Dana lives in Rome and works at Acme", the second clause has the subject and mood of the first."""
    if not clause.subject and any(t.tag == "conj" for t in joint):
        clause.subject, clause.lead = previous.subject, previous.lead
        clause.cues |= previous.cues & {"unreal", "intend", "future", "past"}
        if previous.negated and joint[-1].low == "or":
            clause.negated = True


def _note(tokens: list[Token]) -> Clause:
    """A text without a verb: "staging db: pg-2", or "Boiler service in May"."""
    cues = {t.cue for t in tokens if t.cue}
    words = [t for t in tokens if t.tag != "adv"]
    while len(words) > 2 and (
        words[0].tag == "punct" or words[0].low in _ASIDES or words[0].cue == "correction"
    ):
        if words[0].tag != "punct" and words[1].tag != "punct":
            break
        words = words[1:]
    clause = Clause(tokens, cues=cues, negated=any(t.tag == "neg" for t in words))
    label = next((i for i, t in enumerate(words) if i and t.low in _LABELS), None)
    if label:
        clause.subject, clause.rest, clause.tense = words[:label], words[label + 1 :], "label"
    else:
        cut = next((i for i, t in enumerate(words) if t.tag == "prep" or t.kind in MEASURES), len(words))
        clause.subject, clause.rest = words[:cut], words[cut:]
    return clause


def _spread_mood(clauses: list[Clause]) -> None:
    """A condition or "when I was young" bears on its whole sentence."""
    heading = next((t for c in clauses[:1] for t in c.tokens[:3] if t.labels), None)
    shared = {"unreal"} if heading and heading.low in lexicon().musings else set()
    for clause in clauses:
        first = clause.tokens[0]
        if first.tag == "sub" and first.cue == "unreal":
            shared.add("unreal")
        elif first.low in ("when", "while") and clause.tense == "past":
            shared.add("past")
        elif first.low in ("when", "whenever", "while", "once"):
            for other in clauses:
                other.lead = [*other.lead, *clause.tokens]
    for clause in clauses if shared else ():
        clause.cues |= shared
