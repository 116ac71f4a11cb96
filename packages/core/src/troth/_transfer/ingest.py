"""Files and folders, through their readers and then the one write path."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from attrs import evolve

from troth._config import FILE_NAME, suggestion
from troth._errors import ConfigError, InvalidInput, NotAllowed, NotFound, describe
from troth._index.follower import batched
from troth._item import CheckedItem, check_item
from troth._ledger.entries import Annotation, Assertion, Ending, decode
from troth._records import IngestReport, Outcome, Problem, Receipt, Status, Trust
from troth._scope import ScopePath, parse
from troth._transfer import archive
from troth._transfer.origins import Origins
from troth._transfer.restore import import_archive
from troth._write.admit import DROPPED
from troth._write.calls import BATCH, remember
from troth._write.plan import Plan, commit
from troth.plugin._components import Found

if TYPE_CHECKING:
    from troth._handle import Troth

_HEAD = 65536


class Ingest:
    def __init__(self, handle: Troth, progress: Callable[[int], None] | None, name: str | None) -> None:
        self._name, self._root = name, Path()
        self._handle, self._store, self._progress = handle, handle._store, progress
        self._counts: Counter[str] = Counter()
        self._unreadable: list[Problem] = []
        self._withheld: list[Problem] = []
        self._read_files: set[Path] = set()
        self._origins = Origins()
        self._seen: dict[ScopePath, dict[str, set[str]]] = {(): {}}

    def run(self, path: Path, format_name: str | None, sync: bool) -> IngestReport:
        known = [archive.FORMAT, *self._store.readers]
        if format_name is not None and format_name not in known:
            raise ConfigError(f"Unknown format {format_name!r}. {suggestion(format_name, known)}")
        if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
            raise NotFound(f"There is no file or folder {path}. Check the path.")
        if self._name:
            path = self._root = path.resolve()
        for name, files in self._assign(path, format_name).items():
            if name == archive.FORMAT:
                for file in files:
                    import_archive(self._handle, file, self._tally)
            else:
                self._read_files.update(file.resolve() for file in files)
                self._read(name, files)
        if sync:
            for scope, sources in self._seen.items():
                self._sync(scope, sources, path)
        unreadable, withheld = (
            tuple(Problem(self._named(p.file), p.line, self._named(p.message)) for p in problems)
            for problems in (self._unreadable, self._withheld)
        )
        return IngestReport(**self._counts, unreadable=unreadable, withheld=withheld)

    def _named(self, text: str) -> str:
        """With the caller's name for the file or folder in the place of its path."""
        return text.replace(str(self._root), self._name) if self._name else text

    def _assign(self, path: Path, format_name: str | None) -> dict[str, list[Path]]:
        """Each file goes to its surest reader. A lone file that none can take is an error."""
        assigned: dict[str, list[Path]] = {}
        for file in _walk(path, self._unreadable) if path.is_dir() else [path]:
            try:
                assigned.setdefault(self._reader_for(file, format_name), []).append(file)
            except (OSError, InvalidInput) as error:
                problem = Problem(str(file), None, getattr(error, "strerror", None) or str(error))
                if file == path:
                    raise InvalidInput(str(problem)) from None
                self._unreadable.append(problem)
        return dict(sorted(assigned.items()))

    def _reader_for(self, file: Path, format_name: str | None) -> str:
        if not file.is_file():
            raise InvalidInput("This is not a regular file.")
        if file.stat().st_size > (limit := self._store.limits.file):
            raise InvalidInput(
                f"The file is over the limit of {limit:,} bytes. Split it, or raise [limits] file."
            )
        with file.open("rb") as stream:
            head = stream.read(_HEAD)
        if format_name or archive.looks_like(head):
            return format_name or archive.FORMAT
        sureness, name = max(
            ((r.sniff(file, head), name) for name, r in self._store.readers.items()), default=(0, "")
        )
        if sureness <= 0:
            raise InvalidInput(
                "No enabled reader knows this format. Name one with `format`, or enable its plugin."
            )
        return name

    def _read(self, name: str, files: Sequence[Path]) -> None:
        for scope, run in groupby(self._checked(name, files), key=lambda pair: pair[0].scope):
            handle = self._beneath(scope)
            for batch in batched(run, BATCH):
                self._write(handle, batch)

    def _checked(self, name: str, files: Sequence[Path]) -> Iterator[tuple[Found, CheckedItem]]:
        for found in _guarded(self._store.readers[name].read, files):
            if isinstance(found, Problem):
                self._unreadable.append(found)
                continue
            try:
                parse((*self._handle._access.home.path, *found.scope))
                item = self._origins.complete(found, check_item(found.item, self._store.limits))
            except InvalidInput as error:
                self._unreadable.append(Problem(found.file, found.line, str(error)))
                continue
            if self._name and item.source:
                item = evolve(item, source=self._named(item.source))
            if item.source and item.external_id:
                self._seen.setdefault(found.scope, {}).setdefault(item.source, set()).add(item.external_id)
            yield found, item

    def _beneath(self, scope: ScopePath) -> Troth:
        handle = self._handle
        for segment in scope:
            handle = handle.scoped(segment)
        return handle

    def _write(self, handle: Troth, batch: Sequence[tuple[Found, CheckedItem]]) -> None:
        try:
            receipts = remember(handle, [item for _, item in batch])
        except (InvalidInput, NotFound, NotAllowed) as error:
            if len(batch) == 1:
                self._unreadable.append(Problem(batch[0][0].file, batch[0][0].line, str(error)))
            for one in batch if len(batch) > 1 else ():
                self._write(handle, [one])
            return
        for (found, _), receipt in zip(batch, receipts, strict=True):
            self._tally(receipt, found.file, found.line)

    def _tally(self, receipt: Receipt, file: str, line: int | None) -> None:
        self._counts[receipt.outcome.value] += 1
        if receipt.outcome in (Outcome.HELD, Outcome.REFUSED):
            self._withheld.append(Problem(file, line, f"{receipt.outcome}: {receipt.reason}"))
        if self._progress:
            self._progress(1)

    def _sync(self, scope: ScopePath, seen: dict[str, set[str]], root: Path) -> None:
        """Retract what the sources have dropped. A file that was not read whole has dropped nothing."""
        troubled = {str(Path(problem.file).resolve()) for problem in self._unreadable}

        def dropped(source: str, external_id: str) -> bool:
            is_file = Path(source).is_absolute() and Path(source).is_relative_to(root.resolve())
            if is_file:
                intact = not any(Path(source).is_relative_to(bad) for bad in troubled)
                gone_or_read = source in seen or not Path(source).exists() or Path(source) in self._read_files
                return intact and gone_or_read and external_id not in seen.get(source, ())
            return source in seen and not troubled and external_id not in seen[source]

        access = evolve(self._handle._access, home=self._beneath(scope)._access.home)
        self._counts["retracted"] += commit(self._store, access, lambda plan: _retract_dropped(plan, dropped))


