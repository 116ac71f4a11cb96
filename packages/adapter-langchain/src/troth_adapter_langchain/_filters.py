"""LangGraph's filters on values and on namespaces."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

from langgraph.store.base import MatchCondition

import troth

_EQUALITY: Mapping[str, Callable[[Any, Any], bool]] = {"$eq": operator.eq, "$ne": operator.ne}
_ORDER = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


def passes(value: Mapping[str, Any], wanted: Mapping[str, Any] | None) -> bool:
    return all(_fits(value.get(name), condition) for name, condition in (wanted or {}).items())


def _fits(found: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict):
        if any(name.startswith("$") for name in wanted):
            return all(_compares(found, name, operand) for name, operand in wanted.items())
        return isinstance(found, dict) and passes(found, wanted)
    if isinstance(wanted, list | tuple):
        return isinstance(found, list) and len(found) == len(wanted) and all(map(_fits, found, wanted))
    return bool(found == wanted)


def _compares(found: Any, name: str, operand: Any) -> bool:
    if name in _EQUALITY:
        return _EQUALITY[name](found, operand)
    if name not in _ORDER:
        raise troth.InvalidInput(f"Unsupported operator {name}. Use {', '.join((*_EQUALITY, *_ORDER))}.")
    bound = float(operand)
    try:
        return bool(_ORDER[name](float(found), bound))
    except (TypeError, ValueError):
        return False


def matches(namespace: tuple[str, ...], condition: MatchCondition) -> bool:
    size = len(condition.path)
    end = namespace[:size] if condition.match_type == "prefix" else namespace[len(namespace) - size :]
    return len(namespace) >= size and all(
        wanted in ("*", label) for wanted, label in zip(condition.path, end, strict=True)
    )
