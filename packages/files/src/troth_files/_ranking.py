"""Verdicts on the hits of a recall."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from troth import Hit, NotAllowed, Status, StoreError, Troth
from troth.plugin import Adjustment
from troth.workbench import Workbench
from troth_files._anchors import Verdict
from troth_files._inspector import Inspector
from troth_files._record import PLUGIN, Record, Standing

_TIERS = {Verdict.CHANGED: -1, Verdict.MISSING: -2}


def rank(memory: Troth, hits: Sequence[Hit], inspector: Inspector) -> dict[str, Adjustment]:
    standings: dict[str, Standing] = {}
    for scope, handle in Workbench(memory, PLUGIN).scopes().items():
        if memories := {hit.memory.id: hit.memory for hit in hits if hit.memory.scope == scope}:
            record = Record(handle)
            pairs = [(was, was.checked(inspector)) for was in record.standings(memories.values())]
            standings |= {now.memory: now for _, now in pairs}
            news = [n for was, n in pairs if n.differs(was) and memories[n.memory].status is Status.CURRENT]
            # A handle that cannot write still gets its verdicts. The next one that can records them.
            with suppress(NotAllowed, StoreError):
                if news:
                    record.save(news)
    return dict(_adjustments(hits, standings))


def _adjustments(hits: Sequence[Hit], standings: Mapping[str, Standing]) -> Iterator[tuple[str, Adjustment]]:
    """A changed hit yields to sound ones. It stays above unanchored hits that were below all of those."""
    sound_below = False
    any_changed = any(standing.verdict is Verdict.CHANGED for standing in standings.values())
    for hit in reversed(hits):
        if standing := standings.get(hit.memory.id):
            tier = _TIERS.get(standing.verdict, 0)
            sound_below |= tier == 0
            detail = {"anchor_detail": standing.detail} if standing.detail else {}
            yield hit.memory.id, Adjustment(tier, labels={"anchor": standing.verdict.value, **detail})
        elif any_changed and not sound_below:
            yield hit.memory.id, Adjustment(_TIERS[Verdict.CHANGED])
