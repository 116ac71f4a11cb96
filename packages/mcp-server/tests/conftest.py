import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager
from importlib.metadata import version

import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

if version("mcp").startswith("1."):
    import httpx
else:
    import httpx2 as httpx

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


class Client:
    """The SDK's client, with results as the protocol's JSON, which is the same in both major versions."""

    def __init__(self, session):
        self.session = session

    async def ask(self, method, *arguments):
        result = await getattr(self.session, method)(*arguments)
        return result.model_dump(by_alias=True, mode="json", exclude_none=True)

    async def call(self, name, /, **arguments):
        result = await self.ask("call_tool", name, arguments)
        assert not result["isError"], result
        assert json.loads(result["content"][0]["text"]) == result["structuredContent"]
        return result["structuredContent"]

    async def texts(self, name, /, **arguments):
        return [each["text"] for each in (await self.call(name, **arguments))["memories"]]


class Wire:
    """A server's pipes, for what a client would hide."""

    def __init__(self, process):
        self.process, self.sent = process, 0

    def send(self, method, params=None):
        self.sent += 1
        number = {} if method.startswith("notifications/") else {"id": self.sent}
        print(
            json.dumps({"jsonrpc": "2.0", "method": method, "params": params or {}} | number),
            file=self.process.stdin,
            flush=True,
        )
        return self.sent

    def receive(self):
        message = json.loads(self.process.stdout.readline())
        assert message["jsonrpc"] == "2.0"
        return message

    def ask(self, method, params=None):
        self.send(method, params)
        return self.receive()["result"]

    def call(self, name, /, **arguments):
        return self.ask("tools/call", {"name": name, "arguments": arguments})


class Servers:
    """Starts real server processes on one store."""

    def __init__(self, folder):
        self.folder, self.store = folder, folder / "store"
        self.env = {**os.environ, "PYTHONPATH": str(folder), "TROTH_MCP_TOKEN": ""}
        self.command = [sys.executable, "-m", "troth_mcp_server", "--store", str(self.store)]
        self.store.mkdir()
        (self.store / "troth.toml").write_text("defaults = []\n")

    def install(self, source, settings=""):
        """Enable a plugin that only these servers can see."""
        (self.folder / "stub_plugin.py").write_text(source)
        (info := self.folder / "stub_plugin-1.dist-info").mkdir()
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: stub-plugin\nVersion: 1\n")
        (info / "entry_points.txt").write_text("[troth]\nstub = stub_plugin\n")
        (self.store / "troth.toml").write_text(f'defaults = []\nplugins = ["stub"]\n{settings}')

    @contextmanager
    def process(self, *arguments):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen(
            [*self.command, *arguments], env=self.env, encoding="utf-8", **pipes
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    @contextmanager
    def wire(self, *arguments):
        with self.process(*arguments) as process:
            wire = Wire(process)
            wire.ask("initialize", HELLO)
            wire.send("notifications/initialized")
            yield wire

    @contextmanager
    def url(self, *arguments):
        with self.process("--transport", "http", "--port", "0", *arguments) as process:
            line = process.stderr.readline()
            assert line.startswith("Serving MCP at http://127.0.0.1:"), line + process.stderr.read()
            yield line.split()[-1]

    def web(self, **options):
        return httpx.AsyncClient(trust_env=False, timeout=120, **options)

    def web_for(self, app, **options):
        return self.web(transport=httpx.ASGITransport(app), **options)

    @asynccontextmanager
    async def stdio(self, *arguments):
        command, *rest = *self.command, *arguments
        started = stdio_client(
            StdioServerParameters(command=command, args=rest, env=self.env), sys.__stderr__
        )
        async with self._session(started) as client:
            yield client

    @asynccontextmanager
    async def http(self, *arguments):
        with self.url(*arguments) as url:
            async with self.at(url, self.web()) as client:
                yield client

    @asynccontextmanager
    async def at(self, url, web):
        async with web, self._session(streamable_http_client(url, http_client=web)) as client:
            yield client

    @asynccontextmanager
    async def _session(self, transport):
        async with transport as (read, write, *_), ClientSession(read, write) as session:
            client = Client(session)
            client.hello = await client.ask("initialize")
            yield client


@pytest.fixture
def servers(tmp_path):
    return Servers(tmp_path)


@pytest.fixture
def anyio_backend():
    return "asyncio"
