"""`check` and `reindex`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from troth._access import Access
from troth._errors import InvalidInput, StoreError
from troth._index.follower import Follower, Underived, batched
from troth._ledger.chain import all_problems, chain_problems, holds
from troth._ledger.entries import Assertion, Enrichment, Founding, decode
from troth._ledger.keys import Place
from troth._records import CheckReport
from troth._view import View

if TYPE_CHECKING:
    from troth._store import Store

_BATCH = 256


def check(store: Store, access: Access, expected_head: str | None, whole_store: bool) -> CheckReport:
    """The storage and every chain, or the handle's chain alone; then the indexes of its own scopes."""
    expected = _parse_head(expected_head)
    problems = (
        all_problems(store.ledger) if whole_store else chain_problems(store.ledger, [access.home.chain])
    )
    indexes = {}
    with View(store, access) as view:
        head = view.snapshot(access.home).head
        if expected and not holds(view.snapshot(access.home), *expected):
            problems.append(
                f"The audit chain no longer passes through the given head, at event {expected[0]}."
            )
        for follower in store.followers if not problems else ():
            if follower is not store.vectors or store.embeddings.enabled:
                found = [
                    problem for place in view.own_places for problem in _index_problems(view, follower, place)
                ]
                stand_in = (
                    f", replaced by the built-in index ({follower.failure})" if follower.failure else ""
                )
                indexes[follower.kind] = f"{follower.name}{stand_in}: {found[0] if found else 'ok'}"
                problems += dict.fromkeys(found)
    if not store.ledger.scrub():
        problems.append(
            "An erasure is unfinished: another process is still reading. Close it, and check again."
        )
    return CheckReport(
        problems=tuple(problems), events=head.position, head=f"{head.position}:{head.hash}", indexes=indexes
    )


def _parse_head(head: str | None) -> tuple[int, str] | None:
    if head is None:
        return None
    position, _, digest = str(head).strip().partition(":")
    if not position.isdecimal() or len(position) > 18:
        raise InvalidInput("head must be as an earlier check gave it: a position, a colon and a hash.")
    return int(position), digest


def _index_problems(view: View, follower: Follower[Any], place: Place) -> Iterator[str]:
    store, snapshot = view.store, view.snapshot(place)
    if follower is store.vectors and next(snapshot.rows(place.id, Assertion.KIND), None):
        store.embeddings.query("check")()
    try:
        cursor, size = follower.ask(view, place, lambda index: (index.cursor(place.id), index.size(place.id)))
    except Underived:
        if next(snapshot.rows(place.id, Assertion.KIND), None):
            yield f"Some memories have no vectors. {store.embeddings.mismatch() or store.embeddings.failure}"
        return
    except StoreError as error:
        yield str(error)
        return
    due = {
        memory for memory, value in snapshot.derived(place.id, follower.feature.name or "", 0) if value != b""
    }
    if follower is store.graph:
        later = map(decode, snapshot.rows(place.id, Enrichment.KIND))
        due.update(memory for entry in later for memory in entry.about)
    # An index that another thread has taken past this snapshot cannot be compared with it.
    if cursor and cursor.position == snapshot.head.position and size != len(due):
        yield f"The {follower.kind} index holds {size} memories, not {len(due)}. Run `troth reindex`."


def all_places(store: Store) -> list[Place]:
    paths = set()
    for chain in store.ledger.chains():
        with store.ledger.read(chain) as snapshot:
            paths |= {
                e.path for e in map(decode, snapshot.rows(kind=Founding.KIND)) if isinstance(e, Founding)
            }
    return [store.place(path) for path in sorted(paths)]


def reindex(store: Store, access: Access, progress: Callable[[int], None] | None) -> int:
    """A store has one embedder, so this covers every scope. It can be stopped and run again."""
    store.embeddings.adopt()
    count = 0
    for place in all_places(store):
        count += _derive_missing(store, place, progress)
        store.checkpoints.discard(place)
        for follower in store.followers:
            follower.remove(place)
            if follower.feature.name and follower.name != "builtin":
                with View(store, access) as view:
                    follower.ask(view, place, lambda index: None)
    return count


def _derive_missing(store: Store, place: Place, progress: Callable[[int], None] | None) -> int:
    count = after = 0
    while True:
        with store.ledger.read(place.chain) as snapshot:
            rows = next(batched(snapshot.rows(place.id, Assertion.KIND, after=after), _BATCH), [])
            names = {
                name: follower.feature for follower in store.followers if (name := follower.feature.name)
            }
            have = {name: snapshot.derived_for(place.id, name, [row.id for row in rows]) for name in names}
        if not rows:
            return count
        for name, feature in names.items():
            lacking = [
                e
                for e in (decode(row) for row in rows if row.id not in have[name])
                if isinstance(e, Assertion)
            ]
            if (values := feature.derive(lacking) if lacking else []) is None:
                raise StoreError(f"{store.embeddings.failure}. Run `troth reindex` again once it is mended.")
            if values:
                with store.ledger.write(place.chain) as transaction:
                    transaction.put_derived(
                        place.id, name, {e.id: v for e, v in zip(lacking, values, strict=True)}
                    )
        count, after = count + len(rows), rows[-1].position
        if progress:
            progress(len(rows))
