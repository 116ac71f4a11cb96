"""Lists a root's files, without what git ignores and what must never be stored."""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from attrs import define, field, frozen

from troth_files._roots import Root

if TYPE_CHECKING:
    from pathspec import Pattern

_NOT_TEXT = re.compile("[\ud800-\udfff]")
_CLUTTER = (".git", ".hg", ".svn", ".venv/", "node_modules/", "__pycache__/", ".DS_Store")
_SECRETS = (
    *(".env", ".env.*", "*.env", ".envrc", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd"),
    *(".ssh/", ".aws/", ".gnupg/", ".kube/", ".git-credentials", "id_rsa*", "id_dsa*", "id_ecdsa*"),
    *("id_ed25519*", "*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.kdbx", "*.tfstate", "*.tfvars"),
    *("credentials", "!credentials/", "credentials.json", "secrets.json", "secrets.toml", "secrets.y*ml"),
)


class Patterns:
    """Patterns in the syntax of .gitignore."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._rules = [rule for line in reversed(lines) if (rule := _Rule.parse(line))]
        # Few names can match any rule, and one expression for that is far quicker than the rules.
        self._may_match = re.compile("|".join(rule.name.pattern for rule in self._rules) or "(?!)").match

    def verdict(self, path: str, name: str) -> bool | None:
        """True for a match, False for an exception, None if no pattern applies. A folder's path ends in /."""
        if not self._may_match(name):
            return None
        return next((rule.pattern.include for rule in self._rules if rule.matches(path, name)), None)

    def covers(self, path: str) -> bool:
        """Whether a file matches, or a folder above it."""
        file = PurePosixPath(path)
        folders = (self.verdict(f"{folder}/", folder.name) for folder in file.parents[:-1])
        return any(folders) or bool(self.verdict(path, file.name))


@lru_cache(maxsize=256)
def patterns(*lines: str) -> Patterns:
    return Patterns(lines)


@frozen
class _Rule:
    """A pattern of pathspec's also matches all that lies beneath a match. A rule, like git's, does not."""

    pattern: Pattern
    name: re.Pattern[str]
    """Matches at least every name that the pattern's last segment does."""
    folders_only: bool

    @classmethod
    def parse(cls, line: str) -> _Rule | None:
        from pathspec import GitIgnoreSpec

        try:
            found = [each for each in GitIgnoreSpec.from_lines([line]).patterns if each.include is not None]
        except (ValueError, re.error):
            return None
        last = re.sub(r"\[.*\]", "*", line.removeprefix("!")).rstrip().rstrip("/").rpartition("/")[2]
        name = re.compile(fnmatch.translate("*" if "\\" in last else last))
        return cls(found[0], name, line.rstrip().endswith("/")) if found else None

    def matches(self, path: str, name: str) -> bool:
        if (self.folders_only and not path.endswith("/")) or not self.name.match(name):
            return False
        return self.pattern.match_file(path if self.folders_only else path.removesuffix("/")) is not None


@define
class Listing:
    files: dict[str, tuple[int, int]] = field(factory=dict)
    """The size and modification time of each file, by its path within the root."""
    unreadable: dict[str, str] = field(factory=dict)
    """Folders that did not say what they hold, and why. Each ends in a slash, but for the root."""


def walk(root: Root, exclude: Sequence[str], skip: Collection[Path]) -> Listing:
    """Links, the folders in `skip` and names that are not text are passed over."""
    listing, base = Listing(), root.real
    skipped = {f"{inside}/" for path in skip if (inside := root.relative(path))}
    own = patterns(*_CLUTTER, *_SECRETS, *exclude)
    waiting: list[tuple[str, list[tuple[int, Patterns]]]] = [("", [])]
    while waiting:
        folder, rules = waiting.pop()
        try:
            with os.scandir(f"{base}/{folder}") as found:
                entries = {entry.name: entry for entry in found if not _NOT_TEXT.search(entry.name)}
            for marker, file in ((".git", ".git/info/exclude"), (".gitignore", ".gitignore")):
                if marker in entries and (content := root.read(folder + file)):
                    rules = [(len(folder), patterns(*content.text.split("\n"))), *rules]
            for name, entry in entries.items():
                is_folder = entry.is_dir(follow_symlinks=False)
                path = f"{folder}{name}/" if is_folder else folder + name
                if own.verdict(path, name) or (rules and _is_ignored(rules, path, name)):
                    continue
                if is_folder and path not in skipped:
                    waiting.append((path, rules))
                elif entry.is_file(follow_symlinks=False):
                    stamp = entry.stat(follow_symlinks=False)
                    listing.files[path] = (stamp.st_size, stamp.st_mtime_ns)
        except OSError as error:
            listing.unreadable[folder] = error.strerror or "unreadable"
    return listing


def _is_ignored(rules: Sequence[tuple[int, Patterns]], path: str, name: str) -> bool:
    for start, rule in rules:
        if (verdict := rule.verdict(path[start:], name)) is not None:
            return verdict
    return False
