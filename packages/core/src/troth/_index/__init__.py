"""The built-in indexes, and how any index follows the ledger."""
