"""The suites, and what an index that several processes share must do besides."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

import numpy as np
import psycopg
import pytest

from troth import StoreError
from troth.plugin import Cursor, Event, IndexReset, Row
from troth.testing import KeywordIndexSuite, LedgerSuite, VectorIndexSuite
from troth_store_postgres._keywords import PostgresKeywords
from troth_store_postgres._ledger import PostgresLedger
from troth_store_postgres._settings import LedgerSettings, VectorSettings
from troth_store_postgres._vectors import PostgresVectors

SCOPE, IDS = VectorIndexSuite.SCOPES[0], VectorIndexSuite.IDS
ROWS = [Row(1, scope, "memory", i, b"") for scope in VectorIndexSuite.SCOPES for i in IDS]


@pytest.fixture
def ledger(postgres):
    schema = postgres.config()["ledger"]["schema"]
    with closing(PostgresLedger(LedgerSettings(postgres.url, schema=schema, pool_size=2))) as ledger:
        yield ledger


@pytest.fixture
def filled(ledger):
    with ledger.write("chain") as transaction:
        event = Event(1, datetime.now(UTC), SCOPE, "", "remember", (), "", "", "hash")
        transaction.append([event], [(row, ()) for row in ROWS])
    return ledger


class TestLedger(LedgerSuite):
    pass


class TestKeywords(KeywordIndexSuite):
    @pytest.fixture
    def index(self, filled):
        return PostgresKeywords(filled)


class TestVectors(VectorIndexSuite):
    @pytest.fixture(params=[False, True], ids=["exact", "hnsw"])
    def index(self, filled, request):
        return PostgresVectors(filled, VectorSettings(hnsw=request.param))


def test_a_thread_queues_for_its_turn_but_never_for_ever(postgres, monkeypatch):
    monkeypatch.setattr("troth_store_postgres._database._PATIENCE", 0.2)

    def wait():
        began = time.monotonic()
        with ledger.read("chain"):
            return time.monotonic() - began

    ledger = PostgresLedger(LedgerSettings(postgres.url, pool_size=1))
    with closing(ledger), ThreadPoolExecutor() as threads, ledger.read("chain"):
        assert threads.submit(wait).result() >= 0.2


def test_a_lost_connection_is_the_stores_error_and_is_replaced(filled, postgres):
    with filled.read("chain") as snapshot, psycopg.connect(postgres.url) as db:
        db.execute("SELECT pg_terminate_backend(%s, 5000)", [snapshot._db.info.backend_pid])
        with pytest.raises(StoreError, match="repeat the call"):
            snapshot.events(0, 1)
    assert filled.chains() == ["chain"]


def test_a_first_load_reads_few_entries_for_each_that_it_writes(ledger):
    with ledger.write("chain") as transaction:
        event = Event(1, datetime.now(UTC), SCOPE, "", "remember", (), "", "", "hash")
        transaction.append([event], [(row, ()) for row in ROWS])
        transaction.put_derived(SCOPE, "name", dict.fromkeys(IDS, b"value"))
        [(read,)] = transaction._db.execute(
            """SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables
            WHERE relid = 'entries'::regclass"""
        )
    assert len(IDS) <= read <= 3 * len(IDS)


def test_erasure_reaches_both_indexes_in_its_own_transaction_and_for_good(filled):
    keywords, vectors = PostgresKeywords(filled), PostgresVectors(filled, VectorSettings())

    def add_two():
        keywords.add(SCOPE, IDS[:2], np.array([1, 1]), np.array([1, 1]))
        vectors.add(SCOPE, IDS[:2], np.eye(2, dtype=np.float32))

    add_two()
    with filled.write("chain") as transaction:
        transaction.erase([(ROWS[0], ())])
        assert (keywords.size(SCOPE), vectors.size(SCOPE)) == (2, 2)
    assert (keywords.size(SCOPE), vectors.size(SCOPE)) == (1, 1)
    add_two()  # as a process would that had read the ledger before the erasure
    assert (keywords.size(SCOPE), vectors.size(SCOPE)) == (1, 1)


def test_a_process_cannot_vouch_for_a_scope_that_another_has_dropped(filled):
    one, other = PostgresKeywords(filled), PostgresKeywords(filled)
    one.cursor(SCOPE)
    one.add(SCOPE, IDS[:1], np.array([1]), np.array([1]))
    other.drop(SCOPE)
    with pytest.raises(IndexReset):
        one.set_cursor(SCOPE, Cursor(1, "hash", "terms"))
    with pytest.raises(IndexReset):
        one.search(SCOPE, [1], 10)
    assert one.cursor(SCOPE) is None
    one.set_cursor(SCOPE, Cursor(1, "hash", "terms"))
    assert other.cursor(SCOPE).position == 1
