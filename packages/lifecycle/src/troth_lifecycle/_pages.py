"""A memory as a Markdown page: YAML front matter, then its text and nothing else."""

import codecs
import os
import re
import secrets
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from attrs import frozen

from troth import Memory, Status, Trust

OWN_PROPERTIES = (
    *("troth_id", "troth_scope", "status", "kind", "speaker", "source", "valid_from", "valid_to"),
    *("outdated", "superseded_by", "merged_from", "related"),
)
"""The properties that Troth rewrites. It only adds to `tags`, and leaves all others alone."""

_HEAD = 65536
_ID = re.compile(r"""^[ \t]*["']?troth_id["']?[ \t]*:[ \t]*["']?([0-9a-f]{16})\b""", re.MULTILINE)
_SCOPE = re.compile(r"^troth_scope[ \t]*:.*(?:\n[ \t]+.*)*", re.MULTILINE)
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)---[ \t]*(?:\n|\Z)", re.DOTALL)
_ACTIVE = re.compile(r"[<\[`~]|\\(?=[\\<\[`~])")
"""What would make a page load an image, embed another or run a code block."""
_ESCAPED = re.compile(r"\\([\\<\[`~])")
_UNSAFE_IN_NAME = re.compile(r"[^\w'’,-]+")
_UNSAFE_IN_TAG = re.compile(r"[^\w/-]+")


class Unreadable(ValueError):
    """A page cannot be taken apart, and so must not be rewritten."""


@frozen
class Page:
    path: Path
    id: str
    content: str
    intact: bool
    """False if some bytes were not text."""

    @property
    def scope(self) -> str | None:
        """Read from its own line, so that erasure finds a page whose other properties are broken."""
        with suppress(yaml.YAMLError, TypeError):
            if line := _SCOPE.search(self.content):
                return str(yaml.load(line[0], yaml.BaseLoader)["troth_scope"])
        return None

    def parts(self) -> tuple[dict[str, Any], str]:
        """The properties, and the body as it is written."""
        if not self.intact:
            raise Unreadable("It is not UTF-8 text. Save it as UTF-8.")
        if not (match := _FRONT_MATTER.match(self.content)) or not _ID.search(match[1]):
            raise Unreadable("Its properties must come first, between two lines of ---.")
        try:
            properties = yaml.safe_load(match[1])
        except (yaml.YAMLError, ValueError, RecursionError):
            properties = None
        if not isinstance(properties, dict):
            raise Unreadable("Its properties are not valid YAML. Mend them.")
        return properties, self.content[match.end() :].strip("\n")


def scan(root: Path, *, hidden: bool = False) -> Iterator[Page]:
    """Troth's pages, wherever in the vault they have been moved. `hidden` adds such folders as .trash."""
    for folder, below, names in os.walk(root):
        below[:] = sorted(name for name in below if name != ".git" and (hidden or name[0] != "."))
        for path in (
            Path(folder, name)
            for name in sorted(names)
            if name.lower().endswith(".md") and (hidden or name[0] != ".")
        ):
            with suppress(FileNotFoundError):
                if path.is_file() and not path.is_symlink() and (page := _read(path)):
                    yield page


def _read(path: Path) -> Page | None:
    data = path.read_bytes()
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    try:
        content, intact = data.decode(encoding), True
    except UnicodeDecodeError:
        content, intact = data.decode(encoding, "replace"), False
    content = _one_newline(content)
    # An id below the front matter is a mention in someone's own note, which is not Troth's to erase.
    front = _FRONT_MATTER.match(content)
    if match := _ID.search(
        front[1] if front else content[:_HEAD] if content.lstrip().startswith("---") else ""
    ):
        return Page(path, match[1], content, intact)
    return None


def render(properties: Mapping[str, Any], body: str) -> str:
    front = yaml.safe_dump(dict(properties), sort_keys=False, allow_unicode=True, width=1 << 30)
    return f"---\n{front}---\n{body}\n"


def save(path: Path, content: str) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Named so that, should a crash leave it behind, erasure still finds it and nothing else does.
    draft = path.with_name(f".{secrets.token_hex(4)}.md")
    try:
        draft.touch(0o600)
        draft.write_bytes(content.encode())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def body_of(text: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", _one_newline(text).strip())


def text_of(body: str) -> str:
    return _ESCAPED.sub(r"\1", body).strip()


def says(body: str, text: str) -> bool:
    """Whether a body is this text, apart from what an editor changes by itself."""
    return text_of(body).split() == text.split()


def _one_newline(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def slug(text: str) -> str:
    """A name that every file system and a wikilink can hold."""
    words = " ".join(_UNSAFE_IN_NAME.sub(" ", text[:200]).split())
    short = words.encode()[:60].decode(errors="ignore")
    return (short if short == words else short.rpartition(" ")[0] or short).strip(" ,-") or "_"


def properties_of(memory: Memory, theirs: Mapping[str, Any], links: Mapping[str, Any]) -> dict[str, Any]:
    """The memory's properties and links, then whatever a person has added."""
    given = theirs.get("tags") or []
    tags = [*(given if isinstance(given, list) else [given])]
    tags += [
        tag for tag in dict.fromkeys(_UNSAFE_IN_TAG.sub("-", tag) for tag in memory.tags) if tag not in tags
    ]
    current = memory.status is Status.CURRENT
    special = memory.trust is Trust.REJECTED or (current and memory.trust is Trust.VERIFIED)
    own = {
        "troth_id": memory.id,
        "troth_scope": memory.scope,
        "status": (memory.trust if special else memory.status).value,
        "kind": memory.kind,
        "speaker": memory.speaker,
        "source": memory.source,
        "valid_from": memory.valid_from.date(),
        "valid_to": memory.valid_to and memory.valid_to.date(),
        "outdated": current and [memory.text[slice(*c.span)] for c in memory.outdated if c.span],
        **links,
        "tags": tags,
    }
    added = {name: value for name, value in theirs.items() if name not in (*OWN_PROPERTIES, "tags")}
    return {name: value for name, value in own.items() if value} | added
