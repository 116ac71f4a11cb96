"""The records of a JSON file with their line numbers, reading on after one that is broken."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from troth import Problem
from troth_cti._readers.records import Malformed

_DECODER = json.JSONDecoder(strict=False)
_GAP = re.compile(r"[\s,:\ufeff]*")


class JsonList:
    """The elements of an object's list `name`, or of a bare list. Any other object is one record."""

    def __init__(self, path: Path, text: str, name: str) -> None:
        self.header: dict[str, Any] = {}
        """The fields beside the list, as far as they have been read."""
        self._path, self._text, self._name = path, text, name
        self._at, self._line = 0, 1

    def read(self) -> tuple[list[tuple[int, Any]], list[Problem]]:
        found: list[tuple[int, Any] | Problem] = []
        try:
            found.extend(self._documents())
        except Malformed as error:
            found.append(Problem(str(self._path), error.line, str(error)))
        return [f for f in found if isinstance(f, tuple)], [f for f in found if isinstance(f, Problem)]

    def _documents(self) -> Iterator[tuple[int, Any] | Problem]:
        while mark := self._peek():
            if mark not in "[{":
                raise Malformed("This is not valid JSON: [ or { was expected. Mend it.", self._line)
            yield from self._elements() if mark == "[" else self._members()

    def _members(self) -> Iterator[tuple[int, Any] | Problem]:
        line, has_list, self.header = self._line, False, {}
        self._at += 1
        while self._more("}"):
            name = str(self._value())
            if name == self._name and self._peek() == "[":
                has_list = True
                yield from self._elements()
            else:
                self._peek()
                self.header[name] = self._value()
        if not has_list:
            yield line, self.header

    def _elements(self) -> Iterator[tuple[int, Any] | Problem]:
        self._at += 1
        while self._more("]"):
            try:
                yield self._line, self._value()
            except Malformed as error:
                if not self._skip():
                    raise
                yield Problem(str(self._path), error.line, str(error))

    def _skip(self) -> bool:
        """Move to the next line that opens an object, or closes the list, at no deeper an indentation."""
        line = self._text[self._text.rfind("\n", 0, self._at) + 1 : self._at]
        depth = len(line) - len(line.lstrip())
        if following := re.compile(rf"\n[ \t]{{0,{depth}}}(?=[{{\]])").search(self._text, self._at):
            self._move(following.end())
        return bool(following)

    def _value(self) -> Any:
        try:
            value, end = _DECODER.raw_decode(self._text, self._at)
        except json.JSONDecodeError as error:
            raise Malformed(f"This is not valid JSON ({error.msg}). Mend it.", error.lineno) from None
        except (ValueError, RecursionError):
            raise Malformed("This JSON is nested too deeply, or has too long a number.", self._line) from None
        self._move(end)
        return value

    def _more(self, close: str) -> bool:
        if not (mark := self._peek()):
            raise Malformed("This JSON is cut short. Download it again.", self._line)
        self._at += mark == close
        return mark != close

    def _peek(self) -> str:
        if gap := _GAP.match(self._text, self._at):
            self._move(gap.end())
        return self._text[self._at : self._at + 1]

    def _move(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to
