"""Looking after a whole store, as the `troth` command does."""

from troth._inventory import PluginInfo, plugins
from troth._transfer.backup import backup, restore_backup

__all__ = ["PluginInfo", "backup", "plugins", "restore_backup"]
