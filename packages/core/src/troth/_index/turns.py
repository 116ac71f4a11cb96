"""Where each memory stands in its conversation: what fusion needs to know without reading the ledger."""

import re
import struct
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date
from enum import IntFlag

import numpy as np

from troth._index.columns import Array, Arrays, Column
from troth._index.resident import ResidentIndex, Shard

TURN = np.dtype([("thread", "<i8"), ("speaker", "<i8"), ("day", "<i4"), ("length", "<u2"), ("cues", "<u2")])
"""Two hashes (0 for none), the day since 1970 on which it was said, its characters, and its cues."""
SKETCH_BYTES = 40
"""After each turn comes a Bloom filter of its terms, with two bits for a term."""

_PACK = struct.Struct("<qqiHH").pack
_EPOCH = date(1970, 1, 1).toordinal()


class Cue(IntFlag):
    """Signs, in English, of whether a turn tells something or only keeps the talk going."""

    ASKS = 1
    TIME = 2
    SELF = 4
    DEED = 8
    NAME = 16


_SPAN = r"(?:week|month|year|night|morning|spring|summer|autumn|fall|winter)"
_NEAR = r"tonight|tomorrow|ago\b|recently"
_PAST = r"\w+ed|got|went|took|made|had|bought|won|met|saw|found|been"
_CUES = {
    Cue.ASKS: r"\?",
    Cue.TIME: rf"day\b|\b(?:{_NEAR}|(?:last|next|this) {_SPAN}|for \w+ {_SPAN}|[12]\d{{3}}\b)",
    Cue.SELF: r"\b(?:i|my|we|our|me)\b",
    Cue.DEED: rf"\b(?:i|we)(?:['’]ve)? (?:\w+ )?(?:{_PAST})\b",
}
_PATTERNS = [(int(cue), re.compile(pattern)) for cue, pattern in _CUES.items()]
_NAME = re.compile(r"[a-z] [A-Z][a-z]")


def day_number(day: date) -> int:
    return day.toordinal() - _EPOCH


def sketch_bits(term: int) -> tuple[int, int]:
    return term % (8 * SKETCH_BYTES), (term >> 32) % (8 * SKETCH_BYTES)


def pack(thread: int, speaker: int, said_on: date, text: str, terms: Iterable[int]) -> bytes:
    cues = sketch = 0
    if thread:
        start = text[:1000]
        lower = start.lower()
        cues = sum(cue for cue, pattern in _PATTERNS if pattern.search(lower)) + Cue.NAME * bool(
            _NAME.search(start)
        )
        for first, second in map(sketch_bits, terms):
            sketch |= 1 << first | 1 << second
    return _PACK(thread, speaker, day_number(said_on), min(len(text), 65535), cues) + sketch.to_bytes(
        SKETCH_BYTES, "little"
    )


class TurnShard(Shard):
    def __init__(self) -> None:
        super().__init__()
        self.turns, self.sketches = Column(), Column()
        self.before, self.after = Column(), Column()
        """The neighbouring rows in the same thread, or -1."""
        self.depth = Column()
        """How many turns of its thread come before each row."""
        self.rows: dict[str, int] = {}
        self.last_in_thread: dict[int, tuple[int, int]] = {}
        self.speakers: Counter[int] = Counter()

    def load(self, arrays: Arrays) -> None:
        super().load(arrays)
        turns, last = self.turns.values, np.flatnonzero(self.after.values < 0)
        self.rows = dict(zip(self.roster.ids, range(len(turns)), strict=True))
        ends = zip(last.tolist(), self.depth.values[last].tolist(), strict=True)
        self.last_in_thread = dict(zip(turns["thread"][last].tolist(), ends, strict=True))
        self.speakers.update(turns["speaker"].tolist())


class Turns(ResidentIndex[TurnShard]):
    def __init__(self) -> None:
        super().__init__(TurnShard)

    def add(self, scope: str, ids: Sequence[str], turns: Array, sketches: Array) -> None:
        shard = self.shard(scope)
        rows, links = shard.roster.enrol(ids), []
        for row, thread in zip(rows.tolist(), turns["thread"].tolist(), strict=True):
            earlier, depth = shard.last_in_thread.get(thread, (-1, -1)) if thread else (-1, -1)
            shard.last_in_thread[thread] = row, depth + 1
            links.append((earlier, depth + 1))
        before, depths = np.array(links, np.int32).T
        shard.before.extend(before)
        shard.depth.extend(depths)
        shard.after.extend(np.full(len(ids), -1, np.int32))
        shard.after.values[before[before >= 0]] = rows[before >= 0]
        shard.turns.extend(turns)
        shard.sketches.extend(sketches)
        shard.rows.update(zip(ids, rows.tolist(), strict=True))
        shard.speakers.update(turns["speaker"].tolist())
