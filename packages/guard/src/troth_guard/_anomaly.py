"""How far a text stands from its scope's latest memories, in meaning and in words."""

import math

from troth.plugin import Recent, Sample

LEAST_MEMORIES = 50
_LEAST_TERMS = 4
_LEAST_NEW = 0.5
_LEAST_SPREAD = 0.02
_WORDS_ALONE = 0.6
"""Without vectors to agree with them, new words count for this much."""


def anomaly(sample: Sample, recent: Recent) -> float:
    """From 0 to 1: the lower of word divergence and vector distance, so that a high score needs both."""
    if len(recent) < LEAST_MEMORIES or len(terms := set(sample.terms.tolist())) < _LEAST_TERMS:
        return 0.0
    new = 1 - len(recent.terms.keys() & terms) / len(terms)
    if new < _LEAST_NEW:
        return 0.0
    divergence, distance = _divergence(new, len(terms), recent), _distance(sample, recent)
    deviations = max(divergence * _WORDS_ALONE if distance is None else min(divergence, distance), 0.0)
    return deviations / (deviations + 2)


def _divergence(new: float, count: int, recent: Recent) -> float:
    """The share of terms that the scope has used once is the share of new ones to expect (Good-Turing)."""
    uses = list(recent.terms.values())
    expected = min(max(uses.count(1) / max(sum(uses), 1), 0.1), 0.99)
    return (new - expected) / math.sqrt(expected * (1 - expected) / count)


def _distance(sample: Sample, recent: Recent) -> float | None:
    """How much further from the scope's centre the text is than its memories are, in standard deviations."""
    if sample.vector is None or (vectors := recent.vectors) is None or len(vectors) < LEAST_MEMORIES:
        return None
    total = vectors.sum(axis=0)
    usual = (vectors @ total - 1) / (len(vectors) - 1)
    own = float(sample.vector @ total) / len(vectors)
    return (float(usual.mean()) - own) / max(float(usual.std()), _LEAST_SPREAD)
