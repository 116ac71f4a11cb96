"""`troth token`, and `troth serve` as a real process."""

import json
import socket
import subprocess
import sys

import httpx
import pytest
from click.testing import CliRunner

from troth_cli import main


@pytest.fixture
def run(tmp_path, monkeypatch):
    (store := tmp_path / "store").mkdir()
    (store / "troth.toml").write_text('defaults = []\n[embedder]\nuse = "none"\n')
    monkeypatch.setenv("TROTH_STORE", str(store))
    return lambda line: CliRunner().invoke(main, line)


def test_tokens_are_made_listed_and_revoked(run):
    secret = run(
        "token create --scope acme --role reader --subtree --days 2 --restrict tlp=green"
    ).stdout.strip()
    made = json.loads(run("token create --name scribe --operator --json").stdout)
    first, second = json.loads(run("token list --json").stdout)
    assert secret.startswith(f"troth_{first['id']}_")
    assert (first["scope"], first["role"], first["subtree"]) == ("acme", "reader", True)
    assert (first["restrictions"], bool(first["expires_at"])) == ({"tlp": "green"}, True)
    assert second | {"secret": made["secret"]} == made
    assert (made["name"], made["role"], made["operator"], made["expires_at"]) == (
        "scribe",
        "agent",
        True,
        None,
    )
    assert run(f"token revoke {made['id']}").exit_code == 0
    listed = run("token list").stdout
    assert "subtree, tlp=green" in listed
    assert "scribe" not in listed
    assert "There is no token" in run(f"token revoke {made['id']}").output


def test_a_port_in_use_is_one_line_and_leaves_no_token(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run(f"serve --port {taken.getsockname()[1]}")
    assert (result.exit_code, result.output.count("\n")) == (1, 1)
    assert "--port" in result.output
    assert run("token list").stdout == "No tokens.\n"


@pytest.mark.parametrize("workers", [1, 2])
def test_serve_prints_a_link_that_works_until_it_stops(run, workers):
    flags = f"--port 0 --workers {workers} --scope acme --max-body 50 --allow-host memory.example"
    with subprocess.Popen(
        [sys.executable, "-m", "troth_cli", "serve", *flags.split()], stdout=subprocess.PIPE
    ) as server:
        try:
            url, _, secret = (
                [server.stdout.readline() for _ in range(3)][-1].decode().strip().partition("#token=")
            )
            assert url.startswith("http://127.0.0.1:")
            headers = {"Authorization": f"Bearer {secret}", "Host": "memory.example", "Connection": "close"}
            with httpx.Client(base_url=url, headers=headers, timeout=120, trust_env=False) as client:
                assert {client.get("v1/token").json()["scope"] for _ in range(10)} == {"acme"}
                assert client.post("v1/memories", json={"text": "a" * 50}).status_code == 413
                assert 'total{operation="token",status="200"} 10.0' in client.get("v1/metrics").text
        finally:
            server.terminate()
    assert server.returncode == 0
    assert run("token list").stdout == "No tokens.\n"
