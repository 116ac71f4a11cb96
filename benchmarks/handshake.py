"""How long an MCP client waits for `troth-mcp`, against an empty server on the same SDK.

Each run starts a process and times it up to the reply to `tools/list`. The two servers take turns, and
the store has the default plugins and 1,000 memories. The target is a ratio of at most 1.5.

    python benchmarks/handshake.py [--runs 15]
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version

import troth

TARGET = 1.5
EMPTY = (
    "from mcp.server.fastmcp import FastMCP; FastMCP('empty', log_level='ERROR').run()"
    if version("mcp").startswith("1.")
    else "from mcp.server.mcpserver import MCPServer; MCPServer('empty', log_level='ERROR').run()"
)
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
MESSAGES = (
    {"id": 1, "method": "initialize", "params": HELLO},
    {"method": "notifications/initialized"},
    {"id": 2, "method": "tools/list"},
)


def handshake(command: list[str]) -> float:
    started = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        for message in MESSAGES:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            if "id" in message and "result" not in (reply := json.loads(server.stdout.readline())):
                raise SystemExit(f"{command} answered {reply}")
        return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=15)
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as store:
        with troth.open(store, config={"defaults": []}) as mem:
            mem.remember_many(f"Ticket {i} was closed." for i in range(1000))
        servers = [sys.executable, "-c", EMPTY], [sys.executable, "-m", "troth_mcp_server", "--store", store]
        _, *pairs = ([handshake(server) for server in servers] for _ in range(runs + 1))
    empty, ours = map(statistics.median, zip(*pairs, strict=True))
    ratio = statistics.median(b / a for a, b in pairs)
    print(f"mcp {version('mcp')}, {runs} runs: empty {empty:.2f} s, troth {ours:.2f} s, ratio {ratio:.2f}")
    sys.exit(ratio > TARGET)


if __name__ == "__main__":
    main()
