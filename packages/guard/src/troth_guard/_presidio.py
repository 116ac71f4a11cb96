"""Names, places and more kinds of personal data, from Presidio. Nothing here uses the network."""

from collections.abc import Collection, Iterator
from functools import cache
from typing import Any

from troth_guard._detector import Finding

BY_NAME_ONLY = {"date_time", "url", "organization"}
"""Kinds that are seldom personal, so that one policy for all kinds leaves them alone."""
IDENTIFIERS = ("source", "external_id", "key", "kind", "position", "thread")
"""Fields in which a model's guess at a name would make two different things one."""

_LEAST_SCORE = 0.5
_WINDOW, _OVERLAP = 20_000, 200
_DUPLICATED = {"EMAIL_ADDRESS", "PHONE_NUMBER", "CREDIT_CARD", "IBAN_CODE", "US_SSN", "IP_ADDRESS"}
"""The guard finds these itself. Presidio's own check of an email address would fetch a list of domains."""


@cache
def _analyzer(model: str) -> Any:
    try:
        import spacy
        from presidio_analyzer import AnalyzerEngine
        from presidio_analyzer.nlp_engine import SpacyNlpEngine
    except ImportError:
        raise ValueError('presidio needs its library. Run `pip install "presidio-analyzer<3"`.') from None
    try:
        pipeline = spacy.load(model)
    except OSError:
        raise ValueError(
            "presidio names a spaCy model that is not installed, and Troth does not download one. "
            "Run `python -m spacy download MODEL`, or give a model's folder."
        ) from None
    engine: Any = SpacyNlpEngine(models=[{"lang_code": "en", "model_name": model}])
    engine.nlp = {"en": pipeline}  # an engine that has its model does not go looking for one
    return AnalyzerEngine(nlp_engine=engine, supported_languages=["en"])


def kinds(model: str) -> set[str]:
    return {name.lower() for name in _analyzer(model).get_supported_entities("en") if name not in _DUPLICATED}


def personal_data(model: str, text: str, wanted: Collection[str]) -> Iterator[Finding]:
    entities = [kind.upper() for kind in wanted]
    for start in range(0, len(text), _WINDOW):
        window = text[start : start + _WINDOW + _OVERLAP]
        for found in _analyzer(model).analyze(window, "en", entities, score_threshold=_LEAST_SCORE):
            yield found.entity_type.lower(), (start + found.start, start + found.end)
