"""What a client's hooks do: orient once, hint after edits, and remark on searches that pass memory by."""

import re
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import troth
from troth_files._hints import hint, workspace
from troth_files._roots import digest

SECONDS = 3.0
_TOKENS = 500
_SEARCHES = 3
_WEEK = 7 * 24 * 3600

_ORIENTATION = (
    "Troth holds memories of this project, checked against the disk. "
    "Ask its recall tool before searching the code, and remember what you learn, naming the file."
)
_WARNING = (
    "That was three searches in a row without consulting memory. "
    "Troth's recall tool may already know where this is."
)
_SEARCH = re.compile(r"(?:^|&&|;)\s*(?:rg|[ef]?grep|ag|ack|fd|find|git\s+grep)\s")
_MEMORY = re.compile(r"mcp__troth|MCP: ?(?:troth|(?:recall|context|history|entity|graph)$)")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$", re.MULTILINE)
_EDITORS = ("Edit", "MultiEdit", "NotebookEdit", "Write")


def respond(client: str, store: Path, scope: str, event: Mapping[str, Any]) -> dict[str, Any]:
    """The JSON to print. It only ever adds context: it holds no decision."""
    name = event.get("hook_event_name")
    session = digest(client, str(event.get("conversation_id") or event.get("session_id")))
    state = workspace(store, "sessions") / session
    if name in ("UserPromptSubmit", "sessionStart"):
        text = _orient(store, scope, event) if _is_first(state) else ""
    else:
        text = _after_tool(store, state.with_suffix(".searches"), event)
    if not text:
        return {}
    if client == "cursor":
        return {"additional_context": text}
    return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}


def _is_first(marker: Path) -> bool:
    if marker.exists():
        return False
    for old in marker.parent.iterdir():
        with suppress(OSError):
            if old.stat().st_mtime < time.time() - _WEEK:
                old.unlink()
    marker.touch()
    return True


def _orient(store: Path, scope: str, event: Mapping[str, Any]) -> str:
    """What memory has to say on the prompt, if it says it in time. No model is loaded for this."""
    folders = " ".join(Path(folder).name for folder in event.get("workspace_roots", ()))
    query, lines = str(event.get("prompt") or folders)[:2000], [_ORIENTATION]

    def recall() -> None:
        config = {"embedder": {"use": "none"}}
        with suppress(troth.TrothError), troth.open(store, scope, config=config) as memory:
            lines.append(memory.as_reader("hook").context(query, tokens=_TOKENS))

    if (store / "troth.toml").exists():
        (thread := threading.Thread(target=recall, daemon=True)).start()
        thread.join(SECONDS)
    return "\n".join(lines).strip()


def _after_tool(store: Path, tally: Path, event: Mapping[str, Any]) -> str:
    tool = str(event.get("tool_name"))
    arguments = given if isinstance(given := event.get("tool_input"), Mapping) else {}
    edited = list(_edited(event, tool, arguments))
    for path in edited:
        hint(store, Path(event.get("cwd") or "", path))
    command = str(arguments.get("command")) if tool in ("Bash", "Shell") else ""
    if edited or _MEMORY.match(tool):
        tally.unlink(missing_ok=True)
    elif tool in ("Grep", "Glob") or _SEARCH.search(command):
        with tally.open("ab", buffering=0) as file:  # an append is atomic, and tools may run at once
            file.write(b".")
            return "" if file.tell() % _SEARCHES else _WARNING
    return ""


def _edited(event: Mapping[str, Any], tool: str, arguments: Mapping[str, Any]) -> Iterator[str]:
    if tool == "apply_patch":
        yield from _PATCHED.findall(str(arguments.get("command")))
    fields = arguments if tool in _EDITORS else event.get("tool_info", event)
    yield from (fields[name] for name in ("file_path", "notebook_path") if name in fields)
