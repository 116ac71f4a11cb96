"""Asks git what a vanished file was renamed to."""

import os
import shutil
import subprocess
from pathlib import Path, PurePosixPath

from troth_files._roots import Root

_MOST_RENAMES = 8
_SECONDS = 5
_RENAMES = ("-M", "-r", "-z", "--name-status", "--diff-filter=R")


def renamed(root: Root, path: str) -> str | None:
    """Follows staged and committed renames, in a repository that lies wholly within the root."""
    folder = next((f for f in PurePosixPath(path).parents if _is_repository(root, f)), None)
    if folder is None:
        return None
    repository, name = root.real / folder, PurePosixPath(path).relative_to(folder).as_posix()
    staged = _pairs(_git(repository, "diff-index", "--cached", *_RENAMES, "HEAD"))
    for _ in range(_MOST_RENAMES):
        if (successor := staged.get(name) or _committed(repository, name)) is None:
            break
        name = successor
        if os.path.lexists(repository / name):
            return (folder / name).as_posix()
    return None


def _is_repository(root: Root, folder: PurePosixPath) -> bool:
    git = root.real / folder / ".git"
    return root.relative(git) is not None and git.is_dir()


def _committed(repository: Path, name: str) -> str | None:
    commit = _git(repository, "rev-list", "-1", "HEAD", "--", name).strip()
    changes = commit and _git(repository, "diff-tree", "--no-commit-id", *_RENAMES, commit)
    return _pairs(changes).get(name)


def _pairs(output: str) -> dict[str, str]:
    fields = output.split("\0")
    return dict(zip(fields[1::3], fields[2::3], strict=False))


def _git(repository: Path, *arguments: str) -> str:
    """Plumbing only, with the settings turned off by which a repository could run or fetch anything."""
    if (git := shutil.which("git")) is None:
        return ""
    options = ("--literal-pathspecs", "-c", "core.fsmonitor=false", "-c", "protocol.allow=never")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        done = subprocess.run(
            [git, "-C", repository, *options, *arguments],
            env=environment | {"GIT_NO_LAZY_FETCH": "1", "GIT_CEILING_DIRECTORIES": str(repository.parent)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return done.stdout.decode(errors="replace")
