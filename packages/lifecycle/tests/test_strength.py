import random
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import pairwise

import pytest

import troth
from troth_lifecycle import Lifecycle

PROFILES = [("preference", 14, 0.3), ("decision", 7, 0.5), ("context", 3, 0.6), ("passing", 1, 0.8)]
CURVES = ["exponential", "power-law", "two-component"]


@pytest.mark.parametrize("curve", CURVES)
def test_each_curve_halves_at_each_half_life(open_store, clock, curve):
    mem = open_store(curve=curve)
    life = Lifecycle(mem)
    for kind, days, _ in PROFILES:
        id = mem.remember(f"A note of the kind {kind}.", kind=kind, claims=[]).memory.id
        assert life.strength(id).value == pytest.approx(1)
        clock.pass_(days)
        assert life.strength(id).value == pytest.approx(0.5)


def test_the_curves_differ_in_their_tails(open_store, clock):
    id = open_store().remember("The lift is slow.", kind="context").memory.id
    clock.pass_(30)
    exponential, power, two = (Lifecycle(open_store(curve=curve)).strength(id).value for curve in CURVES)
    assert (exponential, power) == pytest.approx((2**-10, 1 / 11))
    assert exponential < two < power


@pytest.mark.parametrize(("kind", "days", "beta"), PROFILES)
def test_strength_is_uses_to_the_beta_times_importance_times_decay(life, say, clock, kind, days, beta):
    id = say("The lift is slow.", kind=kind)
    for _ in range(3):
        clock.pass_(1)
        life.touch(id)
    found = life.set_importance(id, 2)
    assert found.value == pytest.approx(4**beta * 2)
    assert found.half_life_days > days
    clock.pass_(found.half_life_days)
    assert life.strength(id).value == pytest.approx(4**beta)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("I prefer window seats.", "preference"),
        ("I don't like coriander.", "preference"),
        ("Dana lives in Boston.", "preference"),
        ("We decided to ship on a Friday.", "decision"),
        ("Let's go with Postgres.", "decision"),
        ("It is raining today.", "passing"),
        ("The meeting ran like clockwork.", "context"),
    ],
)
def test_a_kind_is_detected_when_none_is_given(life, say, text, kind):
    assert life.strength(say(text)).kind == kind


def test_a_given_kind_wins_and_may_have_a_profile_of_its_own(open_store):
    mem = open_store(profiles={"recipe": {"half_life_days": 90}, "passing": {"half_life_days": 2}})
    ids = [
        mem.remember(f"I prefer {kind}.", kind=kind, claims=[]).memory.id
        for kind in ("recipe", "passing", "other")
    ]
    assert [Lifecycle(mem).strength(id).half_life_days for id in ids] == [90, 2, 14]


@pytest.mark.parametrize(
    "settings",
    [
        {"curve": "linear"},
        {"weight": 2},
        {"retention": 1},
        {"profiles": {"context": {"half_life": 3}}},
        {"profiles": {"context": {"half_life_days": 0}}},
    ],
)
def test_a_wrong_setting_is_named(open_store, settings):
    with pytest.raises(troth.ConfigError, match=r"\[lifecycle\]"):
        open_store(**settings)


def test_the_plugin_must_be_enabled(tmp_path):
    with troth.open(tmp_path / "plain") as mem, pytest.raises(troth.ConfigError, match="not enabled"):
        Lifecycle(mem)


def test_pinned_verified_and_catalogue_memories_do_not_decay(mem, life, say, clock):
    pinned, verified, plain = say("The gate is green."), say("The shed is red."), say("The lift is slow.")
    catalogue = say("T1059 covers interpreters.", tags=["catalogue"])
    life.pin(pinned)
    mem.verify(verified)
    clock.pass_(1000)
    assert [life.strength(id).value for id in (pinned, verified, catalogue)] == [1, 1, 1]
    assert [faded.memory.id for faded in life.gc(below=5)] == [plain]
    assert life.pin(pinned, pinned=False).value < 0.05


