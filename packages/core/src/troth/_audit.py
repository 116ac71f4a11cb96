"""Reading the audit chain with names put back in, and feeding it to sinks."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

from troth._errors import StoreError, TrothWarning, describe
from troth._ledger.chain import all_events, holds
from troth._ledger.entries import Actor, Founding, decode
from troth._ledger.keys import keyed
from troth._records import AuditEvent
from troth._scope import render
from troth.plugin._ledger import Event, Snapshot

if TYPE_CHECKING:
    from troth._store import Store

_PAGE = 500


def actor_id(scope_secret: bytes, actor: str) -> str:
    return keyed(scope_secret, "actor", actor, size=8).hex()


def named(snapshot: Snapshot, events: Iterable[Event]) -> Iterator[AuditEvent]:
    scopes: dict[str, tuple[str | None, dict[str, str]]] = {}
    for event in events:
        if event.scope not in scopes:
            scopes[event.scope] = _names(snapshot, event.scope)
        scope, actors = scopes[event.scope]
        yield AuditEvent(
            position=event.position,
            recorded_at=event.recorded_at,
            scope=scope,
            actor=actors.get(event.actor),
            action=event.action,
            ids=event.ids,
            rule=event.rule or None,
            hash=event.hash,
        )


def _names(snapshot: Snapshot, scope: str) -> tuple[str | None, dict[str, str]]:
    founding = next(map(decode, snapshot.rows(scope, Founding.KIND)), None)
    if not isinstance(founding, Founding):
        return None, {}
    actors = [entry.actor for entry in map(decode, snapshot.rows(scope, Actor.KIND))]
    return render(founding.path), {actor_id(bytes.fromhex(founding.secret), name): name for name in actors}


def deliver(store: Store, chain: str) -> None:
    """Give each sink the events that it has not had. The commit stands whatever happens here."""
    sinks = store.registry.implementers("troth_audit")
    if not sinks:
        return
    store.undelivered.add(chain)
    # Whoever holds the lock also delivers what comes meanwhile, a sink's own writes included.
    while store.undelivered and store.sink_lock.acquire(blocking=False):
        try:
            while store.undelivered:
                waiting = store.undelivered.pop()
                for sink in sinks:
                    _feed(store, waiting, sink)
        except StoreError as error:
            warnings.warn(f"Audit events will be delivered later: {error}", TrothWarning, stacklevel=2)
        finally:
            store.sink_lock.release()


def _feed(store: Store, chain: str, sink: str) -> None:
    setting = f"audit cursor {sink} {chain}"
    position, _, last_hash = store.ledger.settings().get(setting, "0 ").partition(" ")
    while True:
        with store.ledger.read(chain) as snapshot:
            after = int(position) if holds(snapshot, int(position), last_hash) else 0
            page = list(named(snapshot, islice(all_events(snapshot, after), _PAGE)))
        failure = None
        for event in page:
            answers = store.registry.call("troth_audit", sink, event=event, host=store)
            if failure := next((answer for _, answer in answers if isinstance(answer, Exception)), None):
                break
            position, last_hash = str(event.position), event.hash
        if page:
            store.ledger.put_setting(setting, f"{position} {last_hash}")
        if failure:
            message = f"The audit sink {sink} failed, and will get the event again: {describe(failure)}"
            warnings.warn(message, TrothWarning, stacklevel=2)
        if failure or len(page) < _PAGE:
            return
