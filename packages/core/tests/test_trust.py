"""Rejection, verification, reviews and roles."""

import pytest

import troth
from troth.plugin import Item


@pytest.fixture
def verified(mem):
    return mem.verify(mem.remember("Dana lives in Boston").memory.id).memory


def test_rejecting_a_memory_derives_its_slot_without_it(mem, texts):
    _, denver = mem.remember_many(["Dana lives in Boston", "Dana moved to Denver"])
    assert mem.reject(denver.memory.id).memory.trust == "rejected"
    assert texts(mem.recall("Dana", history=True)) == ["Dana lives in Boston"]


def test_what_was_rejected_stays_out_until_its_tombstone_is_lifted(mem):
    mem.reject(mem.remember("Dana moved to Denver").memory.id)
    for again in ("dana moved to denver.", "Dana lives in Denver"):
        receipt = mem.remember(again)
        assert (receipt.outcome, receipt.memory) == ("refused", None)
    assert mem.remember("Ben lives in Denver").outcome == mem.scoped("x").remember(again).outcome == "stored"
    [tombstone] = mem.tombstones()
    assert tombstone.id in receipt.reason
    mem.lift(tombstone.id)
    assert (mem.remember(again).outcome, mem.tombstones()) == ("stored", [])


def test_reject_can_name_the_claims_that_are_false(mem):
    memory = mem.remember("Dana lives in Boston and Dana works at Acme").memory
    mem.reject(memory.id, claims=memory.claims[:1])
    assert [r.outcome for r in mem.remember_many(["Dana lives in Boston", "Dana works at Acme"])] == [
        "refused",
        "stored",
    ]


def test_a_rejected_claim_with_a_later_date_is_held_and_has_no_effect_until_approved(mem, texts):
    mem.remember("Dana lives in Boston", valid_from="2019-01-01")
    mem.reject(mem.remember("Dana moved to Denver", valid_from="2020-01-01").memory.id)
    held = mem.remember("Dana lives in Denver", valid_from="2024-01-01")
    assert (held.outcome, held.memory.trust, texts(mem.list())) == (
        "held",
        "pending",
        ["Dana lives in Boston"],
    )
    assert [review.id for review in mem.reviews()] == [held.review]
    assert len(mem.decide(held.review, "approve").superseded) == 1
    assert (texts(mem.list()), mem.reviews()) == (["Dana lives in Denver"], [])


def test_approval_runs_the_gates_again(mem):
    [held] = mem.remember_many([Item("Dana lives in Reno", hold="unsure")])
    mem.forget(mem.remember("Dana moved to Reno").memory.id)
    assert mem.decide(held.review, "approve").outcome == "refused"
    assert mem.get(held.memory.id).trust == "pending"


@pytest.mark.parametrize(
    ("choice", "left"), [("new", ["Denver"]), ("old", ["Boston"]), ("both", ["Boston", "Denver"])]
)
def test_a_challenge_to_a_verified_memory_is_a_dispute(mem, verified, choice, left):
    challenge = mem.remember("Dana moved to Denver")
    assert (challenge.superseded, challenge.conflicts) == ((), (verified.id,))
    hits = mem.recall("Denver")
    assert [(h.memory.id, h.conflicts) for h in hits] == [
        (verified.id, (challenge.memory.id,)),
        (challenge.memory.id, (verified.id,)),
    ]
    [review] = mem.reviews()
    with pytest.raises(troth.InvalidInput, match="new, old, both"):
        mem.decide(review.id, "approve")
    mem.decide(review.id, choice)
    assert [memory.claims[0].value for memory in mem.list()] == left
    assert not mem.reviews()
    assert not any(hit.conflicts for hit in mem.recall("Dana"))


def test_documents_that_disagree_are_in_dispute_until_one_ends(mem):
    first = mem.remember("Dana lives in Boston", kind="document", source="a.md").memory
    second = mem.remember("Dana lives in Reno", kind="document", source="b.md").memory
    assert [hit.memory.id for hit in mem.recall("Boston")] == [second.id, first.id]
    mem.as_agent().supersede(first.id, second.id)
    assert (mem.reviews(), [hit.conflicts for hit in mem.recall("Dana")]) == ([], [()])


@pytest.mark.parametrize(
    "attempt",
    [
        lambda agent, target: agent.retract(target),
        lambda agent, target: agent.forget(target),
        lambda agent, target: agent.correct(target, "Dana lives in Salem"),
        lambda agent, target: agent.supersede(target, agent.remember("Gone west").memory.id),
        lambda agent, target: agent.remember("Gone west", replaces=[target]),
    ],
)
def test_an_agent_cannot_end_a_verified_memory_but_a_person_can_let_it(mem, verified, attempt, texts):
    attempt(mem.as_agent("bot"), verified.id)
    assert verified.text in texts(mem.list())
    [review] = mem.reviews()
    mem.decide(review.id, review.choices[0])
    assert verified.text not in texts(mem.list())
    assert mem.check().ok


def test_what_an_agent_may_not_do(mem, tmp_path):
    agent = mem.as_agent("bot")
    memory = agent.remember("Otters are mammals").memory
    assert memory.author == "bot"
    forbidden = {
        **dict.fromkeys(("verify", "reject", "restore", "lift"), (memory.id,)),
        **dict.fromkeys(("forget_scope", "reindex", "audit", "tombstones", "check"), ()),
        **dict.fromkeys(("ingest", "export"), (tmp_path / "file",)),
        "decide": ("review", "approve"),
    }
    for name, arguments in forbidden.items():
        with pytest.raises(troth.NotAllowed, match="agent role"):
            getattr(agent.scoped("narrower"), name)(*arguments)
    assert agent.forget(memory.id).memories == 1


def test_withheld_memories_are_for_owners_alone(mem):
    held, rejected, control = mem.remember_many([Item("held", hold="unsure"), "false", "true"])
    mem.reject(rejected.memory.id)
    agent = mem.as_agent()
    assert (agent.get(control.memory.id).text, agent.reviews(), len(mem.reviews())) == ("true", [], 1)
    for receipt in (held, rejected):
        assert mem.get(receipt.memory.id)
        with pytest.raises(troth.NotFound):
            agent.history(receipt.memory.id)


def test_a_reader_changes_nothing_and_cannot_become_an_agent(mem, texts):
    mem.remember("Otters are mammals")
    reader = mem.as_reader().as_agent()
    assert texts(reader.recall("otters")) == ["Otters are mammals"]
    with pytest.raises(troth.NotAllowed):
        reader.remember("Otters are fish")
