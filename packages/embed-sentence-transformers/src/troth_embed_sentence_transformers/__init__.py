"""Any sentence-transformers model as the embedder, and any cross-encoder as the reranker."""

from collections.abc import Iterator

from troth.plugin import Component, hookimpl
from troth_embed_sentence_transformers._models import Embedder, Reranker

__all__: list[str] = []


@hookimpl
def troth_components() -> Iterator[Component]:
    yield Component("embedder", "sentence-transformers", lambda settings, host: settings, Embedder)
    yield Component("reranker", "sentence-transformers", lambda settings, host: settings, Reranker)
