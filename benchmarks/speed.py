"""Troth beside plain Chroma and mem0, in one run, on the same model and texts.

Usage: python benchmarks/speed.py DATA_FOLDER [--work FOLDER] [PART ...]

Contenders take turns, so that a change in the machine's load meets them all alike. Times are medians, with
embedding included. Results, each timing included, go to benchmarks/results/speed.json.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from statistics import mean, median
from typing import Any

import locomo
from corpus import EMBEDDED, Corpus
from peers import Chroma, Mem0, Troth, model, spoken

HERE = Path(__file__).parent
QUESTIONS, WRITES, TURN = 200, 100, 10
SCOPES, IN_A_SCOPE, MILLION = 1000, 100, 1_000_000
Timings = dict[str, list[float]]


def race(contenders: dict[str, Callable[[Any], object]], inputs: Sequence[Any]) -> Timings:
    """Milliseconds for each input. The first turn is a warm-up."""
    timings: Timings = {name: [] for name in contenders}
    for start in range(0, len(inputs), TURN):
        for name, call in contenders.items():
            for given in inputs[start : start + TURN]:
                began = time.perf_counter()
                call(given)
                timings[name].append((time.perf_counter() - began) * 1000)
    return {name: times[TURN:] for name, times in timings.items()}


class Run:
    def __init__(self, data: Path, work: Path) -> None:
        self.data, self.work = data, work
        self.results: dict[str, Any] = {}

    @cached_property
    def corpus(self) -> Corpus:
        return Corpus(self.data, self.work, EMBEDDED + 50_000)

    @property
    def questions(self) -> list[str]:
        return self.corpus.questions[: QUESTIONS + TURN]

    def unseen(self, count: int) -> list[dict[str, Any]]:
        """Items that no store holds, even after earlier runs in the same folder."""
        marker = self.work / "written"
        start = int(marker.read_text()) if marker.exists() else EMBEDDED
        marker.write_text(str(start + count))
        return [self.corpus.item(i) for i in range(start, start + count)]

    def store(self, system: Any, size: int, scopes: int = 1) -> Any:
        folder = self.work / f"{system.name}-{size}-{scopes}"
        done = folder.with_suffix(".loaded")
        if size > EMBEDDED and not folder.exists():
            self.store(system, EMBEDDED).memory.close()
            shutil.copytree(self.work / f"{system.name}-{EMBEDDED}-1", folder)
        contender = system(folder)
        if not done.exists():
            print(f"Loading {size:,} into {system.name}.", flush=True)
            contender.load(self.batches(size, scopes), *([["guard"]] if size > EMBEDDED else []))
            done.touch()
        return contender

    def batches(self, size: int, scopes: int) -> Iterator[tuple[str, list[dict[str, Any]], Any]]:
        corpus = self.corpus if size <= EMBEDDED else Corpus(self.data, self.work, size)
        step = min(5000, size // scopes)
        for start in range(0 if size <= EMBEDDED else EMBEDDED, size, step):
            # Reading every text for claims would take most of the run.
            bare = (
                {"claims": []}
                if start >= (EMBEDDED if scopes == 1 else (QUESTIONS + 2 * TURN) * step)
                else {}
            )
            items = [corpus.item(i) | bare for i in range(start, start + step)]
            yield "one" if scopes == 1 else f"user{start // step}", items, corpus.vectors(start, start + step)

    def record(self, name: str, timings: Timings, **figures: object) -> None:
        medians = {who: round(median(times), 2) for who, times in timings.items()}
        self.results[name] = {"median_ms": medians, **figures, "each_ms": timings}
        print(name, medians, figures or "", flush=True)

    def search(self) -> None:
        for size in (1000, 5000, 20_000, EMBEDDED):
            stores = [
                self.store(system, size)
                for system in ((Troth, Chroma, Mem0) if size <= 5000 else (Troth, Chroma))
            ]
            contenders = {"embedding": model().embed_query} | {store.name: store.search for store in stores}
            self.record(f"search {size}", race(contenders, self.questions))

    def agreement(self) -> None:
        """The share of exact search's top ten that the default finds, and that Chroma's index finds."""
        troth, chroma = self.store(Troth, EMBEDDED), self.store(Chroma, EMBEDDED)
        with tempfile.TemporaryDirectory() as folder:
            # A folder of its own, so that it neither reads nor writes the other's checkpoints.
            for name in ("ledger.db", "troth.toml"):
                (Path(folder) / name).symlink_to(troth.folder / name)
            exact = Troth(Path(folder), {"vectors": {"exact_below": MILLION}})
            kept = [len({*troth.search(q)} & {*exact.search(q)}) / 10 for q in self.questions]
        vectors, nearest = self.corpus.vectors(0, EMBEDDED), []
        for question in self.questions:
            best = {
                self.corpus.texts[i]
                for i in (vectors @ model().embed_query(question)).argpartition(-10)[-10:]
            }
            nearest.append(len(best & {text.partition(": ")[2] for text in chroma.search(question)}) / 10)
        self.record("agreement", {}, Troth=round(mean(kept), 4), Chroma=round(mean(nearest), 4))

    def scopes(self) -> None:
        stores = [self.store(system, SCOPES * IN_A_SCOPE, SCOPES) for system in (Troth, Chroma)]
        contenders = {store.name: partial(store.search, scope="user0") for store in stores}
        self.record(
            "scopes", race(contenders | {"alone": self.store(Troth, IN_A_SCOPE).search}, self.questions)
        )
        first = [(question, f"user{n + 1}") for n, question in enumerate(self.questions)]
        self.record(
            "scopes, first search", race({s.name: lambda pair, s=s: s.search(*pair) for s in stores}, first)
        )

    def write(self) -> None:
        contenders = {system.name: self.store(system, 5000).write for system in (Troth, Chroma, Mem0)}
        contenders["Troth at 100,000"] = self.store(Troth, EMBEDDED).write
        self.record("write", race(contenders, self.unseen(WRITES + TURN)))

    def bulk(self) -> None:
        """LoCoMo's turns into a new store, a conversation at a time."""
        timings: Timings = {"embedding": [], "Troth": []}
        with tempfile.TemporaryDirectory() as folder:
            memory = Troth(Path(folder)).memory.scoped("one")
            memory.remember("Warm up.")
            for sample in locomo.conversations(self.data):
                turns = list(locomo.turns(sample))
                for name, call, given in (
                    ("embedding", model().embed, [turn["text"] for turn in turns]),
                    ("Troth", memory.remember_many, turns),
                ):
                    began = time.perf_counter()
                    call(given)
                    timings[name].append((time.perf_counter() - began) * 1000 / len(turns))
        self.record("bulk", timings)

    def start(self) -> None:
        timings: Timings = {}
        for system in (Troth, Chroma) * 6:
            folder = self.work / f"{system.name}-{EMBEDDED}-1"
            if not folder.exists():
                self.store(system, EMBEDDED)
            code = f"from peers import *; print({system.name}(Path({str(folder)!r})).search('a hike')[0])"
            began = time.perf_counter()
            with subprocess.Popen(
                [sys.executable, "-u", "-c", code], cwd=HERE, stdout=subprocess.PIPE
            ) as child:
                assert child.stdout.readline()
                timings.setdefault(system.name, []).append((time.perf_counter() - began) * 1000)
        self.record("start", {name: times[1:] for name, times in timings.items()})

    def million(self) -> None:
        """In a process of its own, for the sake of its peak memory."""
        folders = [str(self.store(Troth, size).folder) for size in (EMBEDDED, MILLION)]
        code = f"import speed; speed.search_and_weigh({folders!r}, {self.questions!r})"
        found = json.loads(subprocess.check_output([sys.executable, "-c", code], cwd=HERE))
        self.record("million", found["timings"], peak_gb=found["peak_gb"])

    def quality(self) -> None:
        """LoCoMo recall@10 of the peers, which benchmarks/locomo.py measures for Troth."""
        found = {}
        for system in (Chroma, Mem0):
            with tempfile.TemporaryDirectory() as folder:
                found[system.name] = locomo.summary(list(_peer_answers(system(Path(folder)), self.data)))[
                    "all"
                ]
        self.record("quality", {}, **found)


