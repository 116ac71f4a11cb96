"""What a plugin that proposes merges, ranks hits or keeps notes relies on."""

from datetime import UTC, datetime

import pytest

import troth
from troth import Claim
from troth.plugin import Item, hookimpl
from troth.workbench import Note, Workbench

BARE = {"defaults": [], "embedder": {"use": "none"}}


@pytest.fixture
def mem(tmp_path):
    with troth.open(tmp_path / "store", config=BARE) as memory:
        yield memory


def merge_of(mem, *sources, **arguments):
    ids = [source.id for source in sources]
    text = " ".join(source.text for source in sources)
    return mem.remember_many([Item(text, replaces=ids, derived_from=ids, hold="merge", **arguments)])[0]


def test_a_merge_cannot_bring_back_a_source_that_ended_while_it_waited(mem):
    cello, rowing = (mem.remember(text).memory for text in ("Dana plays cello.", "Dana rows."))
    proposal = merge_of(mem, cello, rowing)
    mem.retract(cello.id)
    with pytest.raises(troth.InvalidInput, match="has since ended"):
        mem.decide(proposal.review, "approve")
    mem.restore(cello.id)
    assert set(mem.decide(proposal.review, "approve").superseded) == {cello.id, rowing.id}


def test_news_of_a_recent_change_ends_a_merged_claim_as_it_would_the_original(mem):
    def home(city, since=None):
        return [Claim("Dana", "home", city, "single", valid_from=since)]

    rowing = mem.remember("Dana rows.", said_at="2024-01-01").memory
    boston = mem.remember("Dana lives in Boston.", said_at="2024-03-10", claims=home("Boston")).memory
    proposal = merge_of(
        mem, rowing, boston, said_at="2024-01-01", valid_from="2024-03-10", claims=home("Boston")
    )
    mem.decide(proposal.review, "approve")
    news = mem.remember(
        "Dana moved to Denver on 1 March.", said_at="2024-03-12", claims=home("Denver", "2024-03-01")
    )
    assert news.memory.status == "current"
    assert news.outdated == (proposal.memory.id,)


def test_a_ranker_is_told_the_time_that_was_asked_about(tmp_path):
    asked = []

    class Ranker:
        @hookimpl
        def troth_rank(self, as_of):
            asked.append(as_of)

    with troth.open(tmp_path / "store", config=BARE, plugins=[Ranker()]) as mem:
        mem.remember("Dana rows.", valid_from="2020-01-01")
        mem.recall("rows")
        mem.recall("rows", as_of="2021-01-01")
    assert asked == [None, datetime(2021, 1, 1, tzinfo=UTC)]


def test_a_plugins_own_action_is_for_owners(mem):
    Workbench(mem, "tidy").require("tidy up")
    Workbench(mem.as_agent(), "tidy").require("note")
    with pytest.raises(troth.NotAllowed, match="tidy up"):
        Workbench(mem.as_agent(), "tidy").require("tidy up")


def test_the_latest_version_of_a_note_shows_through_erasure_and_export(mem, tmp_path):
    bench, about = Workbench(mem, "tidy"), mem.remember("Dana rows.").memory.id
    bench.put([Note("a", 1, [about]), Note("b", 1)])
    bench.put([Note("a", 2), Note("a", 3), Note("b", None)])
    bench.put([Note("a", 4, [about])])
    assert {name: note.value for name, note in bench.notes().items()} == {"a": 4}
    mem.forget(about)
    assert bench.notes(["a"])["a"].value == 3
    bench.put([Note("a", 5)])
    mem.export(tmp_path / "out.jsonl")
    with troth.open(tmp_path / "other", config=BARE) as other:
        other.ingest(tmp_path / "out.jsonl")
        assert Workbench(other, "tidy").notes()["a"].value == 5


@pytest.mark.parametrize(("attributes", "seen"), [({}, 20), ({"rank_depth": 5}, 5), ({"rank_depth": 1}, 3)])
def test_a_ranker_may_say_how_many_hits_it_needs(tmp_path, attributes, seen):
    counts = []

    class Ranker:
        @hookimpl
        def troth_rank(self, hits):
            counts.append(len(hits))

    with troth.open(tmp_path / "store", config=BARE, plugins=[type("Deep", (Ranker,), attributes)()]) as mem:
        mem.remember_many(f"Otter {n}." for n in range(25))
        assert (len(mem.recall("otter", k=3)), counts) == (3, [seen])
