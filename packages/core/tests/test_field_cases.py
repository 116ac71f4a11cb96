"""Faults that users have met in other memory systems. Others are tested beside their feature."""

import pytest

import troth
from troth import admin


def test_the_same_text_twice_is_one_memory(mem):
    first, second = mem.remember("Otters are mammals"), mem.remember("Otters are mammals")
    assert (second.outcome, second.memory.id, mem.count()) == ("duplicate", first.memory.id, 1)


def test_changing_the_text_keeps_the_rest(open_store):
    ana, ben = open_store("team", actor="ana"), open_store("team", actor="ben")
    memory = ana.remember("Plays squash", metadata={"category": "hobby"}, tags=["sport"], key="game").memory
    fixed = ben.correct(memory.id, "Plays tennis").memory
    assert (fixed.metadata, fixed.tags, fixed.key, fixed.scope) == (
        {"category": "hobby"},
        ("sport",),
        "game",
        "team",
    )
    assert (fixed.author, fixed.editor, ana.audit()[-1].actor) == ("ana", "ben", "ben")


def test_an_edit_is_found_at_once_and_after_a_restart(open_store, texts):
    mem = open_store()
    may = mem.remember("Boiler service in May").memory
    june = mem.correct(may.id, "Boiler service in June").memory
    for handle in (mem, open_store()):
        assert texts(handle.recall("June")) == texts(handle.recall("May")) == [handle.get(june.id).text]
        assert texts(handle.history(may.id)) == [may.text, june.text]


def test_the_embedder_gets_the_real_characters(mem, embedder):
    mem.remember_many(["犬を飼う", {"text": "猫が好きです"}])
    assert mem.recall("猫が好きです")[0].memory.text == embedder.seen[1] == "猫が好きです"


def test_the_spoken_date_and_the_record_time_are_separate(mem):
    memory = mem.remember("I visited Ghent yesterday", said_at="2022-06-15").memory
    assert str(memory.said_at.date()) == str(memory.valid_from.date()) == "2022-06-15"
    assert memory.recorded_at.year > 2022


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[: len(data) // 2], lambda data: b"", lambda data: data.replace(b"Otters", b"Others")],
)
def test_a_failed_restore_leaves_the_store_and_the_backup_intact(mem, folder, tmp_path, texts, damage):
    mem.remember("Otters are mammals")
    admin.backup(mem, backup := tmp_path / "backup.troth")
    backup.write_bytes(damaged := damage(backup.read_bytes()))
    with pytest.raises(troth.InvalidInput, match="Nothing was changed"):
        admin.restore_backup(backup, folder)
    assert (texts(mem.list()), backup.read_bytes()) == (["Otters are mammals"], damaged)
    assert not [file for file in folder.iterdir() if "restoring" in file.name]


def test_a_backup_inside_the_store_restores_and_survives(mem, folder, texts, on_disk):
    mem.remember("Otters are mammals")
    with pytest.warns(troth.TrothWarning, match="erasure will not reach"):
        admin.backup(mem, backup := folder / "backup.troth")
    kept = backup.read_bytes()
    mem.remember("Otters are zorvex")
    assert len(mem.recall("otters")) == 2
    admin.restore_backup(backup, folder)
    assert (texts(mem.recall("otters")), backup.read_bytes(), on_disk("zorvex")) == (
        ["Otters are mammals"],
        kept,
        False,
    )
    with pytest.raises(troth.InvalidInput, match="own files"):
        admin.backup(mem, folder / "ledger.db")


def test_a_backup_mends_a_corrupt_store_and_holds_every_scope(open_store, folder, tmp_path, embedder):
    with open_store("acme") as mem:
        mem.remember_many(["Dana lives in Boston", "Dana moved to Denver"])
        mem.scoped("gone").remember("erased")
        mem.scoped("gone").forget_scope()
        mem.scoped("kept").remember("my car")
        events = mem.audit()
        admin.backup(mem, tmp_path / "backup.troth")
    (folder / "ledger.db").write_bytes(b"rubbish" * 1000)
    for path in (folder, tmp_path / "new"):
        admin.restore_backup(tmp_path / "backup.troth", path)
        mem, embedder.seen = open_store("acme", path=path), []
        assert (mem.audit(), mem.count(), len(mem.scoped("kept").recall("automobile"))) == (events, 1, 1)
        assert embedder.seen == ["automobile"]
        assert mem.check().ok
