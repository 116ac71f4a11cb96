"""Makes anchors from the paths that a caller gives, or that stand in a text."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from attrs import evolve

from troth_files._anchors import Anchor, Verdict
from troth_files._outline import outline
from troth_files._roots import Content, Root, Roots

MOST_ANCHORS = 32
_MOST_MENTIONS = 300
_MOST_WORDS = 8

_WORD = re.compile(r"[^\s`\"“”<>|*，。、]+")
_PATH_LIKE = re.compile(r"\w[/\\]\w|\.[A-Za-z]")
_SUFFIX = re.compile(r"(?:(?:::|#|:)(?!L\d)([^\W\d][\w$]*(?:(?:\.|::)[\w$]+)*)(?:\(\))?|[:#]L?\d[\d:L-]*)$")
_CLOSING = re.compile(r"(?:['’]s)?[.,;:!?)\]}'’]{0,8}$")
_NAMED = re.compile(r"`([\w$.]{1,200})`|(?<![\w$.])([\w$.]{1,200})\(\)")


def given(roots: Roots, reference: str) -> Anchor | None:
    """The anchor for "path" or "path::symbol", which need not exist yet. None outside the roots."""
    name, symbol = _split(reference)
    with suppress(OSError, ValueError):
        if found := _existing(roots, name):
            return _anchor(*found, symbol)
    with suppress(OSError, ValueError):
        for path in _meanings(roots, name):
            if (place := roots.locate(path)) and not path.is_dir():
                verdict = Verdict.MISSING if place[0].is_mounted() else Verdict.UNREACHABLE
                return Anchor(place[0].key, place[1], symbol, verdict=verdict)
    return None


def mentioned(roots: Roots, text: str) -> list[Anchor]:
    """Anchors for the files that a text names and that exist, or for the symbols of theirs that it names."""
    names = [quoted or called for quoted, called in _NAMED.findall(text)][:_MOST_MENTIONS]
    anchors: dict[Anchor, None] = {}
    for readings in islice(_mentions(text), _MOST_MENTIONS):
        for name, symbol in readings:
            with suppress(OSError, ValueError):
                if found := _existing(roots, name):
                    precise = (_anchor(*found, each) for each in ([symbol] if symbol else names))
                    anchors |= dict.fromkeys([a for a in precise if a.hash] or [_anchor(*found, "")])
                    break
    return list(anchors)[:MOST_ANCHORS]


def _mentions(text: str) -> Iterator[list[tuple[str, str]]]:
    """For each word that may end a path, its readings. A path may hold spaces, so the longest is first."""
    starts: list[int] = []
    end = 0
    for word in _WORD.finditer(text):
        starts = (
            [*starts[1 - _MOST_WORDS :], word.start()] if text[end : word.start()] == " " else [word.start()]
        )
        end = word.end()
        if len(word[0]) < 1000 and (_PATH_LIKE.search(word[0]) or text[end : end + 1] == "`"):
            spans = [text[start:end].replace("\\ ", " ") for start in starts if end - start < 1000]
            readings = (each for span in spans for each in (span, _unwrapped(span)))
            yield list(dict.fromkeys(map(_split, readings)))


def _unwrapped(span: str) -> str:
    """Without the punctuation or the Markdown link around it."""
    span = _CLOSING.sub("", span.rpartition("](")[2].lstrip("([{'‘@")).removesuffix("(")
    return unquote(span.removeprefix("file://")).replace("\\", "/")


def _split(reference: str) -> tuple[str, str]:
    suffix = _SUFFIX.search(reference)
    return (reference[: suffix.start()], (suffix[1] or "").replace("::", ".")) if suffix else (reference, "")


def _meanings(roots: Roots, name: str) -> list[Path]:
    """A relative path is tried in the root that this process works in first."""
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path raises for an unknown user)
    if path.is_absolute():
        # On Windows, merely to look at another machine's share is to connect to it.
        is_remote = path.drive.startswith("\\") and all(path.drive != root.path.drive for root in roots)
        return [] if is_remote else [path]
    bases = [root.path for root in roots]
    with suppress(OSError):
        if here := roots.locate(Path.cwd()):
            bases = [here[0].path, Path.cwd(), *bases]
    return [base / path for base in dict.fromkeys(bases)]


def _existing(roots: Roots, name: str) -> tuple[Root, str, Content] | None:
    for path in _meanings(roots, name):
        if os.path.lexists(path) and (place := roots.locate(path)) and (content := place[0].read(place[1])):
            return *place, content
    return None


def _anchor(root: Root, path: str, content: Content, symbol: str) -> Anchor:
    """Where there is no grammar, the file stands for the symbol."""
    anchor = Anchor(root.key, path, "", content.hash, content.hash, content.size, root.identity())
    if not symbol or (parsed := outline(path, content)) is None:
        return anchor
    names = [symbol] if symbol in parsed.symbols else [n for n in parsed.symbols if n.endswith(f".{symbol}")]
    if len(names) != 1:
        return evolve(anchor, symbol=symbol, hash="", verdict=Verdict.MISSING)
    return evolve(anchor, symbol=names[0], hash=parsed.symbols[names[0]].hash)
