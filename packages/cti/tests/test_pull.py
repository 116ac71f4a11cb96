"""Against a server of the test's own, on the loopback address."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from click.testing import CliRunner

import troth
from troth_cli import main
from troth_cti import _pull, pull


@pytest.fixture
def server(monkeypatch):
    """Gives each of its `answers` in turn, and keeps its `requests` and the client's `waits`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            parts = urlsplit(self.path)
            server.requests.append((parts.path, dict(parse_qsl(parts.query)), self.headers))
            status, body, headers = server.answers.pop(0)
            data = (body if isinstance(body, str) else json.dumps(body)).encode()
            self.send_response(status)
            for name, value in ({"Content-Length": len(data)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *arguments):
            pass

    monkeypatch.setenv("no_proxy", "*")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answers, server.requests, server.waits = [], [], []
        server.url = f"http://127.0.0.1:{server.server_port}/root/collections/1"
        monkeypatch.setattr(_pull, "sleep", server.waits.append)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_collection_is_paged_retried_and_later_asked_only_for_what_is_new(mem, server, stix, related):
    actor, tool = stix.named("intrusion-set", "Umbra"), stix.named("tool", "Prybar")
    server.answers = [
        (200, {"more": True, "next": "a&b", "objects": [stix.link(actor, "uses", tool)]}, {}),
        (429, "", {"Retry-After": "7"}),
        (200, '{"more": tr', {"Content-Length": "99"}),
        (200, {"more": True, "objects": [actor]}, {"X-TAXII-Date-Added-Last": "day-2"}),
        (200, {"objects": [tool]}, {"X-TAXII-Date-Added-Last": "day-3"}),
        (200, {}, {}),
        (200, {"objects": [tool]}, {}),
    ]
    assert pull(mem, "taxii", server.url, token="sesame").stored == 3
    assert (related(mem, "Umbra"), server.waits) == ({"Prybar"}, [7, 1])
    assert pull(mem, "taxii", server.url) == troth.IngestReport()
    assert pull(mem, "taxii", f"{server.url}/objects/", full=True).duplicate == 1
    paths, queries, headers = zip(*server.requests, strict=True)
    assert set(paths) == {"/root/collections/1/objects/"}
    assert queries == ({}, *[{"next": "a&b"}] * 3, {"added_after": "day-2"}, {"added_after": "day-3"}, {})
    assert (headers[0]["Accept"], headers[0]["Authorization"]) == (
        "application/taxii+json;version=2.1",
        "Bearer sesame",
    )


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ([(503, "", {})] * 3, "HTTP 503"),
        ([(401, "", {})], "HTTP 401"),
        ([(200, "<html>", {})], "did not answer in TAXII"),
        ([(200, {"more": True, "next": "2"}, {})], "no new page"),
    ],
)
def test_a_pull_that_fails_stores_nothing(mem, server, stix, answers, cause):
    server.answers = [
        (200, {"more": True, "next": "2", "objects": [stix.named("tool", "Prybar")]}, {}),
        *answers,
    ]
    with pytest.raises(troth.TrothError, match=cause) as error:
        pull(mem, "taxii", server.url.replace("//", "//ana:sesame@"), retries=2)
    assert (mem.count(), server.answers, "sesame" in str(error.value)) == (0, [], False)


def test_the_command_pulls_attack_and_kev_from_a_mirror(server, stix, kev, tmp_path, monkeypatch):
    (tmp_path / "troth.toml").write_text('plugins = ["cti"]\n[embedder]\nuse = "none"\n')
    monkeypatch.setenv("TROTH_CTI_PASSWORD", "sesame")
    server.answers = [
        (200, stix.bundle(stix.attack("attack-pattern", "T1566", "Phishing")), {}),
        (
            200,
            kev("2025-01-24", ("CVE-2020-0001", "2025-01-24", "Known"), ("bad", "2025-01-24", "Known")),
            {},
        ),
    ]
    attack, catalogue = (
        CliRunner().invoke(main, ["cti", "pull", feed, server.url, "--user", "ana", "--store", str(tmp_path)])
        for feed in ("attack", "kev")
    )
    assert [(each.exit_code, each.output[:8]) for each in (attack, catalogue)] == [
        (0, "1 stored"),
        (1, "1 stored"),
    ]
    assert f"{server.url}/kev.json:1: 'bad' is not a CVE id" in catalogue.output
    assert server.requests[0][2]["Authorization"] == "Basic YW5hOnNlc2FtZQ=="


@pytest.mark.parametrize(("feed", "url"), [("taxii", None), ("kev", "kev.json"), ("other", None)])
def test_a_bad_feed_or_url_is_refused(mem, feed, url):
    with pytest.raises(troth.InvalidInput):
        pull(mem, feed, url)
