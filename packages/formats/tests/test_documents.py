import pytest

import troth

NOTES = """\
---
title: Field notes
date: 3 March 2024
tags: [otters, "river life"]
---
# Otters

They swim
in rivers.

Food
----

- fish
- crabs
  and clams

They avoid:
- toads

```py
# not a heading

x = 1
```

## Empty ##
"""


def test_markdown_is_split_on_its_structure(mem, write, ingest_twice):
    path = write("notes.md", NOTES)
    ingest_twice(mem, path)
    found = list(mem.list())
    assert [(memory.position, memory.text) for memory in found] == [
        ("line 8", "Otters\n\nThey swim\nin rivers."),
        ("line 14", "Otters > Food\n\nfish"),
        ("line 15", "Otters > Food\n\ncrabs\n  and clams"),
        ("line 18", "Otters > Food\n\nThey avoid:\n- toads"),
        ("line 21", "Otters > Food\n\n```py\n# not a heading\n\nx = 1\n```"),
        ("line 27", "Otters\n\nEmpty"),
    ]
    shared = {(m.kind, m.source, m.tags, str(m.said_at.date()), m.metadata["title"]) for m in found}
    assert shared == {
        ("document", str(path.resolve()), ("otters", "river life"), "2024-03-03", "Field notes")
    }


@pytest.mark.parametrize(
    "matter", ["a: [", "a: &x [1]\nb: *x", "a: " + "[" * 5000, "date: soon", "a: .nan", "a: !!binary aGk="]
)
def test_bad_front_matter_does_not_cost_the_text(mem, write, texts, matter):
    report = mem.ingest(write("a.md", f"---\n{matter}\n---\nOtters swim."))
    assert [problem.line for problem in report.unreadable] == [1]
    assert texts(mem) == ["Otters swim."]


def test_toml_front_matter_and_a_leading_rule(mem, write, texts):
    write("a.md", '+++\ntags = ["x"]\n+++\nOne.')
    mem.ingest(write("b.md", "---\nTwo is text.\n\n---\nThree.").parent)
    assert texts(mem) == ["One.", "Two is text.", "Three."]
    assert texts(mem, tags=["x"]) == ["One."]


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_endings(mem, write, texts, encoding, newline):
    mem.ingest(
        write("a.txt", "Zoë’s café\nopens.\n\nIt costs 3 €.\n".replace("\n", newline).encode(encoding))
    )
    assert texts(mem) == ["Zoë’s café\nopens.", "It costs 3 €."]


@pytest.mark.parametrize(
    ("text", "encoding"), [("Я живу в Москве.", "cp1251"), ("これは猫がすきです。", "shift-jis")]
)
def test_another_encoding_is_named_and_not_garbled(mem, write, text, encoding):
    [problem] = mem.ingest(write("a.txt", text.encode(encoding))).unreadable
    assert "UTF-8" in problem.message
    assert mem.count() == 0


def test_a_long_paragraph_is_cut_so_that_an_insertion_moves_few_cuts(mem, write, texts):
    sentences = [f"Sentence number {number} is about otters." for number in range(600)]
    first = mem.ingest(write("a.txt", " ".join(sentences)))
    assert " ".join(texts(mem)) == " ".join(sentences)
    assert max(map(len, texts(mem))) <= 2000
    second = mem.ingest(write("a.txt", " ".join([*sentences[:50], "Moles dig.", *sentences[50:]])))
    assert first.stored > 20
    assert second.stored <= 3


def test_a_private_key_with_a_blank_line_stays_whole_for_the_guard(mem, write, texts):
    key = "{0}BEGIN PGP PRIVATE KEY BLOCK{0}\n\nabc\n{0}END PGP PRIVATE KEY BLOCK{0}".format("-" * 5)
    mem.ingest(write("a.txt", f"{key}\n\nOtters swim."))
    assert texts(mem) == [key, "Otters swim."]


def test_html(mem, write, texts, ingest_twice):
    page = """<html><head><meta charset="koi8-r"><title>Zoo</title><style>p {}</style></head><body>
    <nav><a>Home</a></nav><h1>Otters</h1><p>They <b>swim</b>
    &amp; dive.<br>Выдра<script>alert(1)</script><h2>Food</h2><ul><li>fish<li>crabs</ul>
    <table><tr><th>Name<th>Age<tr><td>Ola<td>4</table><pre>a\n  b</pre>The end"""
    ingest_twice(mem, write("a.html", page.encode("koi8-r")))
    assert texts(mem) == [
        "Zoo",
        "Otters\n\nThey swim & dive.\nВыдра",
        *(f"Otters > Food\n\n{text}" for text in ("fish", "crabs", "Name: Ola; Age: 4", "a\n  b", "The end")),
    ]


def test_pdf(mem, write, pdf):
    report = mem.ingest(
        write("a.pdf", pdf(["Otters swim", "in rivers.", "", "Moles dig."], [], ["Bats fly."]))
    )
    assert [(memory.position, memory.text) for memory in mem.list()] == [
        ("page 1", "Otters swim in rivers."),
        ("page 1", "Moles dig."),
        ("page 3", "Bats fly."),
    ]
    assert [problem.message for problem in report.unreadable] == [
        "Page 2 is a picture with no text. Run OCR on it."
    ]


def test_in_a_folder_a_bad_file_costs_no_other(mem, write, texts):
    bad = {
        "a.pdf": b"%PDF-1.4 cut",
        "b.txt": bytes(range(256)),
        "c.png": b"\x89PNG",
        "d.jsonl": '{"troth_export":1}',
    }
    for name, content in bad.items():
        write(name, content)
    folder = write("e.txt", "Otters swim.").parent
    assert sorted(problem.file for problem in mem.ingest(folder).unreadable) == [
        str(folder / name) for name in bad
    ]
    assert texts(mem) == ["Otters swim."]
    with pytest.raises(troth.InvalidInput, match="No enabled reader"):
        mem.ingest(folder / "c.png")
