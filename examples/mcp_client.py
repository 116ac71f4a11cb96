"""An MCP client teaches Troth's server a fact, changes it, and asks. It needs no key and no network.

Run it with `python examples/mcp_client.py`, after `pip install ".[mcp]"`.
"""

import asyncio
import json
import sys
import tempfile
from pathlib import Path

from mcp import ClientSession, StdioServerParameters, stdio_client


async def main(store: str) -> None:
    # Keyword recall alone. Without this file the server downloads an embedding model once.
    Path(store, "troth.toml").write_text('[embedder]\nuse = "none"\n')
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "troth_mcp_server", "--store", store, "--scope", "dana"]
    )
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()

        async def call(tool: str, **arguments: str) -> dict:
            return json.loads((await session.call_tool(tool, arguments)).content[0].text)

        await call("remember", text="Dana lives in Boston.", valid_from="2021-03-01")
        reply = await call("remember", text="Dana moved to Denver.", valid_from="2024-06-01")
        print("Replaced:", reply["replaced"][0]["text"])
        past = await call("recall", query="Where does Dana live?", as_of="2022-01-01")
        print("In 2022:", past["memories"][0]["text"])
        now = await call("recall", query="Where does Dana live?")
        print("Now:", *(memory["text"] for memory in now["memories"]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(folder))
