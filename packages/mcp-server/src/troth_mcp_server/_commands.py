"""`troth connect`."""

import difflib
import json
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import click

import troth
from troth.plugin import hookimpl
from troth_cli import Session, store_options
from troth_mcp_server import _clients


@hookimpl
def troth_commands() -> list[click.Command]:
    return [connect]


@click.command()
@click.argument("client", type=click.Choice(list(_clients.FILES)))
@click.option("--name", default="troth", help="The server's name in the client. Use one for each scope.")
@click.option(
    "--file",
    type=click.Path(path_type=Path, dir_okay=False),
    help="The file to change, such as a project's .mcp.json. [default: the client's file for your account]",
)
@click.option("--read-only", is_flag=True, help="Offer the client only the tools that change nothing.")
@click.option("--hooks", is_flag=True, help="Also run `troth files connect CLIENT`.")
@click.option("--dry-run", is_flag=True, help="Show the change without making it.")
@store_options
def connect(
    session: Session, client: str, name: str, file: Path | None, read_only: bool, hooks: bool, dry_run: bool
) -> None:
    """Add Troth's MCP server to a client's configuration."""
    installer = _hook_installer() if hooks else None
    place = ["--store", str(session.store.expanduser().absolute()), "--scope", session.scope]
    command, *arguments = (
        *_launcher(),
        *place,
        "--actor",
        client if session.actor == "owner" else session.actor,
    )
    arguments += ["--subtree"] * session.subtree + ["--read-only"] * read_only
    entry = {"command": command, "args": arguments}
    change = _clients.plan(client, file or _clients.FILES[client](), name, entry)
    changed = change.before != change.after
    if not dry_run:
        session.memory.count()  # a bad store or scope is easier to understand here than in a client's log
        if changed:
            change.apply()
    if not changed:
        lines = [f"{change.file} already has {name}."]
    else:
        last = "Nothing was written." if dry_run else f"Restart {client} to use it."
        lines = [f"{name} in {change.file}:", *_diff(change), last]
    result: dict[str, object] = {
        "file": str(change.file),
        "name": name,
        "before": change.before,
        "after": entry,
    }
    result["written"] = changed and not dry_run
    given = ["connect", client, *place, *["--dry-run"] * dry_run]
    if installer and session.json:
        with redirect_stdout(StringIO()) as printed:
            _invoke(installer, [*given, "--json"])
        result["hooks"] = json.loads(printed.getvalue())
    session.show(result, *lines)
    if installer and not session.json:
        _invoke(installer, given)


def _invoke(command: click.Command, arguments: list[str]) -> None:
    with command.make_context(command.name, arguments, click.get_current_context().find_root()) as context:
        command.invoke(context)


def _launcher() -> list[str]:
    """An absolute path, since a desktop client does not start from the user's shell."""
    script = shutil.which("troth-mcp", path=sysconfig.get_path("scripts"))
    return [script] if script else [sys.executable, "-P", "-m", "troth_mcp_server"]


def _hook_installer() -> click.Command:
    root = click.get_current_context().find_root()
    try:
        files = root.command.get_command(root, "files") if isinstance(root.command, click.Group) else None
    except click.UsageError:
        files = None
    if files is None:
        raise troth.ConfigError(
            '--hooks needs troth-files. Run `pip install ".[files]"` in a clone of Troth.'
        )
    return files


def _diff(change: _clients.Change) -> Iterator[str]:
    """Only the keys that are set, since the rest of the file may hold secrets."""
    before, after = (
        [f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in entry.items()]
        for entry in (change.before, change.after)
    )
    return (line for line in difflib.ndiff(before, after) if not line.startswith("?"))