def _retract_dropped(plan: Plan, dropped: Callable[[str, str], bool]) -> int:
    place, count = plan.access.home, 0
    rows = (
        row for kind in (Assertion.KIND, Annotation.KIND) for row in plan.snapshot(place).rows(place.id, kind)
    )
    entries = (e for e in map(decode, rows) if isinstance(e, Assertion | Annotation))
    gone = [(e.about[0], e.source, e.external_id) for e in entries if e.source and e.external_id]
    for memory, source, external_id in gone:
        state = plan.state(place, memory) if dropped(source, external_id) else None
        if (
            not state
            or (source, external_id) not in state.origins
            or state.until <= plan.now
            or state.withdrawal
        ):
            continue
        plan.begin(place, "sync")
        if len(state.origins) > 1:
            plan.add(Annotation(memory=memory, source=source, external_id=external_id, dropped=True))
        elif state.trust is not Trust.VERIFIED and plan.permits(state):
            plan.note(DROPPED)
            plan.add(Ending(memory=memory, at=plan.now, rule=DROPPED, status=Status.RETRACTED))
            count += 1
    return count


def _guarded(
    read: Callable[[Sequence[Path]], Iterator[Found | Problem]], files: Sequence[Path]
) -> Iterator[Found | Problem]:
    try:
        yield from read(files)
    except Exception as error:
        yield Problem(os.path.commonpath(files), None, f"The reader stopped here: {describe(error)}")


def _walk(folder: Path, problems: list[Problem]) -> Iterator[Path]:
    """Every file, in name order, apart from hidden ones and Troth's own stores."""
    for parent, folders, files in os.walk(
        folder, onerror=lambda e: problems.append(Problem(str(e.filename), None, str(e.strerror)))
    ):
        is_store = FILE_NAME in files
        folders[:] = [] if is_store else sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(files) if not is_store and not name.startswith("."))
