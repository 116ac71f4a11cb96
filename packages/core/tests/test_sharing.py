"""Threads and processes on one store."""

import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import troth

WRITER = """
import sys, troth
mem = troth.open(sys.argv[1], config={"defaults": []})
for n in range(int(sys.argv[3])):
    name = f"{sys.argv[2]}x{n}"
    receipt = mem.remember(f"Home is {name}", claims=[troth.Claim("Dana", "home", name, "single")])
    print(receipt.memory.id, flush=True)
"""


def writer(folder, name, count):
    return subprocess.Popen(
        [sys.executable, "-c", WRITER, folder, name, str(count)], stdout=subprocess.PIPE, text=True
    )


def test_processes_that_start_together_leave_one_current_value(folder, open_store):
    writers = [writer(folder, f"p{n}", 25) for n in range(4)]
    acknowledged = {line for process in writers for line in process.communicate()[0].split()}
    mem = open_store()
    assert {memory.id for memory in mem.list(history=True)} == acknowledged
    assert (len(acknowledged), mem.count(), mem.check().ok) == (100, 1, True)


def test_a_commit_is_seen_at_once_and_survives_sigkill(folder, mem):
    assert mem.recall("home") == []
    for n, wanted in enumerate((1, 7, 20)):
        with writer(folder, f"p{n}", 10**6) as process:
            acknowledged = [process.stdout.readline().strip() for _ in range(wanted)]
            assert mem.get(acknowledged[-1])
            process.kill()
            acknowledged += process.stdout.read().split()
        assert set(acknowledged) <= {memory.id for memory in mem.list(history=True)}
        assert len(mem.recall("home")) == 1
    assert mem.check().ok


def test_threads_share_a_handle_and_always_see_one_current_value(mem):
    mem.remember("Dana lives in Boston")

    def work(n):
        mem.remember(f"Dana moved to City{n}")
        return mem.remember("Otters are mammals").outcome, len(mem.recall("Dana", tags=[], k=100))

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(work, range(80)))
    assert [outcome for outcome, _ in results].count("stored") == 1
    assert {seen for _, seen in results} == {2}
    assert mem.check().ok


def test_unawaited_adds_and_deletes_are_all_there_after_a_restart(open_store, texts):
    with open_store() as mem:
        doomed = [r.memory.id for r in mem.remember_many(f"old {n}" for n in range(10))]

        async def burst():
            await asyncio.gather(
                *(
                    call
                    for n, i in enumerate(doomed)
                    for call in (mem.aio.remember(f"new {n}"), mem.aio.forget(i))
                )
            )

        asyncio.run(burst())
    assert sorted(texts(open_store().list())) == [f"new {n}" for n in range(10)]


def test_one_handle_sees_what_another_has_ended_and_erased(open_store, texts):
    first, second = open_store(), open_store()
    _, secret = first.remember_many(["Dana lives in Boston", "Dana likes secrets"])
    assert len(second.recall("Dana")) == 2
    first.remember("Dana moved to Denver")
    first.forget(secret.memory.id)
    assert texts(second.recall("Dana")) == ["Dana moved to Denver"]


def test_importing_troth_is_light():
    code = "import sys, troth.plugin; print(*(m in sys.modules for m in ('troth', 'numpy', 'sqlite3')))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [
        "True",
        "False",
        "False",
    ]
    assert troth.Troth.__name__ == "Troth"
