"""A text as the judge sees it: what each asserted clause is about, and what it says of that."""

import re
from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import takewhile
from typing import NamedTuple

from troth_extract_rules._clauses import Clause
from troth_extract_rules._lexicon import lexicon
from troth_extract_rules._phrases import GROUP, SELF, is_name
from troth_extract_rules._sentences import sentences
from troth_extract_rules._tokens import MEASURES, Token, Tokens

LONGEST_READ = 1200
"""A longer text is not kept in the cache, and takes part in supersession through its claims alone."""
SHIFTS = frozenset({"now", "correction", "instead", "change", "cease"})
NOTE = 150
"""A sentence of up to this many characters, or two shorter ones, is a note unless it is chatter."""

_CHATTER = re.compile(r"\byour?\b|[!.] +\S", re.IGNORECASE)
_DURATIONS = frozenset({"ms", "second", "minut", "min", "hour", "day", "week", "month", "year"})
_NUMBERED = frozenset({"version", "port", "room", "floor", "level", "tier", "phase", "gate", "line"})
_YEAR = re.compile(r"(?:19|20)\d\d")
_RELEASES = frozenset({"upgrade", "downgrade", "version"})
_SIZES = frozenset({"kb", "mb", "gb", "tb"})
_KIND_BY_UNIT = {"percent": "percent", "am": "time", "pm": "time", "o'clock": "time"} | dict.fromkeys(
    ("dollars", "euros", "pounds", "usd", "eur", "gbp"), "money"
)


def meaningful(tokens: Iterable[Token]) -> list[Token]:
    light = lexicon().light
    return [
        t
        for t in tokens
        if t.tag == "word" and t.stem not in light and t.low != "user" and t.cue in ("", "former", "tally")
    ]


def stems(tokens: Iterable[Token]) -> set[str]:
    return {token.stem for token in tokens}


class Figure(NamedTuple):
    """A number, date or address."""

    stem: str
    kind: str
    unit: str
    """What it counts: "cats" in "two old cats"."""
    label: str
    """What it numbers: "room" in "room 4"."""

    is_release: bool
    """Whether it has the look of a version, after a word such as "upgraded"."""

    def is_like(self, other: "Figure") -> bool:
        kinds = {self.kind, other.kind}
        if len(kinds) > 1 and any(_YEAR.fullmatch(f.stem) and not f.unit for f in (self, other)):
            return False
        return len(kinds) == 1 or ("number" in kinds and kinds <= {"number", "money", "version", "time"})

    def measures_as(self, other: "Figure", own_words: set[str], other_words: set[str]) -> bool:
        if self.kind == other.kind != "number":
            return True
        both = (self, other), (other, self)
        if any(a.unit and b.is_release and a.unit not in other_words & own_words for a, b in both):
            return False
        if self.unit and other.unit:
            durations = {self.unit, other.unit} <= _DURATIONS or {self.unit, other.unit} <= _SIZES
            return self.unit == other.unit or durations or self.unit in other_words or other.unit in own_words
        if self.kind != other.kind and (self.unit or other.unit) and "version" not in (self.kind, other.kind):
            return (self.unit or other.unit) in own_words & other_words
        if any(a.unit and not b.unit and b.label in _NUMBERED for a, b in both):
            return bool({self.label, other.label} & own_words & other_words)
        return not self.label or self.label in other_words or not other.label


def _figure(tokens: Tokens, index: int) -> Figure:
    token, kind = tokens[index], tokens[index].kind
    before = tokens[index - 1] if index else None
    run = list(takewhile(lambda t: t.tag == "word" and t.form != "past", tokens[index + 1 : index + 5]))
    unit = next((t for t in run if t.low.endswith("s") or t.low == "old"), run[0] if run else None)
    if kind == "number":
        if any(t and t.kind == "date" for t in (before, *run[:1])) or (
            token.low[-2:] in ("st", "nd", "rd", "th") and token.low[0].isdigit() and not run
        ):
            kind = "date"
        elif run:
            kind = _KIND_BY_UNIT.get(run[0].low, kind)
    is_release = "." in token.low and not run and any(t.lemma in _RELEASES for t in tokens[:index])
    label = (
        before.stem
        if before and before.tag == "word" and (not before.form or before.stem in _NUMBERED)
        else ""
    )
    return Figure(token.stem, kind, unit.stem if unit and kind == "number" else "", label, is_release)


