"""What a catalogue needs of core: ranked aliases, snapshots of records, and links between them."""

import pytest

import troth
from troth import Claim, Entity
from troth.plugin import Component, Item, Redaction, Relation, Screening, Verdict, hookimpl
from troth.workbench import Workbench

BARE = {"defaults": [], "embedder": {"use": "none"}}


@pytest.fixture
def mem(tmp_path):
    with troth.open(tmp_path, config=BARE) as memory:
        yield memory


def defining(id, name, *aliases):
    return Item(f"{name} is a ship.", entities=[Entity("ship", name, id, (name, *aliases))], claims=[])


@pytest.mark.parametrize("order", [1, -1])
def test_a_stated_alias_outranks_one_that_a_rule_found(mem, order):
    found = [Claim("S2", "alias", name, rule="hearsay") for name in ("Tern", "Skua")]
    mem.remember_many(
        [defining("S1", "Tern"), defining("S2", "Gull"), Item("So they say.", claims=found)][::order]
    )
    assert (mem.entity("Tern").id, mem.entity("Skua").id) == ("S1", "S2")
    assert mem.entity("Gull").aliases == ("Skua",)


def test_an_edge_names_what_its_memory_knew_only_by_id(mem):
    mem.remember_many([defining("S1", "Tern"), Item("Ana sails S1.", claims=[Claim("Ana", "sails", "S1")])])
    assert [edge.target for edge in mem.neighbors("Ana")] == [Entity("ship", "Tern", "S1")]


def test_recall_by_an_alias_finds_what_is_said_under_the_name(mem):
    mem.remember_many([defining("S1", "Tern", "Old Girl"), "Tern carries coal.", "Gull carries tea."])
    assert {hit.memory.text for hit in mem.recall("Old Girl")} == {"Tern is a ship.", "Tern carries coal."}


def test_a_plugin_that_hides_nothing_from_a_handle_is_not_asked_about_each_memory(tmp_path):
    class Blind:
        @hookimpl
        def troth_sees_all(self, request):
            return request.role == "owner"

        @hookimpl
        def troth_authorize(self, request):
            return "no" if request.action in ("see", "export") else None

    with troth.open(tmp_path, config=BARE, plugins=[Blind()]) as mem:
        mem.remember("Tern is a ship.")
        assert (mem.count(), mem.as_agent().count()) == (1, 0)
        with pytest.raises(troth.NotAllowed):
            mem.export(tmp_path / "out")


def test_a_plugin_looks_up_names_and_mentions(mem):
    mem.remember_many([defining("S1", "Tern", "Old Girl"), defining("S2", "Gull", "Old Girl")])
    seen = mem.remember_many([Item("We saw her.", entities=[Entity("ship", "Tern")])])[0].memory
    mem.retract(seen.id)
    bench = Workbench(mem, "any")
    found = bench.meanings(["old girl", "TERN", "Petrel"])
    assert found.keys() == {"old girl", "TERN"}
    assert [entity.id for entity in found["old girl"]] == ["S1", "S2"]
    assert found["TERN"] == [Entity("ship", "Tern", "S1", ["Tern"])]
    assert [m.text for m in bench.mentions("S1")] == ["Tern is a ship."]
    assert [m.text for m in bench.mentions("S1", history=True)] == ["Tern is a ship.", "We saw her."]
    assert Workbench(mem.scoped("other"), "any").meanings(["Tern"]) == {}


def test_a_reader_s_plugin_sees_disputes(mem):
    for source, port in (("a", "Hull"), ("b", "Leith")):
        mem.remember(port, kind="document", source=source, claims=[Claim("Tern", "port", port, "single")])
    [dispute] = Workbench(mem.as_reader(), "any").disputes()
    assert [m.text for m in dispute.memories] == ["Hull", "Leith"]


def test_snapshots_of_an_unchanged_record_are_one_memory(mem):
    def snapshot(text, day):
        item = Item(text, source="list", external_id="1", revision=day, valid_from=day)
        return mem.remember_many([item])[0].outcome

    days = ["2024-01-01", "2024-02-01", "2024-03-01", "2024-02-01"]
    assert [snapshot("Open.", day) for day in days] == ["stored", "duplicate", "duplicate", "duplicate"]
    assert [snapshot("Shut.", "2024-04-01"), snapshot("Open.", "2024-05-01")] == ["stored", "stored"]
    assert [m.text for m in mem.list(as_of="2024-04-15")] == ["Shut."]


@pytest.mark.parametrize("order", [1, -1])
def test_a_record_that_is_split_in_two_leads_to_both(mem, order):
    halves = [
        Item(name, source="list", external_id=name, supersedes=["whole"], valid_from=day)
        for name, day in (("first", "2024-02-01"), ("second", "2024-03-01"))
    ]
    mem.remember_many(
        [Item("whole", source="list", external_id="whole", valid_from="2024-01-01"), *halves][::order]
    )
    whole, first, second = sorted(mem.list(history=True), key=lambda m: m.valid_from)
    assert whole.superseded_by == first.id
    assert mem.history(whole.id) == [whole, first, second]


class Eager:
    """Finds an entity in every text, takes any two texts for rivals, and redacts a first word."""

    @hookimpl
    def troth_components(self):
        return [Component("extractor", "eager", lambda settings, host: self)]

    def extract(self, utterance):
        yield Entity("thing", "something")

    @hookimpl
    def troth_judge(self, pair):
        return Verdict(Relation.REPLACES, "eager")

    @hookimpl
    def troth_screen(self, draft):
        return Screening(redactions=[Redaction("text", (0, 3), "word")])


@pytest.mark.parametrize("whole", [True, False])
def test_a_record_whose_claims_span_it_is_neither_read_nor_judged_by_wording(tmp_path, whole):
    text = "The tern is a ship. It is red."
    claim = Claim("tern", "colour", "red", span=(0, len(text)) if whole else None)
    with troth.open(tmp_path, config=BARE, plugins=[Eager()]) as mem:
        [record] = mem.remember_many([Item(text, external_id="1", claims=[claim])])
        later = mem.remember("The tern is a ship. It is blue.")
    assert (not record.memory.entities, not later.superseded) == (whole, whole)


def test_words_that_two_extractors_read_as_one_attribute_give_one_claim(tmp_path):
    class Reads:
        def __init__(self, name, *claims):
            self.name, self.claims = name, claims

        @hookimpl
        def troth_components(self):
            return [Component("extractor", self.name, lambda settings, host: self)]

        def extract(self, utterance):
            return (Claim("Ana", *claim, span=(0, 14)) for claim in self.claims)

    extractors = [Reads("a", ("sails", "S1")), Reads("b", ("sails", "Tern"), ("owns", "Tern"))]
    with troth.open(tmp_path, config=BARE, plugins=extractors) as mem:
        claims = mem.remember("Ana sails Tern.").memory.claims
    assert [claim.attribute for claim in claims] == ["sails", "owns"]
