import pytest


@pytest.fixture(params=["builtin"])
def backend(request):
    """A function that gives the `config` of a new, empty store on each set of backends."""
    return dict
