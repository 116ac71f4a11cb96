"""Supersession: what is ended, what is flagged, and what is rightly left alone.

Usage: python benchmarks/updates.py DATA_FOLDER [--sets NAME ...] [--llm URL MODEL] [OPTION ...]
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean
from typing import Any

import locomo

import troth

SET_ASIDE = Path(__file__).parents[1] / "packages" / "extract-rules" / "training" / "set-aside.txt"

Row = dict[str, Any]
Config = dict[str, Any]
Measured = tuple[list[Row], dict[str, float]]


@contextmanager
def store(config: Config) -> Iterator[troth.Troth]:
    with tempfile.TemporaryDirectory() as folder, troth.open(folder, config=config) as memory:
        yield memory


def enrich(scope: troth.Troth, config: Config) -> None:
    """Let the model, if one is named, do all its work on a scope."""
    if "llm" in config:
        from troth_extract_llm import Worker

        if (report := Worker(scope).run()).waiting:
            print(f"The model left {report.waiting} texts unread:", *report.errors[:1], file=sys.stderr)


def read(data: Path, name: str) -> list[Any]:
    return [json.loads(line) for line in (data / "updates" / f"{name}.jsonl").read_bytes().splitlines()]


def share(flags: Iterable[object]) -> float:
    return round(mean(map(bool, flags)), 4)


def fates(receipts: list[troth.Receipt]) -> list[Row]:
    """What became of each stored text, and which later text did it. Both sides of a dispute are flagged."""
    rows = {r.memory.id: {"text": r.memory.text, "fate": "kept"} for r in receipts if r.memory}
    for receipt in receipts:
        if receipt.memory and receipt.outcome == "stored":
            by = {"by": receipt.memory.text, "rule": receipt.reason}
            for disputed in (*receipt.conflicts, receipt.memory.id) if receipt.conflicts else ():
                if rows[disputed]["fate"] == "kept":
                    rows[disputed] |= {"fate": "flagged"} | (by if disputed != receipt.memory.id else {})
            for ended in (*receipt.superseded, *receipt.outdated):
                rows[ended] |= {"fate": "ended"} | by
            if receipt.memory.status == "superseded" or receipt.memory.outdated:
                rows[receipt.memory.id] |= {"fate": "ended", "rule": receipt.reason}
    return list(rows.values())


def settled(scope: troth.Troth, receipts: list[troth.Receipt], config: Config) -> list[Row]:
    """The fates after the model's work, which no receipt tells of."""
    rows = fates(receipts)
    if "llm" not in config:
        return rows
    enrich(scope, config)
    disputed = {memory.text: "flagged" for review in scope.reviews() for memory in review.memories}
    ended = {m.text: "ended" for m in scope.list(history=True) if m.status == "superseded" or m.outdated}
    return [row | {"fate": (disputed | ended).get(row["text"], "kept")} for row in rows]


def harm(rows: list[Row]) -> dict[str, float]:
    return {fate: share(row["fate"] == fate for row in rows) for fate in ("ended", "flagged")}


def judge_pairs(given: list[Row], config: Config) -> Measured:
    """A pair without a question is asked about in the old text's own words."""
    rows = []
    with store(config) as memory:
        for number, pair in enumerate(given):
            scope = memory.scoped(str(number))
            old, new = scope.remember(pair["old"]), scope.remember(pair["new"])
            enrich(scope, config)
            hits = scope.recall(pair.get("question", pair["old"]))
            hit = next((hit for hit in hits if old.memory and hit.memory.id == old.memory.id), None)
            fate = "ended" if not hit or hit.outdated else "flagged" if hit.conflicts else "kept"
            rows.append(pair | {"fate": fate, "rule": new.reason})
    replacing = [row for row in rows if row["label"] == "replaces"]
    coexisting = harm([row for row in rows if row["label"] == "coexists"])
    return rows, {
        "replaces, ended": harm(replacing)["ended"],
        "replaces, ended or flagged": share(row["fate"] != "kept" for row in replacing),
        **{f"coexists, {fate}": figure for fate, figure in coexisting.items()},
    }


def pairs(data: Path, config: Config) -> Measured:
    return judge_pairs(read(data, "pairs"), config)


