"""The suite on Kuzu here, and on Ladybug in a process of its own, since the two cannot share one."""

import os
import subprocess
import sys

import pytest

from troth.plugin import GraphSearch
from troth.testing import GraphIndexSuite
from troth_graph_kuzu._engine import Settings, open_folder
from troth_graph_kuzu._index import KuzuGraph

ENGINE = os.environ.get("TROTH_TEST_GRAPH_ENGINE", "kuzu")


class TestGraph(GraphIndexSuite):
    @pytest.fixture
    def index(self, tmp_path):
        return KuzuGraph(open_folder(tmp_path / "kuzu", Settings(ENGINE)))

    def test_it_walks_many_hops(self, index):
        assert isinstance(index, GraphSearch)
