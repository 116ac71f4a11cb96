"""A shallow parse: sentences, their clauses, and each clause's subject, verb and mood."""

import re
from collections.abc import Iterator

from attrs import define, field

from troth_extract_rules._lexicon import lexicon
from troth_extract_rules._tokens import MEASURES, Token, Tokens, is_english, tokenize

LONGEST_SENTENCE = 600

_SENTENCE_END = re.compile(r"""[.!?]["”')]?(?=\s|$)|\n""")
_ABBREVIATION = re.compile(r"(?:\b(?:Dr|Mrs?|Ms|St|Prof|Jr|Sr|Mt|vs|approx|e\.g|i\.e)|(?<![\w'’-])[A-HJ-Z])$")
_NOT_SPEECH = re.compile(r"\s*(?:>|```|\[)")
_AUXILIARIES = frozenset({"be", "have", "do", "modal"})
_BREAKS = frozenset({",", ";", "-", "–", "—", "(", ")", "[", "]", ":", "=", "->", "→"})
_LABELS = frozenset({":", "=", "-", "–", "—", "->", "→"})
_ASIDES = frozenset({"update", "edit", "note", "reminder", "fact", "wait", "no", "remember", "news", "ps"})
_SUBJECT_PRONOUNS = frozenset({"i", "we", "you", "he", "she", "they"})
_BEFORE_A_NOUN = frozenset({"det", "poss", "prep", "'s"})
_HABITS = frozenset(
    {
        "live",
        "work",
        "like",
        "love",
        "enjoy",
        "hate",
        "dislike",
        "prefer",
        "use",
        "play",
        "speak",
        "drink",
        "eat",
        "want",
    }
)
_PAST = frozenset({"was", "were", "did", "had"})


@define
class Clause:
    tokens: list[Token]
    lead: Tokens = ()
    """What stands before the subject and narrows the clause, such as "in winter"."""
    subject: Tokens = ()
    verb: Token | None = None
    """The main verb. None for "is", and for a note without a verb."""
    rest: list[Token] = field(factory=list)
    tense: str = ""
    """`present`, `past` or `perfect`; `label` for "key: value"; empty where there is no verb."""
    passive: bool = False
    negated: bool = False
    cues: set[str] = field(factory=set)

    @property
    def span(self) -> tuple[int, int]:
        return self.tokens[0].start, self.tokens[-1].end

    def opens_with(self, *words: str) -> bool:
        return bool(self.rest) and self.rest[0].low in words

    def counts_with(self, token: Token) -> bool:
        """In "three accounts are locked" the first word is what is said, and names nothing."""
        is_amount = (
            token.kind == "number" and token.low[-2:] not in ("st", "nd", "rd", "th") and len(token.low) != 4
        )
        return (
            (is_amount or token.low in ("four", "five", "nine"))
            and len(self.subject) > 1
            and self.subject[0] is token
        )

    @property
    def asserted(self) -> bool:
        """Whether it is said to be so, as a question, a wish, a plan or a tale of the past is not."""
        return self.cues.isdisjoint(("question", "unreal", "intend", "future", "past"))


def sentences(text: str) -> Iterator[list[Clause]]:
    """The clauses of each English sentence. Quoted lines and code blocks are not the writer's own words."""
    start, fenced = 0, False
    for end in _sentence_ends(text):
        aside = _NOT_SPEECH.match(text, start, end)
        fenced ^= bool(aside and aside[0].endswith("`"))
        if not aside and not fenced and end - start <= LONGEST_SENTENCE:
            tokens = tokenize(text, start, end)
            if is_english(tokens) and (found := _clauses(tokens)):
                yield found
        start = end


def _sentence_ends(text: str) -> Iterator[int]:
    for match in _SENTENCE_END.finditer(text):
        at = match.start()
        if match[0] != "." or not _ABBREVIATION.search(text, max(at - 7, 0), at):
            yield match.end()
    yield len(text)


