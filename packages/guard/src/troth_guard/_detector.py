"""A pattern for one kind of sensitive text. It is compiled on first use, which keeps the import quick."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple, TypeAlias

Finding: TypeAlias = tuple[str, tuple[int, int]]
"""A kind, and the span of the text that has it."""


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


class Detector(NamedTuple):
    kind: str
    pattern: str
    """If it has a group, only the last group that matched is sensitive."""
    accept: Callable[[str], object] = bool

    def find(self, text: str) -> Iterator[Finding]:
        for match in compiled(self.pattern).finditer(text):
            if self.accept(match[group := match.lastindex or 0]):
                yield self.kind, match.span(group)
