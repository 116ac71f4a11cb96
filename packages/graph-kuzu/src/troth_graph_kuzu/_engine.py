"""Opens the database, on either engine."""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, TypeAlias

from attrs import field, frozen
from attrs.validators import ge

from troth.plugin import IndexFolder

Cypher: TypeAlias = Callable[..., list[Any]]
"""Runs a query with named parameters, and gives its rows."""

_TABLES = (
    "CREATE NODE TABLE IF NOT EXISTS Thing (key STRING PRIMARY KEY, scope STRING)",
    "CREATE REL TABLE IF NOT EXISTS Link (FROM Thing TO Thing, memory STRING)",
    """CREATE NODE TABLE IF NOT EXISTS Bookmark (
        scope STRING PRIMARY KEY, position INT64, hash STRING, fingerprint STRING)""",
)
_LARGEST_FILE = 1 << 36  # The default reserves 8 TB of address space for each open store.


@frozen
class Settings:
    engine: Literal["kuzu", "ladybug"] = "kuzu"
    buffer_mb: int = field(default=512, validator=ge(64))
    """The most memory that the engine may use for pages and queries."""

    def __attrs_post_init__(self) -> None:
        if not find_spec(self.engine):
            raise ValueError(f"the engine is not installed. Run `pip install {self.engine}`.")


def open_folder(path: Path, settings: Settings) -> IndexFolder[Cypher]:
    if (other := "ladybug" if settings.engine == "kuzu" else "kuzu") in sys.modules:
        raise ImportError(f"{settings.engine} cannot be loaded into a process that has {other}")
    return IndexFolder(path, partial(_connect, settings), f"1 {settings.engine} {version(settings.engine)}")


@contextmanager
def _connect(settings: Settings, folder: Path) -> Iterator[Cypher]:
    engine = import_module(settings.engine)
    # Queries here are small, and waking more threads costs more than it saves.
    options = {
        "buffer_pool_size": settings.buffer_mb << 20,
        "max_db_size": _LARGEST_FILE,
        "max_num_threads": 1,
    }
    with closing(engine.Database(folder / "graph", **options)) as db, closing(engine.Connection(db)) as link:

        def cypher(query: str, /, **parameters: object) -> list[Any]:
            with closing(link.execute(query, parameters)) as result:
                return list(result.get_all())

        for table in _TABLES:
            cypher(table)
        yield cypher
