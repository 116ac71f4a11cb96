"""What the lifecycle plugin costs: in recall@10, in recall time, and in the time to consolidate.

Usage: OPENBLAS_NUM_THREADS=1 python benchmarks/lifecycle.py DATA_FOLDER [--only PART] [--size 100000]

The large store's vectors are prepared cheaply. Each text joins three of 3,000 real sentences, and its vector
is the sum of their real vectors. One text in twenty retells an earlier one. Queries are embedded for real.
"""

import argparse
import json
import random
import re
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean
from typing import Any

import locomo
import numpy as np

import troth
from troth.plugin import Component, hookimpl
from troth_embed_onnx._embedder import OnnxEmbedder, Settings
from troth_lifecycle import Lifecycle
from troth_lifecycle._neighbours import similar_pairs

ON = {"plugins": ["lifecycle"]}
SENTENCES, QUERIES, RETOLD = 3000, 500, 20


def quality(data: Path) -> None:
    """Questions come a day after the last turn, when recent turns are strongest, and again a year on."""
    results: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for sample in locomo.conversations(data):
            turns, scope = list(locomo.turns(sample)), sample["sample_id"]
            last = max(turn["said_at"] for turn in turns)
            with troth.open(folder, scope, clock=lambda at=last: at) as memory:
                memory.remember_many(turns)
            for name, config, days in (("off", {}, 1), ("on, next day", ON, 1), ("on, next year", ON, 365)):
                now = last + timedelta(days=days)
                with troth.open(folder, scope, config=config, clock=lambda at=now: at) as memory:
                    for question, _, evidence in locomo.questions(sample):
                        found = {hit.memory.metadata["turn"] for hit in memory.recall(question, k=10)}
                        results.setdefault(name, []).append(len(evidence & found) / len(evidence))
    print("LoCoMo recall@10:", {name: round(mean(values), 4) for name, values in results.items()})


def safety(data: Path) -> None:
    """Each pair says two things. Supersession is off, so that both stay current and could be folded."""
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder, troth.open(folder, config=ON) as memory:
        for n, line in enumerate((data / "updates" / "pairs.jsonl").read_text("utf-8").splitlines()):
            pair, scope = json.loads(line), memory.scoped(str(n))
            scope.remember_many({"text": pair[side], "claims": []} for side in ("old", "new"))
            found = Lifecycle(scope).consolidate()
            counts[found.merges[0].kind if found.merges else "link" if found.links else "nothing"] += 1
    print("Proposed for pairs:", {name: counts[name] for name in ("fold", "merge", "link", "nothing")})


class Prepared:
    """An embedder plugin that looks the corpus up, and embeds anything else."""

    def __init__(self, data: Path, size: int) -> None:
        self._model = OnnxEmbedder(Settings(threads=1))
        self.fingerprint, self.embed_query = self._model.fingerprint, self._model.embed_query
        turns = (turn["text"] for sample in locomo.conversations(data) for turn in locomo.turns(sample))
        found = {part.strip() for text in turns for part in re.split(r"[.!?]", text) if 30 < len(part) < 120}
        chance = random.Random(0)
        sentences = chance.sample(sorted(found), SENTENCES)
        self._vectors = self._model.embed(sentences)
        self._vectors -= self._vectors.mean(axis=0)  # or every sum would be close to every other
        self.recipes: dict[str, list[int]] = {}
        texts: list[str] = []
        for n in range(size):
            if n % RETOLD == RETOLD - 1:
                earlier = texts[n - chance.randrange(1, RETOLD)]
                text, recipe = f"Actually, {earlier}", self.recipes[earlier]
            else:
                recipe = chance.sample(range(SENTENCES), 3)
                text = "; ".join(sentences[i] for i in recipe) + "."
            texts.append(text)
            self.recipes[text] = recipe

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        rows = np.array([self._vector(text) for text in texts])
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    def _vector(self, text: str) -> np.ndarray:
        recipe = self.recipes.get(text)
        return self._vectors[recipe].sum(axis=0) if recipe else self._model.embed([text])[0]

    @hookimpl
    def troth_components(self) -> Iterator[Component]:
        yield Component("embedder", "prepared", lambda settings, host: self)


