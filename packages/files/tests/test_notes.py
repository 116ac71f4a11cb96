import pytest

from troth_files import sync, verify

NOTES = """\
---
title: Notes
---
# Running

The café opens at nine,
and shuts at five.

<!-- not a fact -->
- The queue holds ten jobs.
  - Retries are in src/net/retry.py.

| service | port |
|---|---|
| api | 8080 |

```sh
make test
```
"""
FACTS = [
    "The café opens at nine, and shuts at five.",
    "The queue holds ten jobs.",
    "Retries are in src/net/retry.py.",
    "service: api; port: 8080",
    "make test",
]


def facts(mem):
    return {memory.text: memory for memory in mem.list(tags=["notes"])}


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r"), ("utf-16", "\r\n"), ("cp1252", "\r\n")]
)
def test_a_notes_file_yields_its_facts(mem, tree, encoding, newline):
    tree.write("docs/NOTES.md", NOTES.replace("\n", newline).encode(encoding))
    sync(mem)
    assert list(facts(mem)) == FACTS
    assert {memory.source for memory in facts(mem).values()} == {"project/docs/NOTES.md#Running"}


def test_the_setting_says_which_files_are_notes(open_store, tree):
    tree.write("NOTES.md", "One.")
    tree.write("journal/may.txt", "Two.")
    sync(mem := open_store(notes=["journal/"]))
    assert list(facts(mem)) == ["Two."]


def test_an_edited_fact_supersedes_its_old_form(mem, tree, labels):
    tree.write("NOTES.md", NOTES)
    sync(mem)
    before = facts(mem)
    tree.edit("NOTES.md", "- The queue holds ten jobs.", "- Tea is green.\n- The queue holds twelve jobs.")
    tree.edit("NOTES.md", "| api | 8080 |\n", "")
    assert [labels(mem, before[text])["anchor"] for text in FACTS[:2]] == ["intact", "changed"]
    sync(mem)
    after = facts(mem)
    assert mem.get(before[FACTS[1]].id).superseded_by == after["The queue holds twelve jobs."].id
    assert mem.get(before[FACTS[3]].id).status == "retracted"
    assert after[FACTS[0]].id == before[FACTS[0]].id
    assert len(mem.history(after["Tea is green."].id)) == 1


def test_a_fact_is_also_anchored_to_the_files_that_it_names(mem, tree, labels):
    tree.write("NOTES.md", NOTES)
    sync(mem)
    (tree / "src/net/retry.py").unlink()
    assert sync(mem).verdicts == 1
    assert labels(mem, facts(mem)[FACTS[2]]) == {"anchor": "missing", "anchor_detail": "src/net/retry.py"}


def test_a_fact_that_memory_has_outgrown_is_not_brought_back(mem, tree):
    tree.write("NOTES.md", NOTES)
    sync(mem)
    mem.remember("The queue is unbounded.", replaces=[facts(mem)[FACTS[1]].id])
    assert verify(mem) == []
    tree.edit("NOTES.md", "nine", "eight")
    sync(mem, deep=True)
    assert FACTS[1] not in facts(mem)
    assert FACTS[2] in facts(mem)


def test_sections_that_disagree_hide_nothing(open_store, tree):
    tree.write("NOTES.md", "# Then\nDana lives in Boston.\n# Now\nDana lives in Denver.\n")
    sync(mem := open_store(config={"defaults": ["rules"]}))
    assert [len(hit.conflicts) for hit in mem.recall("Dana", tags=["notes"])] == [1, 1]


def test_a_file_with_too_many_facts_says_so(mem, tree):
    tree.write("NOTES.md", "".join(f"- Fact {number}\n" for number in range(2001)))
    assert [problem.message for problem in sync(mem).problems] == ["holds over 2,000 facts: split it"]