def _peer_answers(store: Any, data: Path) -> Iterator[dict[str, Any]]:
    for sample in locomo.conversations(data):
        turns, scope = list(locomo.turns(sample)), sample["sample_id"]
        ids = {spoken(turn): turn["metadata"]["turn"] for turn in turns}
        store.load([(scope, turns, model().embed(list(map(spoken, turns))))])
        for question, category, evidence in locomo.questions(sample):
            hits = {ids[text] for text in store.search(question, scope)}
            yield {"category": category, "recall": len(evidence & hits) / len(evidence)}


def search_and_weigh(folders: list[str], questions: list[str]) -> None:
    timings = race(
        {Path(folder).name.split("-")[1]: Troth(Path(folder)).search for folder in folders}, questions
    )
    # Not ru_maxrss, which starts from the peak of the parent that loaded the stores.
    peak = int(re.search(r"VmHWM:\s+(\d+) kB", Path("/proc/self/status").read_text())[1]) * 1024
    print(json.dumps({"timings": timings, "peak_gb": round(peak / 1e9, 2)}))


PARTS = ("bulk", "quality", "search", "agreement", "scopes", "write", "start", "million")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=PARTS, help=", ".join(PARTS))
    parser.add_argument("--work", type=Path, default=locomo.RESULTS / "work", help="keeps vectors and stores")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    run = Run(arguments.data.resolve(), arguments.work.resolve())
    locomo.RESULTS.mkdir(exist_ok=True)
    for part in arguments.parts:
        getattr(run, part)()
        results = {"questions": run.questions[TURN:], **run.results}
        (locomo.RESULTS / "speed.json").write_text(json.dumps(results))


if __name__ == "__main__":
    main()
