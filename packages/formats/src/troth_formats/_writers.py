"""Exports for people and spreadsheets. In both, a memory's text stays text."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from troth import Memory
from troth.plugin import to_json
from troth_formats._csv import FORMULA

_COLUMNS = (
    *("id", "text", "speaker", "thread", "said_at", "valid_from", "valid_to", "source", "kind", "key"),
    *("tags", "metadata", "scope", "trust", "outdated"),
)
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<!\w)_|_(?!\w)|^[-+#=]")
_NUMBERED = re.compile(r"^(\d+)([.)])(?= |$)")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


class CsvWriter:
    suffixes = (".csv",)

    def write(self, memories: Iterable[Memory], path: Path) -> None:
        with path.open(
            "w", encoding="utf-8-sig", errors="replace", newline=""
        ) as file:  # Excel needs the BOM
            table = csv.writer(file, quoting=csv.QUOTE_ALL)
            table.writerow(_COLUMNS)
            table.writerows([_cell(memory, name) for name in _COLUMNS] for memory in memories)


def _cell(memory: Memory, name: str) -> str:
    value = [*_outdated(memory)] if name == "outdated" else to_json(getattr(memory, name))
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False) if value else ""
    return f"'{text}" if FORMULA.match(text) else text


def _outdated(memory: Memory) -> Iterator[str]:
    return (memory.text[slice(*claim.span)] if claim.span else claim.value for claim in memory.outdated)


class MarkdownWriter:
    suffixes = (".md", ".markdown")

    def write(self, memories: Iterable[Memory], path: Path) -> None:
        scope = None
        with path.open("w", encoding="utf-8", errors="replace") as file:
            for memory in memories:
                if memory.scope != scope:
                    file.write(f"# {_line(scope := memory.scope)}\n\n")
                lines = [*map(_line, filter(str.strip, memory.text.splitlines()))]
                file.write(
                    "- " + "  \n  ".join([*lines, f"*({_line('; '.join(_details(memory)))})*"]) + "\n\n"
                )


def _details(memory: Memory) -> Iterator[str]:
    yield f"{memory.valid_from.date()}" + (f" to {memory.valid_to.date()}" if memory.valid_to else "")
    labelled = {
        "said by": memory.speaker,
        "from": memory.source,
        "tags:": ", ".join(memory.tags),
        "id": memory.id,
    }
    yield from (f"{label} {value}" for label, value in labelled.items() if value)
    yield from (f'outdated: "{words}"' for words in _outdated(memory))
    if memory.trust == "verified":
        yield "verified"


def _line(text: str) -> str:
    """One line that Markdown shows as it is."""
    return _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))).translate(_ENTITIES)
