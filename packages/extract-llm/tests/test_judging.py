"""Disputes, proposals and answers."""

import pytest

import troth
from troth.plugin import Verdict, hookimpl
from troth.tools import Catalogue
from troth_extract_llm import ModelError, Worker, ask


class Unsure:
    @hookimpl
    def troth_judge(self, pair):
        return Verdict("disputes", "unsure")


@pytest.fixture
def disputed(tmp_path):
    with troth.open(tmp_path / "store", config={"defaults": []}, plugins=[Unsure()]) as mem:
        return [r.memory for r in mem.remember_many(["The standup is at nine.", "The standup slid to ten."])]


@pytest.mark.parametrize(
    ("relation", "quote", "count", "open_reviews"),
    [
        ("replaces", "slid to ten", 1, 0),
        ("coexists", "slid", 2, 0),
        ("unsure", "slid", 2, 1),
        ("replaces", "invented", 2, 1),
    ],
)
def test_the_judge_settles_what_the_rules_left_open(
    disputed, mem, endpoint, relation, quote, count, open_reviews
):
    endpoint.usual["Judgement"] = {"relation": relation, "quote": quote}
    assert Worker(mem).run().settled == 1 - open_reviews
    assert (mem.count(), len(mem.reviews())) == (count, open_reviews)
    mem.restore(disputed[0].id)
    assert mem.count() == 2


@pytest.mark.parametrize("why", ["verified", "turned off"])
def test_the_judge_is_not_asked(disputed, open_store, endpoint, why):
    mem = open_store(judge=why == "verified")
    if why == "verified":
        mem.verify(disputed[0].id)
    assert (Worker(mem).run().done, endpoint.asked("Judgement"), len(mem.reviews())) == (2, [], 1)


def test_a_failed_judgement_waits_without_extracting_again(disputed, mem, endpoint, clock):
    endpoint.script["Judgement"] += ["nonsense", "nonsense", {"relation": "replaces", "quote": "slid"}]
    assert Worker(mem).run().waiting == 2
    clock.wait(31)
    assert (Worker(mem).run().settled, len(endpoint.asked("Extraction"))) == (1, 2)


NOTES = ["The boiler is a Vaillant.", "The boiler was fitted in 2019."]


@pytest.mark.parametrize(("action", "left"), [("merge", []), ("evolve", NOTES[:1])])
def test_a_rewording_is_a_proposal_that_can_be_approved_and_undone(open_store, endpoint, action, left):
    mem, merged = open_store(propose=True), "The boiler is a Vaillant, fitted in 2019."
    mem.remember_many(NOTES)
    endpoint.script["Rewrite"].append({"action": action, "text": merged})
    assert (Worker(mem).run().proposed, [memory.text for memory in mem.list()]) == (1, NOTES)
    approved = mem.decide(mem.reviews()[0].id, "approve").memory
    assert [memory.text for memory in mem.list()] == [*left, merged]
    mem.reject(approved.id, claims=[])
    assert [memory.text for memory in mem.list()] == NOTES


@pytest.mark.parametrize(
    "text",
    [
        "The boiler is a Vaillant.",
        "The Vaillant boiler of 2019 cost 900.",
        "The 2019 boiler is not a Vaillant.",
    ],
)
def test_a_rewording_that_loses_or_invents_is_dropped(open_store, endpoint, text):
    mem = open_store(propose=True)
    mem.remember_many(NOTES)
    endpoint.usual["Rewrite"] = {"action": "merge", "text": text}
    assert (Worker(mem).run().proposed, mem.reviews(), len(endpoint.asked("Rewrite"))) == (0, [], 2)


@pytest.fixture
def homes(mem):
    for city, since in (("Boston", "2021-01-01"), ("Denver", "2024-01-01")):
        claims = [troth.Claim("Dana", "home", city, "single")]
        mem.remember(f"Dana is in {city}; she rows.", claims=claims, valid_from=since)
    mem.scoped("other").remember("Dana is in Oslo.")
    return mem


def citing(quote, note=None):
    def reply(evidence):
        number = note or next(each["note"] for each in evidence["notes"] if quote in each["text"])
        return {"known": True, "answer": f"In {quote}.", "citations": [{"note": number, "quote": quote}]}

    return reply


def test_an_answer_cites_visible_memories_and_the_path(homes, endpoint):
    endpoint.script["Cited"] += [citing("Denver"), citing("Boston"), citing("Denver")]
    now, then = ask(homes, "Where is Dana?"), ask(homes, "Where is Dana?", as_of="2022-01-01")
    assert (now.text, now.known, now.path) == ("In Denver.", True, ("Dana -home-> Denver",))
    assert [memory.text for memory in (*now.citations, *then.citations)] == [
        "Dana is in Denver; she rows.",
        "Dana is in Boston; she rows.",
    ]
    assert [len(evidence["notes"]) for evidence in endpoint.asked("Cited")] == [2, 1]
    assert Catalogue(homes.as_reader()).call("ask", {"question": "Where is Dana?"})["answer"] == "In Denver."


@pytest.mark.parametrize(
    "reply",
    [
        citing("Paris", note=1),
        citing("Denver", note=9),
        citing("Boston"),
        {"known": False, "answer": "Mars", "citations": []},
    ],
    ids=["invented quote", "not retrieved", "outdated part", "admits it"],
)
def test_an_answer_whose_citations_fail_is_not_given(homes, endpoint, reply):
    endpoint.script["Cited"].append(reply)
    answer = ask(homes, "Where is Dana?")
    assert (answer.known, answer.citations, answer.text) == (False, (), "Memory does not hold the answer.")


def test_an_empty_memory_needs_no_model_and_a_broken_model_is_an_error(homes, endpoint):
    assert (ask(homes.scoped("empty"), "Where is Dana?").known, endpoint.requests) == (False, [])
    endpoint.script["Cited"].append("nonsense")
    with pytest.raises(ModelError, match="JSON"):
        ask(homes, "Where is Dana?")
