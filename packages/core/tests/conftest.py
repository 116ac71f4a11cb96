"""Core's tests need no other package: a few lines stand in for the extractor and the embedder."""

import re
import zlib

import numpy as np
import pytest

import troth
from troth.plugin import Attribute, Component, hookimpl

FACT = re.compile(r"(\w+) (lives? in|moved to|works? at|likes?|no longer likes?|knows) (\w+)")


class Extractor:
    def extract(self, utterance):
        for match in FACT.finditer(utterance.text):
            subject, verb, value = match.groups()
            yield troth.Claim(
                subject,
                verb.removeprefix("no longer "),
                value,
                negated="no longer" in verb,
                span=match.span(),
            )


class Embedder:
    """Hashed words, with one pair of synonyms so that a test can tell vectors from keywords."""

    def __init__(self, fingerprint="words", width=384):
        self.fingerprint, self.width = fingerprint, width
        self.broken, self.seen = False, []

    def embed(self, texts):
        if self.broken:
            raise OSError("the model is away")
        self.seen += texts
        vectors = np.full((len(texts), self.width), 1e-3, np.float32)
        for row, text in zip(vectors, texts, strict=True):
            for word in re.findall(r"\w+", text.lower().replace("automobile", "car")):
                row[zlib.crc32(word.encode()) % self.width] += 1
        return vectors

    def embed_query(self, text):
        return self.embed([text])[0]


class Basics:
    def __init__(self, embedder):
        self.embedder = embedder

    @hookimpl
    def troth_components(self):
        yield Component("embedder", "words", lambda *_: self.embedder)
        yield Component("extractor", "facts", lambda *_: Extractor())
        home = Attribute("home", "single", ["lives in", "live in", "moved to"])
        others = [
            Attribute("employer", "single", ["works at", "work at"]),
            Attribute("likes", "multiple", ["like"]),
        ]
        yield Component("vocabulary", "facts", lambda *_: [home, *others])


@pytest.fixture
def make_embedder():
    return Embedder


@pytest.fixture
def embedder():
    return Embedder()


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def open_store(folder, embedder):
    handles = []

    def open_store(scope="default", *, path=folder, embedder=embedder, plugins=(), config=None, **options):
        config = {"defaults": [], "embedder": {"use": "words"}} | (config or {})
        handles.append(
            troth.open(path, scope, plugins=[Basics(embedder), *plugins], config=config, **options)
        )
        return handles[-1]

    yield open_store
    for handle in handles:
        handle.close()


@pytest.fixture
def mem(open_store):
    return open_store()


@pytest.fixture
def texts():
    """The texts of hits or memories."""
    return lambda found: [getattr(each, "memory", each).text for each in found]


@pytest.fixture
def on_disk(folder):
    return lambda word: any(
        word.encode() in file.read_bytes() for file in folder.rglob("*") if file.is_file()
    )
