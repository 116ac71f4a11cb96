import itertools
import json

import pytest
import stix2

import troth
import troth_cti

USED = {"T1059.001", "T1566", "S0901"}
RED, GREEN = stix2.TLP_RED.id, stix2.TLP_GREEN.id


def test_a_group_has_exactly_its_live_relationships_under_any_name(mem, attack, related):
    report = mem.ingest(attack)
    assert (report.stored, report.unreadable, report.withheld) == (20, (), ())
    for name in ("G0901", "APT91", "velvet moth", "G0903"):
        assert mem.entity(name).id == "G0901"
        assert {edge.target.id for edge in mem.neighbors(name)} == USED
    assert related(mem, "APT91", as_of="2020-06-01") == USED | {"T1064", "S0911"}
    assert mem.recall("spies")[0].memory.text.endswith("\n\nAPT91 spies on ports.")
    assert "APT91 (G0901) uses Phishing (T1566)." in [h.memory.text for h in mem.recall("Velvet Moth")]


def test_a_second_load_changes_nothing(mem, attack):
    first, head = mem.ingest(attack), mem.check().head
    assert (mem.ingest(attack).duplicate, mem.check().head) == (first.stored, head)


def test_a_shared_name_merges_nothing(mem, attack, related):
    mem.ingest(attack)
    with pytest.raises(troth.InvalidInput, match="G0901, G0902"):
        mem.entity("Tallow")
    assert related(mem, "Heron Group") == {"S0901"}


@pytest.mark.parametrize("files", list(itertools.permutations(["objects.json", "links.json"])))
def test_files_may_come_in_separate_imports(mem, attack, files):
    for file in files:
        mem.ingest(attack / file)
    assert {(e.target.id, e.target.name) for e in mem.neighbors("Heron Group")} == {("S0901", "Quill Drop")}
    [former] = mem.list(where={"defines": "T1086"}, history=True)
    assert former.status == "superseded"


def test_revoked_by_supersedes(mem, attack):
    mem.ingest(attack)
    [former], [heir] = (mem.list(where={"defines": each}, history=True) for each in ("T1086", "T1059.001"))
    assert (former.status, former.superseded_by, heir.status) == ("superseded", heir.id, "current")
    assert mem.entity("PowerShell").id == "T1059.001"


@pytest.mark.parametrize("order", [1, -1])
def test_the_latest_version_wins(mem, stix, write, order):
    first = stix.named("malware", "Quillet", description="A loader.")
    second = first | {"description": "A wiper.", "modified": "2022-01-01T00:00:00Z"}
    for number, version in enumerate([first, second][::order]):
        mem.ingest(write(f"{number}.json", stix.bundle(version)))
    assert [each.text for each in mem.list()] == ["Quillet: malware.\n\nA wiper."]
    mem.ingest(write("3.json", second | {"revoked": True, "modified": "2023-01-01T00:00:00Z"}))
    assert (mem.count(), mem.count(as_of="2022-06-01")) == (0, 1)


def test_validity_is_valid_time_and_names_outlast_it(mem, stix, write, related):
    seen = {"first_seen": "2018-02-01T00:00:00Z", "last_seen": "2018-09-01T00:00:00Z"}
    campaign = stix.named("campaign", "Low Tide", aliases=["Ebb"], description="Ferries were hit.", **seen)
    valid = {"valid_from": "2020-03-01T00:00:00Z", "valid_until": "2020-04-01T00:00:00Z"}
    indicator = stix.object("indicator", "c2", pattern="[ipv4-addr:value = '203.0.113.9']", **valid)
    mem.ingest(
        write("feed.json", stix.bundle(campaign, indicator, stix.link(indicator, "indicates", campaign)))
    )
    assert [len(mem.recall("ferries", as_of=day)) for day in ("2018-01-01", "2018-06-01", None)] == [0, 1, 0]
    assert mem.entity("Ebb").name == "Low Tide"
    assert any("Ferries" in each.text for each in troth_cti.profile(mem, "Ebb").descriptions)
    assert related(mem, "Ebb", "indicates", as_of="2020-03-15") == {"203.0.113.9"}
    assert related(mem, "Ebb", "indicates") == set()


def test_a_campaign_with_no_description_keeps_its_names_too(mem, stix, write):
    mem.ingest(
        write("feed.json", stix.named("campaign", "Low Tide", aliases=["Ebb"], last_seen="2020-09-01"))
    )
    assert mem.entity("Ebb").name == "Low Tide"


