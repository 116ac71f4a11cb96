"""Four processes write, read and erase in one store, and are killed at random.

Usage: python benchmarks/soak.py [KILLS]
"""

import random
import secrets
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import troth

WORKERS, LONGEST_RUN = 4, 1800


def work(folder: str) -> None:
    """Prints each step once it has been acknowledged, and an erasure before it is tried as well."""
    memory, mine = troth.open(folder), []
    for _ in range(100_000):
        word = f"w{secrets.token_hex(6)}"
        text = random.choice(
            (f"Person{random.randrange(20)} lives in {word.title()}.", f"The parcel {word} came.")
        )
        mine.append((memory.remember(text).memory.id, word))
        print("stored", *mine[-1], flush=True)
        memory.recall(text)
        if random.random() < 0.2:
            doomed = mine.pop(random.randrange(len(mine)))
            print("erasing", *doomed, flush=True)
            memory.forget(doomed[0])
            print("erased", *doomed, flush=True)


def start(folder: Path, number: int) -> tuple[subprocess.Popen, Path]:
    log = folder / f"{number}.log"
    with log.open("w") as output:
        return subprocess.Popen([sys.executable, __file__, "--work", folder / "store"], stdout=output), log


def soak(folder: Path, kills: int) -> None:
    chance, deadline = random.Random(0), time.monotonic() + LONGEST_RUN
    workers = [start(folder, number) for number in range(WORKERS)]
    try:
        for number in range(WORKERS, WORKERS + kills):
            # Only a worker that has begun to write is worth killing.
            while not (busy := [worker for worker in workers if worker[1].stat().st_size]):
                assert time.monotonic() < deadline, "the workers are stuck"
                time.sleep(0.01)
            time.sleep(chance.uniform(0, 0.8))
            assert all(process.poll() is None for process, _ in workers), "a worker failed"
            workers.remove(victim := chance.choice(busy))
            victim[0].kill()
            victim[0].wait()
            workers.append(start(folder, number))
    finally:
        for process, _ in workers:
            process.kill()
            process.wait()


def main(kills: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        soak(folder := Path(name), kills)
        steps = {"stored": set(), "erasing": set(), "erased": set()}
        for log in folder.glob("*.log"):
            for step, memory_id, word in map(str.split, log.read_text().split("\n")[:-1]):
                steps[step].add((memory_id, word))
        with troth.open(folder / "store") as memory:
            report, present = memory.check(), {each.id for each in memory.list(history=True)}
        on_disk = b"".join(
            file.read_bytes() for file in (folder / "store").rglob("*") if file.is_file()
        ).lower()
    lost = sum(memory_id not in present for memory_id, _ in steps["stored"] - steps["erasing"])
    returned = sum(memory_id in present or word.encode() in on_disk for memory_id, word in steps["erased"])
    print(f"{kills} kills, {len(steps['stored'])} writes, {len(steps['erased'])} erasures:")
    print(f"{lost} lost, {returned} returned or left on disk, check: {report.problems or 'ok'}")
    sys.exit(lost or returned or not report.ok)


if __name__ == "__main__":
    work(sys.argv[2]) if sys.argv[1:2] == ["--work"] else main(int(sys.argv[1]) if sys.argv[1:] else 200)
