"""What a server needs of core: one tenant's check, the audit trail backwards, and named uploads."""

import sqlite3
from contextlib import closing

import troth
from troth._ledger import chain
from troth.plugin import Component, Found, Item, hookimpl

BARE = {"defaults": [], "embedder": {"use": "none"}}


class Lines:
    @hookimpl
    def troth_components(self):
        return [Component("reader", "lines", lambda settings, host: self)]

    def sniff(self, path, head):
        return float(path.suffix == ".lines")

    def read(self, paths):
        for path in paths:
            for line in path.read_text().splitlines():
                yield Found(Item(line, source=str(path.resolve()), external_id=line), str(path))


def test_audit_pages_backwards(tmp_path, monkeypatch):
    monkeypatch.setattr(chain, "_PAGE", 3)
    with troth.open(tmp_path, config=BARE) as mem:
        mem.remember_many([f"Note {number}." for number in range(8)])
        backwards = mem.audit()[::-1]
        assert len(backwards) == 8
        assert mem.audit(newest_first=True) == backwards
        assert mem.audit(newest_first=True, after=backwards[1].position, limit=4) == backwards[2:6]
        assert mem.audit(newest_first=True, after=1) == []


def test_a_tenant_can_check_its_own_chain_alone(tmp_path):
    for tenant in ("ana", "ben"):
        with troth.open(tmp_path, tenant, config=BARE) as mem:
            mem.remember("The gate is green.")
    with closing(sqlite3.connect(tmp_path / "ledger.db")) as db, db:
        db.execute("UPDATE audit_events SET action = 'verify' WHERE chain = (SELECT max(number) FROM chains)")
    with troth.open(tmp_path, "ana", config=BARE) as ana, troth.open(tmp_path, "ben", config=BARE) as ben:
        assert ana.check(whole_store=False).ok
        assert not ana.check().ok
        assert not ben.check(whole_store=False).ok


def test_a_named_folder_is_one_source_wherever_it_lies(tmp_path):
    for folder, text in (("first", "Otters swim.\nMoles dig."), ("second", "Otters swim.")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "facts.lines").write_text(text)
        (tmp_path / folder / "other.bin").write_bytes(b"\0")
    with troth.open(tmp_path / "store", config=BARE, plugins=[Lines()]) as mem:
        mem.ingest(tmp_path / "first", name="upload")
        report = mem.ingest(tmp_path / "second", name="upload", sync=True)
        assert (report.duplicate, report.retracted) == (1, 0)  # nothing is dropped while a file is unread
        assert [problem.file for problem in report.unreadable] == ["upload/other.bin"]
        (tmp_path / "second" / "other.bin").unlink()
        assert mem.ingest(tmp_path / "second", name="upload", sync=True).retracted == 1
        assert [(m.text, m.sources) for m in mem.list()] == [("Otters swim.", ("upload/facts.lines",))]
