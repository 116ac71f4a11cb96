"""Whatever the backend, and whatever befalls its indexes, it answers as a healthy built-in store does."""

import random
import shutil
import subprocess
import sys
from itertools import pairwise

import pytest

import troth
from troth import Claim, admin
from troth.plugin import hookimpl

BASE = {"defaults": ["onnx"]}
EMBEDDED = BASE | {"vectors": {"use": "chroma"}, "graph": {"use": "kuzu"}}
AWKWARD = ["O'Brien", '"}) DETACH DELETE t //', "'; DROP TABLE entries; --", "MATCH", "$scope %s \\"]
NAMES = ["Zorvex", "Quillhaven", *AWKWARD]


def link(a, b, attribute="knows", **options):
    claim = Claim(a, attribute, b, options.pop("claim_kind", "multiple"), value_is_entity=True)
    return {"text": f"{a} {attribute} {b}.", "claims": [claim], **options}


def fill(memory):
    memory.remember_many(link(a, b) for a, b in pairwise(NAMES))
    memory.remember_many(
        link("Zorvex", city, "home", claim_kind="single", valid_from=start)
        for city, start in [("Boston", "2021-01-01"), ("Denver", "2024-01-01")]
    )
    memory.remember_many(["The automobile needs new tyres.", "Otters eat shellfish."])


def answers(memory):
    questions = ["Where is Zorvex at home?", "car", *AWKWARD[:3]]
    return (
        [[hit.memory.text for hit in memory.recall(question, k=3)] for question in questions],
        [edge.memory.text for edge in memory.neighbors("Quillhaven", hops=3)],
        [[edge.memory.text for edge in path] for path in memory.paths("Denver", NAMES[-1], hops=8)],
    )


def healthy_answers(folder):
    with troth.open(folder, config=BASE) as memory:
        return answers(memory)


def assert_own_indexes_answer(memory, **names):
    report = memory.check()
    assert report.problems == ()
    assert {kind: report.indexes[kind] for kind in names} == {k: f"{name}: ok" for k, name in names.items()}


def assert_healed(folder):
    with troth.open(folder, config=EMBEDDED) as memory:
        assert answers(memory) == healthy_answers(folder)
        assert_own_indexes_answer(memory, vectors="chroma", graph="kuzu")


def index_files(folder):
    return [file for name in ("chroma", "kuzu") for file in (folder / name).rglob("*") if file.is_file()]


@pytest.fixture
def folder(tmp_path):
    """A closed store whose Chroma and Kuzu are level with it."""
    with troth.open(tmp_path / "store", config=EMBEDDED) as memory:
        fill(memory)
        answers(memory)
    return tmp_path / "store"


def test_every_backend_answers_alike_and_takes_names_as_values(backend, tmp_path):
    config = backend()
    with (
        troth.open(tmp_path / "a", config=BASE | config) as memory,
        troth.open(tmp_path / "b", config=BASE) as plain,
    ):
        fill(memory)
        fill(plain)
        recalled, _, [path] = found = answers(memory)
        assert found == answers(plain)
        assert (recalled[1][0], len(path)) == ("The automobile needs new tyres.", len(NAMES))
        chosen = {kind: table["use"] for kind, table in config.items()}
        if chosen.pop("ledger", None):
            chosen = {"keywords": "postgres", "vectors": "postgres"}
        assert_own_indexes_answer(memory, **chosen)
        memory.forget(memory.recall("car")[0].memory.id)
        assert_own_indexes_answer(memory, **chosen)
        memory.forget_scope()
        memory.remember("A new van.")
        assert [hit.memory.text for hit in memory.recall("car")] == ["A new van."]
        assert_own_indexes_answer(memory, **chosen)


def test_no_index_folder_holds_text_or_names(folder):
    with troth.open(folder, config=EMBEDDED) as memory:
        known = memory.recall("Zorvex")[0].memory.id.encode()
        while_open = b"".join(file.read_bytes() for file in index_files(folder))
    for held in (while_open, b"".join(file.read_bytes() for file in index_files(folder))):
        assert known in held
        assert not [w for w in (b"zorvex", b"quillhaven", b"o'brien", b"shellfish") if w in held.lower()]


def delete(folder):
    for name in ("chroma", "kuzu"):
        shutil.rmtree(folder / name)


def overwrite(folder):
    for file in index_files(folder):
        file.write_bytes(random.Random(0).randbytes(file.stat().st_size))


def flip_bytes(folder):
    for file in index_files(folder):
        if file.name != "troth-seal":
            data = bytearray(file.read_bytes())
            data[200::97] = bytes(byte ^ 0x55 for byte in data[200::97])
            file.write_bytes(data)


@pytest.mark.parametrize("damage", [delete, overwrite, flip_bytes])
def test_a_damaged_folder_is_rebuilt(folder, damage):
    damage(folder)
    assert_healed(folder)


@pytest.mark.parametrize("damage", [delete, overwrite])
def test_so_is_one_damaged_while_it_is_open(folder, damage):
    with troth.open(folder, config=EMBEDDED) as memory:
        before = answers(memory)
        damage(folder)
        assert answers(memory) == before
        assert_own_indexes_answer(memory, vectors="chroma", graph="kuzu")


def test_a_sound_folder_is_kept(folder, monkeypatch):
    for index in ("troth_store_chroma._index.ChromaVectors", "troth_graph_kuzu._index.KuzuGraph"):
        monkeypatch.delattr(f"{index}.add")
    assert_healed(folder)


