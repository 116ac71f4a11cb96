"""Checks on the shape of another program's records, and the rule that a bad one costs only itself."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from troth import Claim, ClaimKind, InvalidInput, Problem
from troth.plugin import Found, Item
from troth_formats._files import problem

_T = TypeVar("_T")
_NOUNS: dict[type, str] = {dict: "an object", list: "a list", str: "a string"}


def each(
    path: Path,
    records: Iterable[tuple[Any, Any] | Problem],
    convert: Callable[[dict[str, Any]], Iterable[Item | InvalidInput]],
) -> Iterator[Found | Problem]:
    """Convert each (line, record). `convert` raises an error to give up on one, or yields it to go on."""
    for record in records:
        if isinstance(record, Problem):
            yield record
            continue
        line, value = record
        try:
            for made in convert(shaped(value, dict, "Each record")):
                yield Found(made, str(path), line) if isinstance(made, Item) else problem(path, made, line)
        except InvalidInput as error:
            yield problem(path, error, line)


def shaped(value: object, shape: type[_T], name: str) -> _T:
    if not isinstance(value, shape):
        raise InvalidInput(f"{name} must be {_NOUNS[shape]}. Mend it, or export it again.")
    return value


def needed(record: Mapping[str, Any], name: str) -> str:
    return shaped(record.get(name) or None, str, f"The field {name!r}")


def optional(record: Mapping[str, Any], name: str, shape: type[_T]) -> _T:
    return shaped(record.get(name) or shape(), shape, f"The field {name!r}")


def first(record: Mapping[str, Any], *names: str) -> str | None:
    """The first of these fields that holds a word or a number."""
    values = (record.get(name) for name in names)
    return next((str(v) for v in values if isinstance(v, str | int | float) and str(v).strip()), None)


def filled(record: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: record[name] for name in names if record.get(name) not in (None, "", [], {})}


def relation(subject: str, verb: str, target: str, **arguments: Any) -> Item:
    """An edge of another tool's graph. Such graphs let a node have many edges of one kind."""
    verb = verb.replace("_", " ").lower() if verb.isupper() else verb.replace("_", " ")
    text = f"{subject} {verb} {target}"
    claim = Claim(subject, verb, target, ClaimKind.MULTIPLE, span=(0, len(text)), value_is_entity=True)
    return Item(text, kind="relation", claims=[claim], **arguments)
