"""An analyst's day: load catalogues and rules, add reports, then ask questions. It runs offline.

The catalogues here are tiny and invented. For the real ones, run `troth cti pull attack` and `... pull kev`.
"""

import json
import tempfile
import uuid
from pathlib import Path
from typing import Any

import troth
import troth_cti

SIGMA = """\
title: Encoded PowerShell
id: 0b0f6f0e-52f4-4c5b-9d57-6f3a1d0c7a11
date: 2024-01-10
tags: [attack.execution, attack.t1059.001]
logsource: {product: windows, category: process_creation}
detection:
    selection: {CommandLine|contains: ' -enc '}
    condition: selection
"""
YARA = """\
rule Quillet_Loader {
    meta: malware = "Quillet"
    strings: $marker = "quillet-stage-2"
    condition: $marker
}
"""


def stix(stix_type: str, attack_id: str | None = None, **fields: Any) -> dict[str, Any]:
    if attack_id:
        fields["external_references"] = [{"source_name": "mitre-attack", "external_id": attack_id}]
    return {
        "type": stix_type,
        "id": f"{stix_type}--{uuid.uuid4()}",
        "created": "2020-01-01T00:00:00Z",
        **fields,
    }


def write_feeds(folder: Path) -> None:
    group = stix("intrusion-set", "G0901", name="APT91", aliases=["Velvet Moth"])
    used = [
        stix("attack-pattern", "T1059.001", name="PowerShell"),
        stix("attack-pattern", "T1566", name="Phishing"),
        stix("malware", "S0901", name="Quillet"),
    ]
    links = [
        stix("relationship", relationship_type="uses", source_ref=group["id"], target_ref=each["id"])
        for each in used
    ]
    folder.mkdir()
    (folder / "attack.json").write_text(json.dumps({"type": "bundle", "objects": [group, *used, *links]}))
    (folder / "powershell.yml").write_text(SIGMA)
    (folder / "quillet.yar").write_text(YARA)
    for day, flag in (("2025-01-24", "Unknown"), ("2025-08-25", "Known")):
        entry = {"cveID": "CVE-2024-99999", "dateAdded": "2024-11-03", "knownRansomwareCampaignUse": flag}
        (folder / f"kev-{day}.json").write_text(json.dumps({"dateReleased": day, "vulnerabilities": [entry]}))


def walk_through(mem: troth.Troth, folder: Path) -> None:
    write_feeds(folder / "feeds")
    print(f"Loaded {mem.ingest(folder / 'feeds').stored} records.")
    mem.remember("Velvet Moth exploits CVE-2024-99999.", source="vendor A", valid_from="2025-02-01")
    mem.remember("APT91 uses update-check[.]example.", source="our incident", tags=["tlp:red"])

    print("\nWhat does Velvet Moth do?")
    for fact in troth_cti.profile(mem, "Velvet Moth").facts:
        print(f"  {fact.attribute} {fact.value.name}, says {' and '.join(fact.sources)}")

    print("\nWhich of its techniques would we detect?")
    for each in troth_cti.coverage(mem, "Velvet Moth"):
        print(
            f"  {each.technique.id}: {', '.join(rule.metadata['title'] for rule in each.rules) or 'no rule'}"
        )

    print("\nWhat did CISA say of the CVE in March, and what has happened since?")
    print(f"  {mem.recall('CVE-2024-99999', as_of='2025-03-15', tags=['kev'])[0].memory.text}")
    for moment in troth_cti.timeline(mem, "CVE-2024-99999"):
        print(f"  {moment.at:%Y-%m-%d} {moment.change}: {moment.memory.text}")

    print("\nHow does the domain lead to the CVE?")
    for edge in mem.paths("update-check.example", "CVE-2024-99999")[0]:
        print(f"  {edge.source.name} {edge.attribute} {edge.target.name}")

    print("\nTwo vendors differ, so both views stay, and a person is asked:")
    mem.remember("Operation Low Tide is attributed to APT91.", source="vendor A")
    mem.remember("Operation Low Tide is attributed to UNC9001.", source="vendor B")
    for memory in mem.reviews()[0].memories:
        print(f"  {memory.source}: {memory.text}")

    partner = mem.restricted(tlp="green")
    print(f"\nA partner at TLP:GREEN sees {partner.count()} of {mem.count()} memories,")
    print(f"and gets {troth_cti.export_stix(partner, folder / 'shared.json')} STIX objects.")
    print(f"\nThe last change, for a SIEM:\n  {json.dumps(troth_cti.to_ocsf(mem.audit()[-1]))}")


if __name__ == "__main__":
    config = {"plugins": ["cti"], "embedder": {"use": "none"}}
    with tempfile.TemporaryDirectory() as scratch, troth.open(Path(scratch, "store"), config=config) as store:
        walk_through(store, Path(scratch))
