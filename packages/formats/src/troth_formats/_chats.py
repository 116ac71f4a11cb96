"""Chats. Only what people and the assistant said to each other is kept: no prompt, tool or recalled block."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zlib import crc32

from attrs import evolve, frozen

from troth import InvalidInput, Problem
from troth.plugin import Found, Item, strip_context
from troth_formats import _json
from troth_formats._dates import Order, when
from troth_formats._files import FileReader, head_text
from troth_formats._shapes import each, filled, first, optional, shaped

_SPEAKERS = {"user": "user", "human": "user", "assistant": "assistant", "ai": "assistant"}
_MACHINERY = ("system", "developer", "tool", "function")
_ROLE = re.compile(rf'"(?:role|sender)"\s*:\s*"(?:{"|".join((*_SPEAKERS, *_MACHINERY))})"', re.IGNORECASE)
_SPOKEN = ("text", "input_text", "output_text", "audio_transcription")
_CITATION = re.compile("\ue200[^\ue200\ue201]*\ue201|[\ue200-\ue206]|【\\d[^【】†]{0,20}†[^【】]*】")
_TIMES = ("timestamp", "created_at", "create_time", "created", "time", "date")
_THREADS = ("conversation_id", "thread_id", "thread", "session_id")


def _words(content: Any) -> str:
    """The text of a message's content, which is a string or a list of parts."""
    parts = content if isinstance(content, list) else [content]
    spoken = (part["text"] if _is_spoken(part) else part for part in parts)
    return strip_context("\n\n".join(part for part in spoken if isinstance(part, str)))


def _is_spoken(part: object) -> bool:
    if not isinstance(part, dict) or "text" not in part:
        return False
    return part.get("type", part.get("content_type", "text")) in _SPOKEN


def _role(given: str | None, whose: str) -> str | None:
    """None for a message that is part of the machinery."""
    if (role := (given or "").strip().lower()) not in (*_SPEAKERS, *_MACHINERY):
        raise InvalidInput(f"{whose} needs a role: user, assistant, system or tool.")
    return _SPEAKERS.get(role)


def _turn(text: str, role: str, name: str | None, **arguments: Any) -> Item:
    """An assistant may be repeating what it recalled, so its words make no claims."""
    claims = () if role == "assistant" else None
    return Item(text, speaker=name or role, kind="message", claims=claims, **arguments)


@frozen
class MessagesReader(FileReader):
    """Lists of messages in OpenAI's or Anthropic's style, alone or within conversations."""

    dates: Order | None

    def sniff(self, path: Path, head: bytes) -> float:
        named = _json.keys(path, head) & {"content", "chat_messages"}
        return 0.45 if named and _ROLE.search(head_text(head)) else 0.0

    def read_file(self, path: Path) -> Iterator[Found | Problem]:
        loose = _Conversation({}, self.dates)
        for record in _json.records(path, ("conversations", "data")):
            if isinstance(record, Problem) or (messages := _messages(record[1])) is None:
                yield from each(path, [record], loose.items)
            else:
                line, about = record
                conversation = _Conversation(about if isinstance(about, dict) else {}, self.dates)
                yield from each(path, ((line, message) for message in messages), conversation.items)


def _messages(record: object) -> list[Any] | None:
    if isinstance(record, dict):
        lists = (record.get(name) for name in ("messages", "chat_messages", "input"))
        return next((found for found in lists if isinstance(found, list)), None)
    return record if isinstance(record, list) else None


class _Conversation:
    def __init__(self, about: dict[str, Any], dates: Order | None) -> None:
        self._thread, self._began = first(about, *_THREADS, "id", "uuid"), first(about, *_TIMES)
        self._dates, self._count = dates, 0

    def items(self, message: dict[str, Any]) -> Iterator[Item]:
        self._count += 1
        given = first(message, "role", "sender")
        if (not given and "type" in message) or not (role := _role(given, f"Message {self._count}")):
            return
        if text := _words(message.get("content") or message.get("text")):
            # Named by how it opens, so that copies of one transcript are one thread.
            self._thread = self._thread or f"chat-{crc32(ascii(text[:200]).encode()) % 2**24:06x}"
            yield _turn(
                text,
                role,
                first(message, "name"),
                thread=first(message, *_THREADS) or self._thread,
                said_at=when(first(message, *_TIMES) or self._began, "A message's time", self._dates),
                position=f"message {self._count}",
            )


class ChatGptReader(FileReader):
    """conversations.json from ChatGPT's data export."""

    def sniff(self, path: Path, head: bytes) -> float:
        keys = _json.keys(path, head)
        return 0.9 if "mapping" in keys and keys & {"current_node", "create_time"} else 0.0

    def read_file(self, path: Path) -> Iterator[Found | Problem]:
        return each(path, _json.records(path, ("conversations",)), _exported)


def _exported(chat: dict[str, Any]) -> Iterator[Item | InvalidInput]:
    """A branch that the user left, by editing or regenerating a message, comes in as history."""
    nodes = shaped(chat.get("mapping"), dict, "A conversation's mapping")
    shown = _branch(nodes, first(chat, "current_node")) or dict.fromkeys(nodes)
    for name in shown | dict.fromkeys(nodes):
        try:
            message = optional(shaped(nodes[name], dict, "A conversation's node"), "message", dict)
            if message and (item := _exported_turn(chat, name, message)):
                left = when(chat.get("update_time"), "update_time") or item.said_at
                yield item if name in shown else evolve(item, claims=(), retracted_at=left)
        except InvalidInput as error:
            yield error


def _branch(nodes: dict[str, Any], last: str | None) -> dict[str, None]:
    names: dict[str, None] = {}
    while last is not None and last not in names and isinstance(nodes.get(last), dict):
        names[last], last = None, first(nodes[last], "parent")
    return dict.fromkeys(reversed(names))


def _exported_turn(chat: dict[str, Any], name: str, message: dict[str, Any]) -> Item | None:
    role = _role(first(optional(message, "author", dict), "role"), "A message")
    hidden = optional(message, "metadata", dict).get("is_visually_hidden_from_conversation")
    if not role or hidden or message.get("recipient") not in (None, "all"):
        return None
    if not (text := _CITATION.sub("", _words(optional(message, "content", dict).get("parts"))).strip()):
        return None
    return _turn(
        text,
        role,
        None,
        thread=first(chat, "conversation_id", "id", "title"),
        said_at=when(message.get("create_time") or chat.get("create_time"), "create_time"),
        metadata=filled(chat, "title"),
        external_id=name,
        revision=when(chat.get("update_time"), "update_time"),
    )