def _clauses(tokens: list[Token]) -> list[Clause]:
    found: list[Clause] = []
    waiting: list[Token] = []
    for joint, part in _parts(tokens):
        previous = found[-1] if found else None
        clause = _parse(part, continues=bool(previous and joint))
        if previous and (not clause.tense or _is_list_item(previous, joint, clause)):
            previous.tokens += (*joint, *part)
            if words := [t for t in part if t.tag != "adv"]:
                previous.rest += (*joint, *words)
            previous.cues |= clause.cues & {"now", "correction", "instead", "also", "still"}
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
    _spread_mood(tokens, found)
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
        clause = _parse([*before, *joint, *clause.tokens]) if joint[-1].low != ":" else clause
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


def _spread_mood(tokens: Tokens, clauses: list[Clause]) -> None:
    """A condition, a question or "when I was young" bears on its whole sentence."""
    shared = {"question"} if any(t.low == "?" for t in tokens[-2:]) else set()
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


def _parse(tokens: list[Token], *, continues: bool = False) -> Clause:
    clause = Clause(tokens, cues={t.cue for t in tokens if t.cue})
    words = [t for t in tokens if t.tag != "adv" and t.tag != "sub"]
    at = _finite_verb(words, continues)
    if at is None:
        return clause
    if not continues and (words[0].tag == "wh" or (at == 0 and _is_inverted(words))):
        clause.cues.add("question")
    before = words[:at]
    if any(t.tag == "neg" for t in before):
        clause.negated, before = True, [t for t in before if t.tag != "neg"]
    cut = _subject_start(before)
    clause.lead, clause.subject = before[:cut], before[cut:]
    _read_verbs(clause, words[at:])
    return _reported(clause) or clause


def _is_inverted(words: Tokens) -> bool:
    return (
        words[0].tag in ("be", "do", "modal") and len(words) > 2 and words[1].tag in ("pron", "det", "poss")
    )


def _finite_verb(words: Tokens, continues: bool) -> int | None:
    """Where the verbs begin. Many nouns can be verbs, so an auxiliary further on is trusted more."""
    guess = None
    for i, token in enumerate(words):
        before = words[i - 1] if i else None
        if token.tag in _AUXILIARIES and token.low not in ("be", "being", "having"):
            if not (before and before.low == "to") and not _is_relative(words, i):
                return i
        elif before and before.low in _SUBJECT_PRONOUNS and token.tag == "word":
            if guess is not None or i < 2 or words[i - 2].tag != "word" or words[0].tag == "prep":
                return i if guess is None else guess
            relative = (j for j in range(i + 1, len(words)) if words[j].tag == "be")
            return next(relative, i)
        elif guess is not None:
            if _settles(words, guess, i):
                return guess
        elif token.tag == "word" and _may_be_finite(words, i, continues):
            guess = i
    return guess


def _is_relative(words: Tokens, index: int) -> bool:
    """In "the town where Ana was born is Graz", "was" is not the main verb."""
    opened = any(t.tag == "wh" or t.low == "that" for t in words[1:index])
    return opened and any(t.low in ("is", "are") for t in words[index + 1 :])


def _settles(words: Tokens, guess: int, index: int) -> bool:
    """Whether a word shows that the guessed verb has an object, so that a later auxiliary is not the verb."""
    token = words[index]
    if words[guess].form == "past" and index == guess + 1 and token.tag == "prep":
        return False
    if guess and words[guess - 1].low in ("that", "who", "which"):
        return False
    return (
        token.tag in ("wh", "pron")
        or token.low == "that"
        or (index == guess + 1 and token.tag in ("det", "poss"))
    )


