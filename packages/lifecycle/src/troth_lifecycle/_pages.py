"""A memory as a Markdown page: YAML front matter, then its text and nothing else."""

import codecs
import os
import re
import secrets
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from attrs import frozen

from troth import Memory, Status, Trust

_OWN = re.compile(
    r"""^["']?(?:troth_id|troth_scope|status|kind|speaker|source|valid_from|valid_to|outdated|superseded_by"""
    r"""|merged_from|related|tags)["']?[ \t]*:.*\n(?:(?:[ \t-].*)?\n)*""",
    re.MULTILINE,
)
"""The properties that Troth rewrites, each with the lines that continue it."""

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
class Parts:
    body: str
    status: str | None = None
    tags: Sequence[Any] = ()
    added: str = ""
    """A person's own properties, as written. To load and dump them would turn 10:30 into 630."""


@frozen
class Page:
    path: Path
    id: str
    content: str
    intact: bool
    """False if some bytes were not text."""

    @property
    def scope(self) -> str:
        """Read from its own line, so that erasure finds a page whose other properties are broken."""
        with suppress(yaml.YAMLError, TypeError):
            if line := _SCOPE.search(self.content):
                return str(yaml.load(line[0], yaml.BaseLoader)["troth_scope"])
        return ""

    def parts(self) -> Parts:
        if not self.intact:
            raise Unreadable("It is not UTF-8 text. Save it as UTF-8.")
        if not (match := _FRONT_MATTER.match(self.content)) or not _ID.search(match[1]):
            raise Unreadable("Its properties must come first, between two lines of ---.")
        try:
            properties = yaml.load(match[1], yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError):
            properties = None
        if not isinstance(properties, dict):
            raise Unreadable("Its properties are not valid YAML. Mend them.")
        tags = properties.get("tags") or []
        return Parts(
            self.content[match.end() :].strip("\n"),
            properties.get("status"),
            tags if isinstance(tags, list) else [tags],
            _OWN.sub("", textwrap.dedent(match[1])),
        )


def scan(root: Path, *, hidden: bool = False) -> Iterator[Page]:
    """Troth's pages, wherever in the vault they have been moved. `hidden` adds such folders as .trash."""
    seen = set()
    for folder, below, names in os.walk(root, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            below.clear()
            continue
        seen.add(real)
        below[:] = sorted(name for name in below if name != ".git" and (hidden or name[0] != "."))
        for name in sorted(name for name in names if hidden or name[0] != "."):
            if name.lower().endswith(".md") and (page := read(Path(folder, name))):
                yield page


def read(path: Path) -> Page | None:
    """None if there is no such file, or it is not one of Troth's pages."""
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return None
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    try:
        content, intact = data.decode(encoding), True
    except UnicodeDecodeError:
        content, intact = data.decode(encoding, "replace"), False
    content = _one_newline(content)
    # An id below the front matter is a mention in someone's own note, which is not Troth's to erase.
    front = _FRONT_MATTER.match(content)
    head = front[1] if front else content if content.lstrip().startswith("---") else ""
    match = _ID.search(head)
    return Page(path, match[1], content, intact) if match else None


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


def render(memory: Memory, links: Mapping[str, Any], parts: Parts) -> str:
    tags = dict.fromkeys(_UNSAFE_IN_TAG.sub("-", tag) for tag in memory.tags)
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
        "tags": [*parts.tags, *(tag for tag in tags if tag not in parts.tags)],
    }
    filled = {name: value for name, value in own.items() if value}
    front = yaml.safe_dump(filled, sort_keys=False, allow_unicode=True, width=1 << 30)
    return f"---\n{front}{parts.added}---\n{parts.body}\n"
