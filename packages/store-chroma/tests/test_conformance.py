import secrets
from contextlib import closing

import chromadb
import numpy as np
import pytest

import troth
from troth.plugin import Cursor, IndexReset
from troth.testing import VectorIndexSuite
from troth_store_chroma._clients import Server, embedded
from troth_store_chroma._index import ChromaVectors
from troth_store_chroma._settings import Settings


@pytest.fixture
def settings(chroma_url):
    """A new tenant's database."""
    tenant, database = secrets.token_hex(4), secrets.token_hex(4)
    port = int(chroma_url.rpartition(":")[2])
    admin = chromadb.AdminClient(
        chromadb.Settings(
            chroma_api_impl="chromadb.api.fastapi.FastAPI",
            chroma_server_host="127.0.0.1",
            chroma_server_http_port=port,
            anonymized_telemetry=False,
        )
    )
    admin.create_tenant(tenant)
    admin.create_database(database, tenant)
    return Settings(chroma_url, {"X-Chroma-Token": "hunter2"}, tenant, database)


class TestEmbedded(VectorIndexSuite):
    @pytest.fixture
    def index(self, tmp_path):
        return ChromaVectors(embedded(tmp_path / "chroma"))


class TestServer(VectorIndexSuite):
    @pytest.fixture
    def index(self, settings):
        return ChromaVectors(Server(settings))


def test_a_process_cannot_vouch_for_a_scope_that_another_has_dropped(settings):
    vector = np.eye(1, 4, dtype=np.float32)
    with closing(ChromaVectors(Server(settings))) as one, closing(ChromaVectors(Server(settings))) as other:
        one.add("s", ["a"], vector)
        other.drop("s")
        other.add("s", ["b"], vector)
        with pytest.raises(IndexReset):
            one.set_cursor("s", Cursor(1, "hash", "vectors"))
        with pytest.raises(IndexReset):
            one.search("s", vector[0], 10)
        assert (one.cursor("s"), one.search("s", vector[0], 10)) == (None, [("b", 1.0)])


def test_two_openings_of_a_store_share_a_server(chroma_url, tmp_path):
    config = {"defaults": ["onnx"], "vectors": {"use": "chroma", "url": chroma_url}}
    with troth.open(tmp_path, config=config) as one, troth.open(tmp_path, config=config) as other:
        car, _ = one.remember_many(["The automobile is blue.", "Otters swim."])
        assert other.recall("car")[0].memory == car.memory
        one.reindex()
        other.forget(car.memory.id)
        assert [hit.memory.text for hit in one.recall("car")] == ["Otters swim."]
        assert [each.check().indexes["vectors"] for each in (one, other)] == ["chroma: ok"] * 2
    assert not (tmp_path / "chroma").exists()


def test_the_client_has_its_settings_and_sends_no_telemetry(settings, tmp_path):
    with closing(Server(settings)) as server, server.use() as client:
        assert (client.tenant, client.database) == (settings.tenant, settings.database)
        assert client.get_settings().chroma_server_headers["X-Chroma-Token"] == "hunter2"
        assert not client.get_settings().anonymized_telemetry
    with closing(embedded(tmp_path / "chroma")) as folder, folder.use() as client:
        assert not client.get_settings().anonymized_telemetry


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"url": "http://ana:hunter2@127.0.0.1"}, "credentials in headers"),
        ({"url": "127.0.0.1:8000"}, "must look like"),
        ({"url": "http://127.0.0.1", "headers": {"Authorization": "hunter2\n"}}, "one line"),
        ({"headers": {"Authorization": "hunter2"}}, "Give its url"),
    ],
)
def test_a_wrong_setting_is_refused_and_not_quoted(tmp_path, table, cause):
    with pytest.raises(troth.ConfigError, match=cause) as caught:
        troth.open(tmp_path, config={"vectors": {"use": "chroma", **table}})
    assert "hunter2" not in str(caught.value)
