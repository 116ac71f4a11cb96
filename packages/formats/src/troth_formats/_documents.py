"""What every document reader shares: paragraphs under headings, as items."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from zlib import crc32

from attrs import evolve, frozen

from troth.plugin import Found, Item

LONGEST_HEADING = 200
LONGEST_PARAGRAPH = 2000

_KEY_BEGINS = re.compile(r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY")
_MOST_KEY_BLOCKS = 200
_BREAKS = re.compile(r"(?<=[.!?])\s+|[。！？\n]\s*")


@frozen
class Block:
    """A paragraph or, with a `level`, a heading."""

    text: str
    line: int | None = None
    level: int = 0
    position: str | None = None
    """By default, its line."""


def document(path: Path, blocks: Iterable[Block], **shared: Any) -> Iterator[Found]:
    """Each paragraph begins with its headings, since it often means little without them."""
    for headings, block in _under_headings(_with_keys_whole(blocks)):
        trail, line = " > ".join(heading.text for heading in headings), block.line
        for piece in _pieces(block.text):
            if text := piece.strip():
                position = block.position or f"line {line}"
                item = Item(
                    f"{trail}\n\n{text}" if trail else text, kind="document", position=position, **shared
                )
                yield Found(item, str(path), line)
            line = line and line + piece.count("\n")


def _with_keys_whole(blocks: Iterable[Block]) -> Iterator[Block]:
    """A private key may hold blank lines, and the guard could not know its second half on its own."""
    key: list[Block] = []
    for block in blocks:
        if not key and not _KEY_BEGINS.search(block.text):
            yield block
            continue
        key.append(block)
        if block.text.rfind("-----END ") > block.text.rfind("-----BEGIN "):
            yield evolve(key[0], text="\n\n".join(part.text for part in key), level=0)
            key = []
        elif len(key) == _MOST_KEY_BLOCKS:
            yield from key
            key = []
    yield from key


def _under_headings(blocks: Iterable[Block]) -> Iterator[tuple[list[Block], Block]]:
    """A heading with nothing beneath it is a paragraph, so that it is not lost."""
    headings: list[Block] = []
    bare = False
    for block in blocks:
        if not block.text.strip():
            continue
        is_heading = block.level and len(block.text) <= LONGEST_HEADING
        if is_heading and bare and block.level <= headings[-1].level:
            yield headings[:-1], headings[-1]
        if is_heading:
            headings = [*(above for above in headings if above.level < block.level), block]
        else:
            yield headings, block
        bare = bool(is_heading)
    if bare:
        yield headings[:-1], headings[-1]


def _pieces(text: str) -> Iterator[str]:
    """Cut a long paragraph after sentences chosen by their content, so that an edit moves no other cut."""
    if len(text) <= LONGEST_PARAGRAPH or _KEY_BEGINS.search(text):
        yield text
        return
    start = last = 0
    for end in (*(match.end() for match in _BREAKS.finditer(text)), len(text)):
        while end - start > LONGEST_PARAGRAPH:
            cut = last if last > start else _word_end(text, start)
            yield text[start:cut]
            start = cut
        if end - start > LONGEST_PARAGRAPH // 10 and crc32(ascii(text[last:end].strip()).encode()) % 6 == 0:
            yield text[start:end]
            start = end
        last = end
    yield text[start:]


def _word_end(text: str, start: int) -> int:
    end = start + LONGEST_PARAGRAPH
    space = text.rfind(" ", start + LONGEST_PARAGRAPH // 2, end)
    return end if space < 0 else space + 1
