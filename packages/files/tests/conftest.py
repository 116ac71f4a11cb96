import os
import subprocess
import textwrap

import pytest

import troth

RETRY = '''\
"""Retries with backoff."""

import time


def retry(call, attempts=3):
    """Call again until it works, sleeping longer each time."""
    for attempt in range(attempts):
        time.sleep(pause(attempt))


def pause(attempt):
    return 2**attempt
'''


class Tree:
    def __init__(self, path):
        self.path = path
        self._time = 1_700_000_000

    def __truediv__(self, name):
        return self.path / name

    def write(self, name, content):
        """Each write has a time of its own, long past."""
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
        self._time += 10
        os.utime(file, (self._time, self._time))
        return file

    def edit(self, name, old, new):
        text = (self.path / name).read_text()
        assert old in text
        return self.write(name, text.replace(old, new))

    def edit_unseen(self, name, old, new):
        """An edit that keeps the file's size and time."""
        before = (self.path / name).stat()
        os.utime(file := self.edit(name, old, new), ns=(before.st_atime_ns, before.st_mtime_ns))
        assert file.stat().st_size == before.st_size

    def git(self, *arguments):
        identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
        environment = {
            "PATH": os.environ["PATH"],
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        command = ["git", "-C", self.path, *identity, *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True, env=environment).stdout

    def commit(self):
        self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-qm", "work")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test may touch a real client's files."""
    (folder := tmp_path / "home").mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "TROTH_STORE", "TROTH_SCOPE", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def tree(home):
    tree = Tree(home / "project")
    tree.write("src/net/retry.py", RETRY)
    tree.write("README.md", "# Courier\n\nDelivers parcels.\n")
    return tree


@pytest.fixture
def store(tmp_path, tree):
    (folder := tmp_path / "store").mkdir()
    (folder / "troth.toml").write_text(
        f"defaults = []\nplugins = ['files']\n[embedder]\nuse = 'none'\n[files]\nroots = ['{tree.path}']\n"
    )
    return folder


@pytest.fixture
def open_store(store):
    opened = []

    def open_store(path=None, *, plugins=(), config=None, scope="default", subtree=False, **settings):
        if path:
            path.mkdir()
            (path / "troth.toml").write_bytes((store / "troth.toml").read_bytes())
        config = {"files": settings, **(config or {})}
        opened.append(troth.open(path or store, scope, config=config, plugins=plugins, subtree=subtree))
        return opened[-1]

    yield open_store
    for memory in opened:
        memory.close()


@pytest.fixture
def mem(open_store):
    return open_store()


@pytest.fixture
def labels():
    """The labels that a recall gives one memory."""

    def labels(handle, memory):
        return next(hit.labels for hit in handle.recall(memory.text, k=50) if hit.memory.id == memory.id)

    return labels


@pytest.fixture
def edges():
    return lambda mem, attribute=None: {
        (claim.subject.removeprefix("project/"), claim.value.removeprefix("project/"))
        for memory in mem.list()
        for claim in memory.claims
        if attribute in (None, claim.attribute)
    }


@pytest.fixture
def owned():
    """Each path and symbol in memory, as "path::symbol"."""
    return lambda mem: {
        "::".join(filter(None, (memory.metadata["path"], memory.metadata["symbol"])))
        for memory in mem.list(tags=["catalogue"])
    }
