"""Memories checked against the disk, for coding agents."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from troth_files._hints import hint
    from troth_files._sync import SyncReport, sync
    from troth_files._verdicts import anchor, verdicts
    from troth_files._verify import Drift, verify
    from troth_files._watch import watch
else:

    def __getattr__(name):
        # A client's hook imports this package after every edit, and needs neither numpy nor a store.
        if name not in _HOMES:
            raise AttributeError(f"module 'troth_files' has no attribute {name!r}")
        return getattr(import_module(f"troth_files.{_HOMES[name]}"), name)


_HOMES = {
    "Drift": "_verify",
    "SyncReport": "_sync",
    "anchor": "_verdicts",
    "hint": "_hints",
    "sync": "_sync",
    "verdicts": "_verdicts",
    "verify": "_verify",
    "watch": "_watch",
}

__all__ = ["Drift", "SyncReport", "anchor", "hint", "sync", "verdicts", "verify", "watch"]