def test_markings_and_confidence_are_kept_and_a_link_is_as_restricted_as_its_ends(mem, stix, write):
    own = stix.object("marking-definition", "own", definition_type="tlp", definition={"tlp": "amber"})
    actor = stix.named("threat-actor", "Umbra", object_marking_refs=[RED], confidence=0)
    tool = stix.named("tool", "Prybar", granular_markings=[{"marking_ref": own["id"], "selectors": ["name"]}])
    mem.ingest(
        write(
            "feed.json",
            stix.bundle(own, actor, tool, stix.link(actor, "uses", tool, object_marking_refs=[GREEN])),
        )
    )
    marks = {m.tags[-1]: (m.metadata["tlp"], m.metadata.get("confidence")) for m in mem.list()}
    assert marks == {"threat-actor": ("red", 0), "tool": ("amber", None), "relationship": ("red", None)}


def test_joint_attribution_is_no_dispute_and_a_rival_one_is(mem, stix, write):
    joint, lone = (stix.named("campaign", name) for name in ("Low Tide", "Spring Tide"))
    a, b = (stix.named("intrusion-set", name) for name in ("APT91", "APT92"))
    links = [
        stix.link(source, "attributed-to", target) for source, target in ((joint, a), (joint, b), (lone, a))
    ]
    mem.ingest(write("feed.json", stix.bundle(joint, lone, a, b, *links)))
    assert (mem.count(), mem.reviews()) == (7, [])
    assert mem.remember("Spring Tide is attributed to APT92.", source="vendor").conflicts


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda text: text.replace('"name": "Two"', '"name": Two'), "not valid JSON"),
        (lambda text: text.replace('"name": "Two"', '"name": ["Two"]'), "name must be text"),
        (lambda text: text.replace('"name": "Two"', '"nom": "Two"'), "name is missing"),
        (lambda text: text.replace('"name": "Two"', '"name": "Two", "first_seen": "May"'), "not a date"),
        (lambda text: text.replace('"name": "Two"', '"name": "Two", "aliases": [1]'), "list of texts"),
        (
            lambda text: text.replace('"name": "Two"', '"name": "Two", "id": "2"'),
            "does not begin with its type",
        ),
    ],
)
def test_a_bad_object_is_reported_by_line_and_the_rest_loads(mem, stix, write, fault, cause):
    file = write(
        "feed.json", fault(stix.bundle(*(stix.named("campaign", n) for n in ("One", "Two", "Three"))))
    )
    [problem] = mem.ingest(file).unreadable
    assert (problem.file, cause in problem.message) == (str(file), True)
    assert problem.line == (17 if "JSON" in cause else 12)
    assert [each.metadata["defines"] for each in mem.list()] == ["One", "Three"]


def test_a_bad_pattern_and_a_cut_file_are_reported(mem, stix, write):
    objects = [
        stix.named("tool", "Prybar"),
        stix.object("indicator", "x", pattern="[oops"),
        stix.named("tool", "Cut"),
    ]
    report = mem.ingest(write("feed.json", stix.bundle(*objects)[:-30]))
    assert (report.stored, len(report.unreadable)) == (1, 2)
    assert "not valid STIX" in report.unreadable[1].message


def test_export_is_valid_stix_2_1_that_reads_back(open_store, attack, sigma, write, tmp_path, related):
    mem, copy, file = open_store(), open_store("copy"), tmp_path / "out.json"
    write("rule.yml", sigma("Encoded", "attack.t1059.001"))
    mem.ingest(attack.parent)
    mem.remember("Velvet Moth exploits CVE-2024-3094 from evil[.]example.", tags=["tlp:green"])
    mem.remember("UNC9001 targets shipping.", tags=["tlp:red"])
    count = troth_cti.export_stix(mem.restricted(tlp="amber"), file)
    objects = stix2.parse(file.read_text(), allow_custom=True).objects
    assert len(objects) == count
    assert all(isinstance(each, stix2.v21._STIXBase21) for each in objects)
    assert {each[end] for each in objects for end in ("source_ref", "target_ref") if end in each} <= {
        o.id for o in objects
    }
    assert ("UNC9001" in file.read_text(), "evil.example" in file.read_text()) == (False, True)
    assert not copy.ingest(file).unreadable
    assert related(copy, "Velvet Moth") == USED
    assert related(copy, "APT91", "exploits") == {"CVE-2024-3094"}
    assert related(copy.restricted(tlp="clear"), "APT91", "exploits") == set()
    assert copy.recall("spies")[0].memory.text == mem.recall("spies")[0].memory.text


def test_an_empty_export_is_a_valid_bundle(mem, tmp_path):
    assert troth_cti.export_stix(mem, tmp_path / "out.json") == 0
    assert stix2.v21.Bundle(**json.loads((tmp_path / "out.json").read_text())).type == "bundle"
