import pytest

SAID = "2031-06-18T15:00:00Z"  # a Wednesday


def claims(mem, text, **more):
    return mem.remember(text, said_at=SAID, **more).memory.claims


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dana lives in Boston.", "Dana|home|Boston|single"),
        ("i just moved to denver", "user|home|denver|single"),
        ("Works at Acme.", "user|employer|Acme|single"),
        ("My sister lives in Perth.", "user's sister|home|Perth|single"),
        ("My friend Ada lives in Perth.", "Ada|home|Perth|single"),
        ("staging db: pg-2", "staging|database|pg-2|single"),
        ("Dana's work phone is 555-0100.", "Dana|work phone|555-0100|single"),
        ("The capital of Peru is Lima.", "Peru|capital|Lima|single"),
        ("Farida is our CFO.", "we|cfo|Farida|single"),
        ("I'm 34 years old.", "user|age|34|single"),
        ("The price is €12 in Germany.", "price|price in germany|€12|single"),
        ("Ana was born in the city of Graz.", "Ana|birthplace|Graz|single"),
        ("I live in a small town.", "user|home|a small town|multiple"),
        ("I'm allergic to nuts.", "user|allergic to|nuts|multiple"),
        ("I love tea and jam.", "user|likes|tea|multiple; user|likes|jam|multiple"),
        ("I hate olives.", "user|likes|not olives|multiple"),
        ("I stopped using Vim.", "user|uses|not Vim|multiple"),
        ("I switched from Vim to Zed.", "user|uses|Zed|multiple; user|uses|not Vim|multiple"),
        ("Dana lives in Rome. She works at Acme.", "Dana|home|Rome|single; Dana|employer|Acme|single"),
        ("Vole is also known as TA-9.", "Vole|alias|TA-9|multiple"),
    ],
)
def test_claims(mem, text, expected):
    found = (f"{c.subject}|{c.attribute}|{'not ' * c.negated}{c.value}|{c.kind}" for c in claims(mem, text))
    assert "; ".join(found) == expected


@pytest.mark.parametrize(
    ("words", "day"),
    [
        ("yesterday", "2031-06-17"),
        ("last March", "2031-03-01"),
        ("last week", "2031-06-09"),
        ("on Monday", "2031-06-16"),
        ("in October", "2030-10-01"),
        ("three weeks ago", "2031-05-28"),
        ("on 5 May 2029", "2029-05-05"),
        ("in 2019", "2019-01-01"),
    ],
)
def test_dates_resolve_against_the_time_of_speaking(mem, words, day):
    for text in (f"Dana moved to Denver {words}.", f"{words[0].upper()}{words[1:]} Ben moved to Denver."):
        (claim,) = claims(mem, text)
        assert (claim.value, claim.valid_from.date().isoformat()) == ("Denver", day)


def test_an_impossible_date_is_no_date(mem):
    (claim,) = claims(mem, "Dana moved to Denver on 31 February.")
    assert claim.valid_from is None


def test_an_event_is_a_node_with_legs(mem):
    mem.remember("Dana visited Ghent with Theo.")
    edges = {(edge.attribute, edge.target.name) for edge in mem.neighbors("Theo")}
    assert edges == {("visited", "visited Ghent"), ("what", "Ghent"), ("with", "Theo")}


def test_quoted_lines_and_code_are_not_the_writers_words(mem):
    text = "> Ana lives in Rome.\n```\nBen lives in Oslo.\n```\nCy lives in Lima."
    assert [claim.subject for claim in claims(mem, text)] == ["Cy"]


@pytest.mark.parametrize("filler", ["a", "and ", "my ", "1.", "`", "A's ", "Ana likes tea. ", "\n", "é-"])
def test_a_long_text_is_stored_whole(mem, filler):
    text = "Dana lives in Boston.\n" + filler * (50_000 // len(filler)) + "end"
    memory = mem.remember(text).memory
    assert memory.text == text
    assert memory.claims[0].value == "Boston"
    assert len(memory.claims) <= 200