def test_an_older_ledger_takes_the_indexes_back_with_it(folder, tmp_path):
    with troth.open(folder, config=EMBEDDED) as memory:
        before = answers(memory)
        admin.backup(memory, tmp_path / "backup")
        memory.forget(memory.recall("car")[0].memory.id)
        memory.remember(**link("Denver", NAMES[-1]))
        assert answers(memory) != before
    admin.restore_backup(tmp_path / "backup", folder)
    assert healthy_answers(folder) == before
    assert_healed(folder)


OWNER = f"""
import os, sys, troth
from troth.plugin import hookimpl

class DieOnCommit:
    @hookimpl
    def troth_audit(self, event):
        if event.action == "forget":
            os._exit(9)

memory = troth.open(sys.argv[1], config={EMBEDDED!r}, plugins=[DieOnCommit()])
for question in sys.stdin:
    found = memory.recall(question)[0].memory
    print(found.text, len(memory.neighbors("Denver")), flush=True)
memory.forget(found.id)
"""


def test_a_second_process_and_a_death_between_the_commit_and_the_index(folder):
    command = [sys.executable, "-Werror::UserWarning", "-c", OWNER, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as owner:

        def ask_owner(question):
            print(question, file=owner.stdin, flush=True)
            return owner.stdout.readline().strip()

        assert ask_owner("car") == "The automobile needs new tyres. 1"
        with troth.open(folder, config=EMBEDDED) as second:
            with pytest.warns(troth.TrothWarning, match="in use by another process"):
                assert answers(second) == healthy_answers(folder)
            second.remember(**link("Denver", "a saxophonist"))
        assert ask_owner("jazz musician") == "Denver knows a saxophonist. 2"
    assert owner.returncode == 9
    assert_healed(folder)
    assert "saxophonist" not in str(healthy_answers(folder))


def test_an_erasure_that_overtakes_a_catch_up_still_reaches_the_index(folder, monkeypatch):
    from troth_store_chroma._index import ChromaVectors

    add, held = ChromaVectors.add, []
    with troth.open(folder, config=BASE) as other, troth.open(folder, config=EMBEDDED) as memory:
        kept, doomed = (r.memory.id for r in other.remember_many(["A kept note.", "A doomed note."]))

        def add_too_late(index, scope, ids, vectors):
            other.forget(doomed)
            add(index, scope, ids, vectors)
            held.append(lambda: dict(index.search(scope, vectors[0], 99)))

        monkeypatch.setattr(ChromaVectors, "add", add_too_late)
        memory.recall("note")
        assert held[0]().keys() & {kept, doomed} == {kept}


class Secrets:
    @hookimpl
    def troth_authorize(self, request):
        if request.role != "owner" and request.memory and "secret" in request.memory.tags:
            return "It is secret."
        return None


def test_walks_in_cypher_match_the_built_in_ones(tmp_path, monkeypatch):
    """Over ended, hidden and erased links, aliases, and two scopes."""
    from troth_graph_kuzu._index import KuzuGraph

    dice, options = random.Random(1), {"scope": "acme", "subtree": True, "plugins": [Secrets()]}
    around, avoided = KuzuGraph.around, []
    monkeypatch.setattr(KuzuGraph, "around", lambda *given: avoided.append(len(given[-1])) or around(*given))
    with (
        troth.open(tmp_path, config={"defaults": [], "graph": {"use": "kuzu"}}, **options) as kuzu,
        troth.open(tmp_path, config={"defaults": []}, **options) as plain,
    ):
        for n in range(60):
            a, b = (f"n{i}" for i in dice.sample(range(30), 2))
            item = link(a, b, "alias" if n % 20 == 0 else "knows", valid_from="2020-01-01")
            memory = kuzu.scoped("team") if n % 4 == 0 else kuzu
            made = memory.remember(**item, tags=["secret"] * (n % 7 == 3)).memory
            if n % 5 == 1:
                kuzu.retract(made.id, at="2022-01-01")
            if n % 11 == 2:
                kuzu.neighbors(a), kuzu.forget(made.id)
        lengths = set()
        for n in range(12):
            one, other = (each.as_agent() if n % 2 else each for each in (kuzu, plain))
            asked = {"hops": 2 + n % 5, "as_of": "2021-01-01" if n % 3 == 0 else None}
            assert one.neighbors(f"n{n}", **asked) == other.neighbors(f"n{n}", **asked)
            paths = one.paths(f"n{n}", f"n{29 - n}", **asked)
            assert paths == other.paths(f"n{n}", f"n{29 - n}", **asked)
            lengths.update(map(len, paths))
        assert max(lengths) > 2
        assert max(avoided) > 0
        assert_own_indexes_answer(kuzu, graph="kuzu")


def test_no_backend_is_imported_before_it_is_used(tmp_path):
    script = """
import sys, troth
ours = [name for name in sys.modules if name.startswith("troth_")]
troth.open(sys.argv[1], config={"plugins": ["chroma", "kuzu", "postgres", "sentence-transformers"]}).close()
theirs = {"chromadb", "kuzu", "ladybug", "psycopg", "torch", "pytest"} & sys.modules.keys()
print(ours, sorted(theirs), "troth_store_chroma" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True) == "[] [] True\n"