def _may_be_finite(words: Tokens, index: int, continues: bool) -> bool:
    token, after = words[index], words[index + 1] if index + 1 < len(words) else None
    if index == 0:
        if not after or after.tag == "'s" or after.form in ("s", "past"):
            return False
        if token.form == "past" or (continues and token.form in ("s", "base", "either")):
            return True
        if token.form == "s":
            return token.lemma in _HABITS or after.tag in ("det", "poss")
        opens = (
            after.tag in ("det", "poss", "pron")
            or after.form == "ing"
            or (after.tag == "prep" and after.low != "of")
        )
        return token.form in ("base", "either") and opens
    before = words[index - 1]
    if before.tag == "neg":
        return bool(token.form) and before.low != "no"
    if (
        (before.tag in _BEFORE_A_NOUN and before.low not in ("that", "this"))
        or token.capital
        or token.kind in MEASURES
    ):
        return False
    if token.form == "s":
        return not (
            after
            and (
                after.low == "of" or after.form in ("base", "past") and _is_plural(token, words[index + 2 :])
            )
        )
    if token.form == "base":
        return (
            before.low.endswith("s")
            and before.tag == "word"
            and before.kind not in MEASURES
            or before.low in ("staff", "people")
        )
    if (
        not token.form
        and token.low.endswith("s")
        and not token.kind
        and after
        and index == 1
        and before.tag == "word"
    ):
        return after.tag in ("det", "poss") or (before.capital and after.capital)
    return token.form in ("past", "either")


def _is_plural(token: Token, further: Tokens) -> bool:
    """In "the tests run on Linux" a verb follows "tests". In "Ana likes work" and "uses build caches" none does."""
    words = lexicon()
    return token.lemma not in words.predicates and bool(further)


def _subject_start(before: Tokens) -> int:
    """Where the subject begins, after any words such as "in production"."""
    if not before or (before[0].tag != "prep" and before[-1].low not in _SUBJECT_PRONOUNS):
        return 0
    if before[-1].tag == "pron":
        return len(before) - 1
    opening = (
        i
        for i in range(len(before) - 1, 1, -1)
        if before[i].tag in ("det", "poss") or before[i].low == "user"
    )
    return next(opening, min(2 + (before[1:2] != [] and before[1].tag == "det"), len(before)))


def _read_verbs(clause: Clause, words: Tokens) -> None:
    """Read a run of auxiliaries and the main verb. What follows is the rest."""
    i, last = 0, None
    while i < len(words) and (words[i].tag in (*_AUXILIARIES, "neg") or _floats(words, i)):
        if words[i].tag == "neg" or words[i].low == "cannot":
            clause.negated = True
        if words[i].tag in _AUXILIARIES:
            last = words[i]
        i += 1
    head = words[i] if i < len(words) and words[i].tag == "word" else None
    clause.tense = "past" if words[0].low in _PAST or words[0].form == "past" else "present"
    if head and _is_main_verb(head, last, words[i - 1] if i else None):
        clause.verb, i = head, i + 1
        clause.passive = bool(last and last.tag == "be" and head.form != "ing")
        if not last and head.form == "either" and _takes_past(clause, head):
            clause.tense = "past"
        if head.lemma == "get" and i < len(words) and words[i].form in ("past", "participle"):
            clause.verb, clause.passive, i = words[i], True, i + 1
    elif last and last.tag in ("have", "do"):
        clause.verb = last._replace(lemma=last.tag, stem=last.tag)
    if (
        words[0].tag == "have"
        and words[0].low != "had"
        and (clause.verb is head or (last and last.tag == "be"))
    ):
        clause.tense = "perfect"
    if (
        words[0].low == "should"
        and clause.subject
        and clause.subject[0].tag == "pron"
        and clause.subject[0].low != "that"
    ):
        clause.cues.add("unreal")
    clause.rest = list(words[i:])
    if clause.verb:
        _read_verb_cues(clause, clause.verb)
    if clause.rest and clause.rest[0].tag == "neg":
        clause.negated, clause.rest = True, clause.rest[1:]


