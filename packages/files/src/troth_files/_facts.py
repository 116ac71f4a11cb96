"""The facts in a notes file, and which of them are edits of earlier ones."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from attrs import frozen

from troth_files._roots import Content, digest

_FRONT_MATTER = re.compile(r"\A---\n(?:[\w-]+:.*\n)(?:.*\n)*?---\n")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_LEAST_LIKENESS = 0.5
_MOST_COMPARISONS = 250_000


@frozen
class Fact:
    text: str
    heading: str = ""

    @property
    def hash(self) -> str:
        return digest(self.text)


@lru_cache(maxsize=16)
def facts(content: Content) -> Sequence[Fact]:
    """Each paragraph, list item, table row and block of code is a fact."""
    return list({fact.text: fact for fact in _blocks(content.text) if re.search(r"\w", fact.text)}.values())


def _blocks(text: str) -> Iterator[Fact]:
    from markdown_it import MarkdownIt

    tokens = MarkdownIt().enable("table").parse(_FRONT_MATTER.sub("", text))
    heading, columns, cells = "", list[str](), list[str]()
    for opening, token in zip([None, *tokens], tokens, strict=False):
        words = " ".join(_COMMENT.sub("", token.content).split())
        match token.type, opening and opening.type:
            case "inline", "heading_open":
                heading = words
            case "inline", "th_open":
                columns.append(words)
            case "inline", "td_open":
                cells.append(words)
            case "table_open", _:
                columns = []
            case "tr_close", _:
                yield Fact("; ".join(f"{c}: {v}" for c, v in zip(columns, cells, strict=False) if v), heading)
                cells = []
            case "inline" | "html_block", _:
                yield Fact(words, heading)
            case "fence" | "code_block", _:
                yield Fact(token.content.strip(), heading)


def edits(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """For each new text that rewords an old one, the old one's index. The likest pairs go first."""
    if len(old) * len(new) > _MOST_COMPARISONS:
        return {}
    scored = []
    for j, after in enumerate(new):
        matcher = SequenceMatcher(b=re.findall(r"\w+", after.casefold()))
        for i, before in enumerate(old):
            matcher.set_seq1(re.findall(r"\w+", before.casefold()))
            if matcher.quick_ratio() >= _LEAST_LIKENESS and (ratio := matcher.ratio()) >= _LEAST_LIKENESS:
                scored.append((-ratio, j, i))
    pairs: dict[int, int] = {}
    for _, j, i in sorted(scored):
        if j not in pairs and i not in pairs.values():
            pairs[j] = i
    return pairs
