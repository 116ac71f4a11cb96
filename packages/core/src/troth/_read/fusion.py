"""One score from the arms' scores and from a memory's place in its conversation."""

import calendar
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from troth._index.turns import TurnShard
from troth._ledger.keys import Place
from troth._read.arms import Scores
from troth._read.query import Query
from troth._view import View

VECTOR = 2.0
KEYWORD = 1.0
BEFORE, AFTER, TWO_AWAY = 0.35, 0.2, 0.15
THREAD = 0.35
SPEAKER = 0.45
DATE = 0.6
LENGTH = 0.15

_MONTHS = {name.lower(): number for number, name in enumerate(calendar.month_name) if name}
_MONTH = re.compile(rf"\b({'|'.join(m for m in _MONTHS if m != 'may')}|(?-i:(?<=\s)May))\b", re.IGNORECASE)
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")


@frozen
class Fused:
    """The candidates of one scope, and what each signal gave each of them."""

    ids: list[str]
    parts: Mapping[str, NDArray[Any]]

    @property
    def scores(self) -> NDArray[Any]:
        return sum(self.parts.values(), np.zeros(len(self.ids)))

    def why(self, index: int) -> dict[str, Any]:
        return {name: round(float(part[index]), 4) for name, part in self.parts.items() if part[index]}


def scale(keyword: Mapping[Place, Scores], vector: Mapping[Place, Scores]) -> tuple[float, float]:
    """The best keyword score and the worst cosine, which make the scopes of one recall comparable."""
    best = max((score for scores in keyword.values() for score in scores.values()), default=1.0)
    return best, min((score for scores in vector.values() for score in scores.values()), default=0.0)


def fuse(
    view: View, place: Place, query: Query, arms: Mapping[str, Scores], scales: tuple[float, float]
) -> Fused:
    best, floor = scales
    weighed = {
        "keyword": {i: KEYWORD * score / best for i, score in arms["keyword"].items()},
        "vector": {i: VECTOR * (score - floor) + 1e-4 for i, score in arms["vector"].items()},
        "graph": arms["graph"],
    }
    speakers = [view.store.hasher.term(word) for word in query.words]
    return view.store.turns.ask(
        view, place, lambda turns: _in_context(turns.shard(place.id), query, weighed, speakers)
    )


def _in_context(shard: TurnShard, query: Query, arms: Mapping[str, Scores], speakers: list[int]) -> Fused:
    known = {
        name: {shard.rows[i]: s for i, s in scores.items() if i in shard.rows}
        for name, scores in arms.items()
    }
    proposed = np.array(sorted({row for scores in known.values() for row in scores}), dtype=np.int64)
    if not len(proposed):
        return Fused([], {})
    before, after = shard.before.values, shard.after.values
    rows = np.unique(np.concatenate((proposed, before[proposed], after[proposed])))
    rows = rows[rows >= 0]
    parts: dict[str, NDArray[Any]] = {name: np.zeros(len(rows)) for name in arms}
    for name, scores in known.items():
        parts[name][rows.searchsorted(list(scores))] = list(scores.values())
    own = parts["keyword"] + parts["vector"]

    def at(others: NDArray[Any]) -> NDArray[Any]:
        index = rows.searchsorted(others).clip(max=len(rows) - 1)
        return np.where(rows[index] == others, own[index], 0.0)

    def two_steps(step: NDArray[Any]) -> NDArray[Any]:
        return np.where(step[rows] >= 0, step[step[rows]], -1)

    turns = shard.turns.values[rows]
    in_thread = turns["thread"] != 0
    threads, which = np.unique(turns["thread"], return_inverse=True)
    thread_best = np.zeros(len(threads))
    np.maximum.at(thread_best, which, own)
    nearby = (
        BEFORE * at(before[rows])
        + AFTER * at(after[rows])
        + TWO_AWAY * (at(two_steps(before)) + at(two_steps(after)))
    )
    # A memory outside any thread is its own context, so that it can compete with turns.
    parts["context"] = np.where(in_thread, nearby + THREAD * thread_best[which], (THREAD + AFTER) * own)
    parts["speaker"] = SPEAKER * np.isin(turns["speaker"], speakers)
    parts["date"] = DATE * _in_named_period(query.text, turns["said_at"])
    parts["length"] = LENGTH * in_thread * np.log(turns["length"].clip(20, 300) / 100)
    return Fused([shard.roster.ids[row] for row in rows.tolist()], parts)


def _in_named_period(text: str, seconds: NDArray[Any]) -> NDArray[Any]:
    months, years = [_MONTHS[m.lower()] for m in _MONTH.findall(text)], list(map(int, _YEAR.findall(text)))
    if not months:
        return np.zeros(len(seconds))
    said = seconds.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64)
    return np.isin(said % 12 + 1, months) & (np.isin(said // 12 + 1970, years) if years else True)
