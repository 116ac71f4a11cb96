from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest

import troth
from troth_lifecycle import Lifecycle


class Clock:
    def __init__(self):
        self.now = datetime(2025, 1, 1, tzinfo=UTC)

    def __call__(self):
        return self.now

    def pass_(self, days):
        self.now += timedelta(days=days)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def open_store(tmp_path, clock):
    """Opens a store with the plugin's settings as given. It has no embedder, unless one is named."""
    with ExitStack() as stack:

        def opened(name="store", *, embedder="none", plugins=(), handle=None, **settings):
            config = {"plugins": ["lifecycle"], "embedder": {"use": embedder}, "lifecycle": settings}
            memory = troth.open(tmp_path / name, config=config, clock=clock, plugins=plugins, **handle or {})
            return stack.enter_context(memory)

        yield opened


@pytest.fixture
def mem(open_store):
    return open_store()


@pytest.fixture
def life(mem):
    return Lifecycle(mem)


@pytest.fixture
def say(mem, clock):
    """Remembers a text, lets a day pass, and gives its id."""

    def said(text, **arguments):
        receipt = mem.remember(text, **arguments)
        assert receipt.outcome == "stored"
        clock.pass_(1)
        return receipt.memory.id

    return said
