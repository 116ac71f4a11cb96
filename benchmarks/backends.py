"""LoCoMo recall@10 and the time of a recall on each backend, beside the built-in one in the same run.

Usage: python benchmarks/backends.py DATA_FOLDER [--postgres URL]

The conversations are stored once. Chroma and Kuzu then follow that ledger, and a copy of it is migrated to a
new schema on the PostgreSQL server, which is dropped afterwards. Each question goes to every backend in turn.
"""

import argparse
import secrets
import shutil
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import mean, median

import locomo

import troth
from troth import admin


def drop_schema(url: str, schema: str) -> None:
    import psycopg

    with psycopg.connect(url) as db:
        db.execute(f"DROP SCHEMA IF EXISTS {schema} CASCADE")


def compare(stores: dict[str, troth.Troth], data: Path) -> None:
    recalls, seconds = defaultdict(list), defaultdict(list)
    for sample in locomo.conversations(data):
        for question, _, evidence in locomo.questions(sample):
            for name, memory in stores.items():
                began = time.perf_counter()
                hits = memory.scoped(sample["sample_id"]).recall(question, k=10)
                seconds[name].append(time.perf_counter() - began)
                found = evidence.intersection(hit.memory.metadata["turn"] for hit in hits)
                recalls[name].append(len(found) / len(evidence))
    for name, memory in stores.items():
        ratio = median(seconds[name]) / median(seconds["built-in"])
        answered = ", ".join(f"{kind} {state}" for kind, state in memory.check().indexes.items())
        print(f"{name:15} recall@10 {mean(recalls[name]):.4f}  time {ratio:.1f}x  ({answered})")
    print(f"{len(recalls['built-in'])} questions")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--postgres", metavar="URL")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        local, moved = root / "local", root / "moved"
        with troth.open(local) as memory:
            locomo.load(memory, arguments.data)
        choices = {
            "built-in": (local, {}),
            "chroma, kuzu": (local, {"vectors": {"use": "chroma"}, "graph": {"use": "kuzu"}}),
        }
        if arguments.postgres:
            schema = f"benchmark_{secrets.token_hex(4)}"
            stack.callback(drop_schema, arguments.postgres, schema)
            shutil.copytree(local, moved)
            admin.migrate(moved, {"use": "postgres", "url": arguments.postgres, "schema": schema})
            choices |= {"postgres": (moved, {}), "postgres, hnsw": (moved, {"vectors": {"hnsw": True}})}
        stores = {
            name: stack.enter_context(troth.open(folder, subtree=True, config=config))
            for name, (folder, config) in choices.items()
        }
        compare(stores, arguments.data)


if __name__ == "__main__":
    main()
