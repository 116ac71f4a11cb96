"""Host, Origin, size and rate."""

import pytest
from fastapi import FastAPI
from starlette.testclient import TestClient

from troth_web import _gate, create_app


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8765", 200),
        ("[::1]:8765", 200),
        ("Memory.Example:8443", 200),
        ("rebound.example", 400),
        ("localhost.rebound.example", 400),
        ("[", 400),
        ("", 400),
    ],
)
def test_only_known_host_names_are_answered(start, host, status):
    client = start(hosts=["memory.example"]).sign_in()
    statuses = [
        client.get(path, headers={"Host": host}).status_code for path in ("/v1/health", "/", "/healthz")
    ]
    assert statuses == [status, status, 200]


def test_another_origin_is_refused_even_with_a_token(site):
    client = site.sign_in()
    for origin in ("http://other.example", "http://localhost:3000", "null", "http://localhost"):
        reply = client.post("/v1/memories", json={"text": f"From {origin}"}, headers={"Origin": origin})
        assert "access-control-allow-origin" not in reply.headers
    assert [memory.text for memory in site.memory.list()] == ["From http://localhost"]


def test_bodies_are_limited_whether_or_not_they_declare_a_length(start):
    site = start(max_body=100, max_upload=1000)
    client, body = site.sign_in(), b'{"text": "%s"}' % (b"word " * 30)
    for content in (body, iter([body])):
        reply = client.post("/v1/memories", content=content, headers={"Content-Type": "application/json"})
        assert (reply.status_code, reply.json()["error"]) == (413, "too_large")
        assert "--max-body" in reply.text
    assert site.upload({"a.txt": b"word " * 30})["report"]["stored"] == 1
    assert "--max-upload" in client.post("/v1/ingest", files={"files": ("b.txt", b"word " * 300)}).text
    assert site.memory.count() == 1


def test_each_token_has_its_own_rate(start):
    site = start(rate=3)
    eager, calm = site.bearer(), site.bearer()
    replies = [site.client.get("/v1/health", headers=headers) for headers in [eager] * 4 + [calm]]
    assert [reply.status_code for reply in replies] == [200, 200, 200, 429, 200]
    assert 0 < int(replies[3].headers["Retry-After"]) <= 60


def test_the_rate_starts_again_each_minute():
    now = [0.0]
    limit = _gate.RateLimit(1, lambda: now[0])
    limit.spend("a")
    with pytest.raises(Exception, match="Wait 60 s"):
        limit.spend("a")
    now[0] = 60.0
    limit.spend("a")


def test_guessing_is_slowed_without_locking_a_real_token_out(start, monkeypatch):
    monkeypatch.setattr(_gate, "_FAILURES_A_MINUTE", 2)
    site = start()
    assert [site.client.get("/v1/health").status_code for _ in range(3)] == [401, 401, 429]
    assert site.sign_in().get("/v1/health").status_code == 200


def test_every_reply_carries_the_policy_and_no_data_is_cached(site):
    replies = [site.client.get(path) for path in ("/", "/console/main.js", "/nothing", "/v1/count")]
    for reply in (*replies, data := site.sign_in().get("/v1/count")):
        assert "default-src 'none'" in reply.headers["Content-Security-Policy"]
        assert "unsafe" not in reply.headers["Content-Security-Policy"]
    assert data.headers["Cache-Control"] == "no-store"


def test_the_gate_holds_when_the_app_is_mounted_in_another(site):
    outer = FastAPI()
    outer.mount("/memory", create_app(site.memory))
    client = TestClient(outer, "http://localhost")
    assert client.get("/memory/v1/count").status_code == 401
    assert client.get("/memory/v1/count", headers=site.bearer()).json() == {"count": 0}
    assert client.get("/memory/console/main.js").is_success