def _floats(words: Tokens, index: int) -> bool:
    """As "all" does in "have all been moved"."""
    return words[index].low in ("all", "both") and any(
        t.tag == "be" or t.form == "past" for t in words[index + 1 : index + 2]
    )


def _is_main_verb(head: Token, auxiliary: Token | None, before: Token | None) -> bool:
    if auxiliary is None or auxiliary.tag == "modal":
        return True
    if auxiliary.tag == "do":
        return auxiliary is not before or head.form in ("base", "either")
    if head.capital or (before and before.low == "no"):
        return False
    if auxiliary.tag == "have":
        return head.form in ("past", "participle", "either") or head.low in ("become", "come", "run")
    return head.form in ("past", "participle", "either", "ing") or head.low == "run"


def _takes_past(clause: Clause, verb: Token) -> bool:
    return verb.lemma not in ("cost", "read", "hurt", "spread")


def _read_verb_cues(clause: Clause, verb: Token) -> None:
    cues, rest = lexicon().verb_cues, clause.rest
    particles = (
        t.low.partition(" ")[0] for i, t in enumerate(rest[:5]) if i == 0 or t.low in ("off", "down", "over")
    )
    cue = next(filter(None, (cues.get(f"{verb.lemma} {p}") for p in particles)), None) or cues.get(verb.lemma)
    happened = clause.tense != "present" or (clause.passive and cue != "finish") or verb.low == "gone"
    if cue == "intend" and (clause.passive and verb.lemma != "tempt"):
        return
    ordered = not clause.subject and clause.tokens[0].tag != "neg" and verb.form != "s"
    if (verb.lemma == "let" and not clause.subject) or (
        verb.lemma == "want" and any(t.lemma in ("drop", "move", "switch") for t in rest[:2])
    ):
        cue = "intend"
    if cue in ("intend", "dislike") or (cue and cue != "report" and (happened or ordered)):
        clause.cues.add(cue)
    if verb.form == "ing" and (
        cue in ("change", "cease") or any(t.low in ("next", "tomorrow") for t in rest)
    ):
        clause.cues.add("future")
    if (
        clause.passive
        and clause.tense == "present"
        and verb.lemma in ("sell", "divorce", "fire", "lose", "retire")
        and not (verb.lemma == "retire" and clause.subject and clause.subject[-1].tag == "word")
    ):
        clause.cues.discard("cease")
    if clause.negated and (clause.tense != "present" or ordered) and cue in ("change", "cease"):
        clause.cues.add("unreal")
    if verb.lemma in ("stand", "bear") and clause.negated and rest:
        clause.negated = False
        clause.cues.add("dislike")
    if verb.lemma == "go" and clause.tense == "perfect" and rest and rest[0].tag == "word":
        clause.cues.add("change")
    if cue in ("finish", "start", None) and happened:
        inner = next(
            (t for t in rest[:3] if t.form == "ing" or (t.form == "base" and rest[0].low == "to")), None
        )
        if inner and (inner_cue := cues.get(inner.lemma)) in ("change", "cease"):
            clause.cues.add(inner_cue if cue or verb.lemma in ("agree", "decide", "ask") else "intend")


def _reported(clause: Clause) -> Clause | None:
    """In "I just realised that the port is 80", the statement is what follows the verb."""
    verb = clause.verb
    if not verb or lexicon().verb_cues.get(verb.lemma) != "report" or len(clause.rest) < 3:
        return None
    rest = clause.rest[clause.rest[0].low == "that" :]
    inner = _parse(rest) if rest[0].tag != "prep" else None
    if not inner or not inner.tense or not inner.subject:
        return None
    hearsay = verb.lemma in ("think", "believe", "guess", "hear") or clause.negated
    inner.tokens = clause.tokens
    inner.cues |= clause.cues | ({"unreal"} if hearsay else set())
    if verb.lemma == "say" and any(t.low == "i" for t in inner.subject):
        inner.cues.add("unreal")
    return inner
