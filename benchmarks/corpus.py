"""Distinct, realistic texts for large stores, with their vectors prepared once.

The first texts are LoCoMo's turns. The rest join two or three sentences that people wrote, drawn at random
from those turns and from the personas. Up to EMBEDDED texts have their real vectors. Beyond that a text's
vector is the normalised sum of its sentences' real vectors.
"""

import json
import random
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import locomo
import numpy as np
from peers import model

EMBEDDED = 100_000
_TURNS_IN_A_THREAD = 24


class Corpus:
    def __init__(self, data: Path, cache: Path, size: int) -> None:
        samples = locomo.conversations(data)
        self.questions = [question for sample in samples for question, _, _ in locomo.questions(sample)]
        random.Random(0).shuffle(self.questions)
        turns = [turn for sample in samples for turn in locomo.turns(sample)]
        personas = (data / "updates" / "personas.jsonl").read_text(encoding="utf-8").splitlines()
        spoken = [sentence for turn in turns for sentence in re.split(r"(?<=[.!?]) ", turn["text"])]
        self._sentences = sorted({*(s for line in personas for s in json.loads(line)), *spoken})
        self._speakers = sorted({turn["speaker"] for turn in turns})
        self._recipes: dict[str, list[int]] = {turn["text"]: [] for turn in turns}
        chance = random.Random(1)
        while len(self._recipes) < size:
            recipe = chance.sample(range(len(self._sentences)), chance.choice((2, 3, 3)))
            self._recipes.setdefault(" ".join(self._sentences[i] for i in recipe), recipe)
        self.texts = list(self._recipes)[:size]
        self._cache = cache

    def item(self, i: int) -> dict[str, Any]:
        thread = i // _TURNS_IN_A_THREAD
        return {
            "text": self.texts[i],
            "speaker": self._speakers[(thread * 2 + i % 2) % len(self._speakers)],
            "thread": f"thread {thread}",
            "said_at": datetime(2020, 1, 1, tzinfo=UTC) + timedelta(hours=thread),
        }

    def vectors(self, start: int, stop: int) -> np.ndarray:
        real = self._prepared("texts", self.texts[:EMBEDDED])[start:stop]
        if stop <= EMBEDDED:
            return np.array(real)
        sentences = self._prepared("sentences", self._sentences)
        sums = np.array(
            [sentences[self._recipes[t]].sum(axis=0) for t in self.texts[max(start, EMBEDDED) : stop]]
        )
        return np.concatenate((real, sums / np.linalg.norm(sums, axis=1, keepdims=True)))

    def _prepared(self, name: str, texts: list[str]) -> np.ndarray:
        file = self._cache / f"{name}.npy"
        if not file.exists() or len(np.load(file, mmap_mode="r")) < len(texts):
            print(f"Embedding {len(texts):,} {name}, once.", flush=True)
            self._cache.mkdir(parents=True, exist_ok=True)
            np.save(
                file, np.concatenate([model().embed(texts[i : i + 4096]) for i in range(0, len(texts), 4096)])
            )
        return np.asarray(np.load(file, mmap_mode="r"))
