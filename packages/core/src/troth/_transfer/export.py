"""Chooses between the lossless export and the writers that plugins offer."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from troth._config import FILE_NAME as SETTINGS
from troth._config import suggestion
from troth._errors import ConfigError, InvalidInput
from troth._ledger.sqlite import FILE_NAME as LEDGER
from troth._records import Memory
from troth._transfer import archive
from troth.plugin._components import Writer

if TYPE_CHECKING:
    from troth._handle import Troth


def export(handle: Troth, path: Path, format_name: str | None) -> int:
    view, store = handle._view("export"), handle._store
    if path.resolve().parent == store.path.resolve() and path.name.startswith((LEDGER, SETTINGS)):
        raise InvalidInput(f"{path} is one of the store's own files. Choose another name.")
    writers: dict[str, Writer] = store.registry.create_all("writer", store)
    by_suffix = (name for name, writer in writers.items() if path.suffix.lower() in writer.suffixes)
    name = format_name or next(by_suffix, archive.FORMAT)
    if name == archive.FORMAT:
        with view:
            return archive.export(view, path)
    if name not in writers:
        raise ConfigError(f"Unknown format {name!r}. {suggestion(name, [archive.FORMAT, *writers])}")
    count = 0

    def memories() -> Iterator[Memory]:
        nonlocal count
        for memory in handle._with(also_read=()).list():
            count += 1
            yield memory

    with archive.new_file(path) as draft:
        writers[name].write(memories(), draft)
    return count
