"""The keys of [ledger] and [vectors]."""

from attrs import field, frozen
from attrs.validators import gt

_LONGEST_NAME = 63


@frozen
class LedgerSettings:
    url: str = field(default="", repr=False)
    """A libpq URL or connection string. What it leaves out comes from PGHOST, PGUSER and the like."""
    password: str | None = field(default=None, repr=False)
    schema: str = field(default="troth")
    pool_size: int = field(default=8, validator=gt(0))
    """How many threads of this process use the ledger at once, while others queue."""
    timeout: float = field(default=30.0, validator=gt(0))
    """Seconds to wait for a connection, or for another process's write."""

    @schema.validator
    def _fits(self, _: object, name: str) -> None:
        # PostgreSQL would cut a longer name short, and two stores might then share it.
        if not 0 < len(name.encode()) <= _LONGEST_NAME or "\0" in name:
            raise ValueError(f"schema must be a name of 1 to {_LONGEST_NAME} bytes.")


@frozen
class VectorSettings:
    hnsw: bool = False
    """Whether to search an approximate index in place of every vector of the scope."""
