"""The public face of the plugin."""

import heapq
import math
from operator import itemgetter
from pathlib import Path

from attrs import evolve

from troth import InvalidInput, Memory, NotFound, Problem, Receipt, Troth
from troth_lifecycle import _advice, _consolidate, _lineage, _links, _review, _tune
from troth_lifecycle._decay import CATALOGUE
from troth_lifecycle._records import Advice, Consolidation, Due, Fit, Merge, Strength, VaultReport
from troth_lifecycle._shelf import Shelf, is_served
from troth_lifecycle._vault import Vault, known_vaults

_MOST_IMPORTANT = 10


class Lifecycle:
    """Works within a handle's scopes and role. It is cheap enough to make for each request."""

    def __init__(self, memory: Troth) -> None:
        self._home = Shelf(memory)
        self._vault = Vault(self._home.host, self._home.settings)

    # Strength

    def strength(self, id: str) -> Strength:
        shelf, memory = self._locate(id)
        return shelf.strengths([memory])[0]

    def touch(self, id: str) -> Strength:
        """Count a use. Uses within an hour of each other count once."""
        shelf, memory = self._served(id, "note")
        return shelf.strength(memory, shelf.touch(memory))

    def pin(self, id: str, *, pinned: bool = True) -> Strength:
        """Stop a memory from decaying, or let it decay again."""
        shelf, memory = self._served(id, "pin")
        return shelf.strength(memory, shelf.change(id, lambda trace: evolve(trace, pinned=bool(pinned))))

    def set_importance(self, id: str, importance: float) -> Strength:
        """Multiply a memory's strength. It starts at 1."""
        _check_number(importance, "importance", _MOST_IMPORTANT)
        shelf, memory = self._served(id, "set_importance")
        return shelf.strength(memory, shelf.change(id, lambda trace: evolve(trace, importance=importance)))

    def tune(self, *, apply: bool = False) -> list[Fit]:
        """Fit each kind's profile to the record of use. With `apply`, use the result from now on."""
        return [fit for shelf in self._shelves("tune") for fit in _tune.tune(shelf, apply=apply)]

    def gc(self, *, below: float | None = None, apply: bool = False) -> list[Strength]:
        """What has faded, weakest first. With `apply` it is archived, and `restore` brings it back."""
        below = self._home.settings.faded_below if below is None else _check_number(below, "below")
        faded = []
        for shelf in self._shelves("archive" if apply else "reviews"):
            disputed = shelf.disputed()
            found = [
                strength
                for strength, trace in shelf.survey()
                if strength.value < below
                and strength.decay < 1
                and not (trace.promoted or trace.card or strength.memory.id in disputed)
            ]
            for strength in found if apply else ():
                shelf.bench.archive(strength.memory.id)
            faded += found
        return sorted(faded, key=lambda strength: strength.value)

    # Spaced review

    def due(self, *, limit: int = 20) -> list[Due]:
        """Graded memories whose date has come, then the strongest of those that have begun to fade."""
        queue = (entry for shelf in self._shelves("list") for entry in _review.queue(shelf))
        return [due for _, due in heapq.nsmallest(_check_count(limit, "limit"), queue, key=itemgetter(0))]

    def grade(self, id: str, outcome: str) -> Due:
        """Record a review as again, hard, good or easy, which sets the date of the next."""
        return _review.grade(*self._served(id, "note"), outcome)

    # Consolidation

    def consolidate(self, *, limit: int = 50) -> Consolidation:
        """Propose merges, as reviews for a person, and suggest links: up to `limit` of each in a scope."""
        _check_count(limit, "limit")
        found = [_consolidate.consolidate(shelf, limit) for shelf in self._shelves("remember")]
        return Consolidation(
            tuple(merge for merges, _ in found for merge in merges),
            tuple(link for _, links in found for link in links),
        )

    def edit(self, review_id: str, text: str) -> Merge:
        """Put a proposal with this text, and a new review, in the place of one that is waiting."""
        shelf, merge = self._waiting(review_id)
        if not isinstance(text, str):
            raise InvalidInput(f"text must be a string, not {type(text).__name__}.")
        return _consolidate.edit(shelf, merge, text)

    def apply(self, review_id: str) -> Receipt:
        """Approve a merge, just as `decide(review_id, "approve")` does."""
        shelf, merge = self._waiting(review_id)
        return shelf.handle.decide(merge.review, "approve")

    def undo(self, id: str) -> list[Memory]:
        """Withdraw a merge that was applied, and give back its sources."""
        shelf, memory = self._locate(id)
        shelf.bench.require("undo")
        return _lineage.undo(shelf, _lineage.latest_version(shelf, memory))

    def link(self, first_id: str, second_id: str, *, linked: bool = True) -> None:
        """Mark two memories as related, or take the mark away."""
        (shelf, first), (_, second) = self._served(first_id, "link"), self._served(second_id, "link")
        if first.id == second.id or first.scope != second.scope:
            raise InvalidInput("A link joins two different memories of one scope.")
        _links.put(shelf.handle, [(first_id, second_id)], present=linked)
        if any(trace.promoted for trace in shelf.traces([first_id])):
            self._vault.refresh(shelf, [first_id, second_id])

    def related(self, id: str) -> list[Memory]:
        """The served memories that this one is linked to."""
        shelf, memory = self._locate(id)
        return [other for other in shelf.find(_links.linked(shelf.handle)[memory.id]) if is_served(other)]

    # The vault

    def promote(self, id: str) -> Path:
        """Give a memory a page in the vault."""
        shelf, memory = self._served(id, "promote")
        return self._vault.promote(shelf, [memory])[0]

    def sync(self) -> VaultReport:
        """Take edits to pages in as corrections, promote what has proved lasting, and update every page."""
        edits: list[Memory | Problem] = []
        promoted: list[Path] = []
        shelves = self._shelves("sync")
        for vault in known_vaults(self._home.host, self._home.settings):
            vault.sweep()
        for shelf in shelves:
            edits += self._vault.read_edits(shelf)
            if lasting := _lasting(shelf):
                promoted += self._vault.promote(shelf, lasting)
            if self._vault.root.is_dir():
                self._vault.refresh(shelf)
        return VaultReport(
            corrected=tuple(edit for edit in edits if isinstance(edit, Memory)),
            promoted=tuple(promoted),
            problems=tuple(edit for edit in edits if isinstance(edit, Problem)),
        )

    # Auto-recall

    def consider(self, message: str, *, k: int = 3, reinforce: bool = True) -> Advice:
        """Say what in a user's message to save and what to bring up, and touch what it refers to."""
        if not isinstance(message, str):
            raise InvalidInput(f"message must be a string, not {type(message).__name__}.")
        advice, meant = _advice.consider(self._home, message, _check_count(k, "k"))
        reinforced = []
        for memory in (hit.memory for hit in meant if reinforce):
            if (shelf := self._shelf(memory)).may("note"):
                shelf.touch(memory)
                reinforced.append(memory.id)
        return evolve(advice, reinforced=tuple(reinforced))

    def _shelves(self, action: str) -> list[Shelf]:
        """Each scope in which the handle may do this. It must be allowed to in its own."""
        self._home.bench.require(action)
        return [shelf for shelf in map(Shelf, self._home.bench.scopes().values()) if shelf.may(action)]

    def _shelf(self, memory: Memory) -> Shelf:
        if memory.scope == self._home.handle.scope:
            return self._home
        return Shelf(self._home.bench.scopes()[memory.scope])

    def _locate(self, id: str) -> tuple[Shelf, Memory]:
        memory = self._home.handle.get(id)
        return self._shelf(memory), memory

    def _served(self, id: str, action: str) -> tuple[Shelf, Memory]:
        shelf, memory = self._locate(id)
        shelf.bench.require(action)
        if not is_served(memory):
            state = memory.trust if memory.trust in ("pending", "rejected") else memory.status
            remedy = (
                f"Use {memory.superseded_by} instead" if memory.superseded_by else "Use one that recall gives"
            )
            raise InvalidInput(f"The memory {memory.id} is {state}. {remedy}.")
        return shelf, memory

    def _waiting(self, review_id: str) -> tuple[Shelf, Merge]:
        self._home.bench.require("decide")
        for merge in _consolidate.merges_among(self._home.handle.reviews()):
            if merge.review == review_id:
                return self._shelf(merge.memory), merge
        raise NotFound(f"No merge waits under the review {review_id!r:.60}. `troth reviews` lists them.")


def _lasting(shelf: Shelf) -> list[Memory]:
    """What has never had a page, and is pinned, verified or used often."""
    enough = shelf.settings.promote_after
    return [
        strength.memory
        for strength, trace in (shelf.survey() if enough else ())
        if not trace.promoted
        and CATALOGUE not in strength.memory.tags
        and (strength.half_life_days is None or trace.uses >= enough)
    ]


def _check_number(value: float, name: str, most: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value <= most:
        bound = f" and at most {most}" if most < math.inf else ""
        raise InvalidInput(f"{name} must be a number above 0{bound}, not {value!r:.40}.")
    return value


def _check_count(value: int, name: str) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or value < 1:
        raise InvalidInput(f"{name} must be a whole number of at least 1, not {value!r:.40}.")
    return value
