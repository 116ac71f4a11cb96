"""The default plugins' extractor, readers and writers pass the suites that other people's must."""

import pytest

import troth
from troth.testing import ExtractorSuite, ReaderSuite, WriterSuite

SAMPLES = {
    "text": ("notes.txt", "Dana lives in Denver.\n"),
    "markdown": ("notes.md", "# Dana\n\nDana lives in Denver.\n"),
    "csv": ("notes.csv", "text,speaker\nI live in Denver.,Dana\n"),
    "jsonl": ("notes.jsonl", '{"text": "Dana lives in Denver."}\n'),
}


@pytest.fixture
def offered(tmp_path):
    with troth.open(tmp_path / "defaults") as memory:
        yield lambda kind: memory._store.registry.create_all(kind, memory._store)


class TestRules(ExtractorSuite):
    @pytest.fixture
    def extractor(self, offered):
        return offered("extractor")["rules"]

    @pytest.fixture
    def sample(self):
        return "Dana lives in Denver."


@pytest.mark.parametrize("name", SAMPLES)
class TestReaders(ReaderSuite):
    @pytest.fixture
    def reader(self, offered, name):
        return offered("reader")[name]

    @pytest.fixture
    def sample(self, name, tmp_path):
        file, text = SAMPLES[name]
        (tmp_path / file).write_text(text)
        return tmp_path / file


class TestWriters(WriterSuite):
    @pytest.fixture(params=["csv", "markdown"])
    def writer(self, offered, request):
        return offered("writer")[request.param]
