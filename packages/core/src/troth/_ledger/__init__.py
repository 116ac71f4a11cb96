"""What the ledger holds, the audit chain over it, and the SQLite implementation."""
