"""The keyword and vector arms. They only propose ids."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from troth._index.follower import Underived
from troth._index.keywords import Keywords
from troth._ledger.keys import Place
from troth._read.query import Query
from troth._view import View

Scores = dict[str, float]


def by_keyword(view: View, place: Place, query: Query, limit: int, among: Sequence[str] | None) -> Scores:
    store, hashed = view.store, query.hashed
    found = store.keywords.ask(
        view, place, lambda index: [] if among else index.search(place.id, hashed, limit)
    )
    if among:
        stored = view.snapshot(place).derived_for(place.id, store.terms.name, among)
        few = Keywords()
        few.add(place.id, *store.terms.unpack(list(stored), list(stored.values())))
        found = few.search(place.id, hashed, len(among))
    return dict(found)


def by_vector(view: View, place: Place, query: Query, limit: int, among: Sequence[str] | None) -> Scores:
    store, vector = view.store, query.vector
    if vector is not None:
        with suppress(Underived):
            found = store.vectors.ask(
                view, place, lambda index: [] if among else index.search(place.id, vector, limit)
            )
            stored = (
                view.snapshot(place).derived_for(place.id, store.embedded.name or "", among) if among else {}
            )
            return dict(found) | {
                i: float(np.vecdot(store.embedded.read(v), vector).max()) for i, v in stored.items()
            }
    return {}
