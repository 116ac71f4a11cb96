import random
import string

import pytest

import troth


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def open_store(folder):
    handles = []

    def open_store(*, plugins=(), config=None, **settings):
        base = {"defaults": ["guard"], "embedder": {"use": "none"}, "guard": settings}
        handles.append(troth.open(folder, plugins=plugins, config=base | (config or {})))
        return handles[-1]

    yield open_store
    for handle in handles:
        handle.close()


@pytest.fixture
def mem(open_store):
    return open_store()


@pytest.fixture
def on_disk(folder):
    return lambda text: any(
        text.encode() in file.read_bytes() for file in folder.rglob("*") if file.is_file()
    )


@pytest.fixture
def noise():
    """Secrets are made at run time, so that the repository holds nothing shaped like one."""
    chooser = random.Random(7)
    return lambda length, alphabet=string.ascii_letters + string.digits: "".join(
        chooser.choices(alphabet, k=length)
    )