def set_aside(_: Path, config: Config) -> Measured:
    """The project's own model-labelled pairs that the rules were not tuned on."""
    given = []
    for group in SET_ASIDE.read_text(encoding="utf-8").split("# ")[1:]:
        heading, *lines = group.strip().splitlines()
        names = ("label", "shape", "old", "new")
        given += [dict(zip(names, (*heading.split(), *line.split(" | ")), strict=True)) for line in lines]
    return judge_pairs(given, config)


def personas(data: Path, config: Config) -> Measured:
    rows = []
    with store(config) as memory:
        for number, texts in enumerate(read(data, "personas")):
            scope = memory.scoped(str(number))
            rows += settled(scope, scope.remember_many(texts), config)
    return rows, harm(rows)


def longmemeval(data: Path, config: Config) -> Measured:
    given, rows = read(data, "longmemeval-pairs"), []
    turns = [
        {
            "text": pair[side],
            "said_at": datetime.strptime(f"{pair[f'{side}_date']}Z", "%Y/%m/%d (%a) %H:%M%z"),
        }
        for pair in given
        for side in ("old", "new")
    ]
    with store(config) as memory:
        memory.remember_many(sorted(turns, key=lambda turn: turn["said_at"].astimezone(UTC)))
        enrich(memory, config)
        for pair in given:
            texts = [hit.memory.text for hit in memory.recall(pair["question"], k=10)]
            old, new = (texts.index(pair[side]) if pair[side] in texts else 10 for side in ("old", "new"))
            rows.append({"question": pair["question"], "old": old, "new": new, "newer first": new < old})
    return rows, {"newer first": share(row["newer first"] for row in rows)}


def factconsolidation(data: Path, config: Config) -> Measured:
    rows = []
    with store(config) as memory:
        memory.remember_many(fact["text"] for fact in read(data, "factconsolidation-facts"))
        enrich(memory, config)
        for asked in read(data, "factconsolidation-questions"):
            texts = [hit.memory.text for hit in memory.recall(asked["question"], k=10)]
            counted = texts[:1] if asked["split"] == "sh" else texts
            right = any(answer.lower() in text.lower() for answer in asked["answers"] for text in counted)
            rows.append(asked | {"hits": counted, "right": right})
    splits = {"single-hop": "sh", "multi-hop": "mh"}
    return rows, {
        name: share(r["right"] for r in rows if r["split"] == split) for name, split in splits.items()
    }


def conversations(data: Path, config: Config) -> Measured:
    """Both runs share a store, since a store's random hash key moves recall in the third decimal."""
    without_rules, rows = config | {"disable": [*config.get("disable", []), "rules"]}, []
    with tempfile.TemporaryDirectory() as folder:
        with troth.open(folder, scope="with", config=config) as memory:
            for sample in locomo.conversations(data):
                scope = memory.scoped(sample["sample_id"])
                rows += settled(scope, scope.remember_many(locomo.turns(sample)), config)
            recall = locomo.summary(locomo.ask(memory, data))["all"]
        with troth.open(folder, scope="without", config=without_rules) as memory:
            locomo.load(memory, data)
            without = locomo.summary(locomo.ask(memory, data))["all"]
    return rows, harm(rows) | {"recall@10": recall, "recall@10 without rules": without}


SETS: dict[str, Callable[[Path, Config], Measured]] = {
    "pairs": pairs,
    "set-aside": set_aside,
    "personas": personas,
    "longmemeval": longmemeval,
    "factconsolidation": factconsolidation,
    "locomo": conversations,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--llm", nargs=2, metavar=("URL", "MODEL"), help="add a model's reading")
    parser.add_argument("--config", type=json.loads, default={}, help="overrides for troth.toml, as JSON")
    parser.add_argument("--out", type=Path, default=locomo.RESULTS, help="a folder for each item's result")
    arguments = parser.parse_args()
    config = arguments.config
    if arguments.llm:
        endpoint = dict(zip(("url", "model"), arguments.llm, strict=True))
        config |= {"plugins": [*config.get("plugins", []), "llm"], "llm": config.get("llm", {}) | endpoint}
    for name in arguments.sets:
        rows, figures = SETS[name](arguments.data, config)
        locomo.write_results(arguments.out / f"updates-{name}.jsonl", rows)
        print(f"{name} ({len(rows)} items): {figures}", flush=True)


if __name__ == "__main__":
    main()
