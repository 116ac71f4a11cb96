"""Readers for documents, tables, chats and the stores of other memory tools."""

from collections.abc import Iterator
from typing import Literal

from attrs import frozen

from troth.plugin import Component, Reader, hookimpl

__all__: list[str] = []


@frozen
class _Formats:
    dates: Literal["day-first", "month-first"] | None = None

    @hookimpl
    def troth_components(self) -> Iterator[Component]:
        from troth_formats import _tables, _text

        readers: dict[str, Reader] = {
            "text": _text.TextReader(),
            "markdown": _text.MarkdownReader(self.dates),
            "csv": _tables.CsvReader(self.dates, ("csv",)),
            "tsv": _tables.CsvReader(self.dates, ("tsv", "tab")),
            "json": _tables.JsonReader(self.dates),
            "jsonl": _tables.JsonReader(self.dates),
        }
        for name, reader in readers.items():
            yield Component("reader", name, lambda settings, host, reader=reader: reader)
