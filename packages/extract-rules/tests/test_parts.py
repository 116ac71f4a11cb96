import pytest

import troth

NOTE, DENVER = (
    "Dana lives in Boston and her inhaler is in the blue bag.",
    "Dana moved to Denver. She likes jam.",
)


@pytest.fixture
def mem(tmp_path):
    with troth.open(tmp_path, config={"embedder": {"use": "none"}}) as mem:
        mem.remember(NOTE, valid_from="2020-01-01")
        mem.remember(DENVER, valid_from="2022-01-01")
        yield mem


def found(mem, question, **options):
    return [hit.memory.text for hit in mem.recall(question, **options)]


def test_a_question_about_an_outdated_part_gets_its_replacement_first(mem):
    assert found(mem, "Where does Dana live?") == [DENVER, NOTE]
    assert found(mem, "Boston", k=1) == [DENVER]
    lisbon = mem.remember("Dana moved to Lisbon.").memory
    assert found(mem, "Where does Dana live?", k=1) == [lisbon.text]
    assert found(mem, "Where does Dana live?", k=1, as_of="2023-01-01") == [DENVER]
    assert found(mem, "Where does Dana live?", as_of="2021-01-01") == [NOTE]


def test_a_question_about_the_rest_gets_the_memory_itself(mem):
    assert found(mem, "Where is Dana's inhaler?", k=1) == [NOTE]


@pytest.mark.parametrize("verb", ["reject", "forget"])
def test_a_replacement_that_is_gone_is_not_served(mem, verb):
    best = mem.recall("Where does Dana live?")[0].memory
    getattr(mem, verb)(best.id)
    assert (best.text, found(mem, "Where does Dana live?")) == (DENVER, [NOTE])
