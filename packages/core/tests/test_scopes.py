import asyncio
import uuid

import pytest

import troth


def test_nothing_crosses_a_scope_by_any_route(open_store, texts):
    a, b = open_store("a"), open_store("b")
    a.remember("Ana works at Bankside")
    clinic = b.remember("Ana works at Clinic").memory
    assert texts(b.recall("clinic")) == texts(b.neighbors("Clinic")) == [clinic.text]
    assert texts(a.recall("clinic", history=True)) == texts(a.neighbors("Ana")) == ["Ana works at Bankside"]
    assert "Clinic" not in a.context("clinic")
    assert not any(clinic.id in event.ids for event in a.audit())
    for call in (a.get, a.history, a.retract, a.forget, a.verify, lambda i: a.remember("x", replaces=[i])):
        with pytest.raises(troth.NotFound):
            call(clinic.id)


def test_subtree_and_also_read(open_store, texts):
    for scope in ("acme", "acme/dana", "acme/dana/work", "acme-two", "public", "public/deep"):
        open_store(scope).remember(f"note of {scope}")
    assert texts(open_store("acme").list()) == ["note of acme"]
    assert [m.scope for m in open_store("acme", subtree=True).list()] == [
        "acme",
        "acme/dana",
        "acme/dana/work",
    ]
    mem = open_store(("acme", "dana"), also_read=["public"])
    assert {hit.memory.scope for hit in mem.recall("note")} == {"acme/dana", "public"}
    with pytest.raises(troth.NotAllowed, match="read-only"):
        mem.forget(list(mem.list())[-1].id)


@pytest.mark.parametrize(
    "name", ["team-blue", str(uuid.UUID(int=7)), "a/b", "..", "a%2Fb", "%", "猫", "' OR 1=1", "\0\ud800"]
)
def test_scoped_adds_one_segment_whatever_it_holds(open_store, name, texts):
    root = open_store("acme", subtree=True)
    root.scoped("a").scoped("b").remember("the control")
    scope = root.scoped(name).remember("the note").memory.scope
    assert (
        texts(open_store(scope).recall("note control"))
        == texts(open_store(("acme", name)).list())
        == ["the note"]
    )
    assert root.count() == 2


@pytest.mark.parametrize("scope", ["", "a//b", "/a", (), ("a", ""), ("a", 1), None, "50%25"])
def test_a_bad_scope_is_refused(folder, scope):
    with pytest.raises(troth.InvalidInput, match="scope"):
        troth.open(folder, scope)
    assert not folder.exists()


def test_interleaved_async_writes_stay_in_their_scopes(mem, texts):
    async def write():
        await asyncio.gather(
            *(mem.scoped(scope).aio.remember(f"{scope} {n}") for n in range(50) for scope in "ab")
        )
        return [await mem.scoped(scope).aio.list() for scope in "ab"]

    for scope, memories in zip("ab", asyncio.run(write()), strict=True):
        assert sorted(texts(memories)) == sorted(f"{scope} {n}" for n in range(50))


def test_only_the_opening_handle_closes_the_store(mem):
    with mem.scoped("request") as narrow:
        narrow.remember("kept")
    assert narrow.count() == 1
    mem.close()
    with pytest.raises(troth.StoreError, match="closed"):
        narrow.count()
