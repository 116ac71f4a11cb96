"""From a row of a table to an item: which column means what."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from troth import InvalidInput
from troth.plugin import Item
from troth_formats._dates import Order, when

_COLUMNS = {
    "text": "text memory content fact note notes message body statement",
    "speaker": "speaker author",
    "thread": "thread threadid conversation conversationid",
    "said_at": "saidat date timestamp datetime created createdat",
    "valid_from": "validfrom",
    "valid_to": "validto validuntil expires expiresat",
    "retracted_at": "retractedat deletedat",
    "revision": "revision updatedat",
    "external_id": "externalid id",
    "tags": "tags tag",
    **{name: name for name in ("source", "kind", "key", "position", "metadata")},
    **{name: name for name in ("claims", "entities", "replaces", "supersedes")},
}
FIELDS = {column: field for field, columns in _COLUMNS.items() for column in columns.split()}
"""The argument that each column name stands for. Of two columns for one argument, the earlier here wins."""

_RANK = {column: rank for rank, column in enumerate(FIELDS)}
_TIMES = ("said_at", "valid_from", "valid_to", "retracted_at")
_IN_ANY_TABLE = (*_TIMES, "revision", "external_id", "tags")
_STRUCTURED = ("metadata", "claims", "entities", "replaces", "supersedes")
_TAG_SEPARATOR = re.compile(r"[,;|]")
_VERSION = re.compile(r"\d{1,9}(?:\.\d+)?")


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


@lru_cache(maxsize=64)
def _columns(names: tuple[str, ...]) -> dict[str, str]:
    known = sorted((name for name in names if plain_name(name) in FIELDS), key=lambda n: _RANK[plain_name(n)])
    columns = {FIELDS[plain_name(name)]: name for name in reversed(known)}
    # In a table that was not made for memories, a "position" or a "key" means something else.
    return {field: name for field, name in columns.items() if "text" in columns or field in _IN_ANY_TABLE}


def has_text(names: tuple[str, ...]) -> bool:
    return "text" in _columns(names)


def times(row: Mapping[str, Any]) -> Iterator[Any]:
    return (row[name] for field, name in _columns(tuple(row)).items() if field in (*_TIMES, "revision"))


def tag_list(value: object) -> list[str]:
    if isinstance(value, str):
        value = _from_json(value, "tags") if value.startswith('["') else _TAG_SEPARATOR.split(value)
    listed = value if isinstance(value, list) else [value]
    return [tag for each in listed if each is not None and (tag := str(each).strip())]


def item_of(row: Mapping[str, Any], order: Order | None, file: Path, line: int) -> Item:
    """Other columns become metadata. In a table with no column of text, they are the text."""
    columns = _columns(tuple(row))
    given = {field: row[name] for field, name in columns.items() if not _is_empty(row[name])}
    rest = {name: v for name, v in row.items() if name not in columns.values() and not _is_empty(v)}
    if "text" not in columns:
        given["text"], rest = "; ".join(f"{name}: {_shown(value)}" for name, value in rest.items()), {}
    if not (text := given.pop("text", None)):
        raise InvalidInput("This record has no text. Fill in its `text`.")
    arguments = {field: _argument(field, value, columns[field], order) for field, value in given.items()}
    if rest and isinstance(metadata := arguments.get("metadata", {}), dict):
        arguments["metadata"] = rest | metadata
    if "source" in given and "external_id" in given and plain_name(columns["external_id"]) == "id":
        arguments["external_id"] = f"{file}#:{given['external_id']}"  # another file may number its rows alike
    arguments.setdefault("position", f"line {line}")
    return Item(text, **arguments)


def _argument(field: str, value: Any, column: str, order: Order | None) -> Any:
    if field == "revision" and _VERSION.fullmatch(str(value)):
        return float(value)
    if field in (*_TIMES, "revision"):
        return when(value, column, order)
    if field == "tags":
        return tag_list(value)
    if field in _STRUCTURED:
        return _from_json(value, column) if isinstance(value, str) and value[0] in "[{" else value
    return str(value) if isinstance(value, int | float) else value


def _is_empty(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _shown(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _from_json(text: str, column: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise InvalidInput(f"{column} is not valid JSON. Mend it.") from None
