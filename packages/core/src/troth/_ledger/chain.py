"""The audit chain: each event seals its rows and the event before it."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import blake2b, sha256

from troth.plugin._ledger import Event, Head, Ledger, Row, Snapshot

SCOPE_ERASED = "forget_scope"
_PAGE = 2000


def digest(row: Row) -> str:
    return blake2b(f"{row.scope} {row.kind} {row.id} ".encode() + row.body, digest_size=12).hexdigest()


def seal(written: Iterable[Row], erased: Iterable[Row] = ()) -> str:
    return " ".join([*map(digest, written), *(f"-{digest(row)}" for row in erased)])


def event_hash(previous: str, event: Event) -> str:
    when = event.recorded_at.isoformat(timespec="microseconds")
    fields = [previous, event.position, when, event.scope, event.actor, event.action, event.ids, event.rule]
    return sha256(json.dumps([*fields, event.seal]).encode()).hexdigest()


def all_events(snapshot: Snapshot, after: int = 0) -> Iterator[Event]:
    while page := snapshot.events(after, _PAGE):
        yield from page
        after = page[-1].position


def events_before(snapshot: Snapshot, before: int) -> Iterator[Event]:
    """Newest first, from the head if `before` is 0. Positions have no gaps, so pages can be counted back."""
    last = min(before - 1, snapshot.head.position) if before else snapshot.head.position
    while last > 0:
        yield from reversed(snapshot.events(max(last - _PAGE, 0), min(last, _PAGE)))
        last -= _PAGE


def holds(snapshot: Snapshot, position: int, expected: str) -> bool:
    """Whether the chain passes through this event, as it does not after an older ledger is restored."""
    if position in (0, snapshot.head.position):
        return expected == (snapshot.head.hash if position else "")
    return [(e.position, e.hash) for e in snapshot.events(position - 1, 1)] == [(position, expected)]


def verify(snapshot: Snapshot) -> Iterator[str]:
    """What is wrong with a chain, or with the rows that it seals."""
    last = Head()
    rows = snapshot.rows()
    row = next(rows, None)
    missing: dict[str, Event] = {}
    for event in all_events(snapshot):
        if event.position != last.position + 1:
            yield f"The audit chain is missing event {last.position + 1}."
        elif event.hash != event_hash(last.hash, event):
            yield f"Audit event {event.position} has been altered."
        sealed = Counter(event.seal.split())
        while row and row.position <= event.position:
            if sealed.pop(digest(row), None) is None:
                yield f"The row {row.id} is not as audit event {row.position} wrote it."
            row = next(rows, None)
        if event.action == SCOPE_ERASED:
            missing = {mark: writer for mark, writer in missing.items() if writer.scope != event.scope}
        for mark in sealed:
            if mark.startswith("-"):
                missing.pop(mark[1:], None)
            else:
                missing[mark] = event
        last = Head(event.position, event.hash, event.recorded_at)
    if last != snapshot.head or row:
        yield f"The audit chain has been cut after event {last.position}."
    for position in sorted({event.position for event in missing.values()}):
        yield f"A row that audit event {position} wrote is gone or altered, and no erasure accounts for it."


def all_problems(ledger: Ledger) -> list[str]:
    """What is wrong with the storage, or with any audit chain."""
    return [*ledger.problems(), *chain_problems(ledger, ledger.chains())]


def chain_problems(ledger: Ledger, chains: Iterable[str]) -> list[str]:
    found: list[str] = []
    for chain in chains:
        try:
            with ledger.read(chain) as snapshot:
                found += verify(snapshot)
        except (ValueError, TypeError, AttributeError):
            found.append("An audit event has been altered, and can no longer be read.")
    return found
