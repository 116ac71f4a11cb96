"""A folder of pages that follows the ledger. A page is known by its `troth_id`, never by its name."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from attrs import evolve

from troth import InvalidInput, Memory, Outcome, Problem, TrothError, Trust
from troth.plugin import Host
from troth_lifecycle import _git, _links, _pages
from troth_lifecycle._lineage import latest_version
from troth_lifecycle._pages import Page, Parts, Unreadable
from troth_lifecycle._settings import NAME, Settings
from troth_lifecycle._shelf import Shelf

_ROLL = "lifecycle-vaults"
"""A file in the store that lists each vault written to, for processes that were configured with another."""


def known_vaults(host: Host, settings: Settings) -> list["Vault"]:
    roots = dict.fromkeys([settings.vault, *_roll(host)])
    vaults = {vault.root: vault for vault in (Vault(host, evolve(settings, vault=root)) for root in roots)}
    return [vault for root, vault in vaults.items() if root.is_dir()]


def _roll(host: Host) -> list[str]:
    try:
        return [unquote(line) for line in (host.path / _ROLL).read_text("ascii").split()]
    except FileNotFoundError:
        return []


class Vault:
    def __init__(self, host: Host, settings: Settings) -> None:
        self._host, self._settings = host, settings
        self.root = host.path / Path(settings.vault).expanduser()

    def promote(self, shelf: Shelf, memories: Sequence[Memory]) -> list[Path]:
        if self._settings.vault not in _roll(self._host):
            with (self._host.path / _ROLL).open("a", encoding="ascii") as roll:
                roll.write(f"{quote(self._settings.vault)}\n")
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        folio = _Folio(self.root, shelf)
        paths = [folio.add(memory) for memory in memories]
        folio.write(folio.around(memory.id for memory in memories))
        self._finish(folio)
        return paths

    def refresh(self, shelf: Shelf, ids: Collection[str] | None = None) -> None:
        """Bring the pages of these memories, or all of the scope's, up to date. An edit is never lost."""
        folio = _Folio(self.root, shelf)
        folio.write(folio.pages if ids is None else folio.around(ids))
        self._finish(folio)

    def read_edits(self, shelf: Shelf) -> Iterator[Memory | Problem]:
        """Make each edit a correction, and give the new version or the reason that there is none."""
        held = [review.memories for review in shelf.handle.reviews() if review.kind == "held"]
        waiting = {memories[1].id for memories in held if memories[0].editor and len(memories) > 1}
        for page in _pages.scan(self.root):
            for memory in shelf.find([page.id]):
                try:
                    yield from _read_edit(shelf, page, memory, memory.id in waiting)
                except (Unreadable, TrothError) as error:
                    yield Problem(str(page.path), None, str(error))

    def erase(self, shelf: Shelf, ids: Collection[str]) -> None:
        """Delete the pages of those of these memories that are gone, and the links to those pages."""
        if gone := set(ids) - {memory.id for memory in shelf.find(ids)}:
            self._drop(shelf, [page for page in _pages.scan(self.root, hidden=True) if page.id in gone])

    def sweep(self) -> None:
        """As `erase`, for every page in every scope."""
        by_scope: defaultdict[str, list[Page]] = defaultdict(list)
        for page in _pages.scan(self.root, hidden=True):
            by_scope[page.scope].append(page)
        for scope, pages in by_scope.items():
            with suppress(InvalidInput):  # from a scope that a person has garbled
                shelf = Shelf(self._host.open(scope, actor=NAME))
                if missing := [page for page in pages if not shelf.find([page.id])]:
                    # Stores may share a vault. The audit chain outlives erasure, and says whose a page is.
                    ours = {memory for event in shelf.handle.audit() for memory in event.ids}
                    self._drop(shelf, [page for page in missing if page.id in ours])

    def _drop(self, shelf: Shelf, pages: Sequence[Page]) -> None:
        for page in pages:
            self._delete(page.path)
        if pages:
            self.refresh(shelf)

    def _delete(self, path: Path) -> None:
        path.unlink(missing_ok=True)
        with suppress(OSError):  # a folder bears its scope's name, so it goes once it is empty
            for folder in path.relative_to(self.root).parents[:-1]:
                (self.root / folder).rmdir()

    def _finish(self, folio: "_Folio") -> None:
        # Another process may have erased a memory, and found no page, just before this one wrote it.
        for memory, path in folio.written.items():
            if not folio.shelf.find([memory]):
                self._delete(path)
        if self._settings.git:
            _git.snapshot(self.root)


