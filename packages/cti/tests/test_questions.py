"""The analyst's questions, through functions, tools and commands, and the audit trail for a SIEM."""

import json
import runpy
from pathlib import Path

import pytest
from click.testing import CliRunner

import troth_cti
from troth.tools import Catalogue
from troth_cli import main


@pytest.fixture
def loaded(mem, attack, sigma, write):
    write("old.yml", sigma("Old tag", "attack.t1086"))
    write("retired.yml", sigma("Retired", "attack.t1566", more="status: deprecated\nmodified: 2023-01-01\n"))
    mem.ingest(attack.parent)
    mem.remember("Velvet Moth uses QuillDrop.", source="vendor", valid_from="2024-01-01", tags=["tlp:amber"])
    mem.remember("We talked about APT91.", valid_from="2024-02-01")
    return mem


def test_a_profile_cites_every_source(loaded):
    profile = troth_cti.profile(loaded, "Velvet Moth")
    assert {fact.value.id: fact.sources for fact in profile.facts if fact.attribute == "uses"} == {
        "S0901": ("mitre-attack", "vendor"),
        "T1059.001": ("mitre-attack",),
        "T1566": ("mitre-attack",),
    }
    assert [each.metadata["defines"] for each in profile.descriptions] == ["G0901"]
    assert "We talked about APT91." in [each.text for each in profile.mentions]


def test_a_profile_marks_a_dispute(mem):
    for source, sponsor in (("a", "Arcadia"), ("b", "Borduria")):
        mem.remember(f"UNC9001 is attributed to {sponsor}. UNC9001 targets banks.", source=source)
    facts = troth_cti.profile(mem.as_reader(), "UNC9001").facts
    assert {f.value.name: f.disputed for f in facts} == {"Arcadia": True, "Borduria": True, "banks": False}


def test_a_timeline_has_beginnings_and_endings_in_order(mem, kev, write):
    for day, flag in (("2025-08-25", "Known"), ("2025-01-24", "Unknown")):
        mem.ingest(write("kev.json", kev(day, ("CVE-2020-0001", "2021-11-03", flag))))
    assert [(f"{m.at:%F}", m.change) for m in troth_cti.timeline(mem, "cve-2020-0001")] == [
        ("2021-11-03", "began"),
        ("2025-01-24", "superseded"),
        ("2025-01-24", "began"),
        ("2025-08-25", "superseded"),
        ("2025-08-25", "began"),
    ]


def test_coverage_follows_revoked_ids_and_leaves_out_retired_rules(loaded):
    def rules(name, **times):
        return {
            c.technique.id: [r.external_id for r in c.rules]
            for c in troth_cti.coverage(loaded, name, **times)
        }

    assert rules("Velvet Moth") == {"T1059.001": ["old-tag"], "T1566": []}
    assert rules("T1566", as_of="2022-06-01") == {"T1566": ["retired"]}


def test_tools(loaded):
    call = Catalogue(loaded.as_reader()).call
    assert call("cti_profile", {"name": "Velvet Moth"})["entity"]["id"] == "G0901"
    assert call("cti_coverage", {"name": "APT91"})["gaps"] == ["Phishing (T1566)"]
    assert call("cti_timeline", {"name": "Heron Group"})["timeline"][0]["date"] == "2020-01-01"
    [path] = call("cti_path", {"start": "APT91", "end": "Heron Group", "as_of": "2022-01-01"})["paths"]
    assert [edge["value"] for edge in path] == ["Quill Drop (S0901)"] * 2


def test_commands(loaded, tmp_path):
    def run(*arguments, code=0):
        result = CliRunner().invoke(main, ["cti", *arguments, "--store", str(tmp_path / "store")])
        assert result.exit_code == code, result.output
        return result.output

    assert "is not enabled" in run("profile", "APT91", "--tlp", "green", code=1)
    (tmp_path / "store" / "troth.toml").write_text('plugins = ["cti"]\n[embedder]\nuse = "none"\n')
    assert ["vendor" in run("profile", "APT91", *more) for more in ((), ("--tlp", "green"))] == [True, False]
    assert json.loads(run("profile", "Velvet Moth", "--json"))["entity"]["name"] == "APT91"
    assert "retracted" in run("timeline", "APT91")
    assert "Quill Drop" in run("path", "APT91", "Heron Group")
    assert "Phishing (T1566) no rule" in " ".join(run("coverage", "APT91").split())
    assert "exported" in run("export", str(tmp_path / "out.json"))
    assert "more than one thing" in run("profile", "Tallow", code=1)
    sequence = [json.loads(line)["metadata"]["sequence"] for line in run("ocsf", "--after", "2").splitlines()]
    assert sequence == [event.position for event in loaded.audit(after=2)]


def test_a_log_that_is_turned_on_late_has_every_event_and_no_text(open_store, tmp_path):
    first = open_store().remember("APT28 uses Zebrocy.").memory
    open_store(ocsf_log="audit.jsonl").as_agent("triage").forget(first.id)
    log = (tmp_path / "store" / "audit.jsonl").read_text()
    events = [json.loads(line) for line in log.splitlines()]
    assert [(e["type_uid"], e["actor"]["user"]["name"]) for e in events] == [
        (600301, "owner"),
        (600304, "triage"),
    ]
    assert events[0]["time"] == round(first.recorded_at.timestamp() * 1000)
    assert (first.id in log, "Zebrocy" in log) == (True, False)


def test_the_example_runs(capsys):
    runpy.run_path(
        str(Path(__file__).parents[3] / "examples" / "threat_intelligence.py"), run_name="__main__"
    )
    assert "T1566" in capsys.readouterr().out
