"""Fit the wording judge's weights to train.txt, whose pairs are model-written and model-labelled.

Usage: python packages/extract-rules/training/train.py
"""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from troth.plugin import Vocabulary
from troth_extract_rules._judge import WEIGHTS, cases
from troth_extract_rules._lexicon import attributes
from troth_extract_rules._statements import read

PENALTY = 0.5
STRANGER_WEIGHT = 0.08
"""How much a pair counts that was made by crossing two rows. A few of those are updates by chance."""

Example = tuple[dict[str, float], bool, float]


def pairs(path: Path) -> Iterator[tuple[str, str, str, str]]:
    """Each pair's label, shape, old text and new text. A line "# LABEL SHAPE" heads the pairs under it."""
    label = shape = ""
    for line in filter(None, path.read_text(encoding="utf-8").splitlines()):
        if line.startswith("# "):
            label, shape = line[2:].split()
        else:
            old, new = line.split(" | ")
            yield label, shape, old, new


def examples(rows: list[tuple[str, str, str, str]]) -> Iterator[Example]:
    """The pairs that reach the scorer, and each new text beside other rows' old texts that share a word."""
    vocabulary = Vocabulary(attributes())
    said = [{stem for statement in read(old).statements for stem in statement.stems} for _, _, old, _ in rows]
    for label, _, old, new in rows:
        for evidence in cases(old, new, vocabulary):
            yield evidence.features(), label == "replaces", 1.0
        words = {stem for remark in read(new).remarks for stem in remark.stems}
        others = [row[2] for row, stems in zip(rows, said, strict=True) if row[2] != old and stems & words]
        for other in others[:: len(others) // 4 + 1]:
            for evidence in cases(other, new, vocabulary):
                if evidence.pair.topic:  # two remarks about "me" are too often a true update
                    yield evidence.features(), False, STRANGER_WEIGHT


def fit(given: list[Example]) -> dict[str, float]:
    """Logistic regression with an L2 penalty, by Newton's method."""
    names = ["bias", *sorted({name for features, _, _ in given for name in features})]
    x = np.array([[1.0, *(features.get(name, 0.0) for name in names[1:])] for features, _, _ in given])
    y, weight = (np.array([example[i] for example in given], dtype=float) for i in (1, 2))
    w = np.zeros(len(names))
    for _ in range(25):
        p = 1 / (1 + np.exp(-x @ w))
        curvature = (x.T * (weight * p * (1 - p))) @ x + PENALTY * np.eye(len(names))
        w -= np.linalg.solve(curvature, x.T @ (weight * (p - y)) + PENALTY * w)
    return {name: round(float(value), 3) for name, value in zip(names, w, strict=True)}


if __name__ == "__main__":
    weights = fit(list(examples(list(pairs(Path(__file__).with_name("train.txt"))))))
    WEIGHTS.write_text(json.dumps(weights, indent=2) + "\n", encoding="utf-8")
    print(f"Wrote {len(weights)} weights to {WEIGHTS}")
