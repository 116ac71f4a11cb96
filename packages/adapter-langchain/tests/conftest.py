import pytest

import troth


@pytest.fixture
def mem(tmp_path):
    with troth.open(tmp_path / "store", "app", config={"embedder": {"use": "none"}}) as mem:
        yield mem
