"""Entities and claims in reports."""

import pytest

from troth_cti._identifiers import identifiers, nicknames
from troth_cti._indicators import indicators

MD5 = "0123456789ABCDEF0123456789abcdef"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cve-2024-3094, CVE‑2021‑44228 and CWE-79.", "CVE-2024-3094 CVE-2021-44228 CWE-79"),
        ("T1059.001 (TA0002) by G0007 with S0002.", "T1059.001 TA0002 G0007 S0002"),
        ("APT 28, UNC4841, Storm-0558, FIN7 and TA505", "APT28 UNC4841 Storm-0558 FIN7 TA505"),
        ("The Bear met Volt Typhoon.", "Volt Typhoon"),
        ("From 203.0.113.9:443, 198.51.100[.]7 and 2001:DB8:0::1.", "203.0.113.9 198.51.100.7 2001:db8::1"),
        ("See (hxxps://Evil[.]example/a_(b)).", "https://evil.example/a_(b) evil.example"),
        ("Mail bob[at]evil(.)com, or evil [dot] ru.", "bob@evil.com evil.ru"),
        ("It drops update[.]zip, then calls the domain cdn.sh and a.co.uk.", "update.zip cdn.sh a.co.uk"),
        (f"{MD5} and {'a' * 64}, not {'a' * 33}", f"{MD5.lower()} {'a' * 64}"),
        (
            "run.exe, setup.py, notes.md, a.zip, README.txt, C:\\x\\more.com and libz.so at evil.com",
            "evil.com",
        ),
        ("ASP.NET, System.Net, os.name and end.It is at evil.com", "evil.com"),
        (
            "version 1.2.3.4, v10.0.0.1, Chrome/120.0.0.0, 1.2.3.4.5, 5.6.1 and 999.1.1.1 on 10.0.0.2",
            "10.0.0.2",
        ),
        ("At 10:30:45, std::add on 00:1a:2b:3c:4d:5e with AT1059 and ::1", "::1"),
    ],
)
def test_what_needs_no_catalogue(text, expected):
    found = [mention.entity.id for find in (identifiers, nicknames, indicators) for mention in find(text)]
    assert " ".join(found) == expected


def test_catalogues_add_names_and_an_ordinary_word_needs_context(mem, attack):
    mem.ingest(attack)
    cases = {
        "VELVET MOTH and Heron ran QuillDrop-based mimikatz.exe.": {"G0901", "G0902", "S0901", "S0913"},
        "We met at noon. Ping me on the Net, or use .NET tools. Phishing is up.": set(),
        "They used Net and Ping, then the at command.": {"S0910", "S0911", "S0912"},
        "It runs `net view`, ping -n 1 and PowerShell.": {"S0911", "S0912", "T1059.001"},
        "The Gravelor backdoor is new.": {"S0901"},
        "The Gravelor group is new.": {"G0902"},
        "Tallow is back.": set(),
    }
    for text, expected in cases.items():
        ids = {entity.id for entity in mem.remember(text).memory.entities}
        assert {each for each in ids if each[1:5].isdigit()} == expected, text


def test_a_name_that_is_hidden_from_the_writer_is_not_resolved(mem, stix, write):
    mem.ingest(write("feed.json", stix.named("malware", "Quillet", aliases=["Zorvex"], labels=["TLP:RED"])))
    kinds = [
        {e.name for e in handle.remember(text).memory.entities if e.kind == "malware"}
        for handle, text in ((mem.restricted(tlp="green"), "We saw Zorvex."), (mem, "We saw Zorvex again."))
    ]
    assert kinds == [set(), {"Quillet"}]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("APT28 uses Mimikatz and Cobalt Strike.", "APT28 uses Mimikatz; APT28 uses Cobalt Strike"),
        ("X-Agent has been used by APT28 since 2015.", "APT28 uses X-Agent"),
        (
            "APT28 and FIN7 exploited CVE-2023-23397.",
            "APT28 exploits CVE-2023-23397; FIN7 exploits CVE-2023-23397",
        ),
        ("UNC4841 targets banks in Norway.", "UNC4841 targets banks; UNC4841 targets Norway"),
        ("APT28 (Sofacy) uses Zebrocy to target NATO.", "APT28 uses Zebrocy; APT28 targets NATO"),
        ("APT28 is active. The group deploys Zebrocy and steals mail.", "APT28 uses Zebrocy"),
        ("Operation Low Tide was attributed to APT28.", "Operation Low Tide attributed to APT28"),
        ("Acme attributes the Quillet campaign to APT28.", "Quillet campaign attributed to APT28"),
        ("APT28 is behind Operation Low Tide.", "Operation Low Tide attributed to APT28"),
        ("Network segmentation mitigates T1021.", "Network segmentation mitigates T1021"),
        ("CVE-2024-3094 causes remote code execution.", "CVE-2024-3094 causes remote code execution"),
        ("The outage was caused by CVE-2024-3094.", "CVE-2024-3094 causes outage"),
        ("APT28 no longer uses Zebrocy.", "APT28 not uses Zebrocy"),
        ("APT28 may use Zebrocy. Does APT28 use Mimikatz? If APT28 uses Quillet, call.", ""),
        ("The compromised account had rights. The attack was attributed to APT28.", ""),
    ],
)
def test_claims(mem, text, expected):
    own = [claim for claim in mem.remember(text).memory.claims if claim.rule.startswith("cti-")]
    assert "; ".join(f"{c.subject} {'not ' * c.negated}{c.attribute} {c.value}" for c in own) == expected


def test_uses_and_targets_accumulate_until_denied(mem, related):
    mem.remember_many(
        f"APT28 {said}." for said in ("uses Zebrocy", "uses Quillet", "targets NATO", "targets banks")
    )
    assert (related(mem, "APT28"), related(mem, "APT28", "targets")) == (
        {"Zebrocy", "Quillet"},
        {"NATO", "banks"},
    )
    assert mem.reviews() == []
    assert not mem.remember("APT28 now uses Quillet instead.").superseded
    mem.remember("APT28 no longer uses Zebrocy.")
    assert related(mem, "APT28") == {"Quillet"}


def test_a_note_from_before_a_catalogue_joins_it(mem, attack, related):
    mem.remember("APT91 exploits CVE-2024-3094.")
    mem.ingest(attack)
    assert related(mem, "Velvet Moth", "exploits") == {"CVE-2024-3094"}


@pytest.mark.parametrize(
    ("sources", "actor", "outcome"),
    [
        (("a", "b"), "APT92", (0, 1)),
        ((None, None), "APT92", (0, 1)),
        (("a", "a"), "APT92", (1, 0)),
        (("a", "b"), "Velvet Moth", (0, 0)),
    ],
)
def test_sources_that_differ_on_attribution_are_a_dispute(mem, attack, sources, actor, outcome):
    mem.ingest(attack)
    mem.remember("Operation Low Tide is attributed to APT91.", source=sources[0])
    receipt = mem.remember(f"Operation Low Tide is attributed to {actor}.", source=sources[1])
    assert (len(receipt.superseded), len(receipt.conflicts)) == outcome


def test_a_shared_entity_replaces_nothing(mem):
    first = mem.remember("CVE-2024-3094 is the XZ Utils backdoor").memory
    second = mem.remember("APT41 scanned for CVE-2024-3094")
    assert "CVE-2024-3094" in {e.id for e in first.entities} & {e.id for e in second.memory.entities}
    assert (mem.get(first.id).status, mem.get(first.id).outdated) == ("current", ())
