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
from troth._read.speakers import named_speakers
from troth._terms import terms, words
from troth._view import View
from troth._vocabulary import Vocabulary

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
    """Reads the view for its speakers, and embeds the question."""

    def __init__(self, view: View, text: str) -> None:
        store, named = view.store, named_speakers(view, text)
        self.text, self.speakers = text, named.speakers
        self.terms = terms(text)
        self.attributes = store.attribute_words.within(self.terms)
        sought = self.terms if named.in_own_words == text else terms(named.in_own_words)
        self.hashed = [
            *map(store.hasher.term, dict.fromkeys((*sought, *map(attribute_term, self.attributes))))
        ]
        self.vector = store.embeddings.query(named.in_own_words)

    @cached_property
    def words(self) -> list[str]:
        return words(self.text)
