"""Sets one value in a JSON text, and leaves every other character as it was, comments included."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

_STRING = r'"(?:[^"\\]|\\.)*"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\n]*|/\*.*?\*/)", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])")
_GAP = re.compile(r"[\s,:]*")
_INDENT = re.compile(r'^[ \t]+(?=")', re.MULTILINE)
_DECODER = json.JSONDecoder()


def loads(text: str) -> Any:
    return json.loads(_strict(text))


def put(text: str, path: Sequence[str], value: Any) -> str:
    """`text` holds an object, and so does each step of `path` that it has, but for the last."""
    strict = _strict(text)
    unit = found[0] if (found := _INDENT.search(strict)) else "  "
    start = strict.index("{")
    for depth, key in enumerate(path, 1):
        members = dict(_members(strict, start))
        if key not in members:
            for inner in reversed(path[depth:]):
                value = {inner: value}
            member = f"\n{unit * depth}{json.dumps(key)}: {_dumps(value, unit, depth)}"
            tail = "," if members else f"\n{unit * (depth - 1)}" * (strict[start + 1] == "}")
            return f"{text[: start + 1]}{member}{tail}{text[start + 1 :]}"
        start, end = members[key]
    return f"{text[:start]}{_dumps(value, unit, len(path))}{text[end:]}"


def _strict(text: str) -> str:
    """Blank out the comments and trailing commas that editors allow, so that every offset still holds."""
    for extra in (_COMMENT, _LAST_COMMA):
        text = extra.sub(lambda match: re.sub(r"\S", " ", match[0]) if match[1] else match[0], text)
    return text


def _members(text: str, start: int) -> Iterator[tuple[str, tuple[int, int]]]:
    """The keys of the object that opens at `start`, each with the span of its value."""
    end = start + 1
    while text[start := _next(text, end)] != "}":
        key, end = _DECODER.raw_decode(text, start)
        start = _next(text, end)
        end = _DECODER.raw_decode(text, start)[1]
        yield key, (start, end)


def _next(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _dumps(value: Any, unit: str, depth: int) -> str:
    return json.dumps(value, indent=unit, ensure_ascii=False).replace("\n", f"\n{unit * depth}")
