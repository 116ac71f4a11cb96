import numpy as np
import pytest

import troth
from troth import Claim, Entity
from troth.plugin import Item
from troth_lifecycle import Lifecycle
from troth_lifecycle._neighbours import similar_pairs


def texts(mem, **times):
    return sorted(memory.text for memory in mem.list(**times))


def merged(life):
    [merge] = life.consolidate().merges
    return life.apply(merge.review).memory


def test_near_duplicates_fold_once_a_person_approves_the_review(mem, life, say):
    first, second = (
        say("I don't drink coffee.", tags=["diet"]),
        say("I really do not drink coffee!", tags=["ana"]),
    )
    other = say("The lift is slow.")
    [merge] = life.consolidate().merges
    assert (merge.kind, merge.memory.text, mem.count()) == ("fold", "I don't drink coffee.", 3)
    assert life.consolidate().merges == (merge,)
    [review] = mem.reviews()
    assert [memory.id for memory in review.memories] == [merge.memory.id, first, second]
    fold = mem.decide(review.id, "approve").memory
    assert {memory.id for memory in mem.list()} == {fold.id, other}
    assert (fold.tags, fold.derived_from) == (("diet", "ana"), (first, second))
    assert fold.said_at == mem.get(first).said_at


def test_overlapping_notes_keep_each_statement_entity_and_use(mem, life, clock):
    items = [
        Item("Dana plays cello. Lessons cost 40 euros.", entities=[Entity("person", "Dana")]),
        Item("Dana plays cello. Rehearsals happen in Hall B.", entities=[Entity("place", "Hall B")]),
    ]
    for receipt in mem.remember_many(items):
        life.touch(receipt.memory.id)
    life.pin(receipt.memory.id)
    merge = merged(life)
    assert merge.text == "Dana plays cello. Lessons cost 40 euros. Rehearsals happen in Hall B."
    assert {"Dana", "Hall B"} <= {entity.name for entity in merge.entities}
    assert (life.strength(merge.id).uses, life.strength(merge.id).pinned) == (2, True)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("The staging cluster listens on 8080.", "The staging cluster listens on 9090."),
        ("Ana takes 5 mg of the new tablets.", "Ana takes 50 mg of the new tablets."),
        ("Keep the freezer at -5 degrees.", "Keep the freezer at 5 degrees."),
        ("The team writes its tools in C++.", "The team writes its tools in C#."),
        ("The laser puts out 5 mW at most.", "The laser really puts out 5 MW at most."),
        ("Ana likes green tea.", "Ana likes green beans."),
        ("Ana owes Ben ten euros.", "Ben owes Ana ten euros."),
        ("The ferry stops at Hoy.", "The ferry never stops at Hoy."),
        ("The ferry can carry cars.", "The ferry can't carry cars."),
        ("The door code is safe to share.", "The door code is unsafe to share."),
        ("Trip to Rome. The budget covers trains.", "Trip to Oslo. The budget covers trains."),
        ("I saw the dentist yesterday.", "I saw a dentist yesterday!"),
    ],
)
def test_memories_that_differ_in_a_value_or_a_negation_stay_apart(open_store, say, first, second):
    for text in (first, second):
        say(text, claims=[])
    control = {say("Otters hold hands."), say("Otters really hold hands!")}
    [merge] = Lifecycle(open_store(related_above=0.1)).consolidate().merges
    assert {source.id for source in merge.sources} == control


@pytest.mark.parametrize(
    "difference",
    [
        {"speaker": "ben"},
        {"metadata": {"tlp": "red"}},
        {"key": "otters"},
        {"valid_to": "2030-01-01"},
        {"tags": ["catalogue"]},
        {"kind": "document"},
    ],
)
def test_what_a_merge_could_not_keep_is_left_out(life, say, difference):
    say("Otters hold hands, btw.", **difference)
    control = {say("Otters hold hands."), say("Otters really hold hands!")}
    assert [{source.id for source in merge.sources} for merge in life.consolidate().merges] == [control]


def test_nothing_merges_across_scopes(open_store):
    team = open_store(handle={"scope": "team", "subtree": True})
    team.scoped("ana").remember_many(["Otters hold hands.", "Otters really hold hands!"])
    team.scoped("ben").remember("Otters hold hands.")
    life = Lifecycle(team)
    assert merged(life).scope == "team/ana"
    assert texts(team) == ["Otters hold hands."] * 2
    with pytest.raises(troth.InvalidInput, match="one scope"):
        life.link(*(memory.id for memory in team.list()))


def test_a_sentence_that_leans_on_another_stays_with_it(life, say):
    say("The clinic opens early. Ana called. She is ill.")
    say("The clinic opens early. Bea missed rehearsal. She is ill.")
    assert merged(life).text.count("She is ill.") == 2


def test_the_past_is_answered_by_the_sources(mem, life, say):
    say("Dana plays cello.", said_at="2020-01-01")
    say("Dana plays cello. Lessons cost 40 euros.", said_at="2022-01-01")
    merged(life)
    assert texts(mem, as_of="2019-01-01") == []
    assert texts(mem, as_of="2021-01-01") == ["Dana plays cello."]
    assert texts(mem, as_of="2023-01-01") == ["Dana plays cello. Lessons cost 40 euros."]


