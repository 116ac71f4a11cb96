"""Core's own plugin, which uses the same hooks as any other."""

from collections.abc import Iterator

from troth._index.graph import Graph
from troth._index.keywords import Keywords
from troth._index.vectors import Vectors, VectorSettings
from troth._ledger.sqlite import FILE_NAME, SqliteLedger, SqliteSettings
from troth._records import ClaimKind
from troth.plugin._components import Component
from troth.plugin._gates import Pair, Relation, Tool, Verdict
from troth.plugin._hookspecs import hookimpl
from troth.tools._verbs import TOOLS


@hookimpl
def troth_components() -> Iterator[Component]:
    yield Component(
        "ledger", "sqlite", lambda chosen, host: SqliteLedger(host.path / FILE_NAME, chosen), SqliteSettings
    )
    yield Component("keywords", "builtin", lambda _, host: Keywords())
    yield Component("vectors", "builtin", lambda chosen, host: Vectors(chosen), VectorSettings)
    yield Component("graph", "builtin", lambda _, host: Graph())


@hookimpl
def troth_judge(pair: Pair) -> Verdict | None:
    """A claim is ended by its own negation or, in a single slot, by another value."""
    old, new = pair.old_claim, pair.new_claim
    if old is None or new is None:
        return None
    if pair.same_value:
        return Verdict(Relation.REPLACES, "negation") if old.negated != new.negated else None
    if old.kind is new.kind is ClaimKind.SINGLE and not old.negated and not new.negated:
        return Verdict(Relation.REPLACES, "single-value")
    return None


@hookimpl
def troth_tools() -> Iterator[Tool]:
    yield from TOOLS
