"""A question, and the filters that come with it."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from attrs import frozen

from troth._config import Limits
from troth._dossier import State
from troth._index.features import attribute_term
from troth._item import check_json, check_strings
from troth._ledger.entries import filter_parts
from troth._ledger.keys import Place
from troth._terms import terms, words
from troth._view import View
from troth._vocabulary import Vocabulary
from troth.plugin._components import Floats

_ABSENT = object()


@frozen
class Filter:
    """A memory passes with all of the tags, and equal values for all of `where`."""

    tags: tuple[str, ...]
    where: Mapping[str, Any]

    @classmethod
    def checked(cls, tags: object, where: object, limits: Limits) -> "Filter":
        wanted = check_json({} if where is None else where, "where", limits, mapping=True)
        return cls(check_strings(tags, "tags", limits), wanted)

    def __bool__(self) -> bool:
        return bool(self.tags or self.where)

    def passes(self, state: State) -> bool:
        metadata = state.assertion.metadata
        return all(tag in state.tags for tag in self.tags) and all(
            _equal(metadata.get(name, _ABSENT), value) for name, value in self.where.items()
        )

    def candidates(self, view: View, place: Place) -> list[str] | None:
        """The ids that may pass, or None if the ledger has no key for this filter."""
        found = [view.ids(place, parts) for parts in filter_parts(self.tags, self.where)]
        common = set(found[0]).intersection(*found[1:]) if found else set()
        return [memory for memory in found[0] if memory in common] if found else None


def _equal(stored: object, wanted: object) -> bool:
    return stored == wanted and isinstance(stored, bool) == isinstance(wanted, bool)


class AttributeWords:
    """Finds the attributes that a query asks about, by any of their spellings."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._by_first: dict[str, list[tuple[frozenset[str], str]]] = {}
        for attribute in vocabulary:
            for spelling in vocabulary.spellings(attribute):
                if found := terms(spelling):
                    self._by_first.setdefault(found[0], []).append((frozenset(found), attribute))

    def within(self, query_terms: list[str]) -> list[str]:
        have = set(query_terms)
        return sorted(
            {name for term in have for needed, name in self._by_first.get(term, ()) if needed <= have}
        )


class Query:
    def __init__(self, text: str, vector: Floats | None, attribute_words: AttributeWords) -> None:
        self.text, self.vector = text, vector
        self.terms = terms(text)
        self.attributes = attribute_words.within(self.terms)

    @cached_property
    def words(self) -> list[str]:
        return words(self.text)

    @property
    def keywords(self) -> list[str]:
        return [*self.terms, *map(attribute_term, self.attributes)]
