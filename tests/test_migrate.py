"""`troth migrate`, between SQLite and a real PostgreSQL."""

import json

import pytest
from click.testing import CliRunner

import troth
from troth import admin
from troth_cli import main

SETTINGS = '# Ours.\ndefaults = ["onnx"]\n\n[limits]\nk = 50\n'


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "store").mkdir()
    (folder / "troth.toml").write_text(SETTINGS)
    with troth.open(folder, "acme") as memory:
        memory.remember("Home is Boston.", key="home", valid_from="2021-01-01")
        memory.remember("Home is Denver.", key="home", valid_from="2024-01-01")
        memory.correct(memory.remember("The car is red.").memory.id, "The car is blue.")
        memory.forget(memory.remember("The code is 4417.").memory.id)
        memory.scoped("gone").remember("A whole scope goes.")
        memory.scoped("gone").forget_scope()
    with troth.open(folder, "other") as memory:
        memory.remember("Another tenant.")
    return folder


@pytest.fixture
def target(postgres):
    return postgres.config()["ledger"]


def everything(folder):
    with troth.open(folder, "acme", subtree=True, also_read=["other"]) as memory:
        report, hits = memory.check(), memory.recall("automobile", k=1)
        assert report.ok
        assert memory.remember("The code is 4417.").outcome == "refused"
        return [*memory.list(history=True)], memory.audit(), memory.tombstones(), report.head, hits[0].memory


def run(folder, *arguments):
    return CliRunner().invoke(main, ["migrate", *arguments, "--store", str(folder), "--json"])


def test_there_and_back_with_history_and_chain_whole(folder, target, monkeypatch):
    before = everything(folder)
    monkeypatch.setenv("DATABASE", target["url"])
    there = run(folder, "postgres", "url=${DATABASE}", f"schema={target['schema']}", "pool_size=2")
    assert json.loads(there.stdout)["old_file"] == str(folder / "ledger-migrated-1.db")
    assert (folder / "troth.toml").read_text().startswith(SETTINGS)
    assert 'url = "${DATABASE}"' in (folder / "troth.toml").read_text()
    assert everything(folder) == before
    assert not (folder / "ledger.db").exists()
    assert "already holds" in run(folder, "postgres", "url=${DATABASE}", f"schema={target['schema']}").stderr
    back = run(folder, "sqlite")
    assert json.loads(back.stdout) == {"events": json.loads(there.stdout)["events"], "old_file": None}
    monkeypatch.delenv("DATABASE")
    assert everything(folder) == before


def test_an_interrupted_move_changes_nothing_and_can_go_on(folder, target):
    before, calls = everything(folder), []

    def stop_in_the_second_chain(events):
        calls.append(events)
        if len(calls) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        admin.migrate(folder, target, progress=stop_in_the_second_chain)
    assert (folder / "troth.toml").read_text() == SETTINGS
    assert admin.migrate(folder, target, progress=calls.append).events == sum(calls[:2])
    assert (len(calls), everything(folder)) == (3, before)


def test_a_store_in_use_is_not_moved(folder, target):
    with troth.open(folder), pytest.raises(troth.StoreError, match="open elsewhere"):
        admin.migrate(folder, target)

    def write_meanwhile(events):
        with troth.open(folder, "acme") as memory:
            memory.remember(f"Written after {events} events.")

    with pytest.raises(troth.StoreError, match="wrote meanwhile"):
        admin.migrate(folder, target, progress=write_meanwhile)
    assert (folder / "troth.toml").read_text() == SETTINGS


def test_another_stores_ledger_is_not_overwritten(folder, target, tmp_path):
    with troth.open(tmp_path / "theirs", config={"defaults": [], "ledger": target}) as theirs:
        theirs.remember("Theirs.")
        with pytest.raises(troth.StoreError, match="not empty"):
            admin.migrate(folder, target)
        assert (theirs.count(), theirs.check().ok) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["sqlite"], "in SQLite already"),
        (["postgress"], "postgres"),
        (["postgres", "uri=hunter2"], "Did you mean 'url'"),
        (["postgres", "postgresql://ana:hunter2@db"], "KEY=VALUE"),
    ],
)
def test_a_wrong_command_says_why_and_changes_nothing(folder, arguments, cause):
    result = run(folder, *arguments)
    assert result.exit_code
    assert cause in result.stderr
    assert "hunter2" not in result.stderr
    assert (folder / "troth.toml").read_text() == SETTINGS
