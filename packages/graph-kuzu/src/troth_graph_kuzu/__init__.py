"""Kuzu, or its fork Ladybug, as the graph index."""

from collections.abc import Iterator

from troth.plugin import Component, hookimpl
from troth_graph_kuzu._engine import Settings, open_folder
from troth_graph_kuzu._index import KuzuGraph

__all__: list[str] = []


@hookimpl
def troth_components() -> Iterator[Component]:
    yield Component(
        "graph", "kuzu", lambda settings, host: KuzuGraph(open_folder(host.path / "kuzu", settings)), Settings
    )
