"""The `troth` command, and what a plugin's commands share with it."""

from troth_cli._main import main
from troth_cli._session import Session, store_options

__all__ = ["Session", "main", "store_options"]
