"""HTML: the text that a page holds, by its headings and blocks."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from troth.plugin import Found
from troth_formats._documents import Block, document
from troth_formats._files import FileReader, Unreadable, chunks, head_text, suffix

_START = re.compile(r"\s*(?:<!doctype html|<html)", re.IGNORECASE)
_CHARSET = re.compile(rb"""charset=["']?([\w-]{2,20})""", re.IGNORECASE)
_SKIPPED = {"script", "style", "template", "svg", "nav", "select", "iframe"}
_LEVELS = {"title": 1, "h1": 1, "h2": 2, "h3": 3, "h4": 4, "h5": 5, "h6": 6}
_BLOCKS = {
    *_LEVELS,
    *("address", "article", "aside", "blockquote", "body", "caption", "dd", "details", "div", "dt", "figure"),
    *(
        "figcaption",
        "footer",
        "form",
        "header",
        "hr",
        "li",
        "main",
        "p",
        "pre",
        "section",
        "summary",
        "table",
        "tr",
    ),
}
_DEEPEST = 2000


class HtmlReader(FileReader):
    def sniff(self, path: Path, head: bytes) -> float:
        if suffix(path) in ("html", "htm", "xhtml"):
            return 0.4
        return 0.25 if _START.match(head_text(head)) else 0.0

    def read_file(self, path: Path) -> Iterator[Found]:
        return document(path, _blocks(path))


def _blocks(path: Path) -> Iterator[Block]:
    from lxml import etree  # type: ignore[import-untyped]

    page = _Page()
    parser = etree.HTMLParser(target=page, encoding="utf-8", huge_tree=True, no_network=True)
    try:
        parser.feed(b" ")
        for chunk in chunks(path, _declared_encoding(path)):
            parser.feed(chunk.encode())
            yield from page.take()
        parser.close()
    except etree.LxmlError as error:
        raise Unreadable(f"This HTML cannot be read ({error}). Save it again.") from None
    yield from page.take()


def _declared_encoding(path: Path) -> str | None:
    with path.open("rb") as file:
        match = _CHARSET.search(file.read(2048))
    try:
        name = codecs.lookup(match[1].decode()).name if match else "ascii"
        b"a".decode(name)
    except (LookupError, ValueError):
        return None
    # As in a browser, Latin-1 means Windows-1252, which is the fallback anyway.
    return None if name.startswith("utf") or name in ("ascii", "iso8859-1") else name


class _Page:
    """Receives the parser's events. A table's row is one block, with each cell under its column's name."""

    def __init__(self) -> None:
        self._blocks: list[Block] = []
        self._text: list[str] = []
        self._columns: list[str] = []
        self._cells: list[tuple[str, str]] = []
        self._depth = self._skipped = self._verbatim = self._count = 0

    def take(self) -> list[Block]:
        taken, self._blocks = self._blocks, []
        return taken

    def start(self, tag: str, attributes: object) -> None:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise Unreadable(f"This HTML is nested over {_DEEPEST} deep. Flatten it.")
        self._skipped += tag in _SKIPPED
        if tag in _BLOCKS:
            self._add(self._gathered())
        elif tag == "br":
            self._text.append("\n")
        self._verbatim += tag == "pre"

    def end(self, tag: str) -> None:
        self._depth -= 1
        self._skipped -= tag in _SKIPPED
        if tag in ("td", "th"):
            self._cells.append((tag, self._gathered()))
        elif tag in _BLOCKS:
            self._add(self._gathered(), _LEVELS.get(tag, 0))
        if tag in ("tr", "table"):
            self._add(self._row())
            self._columns = self._columns if tag == "tr" else []
        self._verbatim -= tag == "pre"

    def data(self, text: str) -> None:
        if not self._skipped:
            self._text.append(text if self._verbatim else text.replace("\n", " "))

    def close(self) -> None:
        self._add(self._gathered())

    def _gathered(self) -> str:
        text, self._text = "".join(self._text), []
        return (
            text if self._verbatim else "\n".join(" ".join(line.split()) for line in text.split("\n")).strip()
        )

    def _row(self) -> str:
        cells, self._cells = self._cells, []
        if (
            len(cells) > 1
            and not self._columns
            and all(tag == "th" and len(text) < 80 for tag, text in cells)
        ):
            self._columns = [text for _, text in cells]
            return ""
        names = self._columns if len(self._columns) == len(cells) else [""] * len(cells)
        pairs = zip(names, cells, strict=True)
        return "; ".join(f"{name}: {text}" if name else text for name, (_, text) in pairs if text)

    def _add(self, text: str, level: int = 0) -> None:
        if text.strip():
            self._count += 1
            self._blocks.append(Block(text, level=level, position=f"block {self._count}"))