def test_spaced_uses_slow_decay_more_than_crowded_ones(life, say, clock):
    crowded, spaced = say("The gate is green.", kind="context"), say("The shed is red.", kind="context")
    for id, gap in ((crowded, 0.1), (spaced, 6)):
        for _ in range(3):
            clock.pass_(gap)
            life.touch(id)
    assert 3 < life.strength(crowded).half_life_days < life.strength(spaced).half_life_days / 2


def test_recall_is_no_use_and_a_burst_of_touches_is_one(mem, life, say):
    id = say("The lift is slow.")
    assert mem.recall("lift")[0].memory.id == id
    assert life.strength(id).uses == 0
    with ThreadPoolExecutor(4) as pool:
        assert {found.uses for found in pool.map(life.touch, [id] * 8)} == {1}


def test_a_correction_keeps_the_record_of_use(mem, life, say):
    old = say("The lift is slow.")
    life.touch(old)
    life.pin(old)
    new = mem.as_agent().correct(old, "The lift is very slow.").memory.id
    assert (life.strength(new).uses, life.strength(new).pinned) == (1, True)
    with pytest.raises(troth.InvalidInput, match=f"Use {new}"):
        life.touch(old)


def test_use_settles_a_tie_now_but_not_in_the_past(open_store, mem, life, say, clock):
    used, newer = (say(f"Lunch spot: {place}.", claims=[]) for place in ("noodle bar", "taco stand"))
    then = clock.now
    clock.pass_(30)
    life.touch(used)

    def order(handle, **arguments):
        return [hit.memory.id for hit in handle.recall("lunch spot", **arguments)]

    assert order(mem) == [used, newer]
    assert mem.recall("lunch spot")[0].why["lifecycle"] > 0
    assert order(mem, as_of=then) == order(open_store(weight=0)) == [newer, used]


def test_use_does_not_reorder_a_dispute(mem, life, say):
    def port(value):
        return {"claims": [troth.Claim("api", "port", value, "single")], "kind": "document", "source": value}

    older, newer = say("The api port is 8080.", **port("8080")), say("The api port is 9090.", **port("9090"))
    life.set_importance(older, 10)
    assert [hit.memory.id for hit in mem.recall("api port")] == [newer, older]


def test_strength_reaches_hits_from_other_scopes(open_store, clock):
    team = open_store(handle={"scope": "team", "subtree": True})
    used = team.scoped("ana").remember("Lunch spot: noodle bar.").memory.id
    other = team.scoped("ben").remember("Lunch spot: taco stand.").memory.id
    clock.pass_(30)
    Lifecycle(team).touch(used)
    assert [hit.memory.id for hit in team.recall("lunch spot")] == [used, other]
    with pytest.raises(troth.NotFound):
        Lifecycle(team.scoped("ben")).touch(used)


@pytest.mark.parametrize("embedder", ["none", "onnx"])
def test_an_exact_question_finds_a_year_old_unused_memory_first(open_store, clock, embedder):
    mem = open_store(embedder=embedder)
    life = Lifecycle(mem)
    old = mem.remember("The spare key is under the blue flowerpot.", kind="passing").memory.id
    clock.pass_(365)
    rivals = ["The car key is in the kitchen drawer.", "The spare tyre is in the garage.", "Ana has a key."]
    for receipt in mem.remember_many(rivals):
        life.set_importance(receipt.memory.id, 10)
        life.touch(receipt.memory.id)
    hits = mem.recall("Where is the spare key?")
    assert (hits[0].memory.id, len(hits)) == (old, 4)
    assert life.strength(old).value < 0.01


def test_gc_previews_then_archives_restorably(mem, life, say, clock):
    faded, kept, graded = say("The lift is slow."), say("The gate is green."), say("The shed is red.")
    coming = say("The boiler gets serviced.", valid_from="2026-01-01")
    life.grade(graded, "easy")
    clock.pass_(100)
    then = clock.now
    life.touch(kept)
    assert [each.memory.id for each in life.gc()] == [faded]
    assert mem.count() == 4
    clock.pass_(1)
    life.gc(apply=True)
    assert {memory.id for memory in mem.list()} == {kept, graded, coming}
    assert mem.get(faded).status == "archived"
    assert mem.recall("lift", as_of=then)[0].memory.id == faded
    mem.restore(faded)
    assert mem.recall("lift")[0].memory.id == faded
    assert life.gc() == []