def _read_edit(shelf: Shelf, page: Page, memory: Memory, waiting: bool) -> Iterator[Memory]:
    body = page.parts().body
    latest = latest_version(shelf, memory)
    if _pages.says(body, memory.text) or _pages.says(body, latest.text):
        return
    if not body.strip():
        raise InvalidInput(f"It is empty. To erase the memory, run `troth forget {latest.id}`.")
    if latest is not memory:
        raise InvalidInput(
            f"It was edited, and its memory was corrected too: see `troth get {latest.id}`. "
            f"To keep the page's text, set its troth_id to {latest.id}."
        )
    if waiting:
        raise InvalidInput("A correction to it is waiting in `troth reviews`.")
    receipt = shelf.handle.correct(memory.id, _pages.text_of(body))
    if receipt.memory is None or receipt.outcome is Outcome.HELD:
        raise InvalidInput(f"The edit was {receipt.outcome}: {receipt.reason}")
    if receipt.memory.text != _pages.text_of(body):  # redacted, so the page must not keep it either
        front = page.content[: page.content.rindex(body)].replace(memory.id, receipt.memory.id)
        _pages.save(page.path, f"{front}{_pages.body_of(receipt.memory.text)}\n")
    yield receipt.memory


class _Folio:
    """One scope's pages."""

    def __init__(self, root: Path, shelf: Shelf) -> None:
        self._root, self.shelf = root, shelf
        self.pages = list(_pages.scan(root))
        self.written: dict[str, Path] = {}
        self._paths = {page.id: page.path for page in self.pages}
        self._links = _links.linked(shelf.handle)

    def add(self, memory: Memory) -> Path:
        """The memory's page, which is made if there is none."""
        if memory.id not in self._paths:
            folder = self._root.joinpath(*map(_pages.slug, memory.scope.split("/")))
            path = folder / f"{_pages.slug(memory.text)} {memory.id[:8]}.md"
            if path.exists():
                raise InvalidInput(f"{path} has lost its troth_id. Move it away, and try again.")
            self.shelf.change(memory.id, lambda trace: evolve(trace, promoted=True))
            self._paths[memory.id] = path
            self._save(path, memory, Parts(_pages.body_of(memory.text)), None)
        return self._paths[memory.id]

    def around(self, ids: Iterable[str]) -> list[Page]:
        """The pages of these memories, and of those that they are linked to."""
        wanted = {other for memory in ids for other in (memory, *self._links.get(memory, ()))}
        return [page for page in _pages.scan(self._root) if page.id in wanted]

    def write(self, pages: Iterable[Page]) -> None:
        found = [(p, m, latest_version(self.shelf, m)) for p in pages for m in self.shelf.find([p.id])]
        self._paths.update((latest.id, page.path) for page, _, latest in found)
        for page, memory, latest in found:
            with suppress(Unreadable):  # `sync` reports it
                parts = page.parts()
                if _pages.says(parts.body, latest.text):
                    memory = latest
                elif _pages.says(parts.body, memory.text):
                    memory, parts = latest, evolve(parts, body=_pages.body_of(latest.text))
                self._save(page.path, memory, parts, page)

    def _save(self, path: Path, memory: Memory, parts: Parts, before: Page | None) -> None:
        successors = self.shelf.find([memory.superseded_by] if memory.superseded_by else [])
        for successor in (latest_version(self.shelf, each) for each in successors):
            # Only when the page first learns of it, since a person may then delete the successor's page.
            if successor.trust is not Trust.REJECTED and parts.status != memory.status:
                self.add(successor)
        links = {
            "superseded_by": next(iter(self._wikilinks(each.id for each in successors)), None),
            "merged_from": self._wikilinks(memory.derived_from),
            "related": self._wikilinks(self._links.get(memory.id, ())),
        }
        content = _pages.render(memory, links, parts)
        # A page that a person has saved since it was read is left for the next sync.
        if before is None or (content != before.content and _pages.read(path) == before):
            _pages.save(path, content)
            self.written[memory.id] = path

    def _wikilinks(self, ids: Iterable[str]) -> list[str]:
        paths = dict.fromkeys(self._paths[memory] for memory in ids if memory in self._paths)
        return [f"[[{path.stem}]]" for path in paths]
