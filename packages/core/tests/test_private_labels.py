from troth.plugin import Screening, hookimpl
from troth.workbench import Workbench


class Labeller:
    @hookimpl
    def troth_screen(self, draft):
        return Screening("hold" if "pup" in draft.text else "allow", labels={"shown": 1, "_kept": [2]})


def test_a_private_label_is_stored_and_reaches_only_plugins(open_store):
    mem = open_store(plugins=[Labeller()])
    stored, held = (receipt.memory for receipt in mem.remember_many(["otter", "otter pup"]))
    assert stored.labels == mem.recall("otter")[0].labels == {"shown": 1}
    bench = Workbench(mem.as_agent(), "labeller")
    assert bench.labels([stored.id, held.id]) == {stored.id: {"shown": 1, "_kept": [2]}}
