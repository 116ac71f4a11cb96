"""The lifecycle plugin on every backend, and its example."""

import runpy
from pathlib import Path

import troth
from troth_lifecycle import Lifecycle


def test_a_merge_is_applied_undone_and_erased(tmp_path, backend):
    with troth.open(tmp_path / "store", config={**backend(), "plugins": ["lifecycle"]}) as mem:
        life = Lifecycle(mem)
        notes = ["Otters hold hands.", "Otters really hold hands!"]
        first, second = (receipt.memory.id for receipt in mem.remember_many(notes))
        life.touch(first)
        page = life.promote(first)
        merge = life.apply(life.consolidate().merges[0].review).memory
        assert ([hit.memory.id for hit in mem.recall("otters")], life.strength(merge.id).uses) == (
            [merge.id],
            1,
        )
        life.undo(merge.id)
        assert {hit.memory.id for hit in mem.recall("otters")} == {first, second}
        assert len(list(page.parent.iterdir())) == 2
        mem.forget(first)
        assert ([hit.memory.id for hit in mem.recall("otters")], page.parent.exists()) == ([second], False)
        assert mem.check().ok


def test_the_assistants_year(capsys):
    runpy.run_path(str(Path(__file__).parents[1] / "examples" / "assistant_year.py"), run_name="__main__")
    printed = capsys.readouterr().out
    for step in ("saved", "used", "reviewed", "merged", "archived", "promoted", "updated"):
        assert f"  {step} " in printed
    assert "Where is the spare key? the spare key is under" in printed
    assert "And in March? I live in Boston." in printed
