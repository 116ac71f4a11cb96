"""Fixtures for tests that span packages."""

import pytest

# A second handle on a store finds the embedded indexes taken, and says so. Any other fallback fails the test.
_TAKEN = pytest.mark.filterwarnings("ignore:.*is in use by another process:troth.TrothWarning")


@pytest.fixture(params=["builtin", pytest.param("chroma-kuzu", marks=_TAKEN), "postgres"])
def backend(request):
    """A function that gives the `config` of a new, empty store on each set of backends."""
    if request.param == "postgres":
        return request.getfixturevalue("postgres").config
    if request.param == "chroma-kuzu":
        return lambda: {"vectors": {"use": "chroma"}, "graph": {"use": "kuzu"}}
    return dict
