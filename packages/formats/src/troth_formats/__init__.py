"""Readers for documents, tables, chats and the stores of other memory tools, and two writers."""

from collections.abc import Iterator
from importlib import import_module
from typing import Literal

from attrs import frozen

from troth.plugin import Component, hookimpl

__all__: list[str] = []


@frozen
class _Formats:
    dates: Literal["day-first", "month-first"] | None = None

    @hookimpl
    def troth_components(self) -> Iterator[Component]:
        yield _lazy("reader", "text", "_text.TextReader")
        yield _lazy("reader", "markdown", "_text.MarkdownReader", self.dates)
        yield _lazy("reader", "html", "_html.HtmlReader")
        yield _lazy("reader", "pdf", "_pdf.PdfReader")
        yield _lazy("reader", "csv", "_tables.CsvReader", self.dates, ("csv",))
        yield _lazy("reader", "tsv", "_tables.CsvReader", self.dates, ("tsv", "tab"))
        yield _lazy("reader", "json", "_tables.JsonReader", self.dates)
        yield _lazy("reader", "jsonl", "_tables.JsonReader", self.dates)
        yield _lazy("reader", "messages", "_chats.MessagesReader", self.dates)
        yield _lazy("reader", "chatgpt", "_chats.ChatGptReader")
        yield _lazy("reader", "mcp-memory", "_stores.McpReader")
        yield _lazy("reader", "mem0", "_stores.Mem0Reader")
        yield _lazy("reader", "cortexgraph", "_stores.CortexGraphReader")
        yield _lazy("reader", "zettelforge", "_zettelforge.ZettelForgeReader")
        yield _lazy("writer", "csv", "_writers.CsvWriter")
        yield _lazy("writer", "markdown", "_writers.MarkdownWriter")


def _lazy(kind: Literal["reader", "writer"], name: str, where: str, *arguments: object) -> Component:
    """Most processes never touch a file, so they import none of this."""
    module, cls = where.split(".")
    return Component(kind, name, lambda *_: getattr(import_module(f"{__name__}.{module}"), cls)(*arguments))
