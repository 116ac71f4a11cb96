"""Real models, which the first run downloads."""

import os

import numpy as np
import pytest

import troth
from troth.testing import EmbedderSuite, RerankerSuite
from troth_embed_sentence_transformers._models import Embedder, Reranker

NAME = "sentence-transformers"


class TestEmbedder(EmbedderSuite):
    @pytest.fixture
    def embedder(self):
        return Embedder(device="cpu")


class TestReranker(RerankerSuite):
    @pytest.fixture
    def reranker(self):
        return Reranker(device="cpu", batch_size=2)


def test_each_prompt_goes_before_its_own_kind_of_text():
    plain, prompted = (
        Embedder(device="cpu"),
        Embedder(device="cpu", query_prompt="q: ", document_prompt="d: "),
    )
    assert np.allclose(prompted.embed_query("otters"), plain.embed_query("q: otters"), atol=1e-5)
    assert np.allclose(prompted.embed(["otters"]), plain.embed(["d: otters"]), atol=1e-5)
    assert prompted.fingerprint != plain.fingerprint
    assert os.environ["HF_HUB_DISABLE_TELEMETRY"]


def test_a_folder_brings_its_own_prompts_and_a_limit_cuts_the_text(tmp_path, monkeypatch):
    plain = Embedder(device="cpu")
    with plain._loaded("SentenceTransformer") as model, monkeypatch.context() as patch:
        patch.setattr(model, "prompts", {"query": "q: ", "document": ""})
        model.save(str(tmp_path), create_model_card=False)
    saved = Embedder(model=str(tmp_path), device="cpu", max_tokens=8)
    assert np.allclose(saved.embed_query("otters"), plain.embed_query("q: otters"), atol=1e-5)
    assert np.allclose(
        *saved.embed(["one two three four five six", "one two three four five six otters"]), atol=1e-5
    )


def test_a_store_embeds_and_reranks_only_the_head(tmp_path):
    tables = {
        "embedder": {"use": NAME, "device": "cpu"},
        "reranker": {"use": NAME, "device": "cpu", "head": 2},
    }
    with troth.open(tmp_path, config={"defaults": [], **tables}) as memory:
        memory.remember_many(
            ["The automobile is blue.", "Otters swim.", "The bus is late.", "Tea is at five."]
        )
        hits = memory.recall("What colour is the car?", k=4)
    assert hits[0].memory.text == "The automobile is blue."
    assert ["reranker" in hit.why for hit in hits] == [True, True, False, False]


@pytest.mark.parametrize(
    ("setting", "cause"),
    [({"model": "./absent"}, "folder absent is missing"), ({"device": "abacus"}, "abacus")],
)
def test_a_model_that_cannot_load_is_named_and_loses_no_write(tmp_path, setting, cause):
    with troth.open(tmp_path, config={"defaults": [], "embedder": {"use": NAME, **setting}}) as memory:
        with pytest.warns(troth.TrothWarning, match=cause):
            memory.remember("Otters swim.")
        assert len(memory.recall("otters")) == 1
