"""The ledger: one schema, shared by any number of processes on any number of machines."""

from collections.abc import Iterator
from contextlib import contextmanager

from troth_store_postgres._chain import PostgresChain
from troth_store_postgres._database import Database
from troth_store_postgres._schema import LEDGER, migrate
from troth_store_postgres._settings import LedgerSettings


class PostgresLedger:
    def __init__(self, settings: LedgerSettings) -> None:
        self.database = Database(settings)
        try:
            migrate(self.database, LEDGER)
        except BaseException:
            self.close()
            raise

    @contextmanager
    def read(self, chain: str) -> Iterator[PostgresChain]:
        with self.database.turn(), self.database.transaction() as db:
            yield PostgresChain(self.database, db, chain)

    @contextmanager
    def write(self, chain: str) -> Iterator[PostgresChain]:
        """Writers queue on the chain's own row, so those of other chains pass them by."""
        with self.database.turn(), self.database.transaction(write=True) as db:
            db.execute("INSERT INTO chains (chain) VALUES (%s) ON CONFLICT DO NOTHING", [chain])
            yield PostgresChain(self.database, db, chain, lock=True)

    def chains(self) -> list[str]:
        with self.database.transaction() as db:
            return [
                chain for (chain,) in db.execute("SELECT chain FROM chains WHERE position > 0 ORDER BY 1")
            ]

    def settings(self) -> dict[str, str]:
        with self.database.transaction() as db:
            return dict(db.execute("SELECT name, value FROM settings"))

    def put_setting(self, name: str, value: str, *, replace: bool = True) -> None:
        otherwise = "UPDATE SET value = excluded.value" if replace else "NOTHING"
        with self.database.transaction(write=True) as db:
            db.execute(
                f"INSERT INTO settings VALUES (%s, %s) ON CONFLICT (name) DO {otherwise}", [name, value]
            )

    def scrub(self) -> bool:
        """Erased rows have left every table. Dead pages, the log and backups are beyond a client's reach."""
        return True

    def problems(self) -> list[str]:
        with self.database.transaction() as db:
            broken = db.execute(
                """SELECT c.relname FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid
                JOIN pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname = %s AND NOT i.indisvalid""",
                [self.database.schema],
            )
            return [f"PostgreSQL's index {name} is invalid. Run REINDEX on it." for (name,) in broken]

    def close(self) -> None:
        self.database.close()
