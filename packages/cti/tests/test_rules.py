"""Sigma and YARA."""

import pytest

YARA = """import "pe"
/* rule commented { condition: true } */
private rule Quill_CVE_2024_3094 : loader
{
    meta:
        description = "Finds Quill Drop, as in rule x {"
        malware = "Quill Drop"
        date = "2023-05-06"
        sharing = "TLP:GREEN"
        hash = "0123456789abcdef0123456789abcdef"
    strings:
        $a = /a\\/*b"/
    condition:
        $a
}
%s
// the last one
rule Last { condition: filesize < 10 }
"""


def test_sigma_tags_become_edges(mem, sigma, write):
    tags = (
        "attack.t1059.001",
        "attack.G0901",
        "attack.defense_evasion",
        "cve.2021-44228",
        "tlp.amber",
        "car.2016",
    )
    assert mem.ingest(write("rule.yml", sigma("Encoded command", *tags))).stored == 1
    assert {(edge.attribute, edge.target.id) for edge in mem.neighbors("Encoded command")} == {
        ("detects", "T1059.001"),
        ("detects", "G0901"),
        ("detects", "CVE-2021-44228"),
        ("tactic", "defense evasion"),
        ("tagged", "car.2016"),
    }
    [rule] = mem.list()
    assert (rule.metadata["tlp"], f"{rule.valid_from:%F}") == ("amber", "2022-03-01")
    assert "CommandLine|contains: ' -enc '" in rule.text


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("link", "status"), [("obsolete", "superseded"), ("similar", "current")])
def test_obsolete_supersedes_and_similar_does_not(mem, sigma, write, link, status, order):
    related = f"related:\n    - id: old\n      type: {link}\n"
    for file in [write("old.yml", sigma("Old")), write("new.yml", sigma("New", more=related))][::order]:
        mem.ingest(file)
    assert {m.external_id: m.status for m in mem.list(history=True)} == {"old": status, "new": "current"}


@pytest.mark.parametrize(
    ("bad", "line", "cause"),
    [
        ("title: Bad\ndetection: a: b\n", 14, "not valid YAML"),
        ("title: Bad\nlogsource: {}\n", 12, "no detection"),
        ("title: Bad\ndetection:\n    a: b\n", 12, "no condition"),
        ("- a list\n", 12, "named fields"),
    ],
)
def test_a_bad_sigma_rule_is_reported_and_the_rest_loads(mem, sigma, write, bad, line, cause):
    file = write("rules.yml", f"{sigma('One')}\n---\n{bad}---\n{sigma('Two')}")
    report = mem.ingest(file)
    assert (report.stored, [(p.file, p.line, cause in p.message) for p in report.unreadable]) == (
        2,
        [(str(file), line, True)],
    )


def test_a_yara_rule_is_kept_whole_with_what_it_detects(mem, write, related):
    report = mem.ingest(write("rules.yar", (YARA % "").replace("\n", "\r\n")))
    assert (report.stored, report.unreadable, report.withheld) == (2, (), ())
    first, last = mem.list()
    assert first.text.endswith(YARA[YARA.index("private") : YARA.index("\n%s")])
    assert (first.metadata["tlp"], f"{first.valid_from:%F}", last.external_id) == (
        "green",
        "2023-05-06",
        "Last",
    )
    detected = related(mem, "YARA rule Quill_CVE_2024_3094", "detects")
    assert detected == {"CVE-2024-3094", "Quill Drop", "0123456789abcdef0123456789abcdef"}


@pytest.mark.parametrize(
    ("bad", "line"),
    [
        ("rule Bad {\n strings: $a =\n condition: $a }", 18),
        ('rule Bad {\n strings: $a = "open\n condition: $a }', 17),
        ("rule Bad {\n condition: true", 16),
        ('rule Bad { strings: $a = "x" }', 16),
        ("rule { condition: true }", 16),
        ("rul Bad { condition: true }", 16),
    ],
)
def test_a_bad_yara_rule_is_reported_and_the_rest_loads(mem, write, bad, line):
    report = mem.ingest(write("rules.yar", YARA % bad))
    assert (report.stored, [problem.line for problem in report.unreadable]) == (2, [line])


def test_an_edited_yara_rule_replaces_its_earlier_form(mem, write):
    for size in (10, 20):
        mem.ingest(write("rules.yar", f"rule Small {{ condition: filesize < {size} }}"))
    assert [(m.status, "20" in m.text) for m in mem.list(history=True)] == [
        ("superseded", False),
        ("current", True),
    ]


def test_other_files_are_left_to_other_readers(mem, write):
    write("notes.md", "One rule here {really}: the condition: is fine.\n")
    write("config.yml", "title: My site\nlevel: 3\n")
    write("data.json", {"type": "note", "id": "a--b", "text": "Hello"})
    mem.ingest(write("rule.yar", "rule A { condition: true }").parent)
    assert [m.external_id for m in mem.list(tags=["catalogue"])] == ["A"]
