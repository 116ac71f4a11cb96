import itertools

import pytest

from troth.plugin import Verdict, hookimpl

A, B, C = "Otters swim in cold rivers.", "The staging port is 8080 on weekdays.", "Moles dig long tunnels."


def paragraphs(*texts):
    return "\n\n".join(texts)


@pytest.mark.parametrize("sync", [False, True])
@pytest.mark.parametrize("name", ["a.txt", "a.md"])
def test_an_inserted_paragraph_leaves_its_neighbours_alone(mem, write, ingest_twice, name, sync):
    mem.ingest(write(name, paragraphs(A, B, C)))
    before = list(mem.list())
    report = ingest_twice(
        mem, write(name, paragraphs("Otters swim in warm rivers.", A, B, "Bats fly.", C)), sync=sync
    )
    assert (report.stored, report.retracted) == (2, 0)
    assert list(mem.list())[:3] == before
    assert len(mem.audit()) == 5


def test_an_edited_paragraph_replaces_its_old_wording_and_can_come_back(mem, write, texts, ingest_twice):
    edited = B.replace("8080", "9090")
    mem.ingest(write("a.txt", paragraphs(A, B)))
    ingest_twice(mem, write("a.txt", paragraphs(C, A, edited)))
    assert texts(mem) == [A, C, edited]
    assert [memory.text for memory in mem.history(list(mem.list())[-1].id)] == [B, edited]
    ingest_twice(mem, write("a.txt", paragraphs(C, A, B)))
    assert texts(mem) == [A, C, B]


def test_an_old_copy_loses_unless_it_is_synced(mem, write, texts):
    mem.ingest(write("a.txt", B.replace("8080", "9090")))
    old = write("a.txt", B, saved=1_600_000_000)
    mem.ingest(old)
    assert texts(mem) == [B.replace("8080", "9090")]
    mem.ingest(old, sync=True)
    assert texts(mem) == [B]


def test_only_sync_retracts_and_only_what_no_source_still_gives(mem, write, texts, ingest_twice):
    mem.remember("Said by hand.")
    other = write("b.txt", paragraphs(B, "Bats fly."))
    folder = write("a.txt", paragraphs(A, B, C)).parent
    mem.ingest(folder)
    path = write("a.txt", A)
    assert mem.ingest(path).retracted == 0
    assert ingest_twice(mem, path, sync=True).retracted == 1
    assert texts(mem) == ["Said by hand.", A, B, "Bats fly."]
    other.unlink()
    assert mem.ingest(folder, sync=True).retracted == 2
    ingest_twice(mem, write("a.txt", paragraphs(A, C)), sync=True)
    assert texts(mem) == ["Said by hand.", A, C]


def test_a_file_that_was_not_read_whole_has_dropped_nothing(mem, write, texts):
    mem.ingest(write("a.jsonl", [A, B]))
    assert mem.ingest(write("a.jsonl", f'"{A}"\n"cut'), sync=True).retracted == 0
    assert mem.ingest(write("a.jsonl", [A]), sync=True).retracted == 1


def test_two_tables_that_name_one_source_do_not_end_each_other(mem, write, texts):
    mem.ingest(write("a.csv", f"id,text,source\n1,{A},mail\n,{B},mail"))
    mem.ingest(write("b.csv", f"id,text,source\n1,{C},mail"), sync=True)
    assert texts(mem) == [A, B, C]
    mem.ingest(write("a.csv", "id,text,source\n1,Bats fly.,mail"), sync=True)
    assert texts(mem) == [C, "Bats fly."]


@pytest.mark.parametrize("order", list(itertools.permutations(range(4))))
def test_the_latest_revision_wins_in_any_order(mem, write, texts, order):
    for revision in order * 2:
        record = {"text": (A, B, C, A)[revision], "external_id": "x", "revision": revision + 1}
        mem.ingest(write("a.jsonl", [record]))
    assert texts(mem) == [A]


def test_saving_a_table_again_leaves_no_mark(mem, write):
    for sync in (False, True, False):
        mem.ingest(write("a.csv", f"id,text\n1,{A}"), sync=sync)
    assert len(mem.audit()) == 1


def test_a_persons_changes_outlast_another_import(mem, write, texts):
    records = [{"id": number, "text": text} for number, text in enumerate((A, B, C))]
    mem.ingest(write("a.jsonl", records))
    a, b, c = mem.list()
    mem.correct(a.id, "Otters swim in all rivers.")
    mem.forget(b.id)
    mem.retract(c.id)
    report = mem.ingest(write("a.jsonl", records), sync=True)
    assert (report.stored, report.refused, report.withheld[0].line) == (0, 1, 2)
    assert texts(mem) == ["Otters swim in all rivers."]


def test_an_id_does_not_betray_what_was_redacted(open_store, write):
    mem = open_store(config={"defaults": ["formats", "guard"], "guard": {"personal": "redact"}})
    for name in ("ana", "ben"):
        mem.scoped(name).ingest(write("a.txt", f"Write to {name}@example.com."), sync=True)
    assert len({(memory.text, memory.external_id) for memory in mem.list()}) == 1
    assert mem.count() == 2


def test_paragraphs_of_one_document_are_not_judged_by_their_wording(open_store, write, texts):
    class Eager:
        @hookimpl
        def troth_judge(self, pair):
            return Verdict("replaces", "alike")

    mem, alike = open_store(plugins=[Eager()]), "Otters swim in warm rivers."
    mem.ingest(write("a.txt", A))
    mem.ingest(write("a.txt", paragraphs(alike, A)))
    assert texts(mem) == [A, alike]
    mem.remember("Otters swim in no rivers.")
    assert mem.count() == 1
