"""A source, an external id and a revision for each item whose reader found none."""

from collections import Counter
from hashlib import blake2b
from pathlib import Path

from attrs import evolve

from troth._item import CheckedItem
from troth._text import normal_text
from troth.plugin._components import Found


class Origins:
    def __init__(self) -> None:
        self._met: Counter[object] = Counter()

    def complete(self, found: Found, item: CheckedItem) -> CheckedItem:
        file = Path(found.file).resolve()
        source, name = item.source or str(file), item.external_id
        if name is None:
            name = blake2b(normal_text(item.text).encode(), digest_size=8).hexdigest()
            self._met[source, name] += 1
            name = f"~{name}-{self._met[source, name]}"
        revision = file.stat().st_mtime if item.revision is None and file.exists() else item.revision
        return evolve(item, source=source, external_id=name, revision=revision)
