"""The built-in components pass the suites that every other must."""

import pytest

from troth._index.graph import Graph
from troth._index.keywords import Keywords
from troth._index.vectors import Vectors
from troth._ledger.sqlite import SqliteLedger
from troth.testing import GraphIndexSuite, KeywordIndexSuite, LedgerSuite, VectorIndexSuite


class TestSqlite(LedgerSuite):
    @pytest.fixture
    def ledger(self, tmp_path):
        return SqliteLedger(tmp_path / "ledger.db")


class TestKeywords(KeywordIndexSuite):
    @pytest.fixture
    def index(self):
        return Keywords()


class TestVectors(VectorIndexSuite):
    @pytest.fixture
    def index(self):
        return Vectors()


class TestGraph(GraphIndexSuite):
    @pytest.fixture
    def index(self):
        return Graph()
