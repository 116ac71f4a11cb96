import pytest


@pytest.fixture(autouse=True)
def _no_real_store(tmp_path, monkeypatch):
    """No test may reach the store of whoever runs the suite."""
    monkeypatch.setenv("TROTH_STORE", str(tmp_path / "default-store"))
    monkeypatch.delenv("TROTH_SCOPE", raising=False)
