import shutil
import sqlite3
from contextlib import closing

import pytest

import troth
from troth.plugin import hookimpl


def test_events_say_who_did_what_and_by_which_rule(open_store, folder):
    ana = open_store("team", actor="anastasia")
    boston = ana.remember("Dana lives in Boston").memory
    denver = ana.as_agent("bot").remember("Dana moved to Denver").memory
    ana.scoped("other").remember("elsewhere")
    events = ana.audit()
    assert [(e.position, e.actor, e.action, e.scope) for e in events] == [
        (1, "anastasia", "remember", "team"),
        (2, "bot", "remember", "team"),
    ]
    assert (events[1].ids, events[1].rule) == ((denver.id, boston.id), "single-value (facts)")
    assert ana.audit(id=denver.id) == ana.audit(after=1) == events[1:]
    assert open_store("another").remember("first").memory
    assert open_store("another").audit()[0].position == 1
    with closing(sqlite3.connect(folder / "ledger.db")) as db:
        stored = str(db.execute("SELECT * FROM audit_events").fetchall())
    assert [word in stored for word in (boston.id, "anastasia", "team", "Boston")] == [
        True,
        False,
        False,
        False,
    ]


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE audit_events SET action = 'verify' WHERE position = 2",
        "UPDATE audit_events SET actor = 'someone' WHERE position = 3",
        "UPDATE audit_events SET recorded_at = 'yesterday' WHERE position = 1",
        "DELETE FROM audit_events WHERE position = 1",
        "DELETE FROM audit_events WHERE position = 3",
        "DELETE FROM audit_events",
        "DELETE FROM chains",
        "UPDATE entries SET body = replace(body, 'two', 'six')",
        "DELETE FROM entries WHERE position = 2",
    ],
)
def test_check_finds_a_change_made_by_hand(open_store, folder, statement):
    open_store().remember_many(["one", "two", "three"])
    assert open_store().check().ok
    with closing(sqlite3.connect(folder / "ledger.db")) as db, db:
        db.execute(statement)
    assert not open_store().check().ok


def test_a_kept_head_detects_a_ledger_that_was_rolled_back(open_store, folder, tmp_path):
    with open_store() as mem:
        mem.remember("one")
        early = mem.check().head
    shutil.copytree(folder, tmp_path / "older")
    mem = open_store()
    mem.remember("two")
    assert mem.check(head=early).ok
    assert "given head" in open_store(path=tmp_path / "older").check(head=mem.check().head).problems[0]


class Sink:
    def __init__(self):
        self.positions, self.broken = [], False

    @hookimpl
    def troth_audit(self, event):
        if self.broken:
            raise OSError("no route")
        self.positions.append(event.position)


def test_a_sink_misses_no_event_and_its_failure_harms_nothing(open_store):
    open_store().remember("written while the sink was off")
    mem = open_store(plugins=[sink := Sink()])
    mem.remember("two")
    sink.broken = True
    with pytest.warns(troth.TrothWarning, match="no route"):
        assert mem.remember("three").outcome == "stored"
    sink.broken = False
    open_store(plugins=[sink]).remember("four")
    assert sink.positions == [1, 2, 3, 4]
