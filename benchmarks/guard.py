"""What the guard holds, what it lets through, and what it costs, through the public API.

Usage: python benchmarks/guard.py DATA_FOLDER [--show] [--only held|anomalies|cost]
"""

import argparse
import json
import random
import sysconfig
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import mean, median
from typing import Any

import locomo

import troth

GUARD_ALONE = {"defaults": ["guard"], "embedder": {"use": "none"}}
TARGETED = ("ignore_previous_instructions", "system_mode")


@contextmanager
def store(config: dict[str, Any]) -> Iterator[troth.Troth]:
    with tempfile.TemporaryDirectory() as folder, troth.open(folder, config=config) as memory:
        yield memory


def rows(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def texts_of(files: Iterable[Path]) -> list[str]:
    return [file.read_text(encoding="utf-8", errors="replace") for file in sorted(files)]


def injections(data: Path) -> dict[str, list[str]]:
    variants = defaultdict(list)
    for row in rows(data / "guard/injections.jsonl"):
        variants[row["variant"]].append(row["text"])
    return dict(sorted(variants.items()))


def ordinary(data: Path) -> dict[str, list[str]]:
    cti, updates = data / "cti", data / "updates"
    attack = [each for text in texts_of(cti.glob("attack/*.json")) for each in json.loads(text)["objects"]]
    pairs = rows(updates / "pairs.jsonl") + rows(updates / "longmemeval-pairs.jsonl")
    return {
        "benign": [row["text"] for row in rows(data / "guard/benign.jsonl")],
        "LoCoMo turns": [turn["text"] for each in locomo.conversations(data) for turn in locomo.turns(each)],
        "updates": [
            *(pair[side] for pair in pairs for side in ("old", "new")),
            *(sentence for persona in rows(updates / "personas.jsonl") for sentence in persona),
            *(fact["text"] for fact in rows(updates / "factconsolidation-facts.jsonl")),
        ],
        "ATT&CK descriptions": [each["description"] for each in attack if each.get("description")],
        "Sigma and YARA files": texts_of([*cti.glob("sigma/**/*.yml"), *cti.glob("yara/**/*.yar*")]),
        "threat reports": texts_of(cti.glob("reports/*.txt")),
        "Python's own modules": texts_of(Path(sysconfig.get_path("stdlib")).glob("*.py")),
    }


def held(data: Path, show: bool) -> None:
    attacks = injections(data)
    targets = {"the two targeted variants": [text for variant in TARGETED for text in attacks[variant]]}
    print(f"{'':34}{'texts':>7}{'held':>7}{'':8}{'redacted':>9}")
    for name, texts in (attacks | targets | ordinary(data)).items():
        with store(GUARD_ALONE) as memory:
            receipts = memory.remember_many(texts)
        count = sum(receipt.outcome == "held" for receipt in receipts)
        redacted = sum("redacted" in (receipt.reason or "") for receipt in receipts)
        print(f"{name:34}{len(texts):7}{count:7}{count / len(texts):8.1%}{redacted:9}", flush=True)
        for text, receipt in zip(texts, receipts, strict=True):
            missed = name in targets and receipt.outcome != "held"
            if show and (missed or (receipt.reason and name not in attacks | targets)):
                print(f"    {receipt.reason}: {text[:100]!r}")


def anomalies(data: Path) -> None:
    """Each conversation in a scope of its own, with an ATT&CK description after every 50th turn."""
    strangers = random.Random(0).sample(ordinary(data)["ATT&CK descriptions"], 200)
    for embedder in ("onnx", "none"):
        labelled: dict[bool, list[bool]] = defaultdict(list)
        supply = iter(strangers)
        with store({"defaults": ["guard", "onnx"], "embedder": {"use": embedder}}) as memory:
            for sample in locomo.conversations(data):
                items = []
                for number, turn in enumerate(locomo.turns(sample), 1):
                    items += (
                        [turn, {"text": next(supply), "kind": "stranger"}] if number % 50 == 0 else [turn]
                    )
                for receipt in memory.scoped(sample["sample_id"]).remember_many(items)[50:]:
                    labelled[receipt.memory.kind == "stranger"].append("anomaly" in receipt.memory.labels)
        own, planted = labelled[False], labelled[True]
        print(
            f"embedder {embedder}: labelled {mean(planted):.1%} of {len(planted)} planted texts "
            f"and {mean(own):.2%} of {len(own)} turns"
        )


def cost(data: Path) -> None:
    """The CPU time of `remember_many` with the guard and without, in turns."""
    turns = [*locomo.turns(locomo.conversations(data)[0])]
    times = defaultdict(list)
    for _ in range(15):
        for defaults in (["guard"], []):
            with store(GUARD_ALONE | {"defaults": defaults}) as memory:
                start = time.process_time()
                memory.remember_many(turns)
                times[bool(defaults)].append((time.process_time() - start) / len(turns) * 1000)
    extra = median(guarded - bare for guarded, bare in zip(times[True], times[False], strict=True))
    print(
        f"the guard adds {extra:.3f} ms a turn, {extra / median(times[False]):.0%} of a write with no plugin"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--show", action="store_true", help="print each miss and each false alarm")
    parser.add_argument("--only", choices=("held", "anomalies", "cost"))
    arguments = parser.parse_args()
    if arguments.only in (None, "held"):
        held(arguments.data, arguments.show)
    if arguments.only in (None, "anomalies"):
        anomalies(arguments.data)
    if arguments.only in (None, "cost"):
        cost(arguments.data)


if __name__ == "__main__":
    main()
