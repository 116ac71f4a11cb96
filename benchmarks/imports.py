"""Whether other tools' stores come in whole, and whether reading takes time in proportion to size.

Usage: python benchmarks/imports.py DATA_FOLDER [--show]
"""

import argparse
import json
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import Any

import troth

NO_VECTORS = {"embedder": {"use": "none"}}


def lines(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


def expected(folder: Path) -> dict[str, list[str]]:
    """Each sample's texts, found without the readers."""
    graph = lines(folder / "mcp-memory/memory.jsonl")
    chats = json.loads((folder / "chatgpt/conversations.json").read_bytes())
    messages = [node["message"] for chat in chats for node in chat["mapping"].values() if node["message"]]
    uri = f"{(folder / 'zettelforge/zettelforge.db').resolve().as_uri()}?mode=ro"
    with closing(sqlite3.connect(uri, uri=True)) as database:
        notes = [text for (text,) in database.execute("SELECT content_raw FROM notes")]
    return {
        "chatgpt": [
            part.split("\ue200")[0].split("【")[0].replace("\ue203", "").replace("\ue204", "").strip()
            for message in messages
            if message["author"]["role"] in ("user", "assistant") and message["recipient"] == "all"
            for part in message["content"].get("parts", ())
        ],
        "cortexgraph": [
            row["content"] for row in lines(folder / "cortexgraph/memories.jsonl") if "content" in row
        ],
        "mcp-memory": [
            *(text for row in graph for text in row.get("observations", ())),
            *(
                f"{row['from']} {row['relationType'].replace('_', ' ')} {row['to']}"
                for row in graph
                if "to" in row
            ),
        ],
        "mem0": [row["memory"] for row in json.loads((folder / "mem0/get_all.json").read_bytes())["results"]],
        "zettelforge": notes,
    }


def samples(folder: Path, work: Path, show: bool) -> None:
    for name, texts in expected(folder).items():
        with (
            troth.open(work / name, config=NO_VECTORS, subtree=True) as memory,
            troth.open(work / f"{name}-copy", config=NO_VECTORS, subtree=True) as copy,
        ):
            report, events = memory.ingest(folder / name), memory.audit()
            memory.ingest(folder / name, sync=True)
            memory.export(work / "export.jsonl")
            copy.ingest(work / "export.jsonl")
            stored = list(memory.list(history=True))
            everything = "\n".join(each.text for each in stored).casefold()
            found = sum(text.casefold() in everything for text in texts)
            print(
                f"{name}: {found} of {len(texts)} texts, {report.stored} stored, {memory.count()} current, "
                f"{report.held} held, {len(report.unreadable)} unreadable; "
                f"a second import adds {len(memory.audit()) - len(events)} events; "
                f"the export reads back equal: {list(copy.list(history=True)) == stored}"
            )
            for each in stored if show else ():
                if each.status != "current":
                    print(f"    {each.status} ({each.ended_by_rule}): {each.text[:80]!r}")


def growth(work: Path) -> None:
    shapes = {
        "txt": ("", "Fact {}.\n\n", ""),
        "md": ("# Facts\n", "- Fact {}.\n", ""),
        "html": ("<h1>Facts</h1>", "<p>Fact {}.", ""),
        "csv": ("text,date\n", "Fact {}.,2024-01-01\n", ""),
        "jsonl": ("", '{{"text": "Fact {}."}}\n', ""),
        "json": ("[", '{{"text": "Fact {}."}},', '"End."]'),
    }
    for suffix, (start, record, end) in shapes.items():
        times = []
        for count in (500, 5000):
            path = work / f"{count}.{suffix}"
            path.write_text(start + "".join(map(record.format, range(count))) + end)
            with troth.open(
                work / f"store-{path.name}", config=NO_VECTORS | {"defaults": ["formats"]}
            ) as memory:
                began = time.process_time()
                memory.ingest(path)
                times.append(time.process_time() - began)
        print(f"{suffix}: ten times the records take {times[1] / times[0]:.1f} times the CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--show", action="store_true", help="print each memory that came in as history")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        samples(arguments.data / "imports", Path(work), arguments.show)
        growth(Path(work))


if __name__ == "__main__":
    main()
