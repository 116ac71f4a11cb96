"""Looking after a whole store, as the `troth` command does."""

from troth._inventory import PluginInfo, plugins, scopes
from troth._transfer.backup import backup, restore_backup
from troth._transfer.migrate import Migration, migrate

__all__ = ["Migration", "PluginInfo", "backup", "migrate", "plugins", "restore_backup", "scopes"]
