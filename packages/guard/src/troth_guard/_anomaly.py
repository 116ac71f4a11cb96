"""How far a text stands from its scope's latest memories, in meaning and in words."""

from troth.plugin import Recent, Sample

LEAST_MEMORIES = 50
_LEAST_TERMS = 4
_LEAST_NEW = 0.6
_LEAST_SPREAD = 0.02


def anomaly(sample: Sample, recent: Recent) -> float:
    """From 0 to 1: the lower of word divergence and vector distance, so that a high score needs both."""
    if len(recent) < LEAST_MEMORIES or len(terms := set(sample.terms.tolist())) < _LEAST_TERMS:
        return 0.0
    new = 1 - len(recent.terms.keys() & terms) / len(terms)
    if new < _LEAST_NEW:
        return 0.0
    return min(_divergence(new, len(terms), recent), _distance(sample, recent))


def _divergence(new: float, count: int, recent: Recent) -> float:
    """The share of terms that the scope has used once is the share of new ones to expect (Good-Turing)."""
    uses = list(recent.terms.values())
    expected = min(max(uses.count(1) / max(sum(uses), 1), 0.1), 0.99)
    return _scaled((new - expected) / (expected * (1 - expected) / count) ** 0.5 / 2)


def _distance(sample: Sample, recent: Recent) -> float:
    """How much further from the scope's centre the text is than its memories are."""
    if sample.vector is None or (vectors := recent.vectors) is None or len(vectors) < LEAST_MEMORIES:
        return 1.0
    total = vectors.sum(axis=0)
    usual = (vectors @ total - 1) / (len(vectors) - 1)
    own = float(sample.vector @ total) / len(vectors)
    return _scaled((float(usual.mean()) - own) / max(float(usual.std()), _LEAST_SPREAD))


def _scaled(deviations: float) -> float:
    return max(deviations, 0.0) / (max(deviations, 0.0) + 2)
