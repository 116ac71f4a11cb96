import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import troth
from troth_embed_onnx._embedder import OnnxEmbedder, Settings
from troth_embed_onnx._files import locate


def store(path, **embedder):
    return troth.open(path, config={"defaults": ["onnx"], "embedder": embedder})


def test_it_finds_by_meaning(tmp_path):
    with store(tmp_path) as mem:
        mem.remember_many(["My automobile needs new tyres.", "The soup wants more salt."])
        hit = mem.recall("car repair")[0]
    assert (hit.memory.text, "keyword" in hit.why) == ("My automobile needs new tyres.", False)


def test_a_batch_gives_the_vectors_of_single_texts():
    embedder, texts = OnnxEmbedder(Settings(threads=1)), ["a long text " * 60, "short", "猫が好きです"]
    np.testing.assert_allclose(
        embedder.embed(texts), [embedder.embed_query(text) for text in texts], atol=1e-5
    )


@pytest.mark.parametrize(("max_tokens", "tail_is_read"), [(256, True), (128, False)])
def test_max_tokens(max_tokens, tail_is_read):
    first, second = OnnxEmbedder(Settings(max_tokens=max_tokens)).embed(
        ["word " * 200 + tail for tail in ("cat", "tax")]
    )
    assert (not np.allclose(first, second, atol=1e-5)) == tail_is_read


def test_a_folder_can_hold_the_model(tmp_path):
    default, folder = Settings(), tmp_path / "model"
    folder.mkdir()
    shutil.copy(locate(default.model, "tokenizer.json"), folder)
    (folder / "mine.onnx").symlink_to(locate(default.model, default.file))
    with store(tmp_path / "store", model=str(folder), file="mine.onnx") as mem:
        mem.remember("My automobile")
        assert mem.recall("car")[0].why["vector"]


def test_without_the_model_it_warns_once_and_goes_on(tmp_path):
    code = "import troth; m = troth.open('s'); m.remember('otters'); m.remember('seals'); "
    code += "print(m.recall('otter')[0].passage)"
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=offline, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr.count("could not be downloaded")) == ("otters\n", 1)
    with store(tmp_path / "s") as mem:
        assert mem.recall("walrus")[0].why["vector"]
