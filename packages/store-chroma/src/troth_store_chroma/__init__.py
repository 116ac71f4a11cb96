"""Chroma as the vector index: embedded in the store's folder, or on a server."""

from collections.abc import Iterator

from troth.plugin import Component, Host, VectorIndex, hookimpl
from troth_store_chroma._settings import Settings

__all__: list[str] = []


@hookimpl
def troth_components() -> Iterator[Component]:
    yield Component("vectors", "chroma", _vectors, Settings)


def _vectors(settings: Settings, host: Host) -> VectorIndex:
    from troth_store_chroma._clients import Server, embedded
    from troth_store_chroma._index import ChromaVectors

    return ChromaVectors(embedded(host.path / "chroma") if settings.url is None else Server(settings))
