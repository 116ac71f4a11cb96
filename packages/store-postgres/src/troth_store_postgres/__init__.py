"""PostgreSQL as the ledger, with its own keyword and vector indexes."""

from collections.abc import Iterator

from troth.plugin import Component, Host, KeywordIndex, Ledger, VectorIndex, hookimpl
from troth_store_postgres._settings import LedgerSettings, VectorSettings

__all__: list[str] = []


@hookimpl
def troth_components() -> Iterator[Component]:
    yield Component("ledger", "postgres", _open_ledger, LedgerSettings)
    yield Component("keywords", "postgres", _open_keywords)
    yield Component("vectors", "postgres", _open_vectors, VectorSettings)


def _open_ledger(settings: LedgerSettings, host: Host) -> Ledger:
    from troth_store_postgres._ledger import PostgresLedger

    return PostgresLedger(settings)


def _open_keywords(settings: None, host: Host) -> KeywordIndex:
    from troth_store_postgres._keywords import PostgresKeywords

    return PostgresKeywords(host.ledger)


def _open_vectors(settings: VectorSettings, host: Host) -> VectorIndex:
    from troth_store_postgres._vectors import PostgresVectors

    return PostgresVectors(host.ledger, settings)
