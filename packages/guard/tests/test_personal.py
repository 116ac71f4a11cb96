import socket

import pytest

import troth

CARD = "4111" + " 1111" * 3
EXAMPLES = [
    ("email", "ana.b+x@example.co.uk"),
    ("phone", "+44 20 7946 0958"),
    ("phone", "(212) 555-0142"),
    ("card", CARD),
    ("card", CARD.replace(" ", "")),
    ("iban", "GB82 WEST 1234 5698 7654 32"),
    ("ssn", "078-05-1120"),
    ("ip", "93.184.216.34"),
    ("ip", "2606:2800:220:1::1946"),
]


@pytest.mark.parametrize(("kind", "value"), EXAMPLES)
def test_each_kind_is_allowed_redacted_or_refused(open_store, kind, value):
    text = f"Hers is {value}."
    assert open_store(personal={kind: "refuse"}).remember(text).outcome == "refused"
    assert open_store(personal="redact").remember(text).memory.text == f"Hers is [REDACTED:{kind}]."
    assert open_store().remember(text).memory.text == text


def test_numbers_that_fail_their_check_are_kept(open_store):
    text = f"Order {CARD[:-1]}2, GB83 WEST 1234 5698 7654 32, 000-12-3456, 10.0.0.1, 2024-06-01 at 12:30:45."
    assert open_store(personal="redact").remember(f"{text} {CARD}").memory.text == f"{text} [REDACTED:card]"


def test_kinds_have_policies_of_their_own(open_store):
    mem = open_store(personal={"email": "redact", "phone": "allow"})
    assert mem.remember("ana@example.com, 212-555-0142").memory.text == "[REDACTED:email], 212-555-0142"
    with pytest.raises(troth.ConfigError, match=r"no kind 'mail'.*email"):
        open_store(personal={"mail": "redact"})


def test_presidio_finds_names_and_never_uses_the_network(open_store, tmp_path, monkeypatch):
    import spacy

    pipeline = spacy.blank("en")
    pipeline.add_pipe("entity_ruler").add_patterns([{"label": "PERSON", "pattern": "Ana Silva"}])
    pipeline.to_disk(tmp_path / "model")
    lookups = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *host, **_: lookups.append(host) or [])
    mem = open_store(presidio=str(tmp_path / "model"), personal="redact")
    assert (
        mem.remember("Ana Silva is ana@example.com.").memory.text == "[REDACTED:person] is [REDACTED:email]."
    )
    with pytest.raises(troth.ConfigError, match="does not download"):
        open_store(presidio="xx_no_such_model")
    assert lookups == []
