import pytest

import troth
from troth.testing import LedgerSuite
from troth_example_plugin import DictLedger


class TestDictLedger(LedgerSuite):
    @pytest.fixture
    def ledger(self):
        return DictLedger()


@pytest.mark.parametrize(
    ("attribute", "later", "disputed"),
    [
        ("odometer", "900", True),
        ("odometer", "1100", False),
        ("odometer", "unread", False),
        ("fuel", "900", False),
    ],
)
def test_a_reading_that_falls_is_disputed(tmp_path, attribute, later, disputed):
    config = {"defaults": [], "plugins": ["example"], "example": {"rising": ["odometer"]}}
    with troth.open(tmp_path, config=config | {"ledger": {"use": "dict"}}) as memory:
        first, second = (
            memory.remember(
                f"The van's {attribute}: {value}.", claims=[troth.Claim("van", attribute, value, "single")]
            )
            for value in ("1000", later)
        )
    earlier = (first.memory.id,)
    assert (second.conflicts, second.superseded) == ((earlier, ()) if disputed else ((), earlier))
    assert not (tmp_path / "ledger.db").exists()