def test_the_threshold_of_gc_is_a_setting(open_store, life, say):
    say("The lift is slow.")
    assert (len(life.gc()), len(Lifecycle(open_store(faded_below=0.9)).gc())) == (0, 1)


def test_review_intervals_grow_with_success_and_shrink_after_a_lapse(life, say, clock):
    id, intervals = say("Hund means dog."), []
    for outcome in ["good"] * 4 + ["again"]:
        due = life.grade(id, outcome).at
        intervals.append(due - clock.now)
        assert life.due() == []
        clock.now = due
        assert [each.memory.id for each in life.due()] == [id]
    assert all(shorter < longer for shorter, longer in pairwise(intervals[:4]))
    assert intervals[4] < intervals[3]
    assert life.strength(id).uses == 4


def test_a_better_outcome_or_a_lower_retention_gives_a_later_date(open_store, mem, life, clock):
    def second_review(life, outcome):
        id = mem.remember(f"Word {mem.count()}.", claims=[]).memory.id
        clock.now = life.grade(id, "easy").at
        return life.grade(id, outcome).at - clock.now

    again, hard, good, easy = (second_review(life, each) for each in ("again", "hard", "good", "easy"))
    assert again < hard < good < easy
    assert second_review(Lifecycle(open_store(retention=0.8)), "good") > good


def test_the_queue_has_graded_memories_first_then_the_strongest_fading_ones(life, say, clock):
    say("The tap drips.", said_at="2020-01-01")
    plain, important, graded = (
        say(f"Note {name}.", kind="context", claims=[]) for name in ("one", "two", "three")
    )
    life.set_importance(important, 3)
    life.grade(graded, "good")
    clock.pass_(5)
    say("The gate is green.")
    assert [due.memory.id for due in life.due()] == [graded, important, plain]
    assert [due.memory.id for due in life.due(limit=1)] == [graded]


def test_tune_recovers_the_profile_that_made_the_uses(open_store, clock):
    """Uses are drawn at a rate proportional to strength, under a half-life of 20 days."""
    mem = open_store(curve="exponential")
    life, chance, start = Lifecycle(mem), random.Random(1), clock.now
    notes = [{"text": f"Note {n}.", "kind": "context", "claims": []} for n in range(150)]
    state = {receipt.memory.id: (0, start, 1.0) for receipt in mem.remember_many(notes)}
    for day in range(1, 400):
        clock.now = start + timedelta(days=day)
        for id, (uses, last, pace) in state.items():
            if chance.random() < 0.016 * (uses + 1) ** 0.2 * 2 ** (-(clock.now - last).days / (20 * pace)):
                state[id] = (uses + 1, clock.now, life.touch(id).half_life_days / 3)
    fits = {fit.kind: fit for fit in life.tune()}
    assert 14 < fits["context"].half_life_days < 28
    assert fits["context"].beta < 0.5
    assert (fits["decision"].fitted, fits["decision"].half_life_days) == (False, 7)
    fresh = mem.remember("One more.", kind="context").memory.id
    assert life.strength(fresh).half_life_days == 3
    life.tune(apply=True)
    assert life.strength(fresh).half_life_days == fits["context"].half_life_days
    assert (
        Lifecycle(open_store(profiles={"context": {"half_life_days": 5}})).strength(fresh).half_life_days == 5
    )


@pytest.mark.parametrize(
    "call",
    [
        lambda life, id: life.set_importance(id, 0),
        lambda life, id: life.set_importance(id, float("nan")),
        lambda life, id: life.grade(id, "fine"),
        lambda life, id: life.gc(below="0.1"),
        lambda life, id: life.due(limit=0),
        lambda life, id: life.consider(None),
        lambda life, id: life.link(id, id),
        lambda life, id: life.undo(id),
    ],
)
def test_bad_arguments_get_a_clear_error(life, say, call):
    with pytest.raises(troth.InvalidInput):
        call(life, say("The lift is slow."))
