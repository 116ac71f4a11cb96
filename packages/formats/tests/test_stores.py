import itertools
import sqlite3
from contextlib import closing

import pytest


def edges(mem, name):
    return [(edge.attribute, edge.target.name) for edge in mem.neighbors(name)]


def test_mcp_memory(mem, write, texts, ingest_twice):
    records = [
        {"type": "entity", "name": "Ana", "entityType": "Person", "observations": ["Rows", "Has a cat"]},
        {"type": "relation", "from": "Ana", "to": "Heron", "relationType": "works_on"},
        {
            "type": "relation",
            "from": "Ana",
            "to": "Egret",
            "relationType": "works_on",
            "createdAt": "2024-01-01",
        },
    ]
    ingest_twice(mem, write("memory.jsonl", records))
    assert texts(mem) == [
        "Ana (Person)",
        "Ana: Rows",
        "Ana: Has a cat",
        "Ana works on Heron",
        "Ana works on Egret",
    ]
    assert sorted(edges(mem, "Ana")) == [("works on", "Egret"), ("works on", "Heron")]
    assert mem.entity("Ana").kind == "person"
    assert texts(mem, as_of="2024-06-01") == ["Ana works on Egret"]
    assert mem.ingest(write("memory.jsonl", records[:2]), sync=True).retracted == 1


def mem0(name, text, user, updated="2024-01-01", **more):
    return {
        "id": name,
        "memory": text,
        "user_id": user,
        "created_at": "2024-01-01",
        "updated_at": updated,
    } | more


def test_mem0_keeps_users_apart(mem, write, texts, ingest_twice):
    results = [
        mem0("1", "Rows.", "ana", categories=["sport"], metadata={"n": 1}, agent_id="coach"),
        mem0("2", "Has a pass.", "a/b", expiration_date="2024-02-01"),
        mem0("3", "Swims.", "ana"),
    ]
    ingest_twice(mem, write("all.json", {"results": results}))
    rows, _ = mem.scoped("ana").list()
    assert (rows.tags, rows.metadata, rows.said_at.year) == (("sport",), {"n": 1, "agent_id": "coach"}, 2024)
    assert texts(mem.scoped("a/b")) == []
    assert texts(mem.scoped("a/b"), as_of="2024-01-15") == ["Has a pass."]


def test_mem0_relations_join_their_one_user(mem, write):
    relation = {"source": "ana", "relationship": "OWNS", "target": "canoe"}
    mem.ingest(write("all.json", {"results": [mem0("1", "Rows.", "ana")], "relations": [relation]}))
    assert edges(mem.scoped("ana"), "ana") == [("owns", "canoe")]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_mem0_exports_agree_in_any_order(mem, write, texts, order):
    versions = [("Desk 1.", "2024-01-01"), ("Desk 2.", "2024-02-01"), ("Desk 3.", "2024-03-01")]
    for index in order * 2:
        text, updated = versions[index]
        mem.ingest(write(f"{index}.json", [mem0("1", text, "ana", updated)]))
    assert [texts(mem, as_of=f"2024-0{month}-15") for month in (1, 2, 3)] == [[text] for text, _ in versions]


def test_cortexgraph(mem, write, texts, ingest_twice):
    def memory(name, text, status="active"):
        times = {"created_at": 1718000000, "last_used": 1718000500, "strength": 1}
        return {"id": name, "content": text, "meta": {"tags": ["t"]}, "status": status} | times

    log = [memory("a", "Old."), memory("b", "Gone."), memory("c", "Faded."), memory("a", "New.")]
    link = {"id": "r", "from_memory_id": "a", "to_memory_id": "c", "relation_type": "supports"}
    write("relations.jsonl", [link, link | {"id": "s"}, {"id": "s", "_deleted": True}])
    folder = write("memories.jsonl", log).parent
    ingest_twice(mem, folder)
    assert texts(mem) == ["New.", "Gone.", "Faded."]
    write("memories.jsonl", [*log, {"id": "b", "_deleted": True}, memory("c", "Faded.", "archived")])
    ingest_twice(mem, folder)
    [kept] = mem.list()
    assert (kept.tags, kept.metadata) == (("t",), {"relations": [{"type": "supports", "to": "c"}]})
    write("memories.jsonl", [*log, {"id": "b", "_deleted": True}])
    ingest_twice(mem, folder)
    assert texts(mem) == ["New.", "Faded."]


def test_zettelforge_links_are_judged_afresh(open_store, write, texts, ingest_twice):
    path = write("zettelforge.db", b"")
    with closing(sqlite3.connect(path)) as database:
        database.executescript("""
            PRAGMA journal_mode = WAL;
            CREATE TABLE notes (id, created_at, updated_at, content_raw, tags, tlp, superseded_by);
            CREATE TABLE kg_nodes (node_id, entity_type, entity_value);
            CREATE TABLE kg_edges (edge_id, from_node_id, to_node_id, relationship, created_at, updated_at);
            INSERT INTO notes VALUES
                ('b', '2024-02-01', NULL, 'Dana moved to Denver.', '[]', '', ''),
                ('a', '2024-01-01', NULL, 'Dana lives in Boston.', '[]', '', 'b'),
                ('c', '2024-03-01', NULL, 'Awl has a flaw.', '["cti"]', 'amber', 'd'),
                ('d', '2024-04-01', NULL, 'Crews carry Awl.', '[]', '', '');
            INSERT INTO kg_nodes VALUES (1, 'note', 'c'), (2, 'note', 'd'),
                (3, 'tool', 'awl'), (4, 'group', 'moles');
            INSERT INTO kg_edges VALUES ('x', 2, 1, 'SUPERSEDES', NULL, NULL),
                ('y', 3, 1, 'MENTIONED_IN', NULL, NULL), ('z', 4, 3, 'USES_TOOL', '2024-05-01', NULL);
        """)
        mem = open_store(config={"defaults": ["formats", "rules"]})
        ingest_twice(mem, path.parent)
    assert texts(mem) == [
        "Dana moved to Denver.",
        "Awl has a flaw.",
        "Crews carry Awl.",
        "moles uses tool awl",
    ]
    assert texts(mem, as_of="2024-01-15") == ["Dana lives in Boston."]
    assert texts(mem, tags=["cti"], where={"tlp": "amber"}) == ["Awl has a flaw."]
    assert ("uses tool", "awl") in edges(mem, "moles")