def test_a_merged_claim_can_still_be_superseded(mem, life, say):
    say("Dana lives in Boston.")
    say("The inhaler sits in the blue bag. Dana lives in Boston.")
    merge = merged(life)
    assert mem.remember("Dana moved to Denver.").outdated == (merge.id,)
    [claim] = mem.get(merge.id).outdated
    assert "Boston" in merge.text[slice(*claim.span)]
    assert "inhaler" not in merge.text[slice(*claim.span)]


def test_a_late_report_of_a_change_between_two_tellings_does_not_end_their_fold(mem, life, say):
    say("Dana lives in Boston.", said_at="2018-01-01")
    say("Dana lives in Boston!", said_at="2022-01-01")
    merged(life)
    say("Dana lives in Denver.", said_at="2020-01-01")
    assert (texts(mem, as_of="2021-01-01"), texts(mem)) == (
        ["Dana lives in Denver."],
        ["Dana lives in Boston."],
    )
    say("Dana moved to Lisbon.")
    assert texts(mem) == ["Dana moved to Lisbon."]


def test_a_person_can_edit_a_proposal_and_edit_it_back(mem, life, say):
    rows, cello = Claim("Dana", "sport", "rowing"), Claim("Dana", "instrument", "cello")
    say("Dana took up rowing.", claims=[rows])
    say("Dana took up rowing. Dana has a cello too.", claims=[rows, cello])
    [original] = life.consolidate().merges
    edited = life.edit(original.review, "A keen athlete. Dana took up rowing.")
    assert [review.id for review in mem.reviews()] == [edited.review]
    [kept] = [claim for claim in edited.memory.claims if claim.rule is None]
    assert edited.memory.text[slice(*kept.span)] == "Dana took up rowing."
    again = life.edit(edited.review, original.memory.text)
    assert [review.id for review in mem.reviews()] == [again.review]
    life.apply(again.review)
    assert texts(mem) == [original.memory.text]


def test_a_merge_that_was_turned_down_or_undone_is_not_proposed_again(mem, life, say):
    for text in (
        "Otters hold hands.",
        "Otters really hold hands!",
        "Crows use tools.",
        "Crows really use tools!",
    ):
        say(text)
    first, second = life.consolidate().merges
    mem.decide(first.review, "reject")
    life.undo(life.apply(second.review).memory.id)
    assert (life.consolidate().merges, mem.count(), mem.tombstones()) == ((), 4, [])


def test_undo_keeps_a_change_that_came_after_the_merge(mem, life, say):
    say("Dana lives in Boston.")
    say("The inhaler sits in the blue bag. Dana lives in Boston.")
    merge = merged(life)
    say("Dana moved to Denver.")
    home, note = life.undo(merge.id)
    assert (home.status, note.status, len(note.outdated)) == ("superseded", "current", 1)


@pytest.mark.parametrize("verb", ["reject", "correct"])
def test_a_merge_is_undone_when_a_source_turns_out_to_be_wrong(mem, life, say, verb):
    say("Crows use tools.")
    wrong = say("Crows use tools. Ravens cannot count.")
    merged(life)
    say("Crows use tools. Jays bury acorns.")
    assert "cannot" in merged(life).text
    if verb == "reject":
        mem.reject(wrong)
    else:
        mem.correct(wrong, "Ravens can count.")
    fixed = ["Ravens can count."] * (verb == "correct")
    assert texts(mem) == ["Crows use tools.", "Crows use tools. Jays bury acorns.", *fixed]


def test_related_memories_are_linked_on_request(open_store):
    mem = open_store(embedder="onnx")
    life = Lifecycle(mem)
    notes = [
        "Ana's cat is scared of the vacuum.",
        "Ana's kitten hides from the vacuum cleaner.",
        "Tax is due.",
    ]
    cat, kitten, _ = (receipt.memory.id for receipt in mem.remember_many(notes))
    [link] = life.consolidate().links
    assert ((link.first.id, link.second.id), life.related(cat)) == ((cat, kitten), [])
    assert Lifecycle(open_store(embedder="onnx", related_above=0.99)).consolidate().links == ()
    life.link(cat, kitten)
    assert life.consolidate().links == ()
    kitten = mem.correct(kitten, "Ana's kitten hides from the mop.").memory.id
    assert [memory.id for memory in life.related(cat)] == [kitten]
    life.link(kitten, cat, linked=False)
    assert life.related(cat) == []


def test_the_forest_finds_close_pairs_among_thousands():
    random = np.random.default_rng(0)
    points = random.normal(size=(2000, 64))
    matrix = np.vstack([points, points + 0.3 * random.normal(size=points.shape)]).astype(np.float32)
    found = similar_pairs(matrix / np.linalg.norm(matrix, axis=1, keepdims=True), 0.8)
    assert all(second - first == 2000 for first, second in found)
    assert len(found) > 0.98 * 2000
