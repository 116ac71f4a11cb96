import pytest

import troth


@pytest.fixture
def open_store(tmp_path):
    opened = []

    def open_(**config):
        config = {"defaults": ["rules"], "embedder": {"use": "none"}} | config
        opened.append(troth.open(tmp_path / str(len(opened)), config=config))
        return opened[-1]

    yield open_
    for memory in opened:
        memory.close()


@pytest.fixture
def mem(open_store):
    return open_store()