def scale(data: Path, size: int) -> None:
    embedder, now = Prepared(data, size), datetime.now(UTC)
    texts = list(embedder.recipes)
    questions = [q for sample in locomo.conversations(data) for q, _, _ in locomo.questions(sample)]
    with tempfile.TemporaryDirectory() as folder:

        def opened(**config: Any) -> troth.Troth:
            return troth.open(folder, config={"embedder": {"use": "prepared"}, **config}, plugins=[embedder])

        stored, seconds = 0, []
        for count in (size // 10, size * 3 // 10, size):
            with opened(defaults=[]) as memory:
                memory.remember_many(
                    {"text": text, "claims": [], "said_at": now - timedelta(days=n // RETOLD % 365)}
                    for n, text in enumerate(texts[stored:count], stored)
                )
            with opened(**ON) as memory:
                stored = count
                seconds.append(consolidation_time(memory))
            print(f"Consolidating {count:,}: {seconds[-1]:.1f} s of processor time", flush=True)
        print(f"Ten times the memories took {seconds[-1] / seconds[0]:.1f} times as long.")
        with opened(**ON) as memory:
            for question in questions[:QUERIES]:
                for hit in memory.recall(question, k=3):
                    Lifecycle(memory).touch(hit.memory.id)
        with opened() as off, opened(**ON) as on:
            recall_time(off, on, questions)
    forest_recall(embedder.embed(texts))


def consolidation_time(memory: troth.Troth) -> float:
    """The indexes are loaded, and the audit chain followed, beforehand: a process does each only once."""
    Lifecycle(memory).touch(memory.recall("painting")[0].memory.id)
    started = time.process_time()
    merges = Lifecycle(memory).consolidate().merges
    seconds = time.process_time() - started
    assert merges
    for merge in merges:
        memory.decide(merge.review, "reject")
    return seconds


def recall_time(off: troth.Troth, on: troth.Troth, questions: Sequence[str]) -> None:
    """The two take turns to go first. Three of each question's hits have a record of use to read."""
    times: dict[troth.Troth, list[tuple[float, float]]] = {off: [], on: []}
    for n, question in enumerate([*questions[-20:], *questions[:QUERIES]]):
        for memory in (off, on) if n % 2 else (on, off):
            elapsed, processor = time.perf_counter(), time.process_time()
            memory.recall(question)
            times[memory].append((time.perf_counter() - elapsed, time.process_time() - processor))
    medians = (1000 * np.median(each[20:], axis=0) for each in times.values())
    for name, without, with_it in zip(("elapsed", "processor"), *medians, strict=True):
        print(
            f"Median recall, {name}: {without:.2f} ms off, {with_it:.2f} ms on, ratio {with_it / without:.3f}"
        )


def forest_recall(matrix: np.ndarray) -> None:
    """For 4,000 memories: whether the forest found the neighbour that comparing with all others finds."""
    found, cosines = similar_pairs(matrix, 0.6), matrix[:4000] @ matrix.T
    np.fill_diagonal(cosines, -1)
    for least, most in ((0.9, 1.1), (0.6, 0.9)):
        pairs = [(a, b) for a, b in enumerate(cosines.argmax(axis=1)) if least <= cosines[a, b] < most]
        share = mean((min(pair), max(pair)) in found for pair in pairs)
        print(f"Nearest neighbours found, cosine {least} to {min(most, 1)}: {share:.1%} of {len(pairs):,}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=("locomo", "pairs", "scale"))
    parser.add_argument("--size", type=int, default=100_000)
    arguments = parser.parse_args()
    parts = {"locomo": quality, "pairs": safety, "scale": lambda data: scale(data, arguments.size)}
    for name, part in parts.items():
        if arguments.only in (None, name):
            part(arguments.data)


if __name__ == "__main__":
    main()