class Statement:
    """One clause of the older text, or the clauses of one remark in the newer."""

    def __init__(self, clauses: list[Clause]) -> None:
        self.clauses = clauses
        self.cues = {cue for clause in clauses for cue in clause.cues}
        self.tokens = [token for clause in clauses for token in clause.tokens]
        self.words = meaningful(self.tokens)
        self.stems = stems(self.words)

    @cached_property
    def is_personal(self) -> bool:
        return any(token.low in SELF and token.low != "user" for token in self.tokens)

    @cached_property
    def _roots(self) -> list[str]:
        vague = lexicon().vague
        return list({token.low[:4] for token in self.words if token.stem not in vague})

    def may_touch(self, text: str, *, brief: bool) -> bool:
        """A quick test against a lower-case text, which spares most texts from being parsed again."""
        if brief:
            is_news = not self.cues.isdisjoint(("finish", "start", "new", *SHIFTS)) or bool(self.figures)
            return is_news or any(root in text for root in self._roots)
        common = len([root for root in self._roots if root in text])
        return common > 2 or (common == 2 and len(self._roots) < 7)

    def is_close_to(self, other: "Statement") -> bool:
        """In longer texts, so much is said that only many words in common mean anything."""
        common = len((self.stems & other.stems) - lexicon().vague)
        return common > 1 and 2 * common >= len(other.stems)

    @cached_property
    def names(self) -> set[str]:
        return {token.stem for token in self.words if is_name(token)}

    @cached_property
    def figures(self) -> list[Figure]:
        return [
            _figure(self.tokens, i)
            for i, t in enumerate(self.tokens)
            if t.kind in MEASURES and t.tag == "word"
        ]


class Reading:
    def __init__(self, text: str) -> None:
        self.sentences = list(sentences(text))
        self.clauses = [clause for sentence in self.sentences for clause in sentence]
        self._text = text
        addressed = "?" in text or ("!" in text and bool(_CHATTER.search(text)))
        longest = NOTE if len(self.sentences) < 2 else NOTE * 2 // 3
        self.is_note = len(text) <= longest and len(self.sentences) <= 2 and not addressed

    def says_more_than(self, clause: Clause) -> bool:
        start, end = clause.span
        return any(map(str.isalnum, self._text[:start] + self._text[end:]))

    @cached_property
    def statements(self) -> list[Statement]:
        """What may have been overtaken. A plan for a fixed date may be, and a question may not."""
        kept = (c for c in self.clauses if c.cues.isdisjoint(("question", "unreal", "past")))
        return [Statement([clause]) for clause in kept]

    @cached_property
    def remarks(self) -> list[Statement]:
        """What may overtake."""
        groups = [self.clauses] if self.is_note else filter(_is_telling, self.sentences)
        asserted = ([c for c in group if c.asserted or _is_ruling(c)] for group in groups)
        return [Statement(group) for group in asserted if group]

    @cached_property
    def names(self) -> set[str]:
        return {t.stem for clause in self.clauses for t in clause.tokens if t.kind == "id" or is_name(t)}


read = lru_cache(maxsize=2048)(Reading)
"""A text is parsed once for its claims and for all the pairs that it is in."""


def _is_telling(sentence: list[Clause]) -> bool:
    """Whether it has a figure, an identifier or a sign of change. Most of a conversation has none."""
    changed = any(not clause.cues.isdisjoint(SHIFTS) for clause in sentence)
    return changed or any(t.kind in MEASURES or t.kind == "id" for clause in sentence for t in clause.rest)


def _is_ruling(clause: Clause) -> bool:
    """ "From now on we will..." and "no longer wants to..." state how things are."""
    settled = "now" in clause.cues and clause.cues.isdisjoint(("question", "unreal", "past"))
    return settled and (clause.negated or "intend" not in clause.cues)


def person(tokens: Tokens) -> str:
    """`I` or `we` if the words are just that, and otherwise empty."""
    lows = [token.low for token in tokens if token.low != "the"]
    return "" if len(lows) != 1 else "I" if lows[0] in SELF else "we" if lows[0] in GROUP else ""
