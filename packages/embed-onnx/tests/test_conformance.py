import pytest

from troth.testing import EmbedderSuite
from troth_embed_onnx._embedder import OnnxEmbedder, Settings


class TestOnnx(EmbedderSuite):
    @pytest.fixture
    def embedder(self):
        return OnnxEmbedder(Settings())
