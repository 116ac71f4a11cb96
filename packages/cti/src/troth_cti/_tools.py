"""The analyst's questions as tools for a model."""

from collections.abc import Callable
from typing import Any

from troth import Troth
from troth.plugin import Tool
from troth_cti import _replies
from troth_cti._questions import coverage, profile, timeline
from troth_cti._replies import Reply

_NAME = {"type": "string", "description": "A name, an alias or an id, such as Fancy Bear or T1059.001."}
_AS_OF = {"type": "string", "description": "An ISO date, to ask what was true then."}
_KNOWN_AT = {"type": "string", "description": "An ISO date, to ask what this memory held then."}


def cti_profile(memory: Troth, name: str, **times: Any) -> Reply:
    """Profile a threat actor, malware, campaign, technique, CVE or indicator: its aliases, what it uses,
    targets or exploits, what detects it, and the source of each fact."""
    return _replies.of_profile(profile(memory, name, **times))


def cti_timeline(memory: Troth, name: str, **times: Any) -> Reply:
    """List, oldest first, when each piece of intelligence about an entity began and was replaced or ended."""
    return {"timeline": [_replies.of_moment(moment) for moment in timeline(memory, name, **times)]}


def cti_path(memory: Troth, start: str, end: str, **times: Any) -> Reply:
    """Find the shortest chains of facts between two entities, such as an indicator and an actor."""
    return {
        "paths": [[_replies.of_edge(edge) for edge in path] for path in memory.paths(start, end, **times)]
    }


def cti_coverage(memory: Troth, name: str, **times: Any) -> Reply:
    """For an actor, campaign or malware: which of its ATT&CK techniques have no Sigma or YARA rule (gaps),
    and the rules for the others. For a technique: the rules that cover it."""
    return _replies.of_coverage(coverage(memory, name, **times))


def _tool(run: Callable[..., Reply], names: list[str], **times: dict[str, str]) -> Tool:
    properties = dict.fromkeys(names, _NAME) | times | {"known_at": _KNOWN_AT}
    return Tool(
        name=run.__name__,
        description=" ".join(str(run.__doc__).split()),
        parameters={"type": "object", "properties": properties, "required": names},
        run=run,
    )


TOOLS = (
    _tool(cti_profile, ["name"], as_of=_AS_OF),
    _tool(cti_timeline, ["name"]),
    _tool(cti_path, ["start", "end"], as_of=_AS_OF),
    _tool(cti_coverage, ["name"], as_of=_AS_OF),
)
