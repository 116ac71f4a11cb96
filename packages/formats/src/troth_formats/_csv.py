"""CSV and TSV as spreadsheets save them: any common separator, with titles and blank rows about."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from troth import Problem
from troth_formats._files import FENCE, LONGEST_RECORD, Unreadable, lines, suffix
from troth_formats._rows import FIELDS, has_text, plain_name

FORMULA = re.compile(r"'*[\s\ufeff]*[-=+@＝＋－＠]|'*[\t\r\n]")
"""What a spreadsheet may run. Export puts an apostrophe before it, and import takes that away."""

_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_SAMPLE = 50
_MOST_LINES = 100_000
"""In one quoted cell. Past that, its quote is taken to be unclosed."""

_Row = tuple[int, list[str] | None]


def rows(path: Path) -> Iterator[tuple[int, dict[str, str]] | Problem]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))
    sample = list(islice((pair for pair in lines(path) if pair[1].strip()), _SAMPLE))
    if not sample:
        return
    separator, header_line, header = _layout(sample, "\t" if suffix(path) in ("tsv", "tab") else ",")
    names = _distinct(header)
    for line, cells in _parse((pair for pair in lines(path) if pair[0] >= header_line), separator):
        if cells is None:
            yield Problem(str(path), line, "A quote in this row is not closed, or not doubled. Mend it.")
        elif any(cells[len(names) :]):
            message = f"This row has more cells than the header. Quote text that holds {separator!r}."
            yield Problem(str(path), line, message)
        elif any(cells) and _trimmed(cells) != _trimmed(header) and not FENCE.fullmatch("".join(cells)):
            values = [cell[1:] if cell[:1] == "'" and FORMULA.match(cell) else cell for cell in cells]
            yield line, dict(zip(names, values + [""] * len(names), strict=False))


def _layout(sample: list[tuple[int, str]], usual: str) -> tuple[str, int, list[str]]:
    """The separator and the header row that make most sense of the first lines."""
    declared = _SEPARATOR_LINE.fullmatch(sample[0][1])
    candidates = []
    for separator in declared[1].strip('"\n') or usual if declared else dict.fromkeys(usual + ",;\t|"):
        parsed = [
            (n, cells) for n, cells in _parse(sample[bool(declared) :], separator) if cells and any(cells)
        ]
        widths = Counter(len(cells) for _, cells in parsed)
        widest = max((len(_trimmed(cells)) for _, cells in parsed), default=0)
        for line, cells in parsed[:20]:
            # A lone "Notes" above wider rows is a title, unless nothing else looks like a header.
            known = len({FIELDS.get(plain_name(cell)) for cell in cells if len(cell) < 40} - {None})
            filled = sum(map(bool, cells))
            fits = filled > 1 and widths[len(cells)] == max(n for width, n in widths.items() if width > 1)
            named = has_text(tuple(cell[:40] for cell in cells))
            score = (named and filled > 1, fits and known > 0, named, fits, fits and 2 * filled > widest)
            candidates.append((score, -line if not named or filled == 1 else known, separator, line, cells))
    best = max(candidates, key=lambda candidate: candidate[:2], default=None)
    if best is None or not any(best[0]):
        raise Unreadable("No header row was found. Add one that names the columns, such as `text`.", 1)
    return best[2:]


def _parse(numbered: Iterable[tuple[int, str]], separator: str) -> Iterator[_Row]:
    """Rows by their first line. A bad one is None, and reading starts again on its second line."""
    source, again = iter(numbered), list[tuple[int, str]]()
    taken: list[tuple[int, str]] = []
    read_again = 0

    def feed() -> Iterator[str]:
        while len(taken) < _MOST_LINES and (pair := again.pop() if again else next(source, None)):
            taken.append(pair)
            yield pair[1]

    while True:
        reader = csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                yield taken[0][0], [cell.strip() for cell in cells]
                taken.clear()
            return
        except csv.Error:
            yield taken[0][0], _lenient(taken[0][1], separator)
            if (read_again := read_again + len(taken)) > 2 * (_MOST_LINES + taken[-1][0]):
                raise Unreadable(
                    "Too many quotes are not closed. Save the table again.", taken[0][0]
                ) from None
            again += reversed(taken[1:])
            taken.clear()


def _lenient(line: str, separator: str) -> list[str] | None:
    """A line such as `"Hello" she said` has its quotes in pairs, and they are then part of the text."""
    if line.count('"') % 2:
        return None
    cells = re.findall(rf'(?:^|{(s := re.escape(separator))})((?:"[^"]*+"|[^"{s}])*+)', line)
    return [_unquoted(cell.strip()) for cell in cells]


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((i + 1 for i, cell in enumerate(cells) if cell), default=0)]


def _distinct(header: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for number, cell in enumerate(header, 1):
        seen[cell] += 1
        names.append(cell if cell and seen[cell] == 1 else f"{cell or 'column'} {number}")
    return names
