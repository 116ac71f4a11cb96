"""Tables: one memory for each row of CSV or TSV, or each record of JSON or JSON Lines."""

import re
from abc import abstractmethod
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from attrs import frozen

from troth import InvalidInput, Problem
from troth.plugin import Found, Item
from troth_formats import _csv, _json
from troth_formats._dates import AmbiguousDate, Order, order_shown
from troth_formats._files import FileReader, Unreadable, head_text, problem, suffix
from troth_formats._rows import has_text, item_of, times

_TEXT_FIRST = re.compile(r'[\s\[]*+\{\s*+"text"')
_LISTS = ("memories", "items", "records", "rows", "results", "data", "notes", "facts", "entries")


@frozen
class _TableReader(FileReader):
    dates: Order | None

    @abstractmethod
    def rows(self, path: Path) -> Iterator[_json.Record | Problem]: ...

    def read_file(self, path: Path) -> Iterator[Found | Problem]:
        file, order_in_file = path.resolve(), cache(lambda: self._order_in(path))
        for record in self.rows(path):
            if isinstance(record, Problem):
                yield record
                continue
            line, row = record
            try:
                try:
                    item = _item(row, self.dates, file, line)
                except AmbiguousDate:
                    item = _item(row, order_in_file(), file, line)
                yield Found(item, str(path), line)
            except InvalidInput as error:
                yield problem(path, error, line)

    def _order_in(self, path: Path) -> Order | None:
        """The order of day and month, if the file's other dates agree on one."""
        shown: set[Order | None] = set()
        try:
            for record in self.rows(path):
                if isinstance(record, tuple) and isinstance(record[1], dict):
                    shown.update(map(order_shown, times(record[1])))
        except (Unreadable, UnicodeError):
            pass  # the first reading reports it when it gets there
        shown.discard(None)
        return shown.pop() if len(shown) == 1 else None


def _item(row: object, order: Order | None, file: Path, line: int) -> Item:
    if not isinstance(row, dict | str):
        raise InvalidInput("A record must be a string, or an object with a `text`.")
    return item_of({"text": row} if isinstance(row, str) else row, order, file, line)


@frozen
class CsvReader(_TableReader):
    suffixes: tuple[str, ...]

    def sniff(self, path: Path, head: bytes) -> float:
        return 0.4 if suffix(path) in self.suffixes else 0.0

    def rows(self, path: Path) -> Iterator[_json.Record | Problem]:
        return _csv.rows(path)


class JsonReader(_TableReader):
    def sniff(self, path: Path, head: bytes) -> float:
        if not _json.is_json(path, head):
            return 0.0
        return 0.5 if _TEXT_FIRST.match(head_text(head)) else 0.3

    def rows(self, path: Path) -> Iterator[_json.Record | Problem]:
        """Once a file has shown a column of text, a record that lacks it is at fault."""
        with_text = False
        for record in _json.records(path, _LISTS):
            if isinstance(record, Problem) or not isinstance(row := record[1], dict):
                yield record
            elif has_text(tuple(row)):
                with_text = True
                yield record
            elif any(map(_is_table, row.values())):
                message = "This JSON is not a flat table. Enable the plugin for its format, or add a `text`."
                yield Problem(str(path), record[0], message)
            else:
                yield record[0], {"text": None} if with_text else row


def _is_table(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(each, dict) for each in value)
