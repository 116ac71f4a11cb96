"""The suite on Kuzu here, and on Ladybug in a process of its own, since the two cannot share one."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import troth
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

    def test_removal_leaves_no_node_behind(self, index):
        index.add("s", ["gone", "kept"], np.array([(1, 2), (2, 3)]))
        index.remove("s", ["gone"])
        with index._folder.use() as cypher:
            assert sorted(cypher("MATCH (t:Thing) RETURN t.key")) == [["s:2"], ["s:3"]]

    def test_a_store_runs_on_it(self, tmp_path):
        store = Path(os.environ.get("TROTH_TEST_GRAPH_STORE", tmp_path / "store"))
        assert cities(store) == ["Denver"]


def cities(store):
    config = {"defaults": [], "graph": {"use": "kuzu", "engine": ENGINE, "buffer_mb": 64}}
    with troth.open(store, config=config) as memory:
        for a, b in [("Ana", "Dana"), ("Dana", "Denver")]:
            memory.remember(f"{a} likes {b}.", claims=[troth.Claim(a, "likes", b, value_is_entity=True)])
        found = [path[-1].target.name for path in memory.paths("Ana", "Denver")]
        assert memory.check().indexes["graph"] == "kuzu: ok"
    return found


def test_ladybug_passes_the_suite_and_takes_over_from_kuzu(tmp_path):
    assert cities(tmp_path) == ["Denver"]
    environment = os.environ | {
        "TROTH_TEST_GRAPH_ENGINE": "ladybug",
        "TROTH_TEST_GRAPH_STORE": str(tmp_path),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    command = [sys.executable, "-m", "pytest", "-q", "-pno:cacheprovider", f"{__file__}::TestGraph"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "ladybug" in (tmp_path / "kuzu" / "troth-seal").read_text()


def test_the_second_engine_of_a_process_gives_way_to_the_built_in_index(tmp_path):
    cities(tmp_path)
    with (
        troth.open(
            tmp_path, config={"defaults": [], "graph": {"use": "kuzu", "engine": "ladybug"}}
        ) as memory,
        pytest.warns(troth.TrothWarning, match="cannot be loaded into a process that has kuzu"),
    ):
        assert len(memory.neighbors("Dana")) == 2
