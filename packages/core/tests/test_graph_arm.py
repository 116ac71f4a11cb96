"""The graph arm of recall, and the order of hits that speak of the same thing."""

import pytest

import troth


@pytest.fixture
def mem(tmp_path):
    with troth.open(tmp_path, config={"defaults": []}) as memory:
        yield memory


def link(mem, subject, value, attribute="knows"):
    claim = troth.Claim(subject, attribute, value)
    return mem.remember(f"{subject} {attribute} {value}", claims=[claim]).memory


def paths(mem, question):
    return {hit.memory.text: hit.why["path"] for hit in mem.recall(question, k=100) if "path" in hit.why}


def test_the_walk_takes_several_hops_and_shows_them(mem):
    for subject, value in ["AB", "BC", "CD"]:
        link(mem, f"{subject}x", f"{value}x")
    assert paths(mem, "Ax")["Cx knows Dx"] == ["Ax -knows-> Bx", "Bx -knows-> Cx", "Cx -knows-> Dx"]


def test_the_walk_does_not_cross_what_is_hidden(mem):
    _, middle, _ = (link(mem, f"{subject}x", f"{value}x") for subject, value in ["AB", "BC", "CD"])
    mem.reject(middle.id)
    assert list(paths(mem, "Ax")) == ["Ax knows Bx"]


def test_the_walk_stops_at_a_hub(mem):
    link(mem, "Ana", "Hub")
    link(mem, "Hub", "Zed")
    assert "Hub knows Zed" in paths(mem, "Ana")
    for number in range(45):
        link(mem, f"Fan{number}", "Hub")
    assert list(paths(mem, "Ana")) == ["Ana knows Hub"]


def test_the_longest_name_is_the_one_meant(mem):
    link(mem, "York", "Ouse")
    link(mem, "New York", "Hudson")
    assert list(paths(mem, "What is in New York?")) == ["New York knows Hudson"]


@pytest.mark.parametrize("k", [1, 10])
def test_the_later_word_comes_first_unless_the_question_looks_back(mem, k):
    old = mem.remember("I have 17 postcards in my album.", said_at="2024-01-01").memory
    new = mem.remember("That makes 25 postcards in my old album.", said_at="2024-06-01").memory
    (best, *_) = mem.recall("How many postcards are in my album?", k=k)
    assert (best.memory.id, best.why["newer than"]) == (new.id, old.id)
    assert mem.recall("How many postcards were in my album at first?", k=k)[0].memory.id == old.id
