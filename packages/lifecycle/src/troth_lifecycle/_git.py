"""Snapshots of a vault."""

import os
import subprocess
import warnings
from pathlib import Path

from troth import TrothWarning

_AUTHOR = ("-c", "user.name=Troth", "-c", "user.email=troth@localhost", "-c", "commit.gpgsign=false")
_ELSEWHERE = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
"""Set inside a git hook, where they would point these commands at another repository."""


def snapshot(root: Path) -> None:
    """Commit the whole vault to a repository of its own. A failure warns, since the pages are written."""
    environment = {name: value for name, value in os.environ.items() if name not in _ELSEWHERE}

    def git(*arguments: str) -> bytes:
        command = ["git", "-C", str(root), *arguments]
        return subprocess.run(command, env=environment, capture_output=True, check=True, timeout=60).stdout

    try:
        if not (root / ".git").exists():
            git("init")
        git("add", "--all")
        if git("status", "--porcelain"):
            git(*_AUTHOR, "commit", "--message", "Update memories")
    except (OSError, subprocess.SubprocessError) as error:
        why = (getattr(error, "stderr", None) or b"").decode(errors="replace").strip() or error
        warnings.warn(f"The vault was written, but git took no snapshot: {why}", TrothWarning, stacklevel=2)
