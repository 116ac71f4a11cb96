"""32 clients in 8 scopes against `troth serve` on loopback: is any write lost, or any memory leaked?

Usage: python benchmarks/web.py [--rounds N] [--workers N] [--postgres URL] [--no-embedder] [--out FILE]

Each client alternates a write and a recall. The same work is done through the Python API in turns with
the server, for a ratio that does not depend on the machine. --postgres makes two schemas in that database.
"""

import argparse
import json
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from statistics import quantiles
from typing import Any
from urllib.parse import urlsplit

import troth
from troth.plugin import Host
from troth.workbench import Workbench
from troth_web import Tokens

CLIENTS, TURNS, DEADLINE = 32, 4, 600
SCOPES = [f"{company}/{team}" for company in ("acme", "birch", "cedar", "delta") for team in ("red", "blue")]
THINGS = ("invoice", "backup", "parcel", "report", "survey", "contract", "release")


class Client:
    """What one client wrote, saw and waited for."""

    def __init__(self, number: int) -> None:
        self.number, self.scope = number, SCOPES[number % len(SCOPES)]
        self.written: set[str] = set()
        self.seen: list[str] = []
        self.seconds: dict[str, list[float]] = {"remember": [], "recall": []}

    def remember(self, text: str) -> str:
        raise NotImplementedError

    def recall(self, query: str) -> list[str]:
        raise NotImplementedError

    def work(self, rounds: int, deadline: float) -> None:
        for _ in range(rounds):
            if (started := time.monotonic()) > deadline:
                raise TimeoutError(f"The run took over {DEADLINE} s. Ask for fewer --rounds.")
            thing = THINGS[len(self.written) % len(THINGS)]
            self.written.add(self.remember(f"Desk {self.number} checked {thing} {len(self.written)} today."))
            between = time.monotonic()
            self.seen += self.recall(f"Who checked the {thing}?")
            self.seconds["remember"].append(between - started)
            self.seconds["recall"].append(time.monotonic() - between)


class Direct(Client):
    def __init__(self, number: int, host: Host) -> None:
        super().__init__(number)
        self._memory = host.open(self.scope, actor="owner").as_agent()

    def remember(self, text: str) -> str:
        return self._memory.remember(text).memory.id

    def recall(self, query: str) -> list[str]:
        return [hit.memory.id for hit in self._memory.recall(query)]


class Remote(Client):
    def __init__(self, number: int, tokens: Tokens, port: int) -> None:
        super().__init__(number)
        secret = tokens.create(self.scope, "agent")[1]
        self._headers = {"Authorization": f"Bearer {secret}", "Content-Type": "application/json"}
        self._connection = HTTPConnection("127.0.0.1", port, timeout=120)

    def remember(self, text: str) -> str:
        return self._call("POST", "/v1/memories", {"text": text})["memory"]["id"]

    def recall(self, query: str) -> list[str]:
        return [hit["memory"]["id"] for hit in self._call("POST", "/v1/recall", {"query": query})]

    def work(self, rounds: int, deadline: float) -> None:
        with closing(self._connection):  # the server would drop it while the other side has its turn
            super().work(rounds, deadline)

    def listed(self) -> Iterator[str]:
        page = {"next": ""}
        while (after := page["next"]) is not None:
            page = self._call("GET", f"/v1/memories?limit=1000{after and f'&after={after}'}", None)
            yield from (memory["id"] for memory in page["items"])

    def _call(self, method: str, path: str, body: object) -> Any:
        self._connection.request(method, path, body and json.dumps(body).encode(), self._headers)
        reply = self._connection.getresponse()
        if reply.status != 200:
            raise RuntimeError(f"{path} answered {reply.status}: {reply.read()!r}")
        return json.load(reply)


def new_store(folder: Path, options: argparse.Namespace) -> Path:
    lines = ["[embedder]", 'use = "none"'] if options.no_embedder else []
    if options.postgres:
        lines += ["[ledger]", 'use = "postgres"', f"url = {json.dumps(options.postgres)}"]
        lines.append(f'schema = "benchmark_{secrets.token_hex(4)}"')
    folder.mkdir()
    (folder / "troth.toml").write_text("\n".join(lines))
    return folder


@contextmanager
def serving(store: Path, workers: int) -> Iterator[int]:
    flags = f"--port 0 --no-link --rate 0 --workers {workers} --store".split()
    command = [sys.executable, "-m", "troth_cli", "serve", *flags, store]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield urlsplit(server.stdout.readline().split()[-1]).port
        finally:
            server.terminate()


def turn(clients: list[Client], rounds: int, deadline: float) -> float:
    started = time.monotonic()
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(lambda client: client.work(rounds, deadline), clients))
    return time.monotonic() - started


def race(sides: dict[str, list[Client]], rounds: int) -> dict[str, dict[str, float]]:
    deadline, spent = time.monotonic() + DEADLINE, dict.fromkeys(sides, 0.0)
    for clients in sides.values():
        turn(clients, 2, deadline)  # loads the model
        for client in clients:
            client.seconds = {verb: [] for verb in client.seconds}
    for _ in range(TURNS):
        for name, clients in sides.items():
            spent[name] += turn(clients, max(rounds // TURNS, 1), deadline)
    return {name: speeds(clients, spent[name]) for name, clients in sides.items()}


def speeds(clients: list[Client], spent: float) -> dict[str, float]:
    waits = {verb: [s for client in clients for s in client.seconds[verb]] for verb in clients[0].seconds}
    calls = sum(map(len, waits.values()))
    slowest = {f"{verb}_p95_ms": round(1000 * quantiles(each, n=20)[-1]) for verb, each in waits.items()}
    return {"calls": calls, "calls_a_second": round(calls / spent, 1), **slowest}


def correctness(clients: list[Remote]) -> dict[str, int]:
    own = {
        c.scope: set().union(*(other.written for other in clients if other.scope == c.scope)) for c in clients
    }
    listed = {client.scope: set(client.listed()) for client in clients[: len(SCOPES)]}
    return {
        "writes": sum(map(len, own.values())),
        "lost": sum(len(own[scope] - listed[scope]) for scope in own),
        "hits": sum(len(client.seen) for client in clients),
        "leaked": sum(id not in own[c.scope] for c in clients for id in (*c.seen, *listed[c.scope])),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=16, help="writes for each client")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--postgres", metavar="URL")
    parser.add_argument("--no-embedder", action="store_true")
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        served, own = (new_store(Path(folder, name), options) for name in ("served", "own"))
        with troth.open(served) as admin, troth.open(own) as memory, serving(served, options.workers) as port:
            host = Workbench(memory, "benchmark").host
            remote = [Remote(number, Tokens(admin), port) for number in range(CLIENTS)]
            direct = [Direct(number, host) for number in range(CLIENTS)]
            sides = race({"http": remote, "python": direct}, options.rounds)
            result = {
                "ledger": "postgres" if options.postgres else "sqlite",
                "workers": options.workers,
                "embedder": not options.no_embedder,
                **correctness(remote),
                "audit_ok": admin.check().ok,
                **sides,
                "http_over_python": round(
                    sides["http"]["calls_a_second"] / sides["python"]["calls_a_second"], 2
                ),
            }
    print(text := json.dumps(result, indent=2))
    if options.out:
        options.out.write_text(f"{text}\n")
    sys.exit(bool(result["lost"] or result["leaked"] or not result["audit_ok"]))


if __name__ == "__main__":
    main()
