"""Small invented catalogues, written the way their publishers write the real ones."""

import json
import uuid
from contextlib import ExitStack

import pytest

import troth

MITRE = "identity--c78cb6e5-0c4b-4611-8297-d1b8b55e40b5"


class Stix:
    @staticmethod
    def id(type, key):
        return f"{type}--{uuid.UUID(bytes=uuid.uuid5(uuid.NAMESPACE_URL, key).bytes, version=4)}"

    def object(self, type, key, **more):
        times = {"created": "2020-01-01T00:00:00.000Z", "modified": "2021-01-01T00:00:00.000Z"}
        return {"type": type, "id": self.id(type, key), **times, **more}

    def named(self, type, name, **more):
        return self.object(type, name, name=name, **more)

    def attack(self, type, attack_id, name, **more):
        references = [{"source_name": "mitre-attack", "external_id": attack_id}]
        return self.object(
            type, attack_id, name=name, created_by_ref=MITRE, external_references=references, **more
        )

    def link(self, source, relation, target, **more):
        ends = {"relationship_type": relation, "source_ref": source["id"], "target_ref": target["id"]}
        creator = {"created_by_ref": source["created_by_ref"]} if "created_by_ref" in source else {}
        return self.object("relationship", str(ends), **ends, **creator, **more)

    @staticmethod
    def bundle(*objects):
        return json.dumps({"type": "bundle", "id": f"bundle--{uuid.uuid4()}", "objects": objects}, indent=2)


@pytest.fixture
def stix():
    return Stix()


@pytest.fixture
def open_store(tmp_path):
    """With whatever default plugins are installed, as a user has them."""
    with ExitStack() as stack:

        def open_store(name="store", **settings):
            config = {"plugins": ["cti"], "embedder": {"use": "none"}, "cti": settings}
            return stack.enter_context(troth.open(tmp_path / name, config=config))

        yield open_store


@pytest.fixture
def mem(open_store):
    return open_store()


@pytest.fixture
def write(tmp_path):
    def write(name, content, encoding="utf-8"):
        path = tmp_path / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            (content if isinstance(content, str) else json.dumps(content, indent=2)).encode(encoding)
        )
        return path

    return write


@pytest.fixture
def attack(stix, write):
    """A folder of two files: the objects, and the relationships that point at them."""
    moth = stix.attack(
        "intrusion-set",
        "G0901",
        "APT91",
        aliases=["APT91", "Velvet Moth", "Tallow"],
        description="[APT91](https://attack.mitre.org/groups/G0901) spies on ports.(Citation: A (2020))",
    )
    heron = stix.attack(
        "intrusion-set", "G0902", "Heron Group", aliases=["Heron Group", "Tallow", "Gravelor"]
    )
    old = stix.attack("intrusion-set", "G0903", "Velvet Moth", aliases=["Velvet Moth"], revoked=True)
    shell = stix.attack("attack-pattern", "T1059.001", "PowerShell")
    former = stix.attack("attack-pattern", "T1086", "PowerShell", revoked=True)
    phishing = stix.attack("attack-pattern", "T1566", "Phishing")
    dropped = stix.attack("attack-pattern", "T1064", "Scripting", x_mitre_deprecated=True)
    malware = stix.attack("malware", "S0901", "Quill Drop", x_mitre_aliases=["Quill Drop", "Gravelor"])
    tools = [
        stix.attack("tool", f"S091{i}", name) for i, name in enumerate(["at", "Net", "Ping", "Mimikatz"])
    ]
    write(
        "attack/objects.json",
        stix.bundle(moth, heron, old, shell, former, phishing, dropped, malware, *tools),
    )
    links = [
        *(stix.link(moth, "uses", used) for used in (shell, phishing, malware, dropped)),
        stix.link(moth, "uses", tools[1], revoked=True),
        stix.link(heron, "uses", malware, description="They packed it."),
        stix.link(old, "revoked-by", moth),
        stix.link(former, "revoked-by", shell),
    ]
    return write("attack/links.json", stix.bundle(*links)).parent


@pytest.fixture
def sigma():
    def sigma(title, *tags, more=""):
        return (
            f"title: {title}\nid: {title.lower().replace(' ', '-')}\ndate: 2022/03/01\n{more}"
            f"tags: [{', '.join(tags)}]\nlogsource:\n    product: windows\n"
            "detection:\n    selection:\n        CommandLine|contains: ' -enc '\n    condition: selection\n"
        )

    return sigma


@pytest.fixture
def kev():
    def kev(released, *entries):
        vulnerabilities = [
            {
                "cveID": cve,
                "vendorProject": "Acme",
                "product": "Gateway",
                "vulnerabilityName": "Acme Gateway Injection",
                "dateAdded": added,
                "shortDescription": "A café’s gateway runs commands, it is said.",
                "knownRansomwareCampaignUse": flag,
                "cwes": ["CWE-77", "CWE-20"],
            }
            for cve, added, flag in entries
        ]
        return {"dateReleased": f"{released}T15:00:57.5282Z", "vulnerabilities": vulnerabilities}

    return kev


@pytest.fixture
def related():
    def related(memory, name, attribute="uses", **times):
        own = memory.entity(name, **times).id
        edges = [edge for edge in memory.neighbors(name, **times) if edge.attribute == attribute]
        return {edge.target.id if edge.source.id == own else edge.source.id for edge in edges}

    return related
