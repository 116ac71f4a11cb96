"""Reads an export back. Its history is kept as recorded, and each memory passes the gates again."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from attrs import evolve

from troth._dossier import Dossier
from troth._errors import InvalidInput
from troth._index.follower import batched
from troth._item import check_item
from troth._ledger.entries import (
    Annotation,
    Assertion,
    Block,
    Ending,
    Enrichment,
    Entry,
    Erased,
    Founding,
    Note,
    Question,
    TrustChange,
)
from troth._records import Outcome, Receipt, Trust
from troth._scope import ScopePath, parse
from troth._transfer import archive
from troth._view import View
from troth._write import tombstones
from troth._write.calls import BATCH, as_item
from troth._write.placement import place
from troth._write.plan import Plan, commit
from troth._write.prepare import Prepared, derive
from troth._write.screen import SCREENED, screen_item

if TYPE_CHECKING:
    from troth._handle import Troth

Line = tuple[int, ScopePath, Entry]


def import_archive(
    handle: Troth, path: Path, tally: Callable[[Receipt | InvalidInput, str, int | None], None]
) -> None:
    handle._access.require("import")
    approved: dict[str, bool] = {}
    for _, scope, entry in archive.read(path):  # all of the file first, so that a damaged one changes nothing
        parse((*handle._access.home.path, *scope))
        if isinstance(entry, TrustChange):
            approved[entry.memory] = entry.approved or approved.get(entry.memory, False)
    scopes: dict[ScopePath, _ScopeImport] = {}
    for scope, lines in groupby(archive.read(path), key=lambda line: line[1]):
        if scope not in scopes:
            scopes[scope] = _ScopeImport(handle, scope, approved)
        for batch in batched(lines, BATCH):
            for number, receipt in scopes[scope].take(batch):
                tally(receipt, str(path), number)
    for scope_import in scopes.values():
        scope_import.settle()


class _ScopeImport:
    def __init__(self, handle: Troth, scope: ScopePath, approved: dict[str, bool]) -> None:
        """`approved` has each memory whose trust was ever changed, and whether a person let it in."""
        self._store, self._approved = handle._store, approved
        self._place = self._store.place(parse((*handle._access.home.path, *scope)))
        self._access = evolve(handle._access, home=self._place)
        self._arrived: list[str] = []
        with View(self._store, self._access) as view:
            rows = view.snapshot(self._place).rows(self._place.id)
            self._present = {row.id: row.kind for row in rows}
        self._had_memories = Assertion.KIND in self._present.values()
        self._own_tombstones = {row for row, kind in self._present.items() if kind == Block.KIND}

    def take(self, lines: Sequence[Line]) -> list[tuple[int, Receipt | InvalidInput]]:
        prepared: dict[str, Prepared] = {}
        unfit: dict[int, InvalidInput] = {}
        for number, _, entry in lines:
            try:
                if isinstance(entry, Assertion) and entry.id not in self._present:
                    prepared[entry.id] = self._screen(entry)
            except InvalidInput as error:
                unfit[number] = error
        lines = [line for line in lines if line[0] not in unfit]
        derive(
            self._store, self._access, [each for each in prepared.values() if each.ruling.action != "refuse"]
        )
        receipts = commit(self._store, self._access, lambda plan: self._plan(plan, lines, prepared))
        self._arrived += (r.memory.id for _, r in receipts if r.memory and r.outcome is Outcome.STORED)
        return [*unfit.items(), *receipts]

    def settle(self) -> None:
        """Judge what came in against what was here. The export has already judged it against itself."""

        def work(plan: Plan, ids: Sequence[str]) -> None:
            for state in plan.states(self._place, ids):
                if state.standing and not state.cancelled:
                    plan.begin(self._place, "import")
                    place(plan, state, among=self._present)

        for ids in batched(self._arrived if self._had_memories else (), BATCH):
            commit(self._store, self._access, partial(work, ids=ids))

    def _screen(self, said: Assertion) -> Prepared:
        item = check_item(
            as_item(Dossier(self._place, said).latest, said.text, said.claims), self._store.limits
        )
        clean, draft, ruling = screen_item(
            self._store.registry, evolve(item, entities=said.entities), self._place.name
        )
        if ruling.redactions:
            redacted = {name: getattr(clean, name) for name in SCREENED if hasattr(said, name)}
            redacted["claims"] = clean.claims or ()
            said = evolve(said, **redacted)
        return Prepared(said, draft, ruling)

    def _plan(
        self, plan: Plan, lines: Sequence[Line], prepared: dict[str, Prepared]
    ) -> list[tuple[int, Receipt]]:
        receipts = []
        for number, _, entry in lines:
            plan.begin(self._place, "import")
            plan.change.imported = True
            if isinstance(entry, Assertion):
                here = entry.id not in prepared or plan.dossiers(self._place, [entry.id])
                receipts.append(
                    (
                        number,
                        Receipt(Outcome.DUPLICATE, None) if here else self._admit(plan, prepared[entry.id]),
                    )
                )
            elif entry.id not in self._present and (kept := self._fitting(plan, entry)):
                plan.add(kept)
        return receipts

    def _admit(self, plan: Plan, prepared: Prepared) -> Receipt:
        said, ruling = prepared.said, prepared.ruling
        blocks = [
            b for b in tombstones.matching(plan, said.text, said.claims) if b.id in self._own_tombstones
        ]
        if blocks or ruling.action == "refuse":
            why = (
                f"this was {blocks[0].reason} here: see the tombstone {blocks[0].id}"
                if blocks
                else ruling.reason
            )
            return Receipt(Outcome.REFUSED, None, reason=why)
        newly_held = ruling.action == "hold" and not said.held and not self._approved.get(said.id)
        plan.add(evolve(said, held=said.held or newly_held))
        plan.keep_derived(said.id, prepared.derived)
        if newly_held:
            plan.add(Question(kind="held", memories=[said.id], reason=ruling.reason))
        waiting = newly_held or (said.held and said.id not in self._approved)
        reason = ruling.reason or ("it was waiting for review when it was exported" if waiting else None)
        memory = plan.memory(plan.state(self._place, said.id))
        return Receipt(Outcome.HELD if waiting else Outcome.STORED, memory, reason=reason)

    def _fitting(self, plan: Plan, entry: Entry) -> Entry | None:
        """The entry as it belongs here, or None if it has no place."""
        if isinstance(entry, Founding):
            return evolve(entry, path=self._place.path)
        if isinstance(entry, Erased):
            # It only hides dangling successors here, so it must not name a memory that this store has.
            ids = [memory for memory in entry.ids if not plan.dossiers(self._place, [memory])]
            return evolve(entry, ids=ids) if ids else None
        about = entry.memories if isinstance(entry, Note) else entry.about
        if len(plan.dossiers(self._place, about)) < len(about):
            return None
        if isinstance(entry, Annotation | Enrichment) and not self._is_clean(entry):
            return None
        successors = plan.states(self._place, [entry.by]) if isinstance(entry, Ending) and entry.by else ()
        # What the guard has just held ends nothing until a person approves it.
        return None if any(state.trust is Trust.PENDING for state in successors) else entry

    def _is_clean(self, entry: Annotation | Enrichment) -> bool:
        added = ("tags", "source", "external_id") if isinstance(entry, Annotation) else ("claims", "entities")
        item = evolve(check_item("-", self._store.limits), **{name: getattr(entry, name) for name in added})
        ruling = screen_item(self._store.registry, item, self._place.name)[2]
        return ruling.action == "allow" and not ruling.redactions
