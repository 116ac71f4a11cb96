"""How ordinary a word is, going by a frequency list that is loaded at first need."""

from collections.abc import Mapping
from functools import cache

_COMMON = 500


@cache
def _counts() -> Mapping[str, int]:
    from spellchecker import SpellChecker

    return SpellChecker().word_frequency.dictionary


def is_word(written: str) -> bool:
    return written.lower() in _counts()


def is_common(written: str) -> bool:
    """Whether it is more likely the word than a name, even when it has a capital."""
    return _counts().get(written.lower(), 0) >= _COMMON
