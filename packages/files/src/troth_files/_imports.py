"""Reads the import statements of each language into one form."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from attrs import frozen

if TYPE_CHECKING:
    from tree_sitter import Node


@frozen(order=True)
class Import:
    module: str
    member: str = ""
    """What is taken from the module. In Python and Rust it may itself be a module."""
    local: str = ""
    """The name that it goes by in the importing file."""


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field_of(node: Node, name: str) -> str:
    return text_of(node.child_by_field_name(name))


def _python(node: Node) -> Iterator[Import]:
    module, names = field_of(node, "module_name"), node.children_by_field_name("name")
    for each in names:
        name = field_of(each, "name") or text_of(each)
        local = field_of(each, "alias") or name
        yield Import(module, name, local) if module else Import(name, "", local)
    if not names:
        yield Import(module)


def _javascript(node: Node) -> Iterator[Import]:
    if arguments := node.child_by_field_name("arguments"):
        module = text_of(arguments.named_children[0])
        target = node.parent and node.parent.child_by_field_name("name")
        waiting = [target] if target else []
    else:
        module = field_of(node, "source")
        waiting = [child for child in node.named_children if child.type == "import_clause"]
    module = module.strip("\"'")
    if not waiting:
        yield Import(module)
    while waiting:
        match (part := waiting.pop()).type:
            case "identifier":
                is_default = part.parent is not None and part.parent.type == "import_clause"
                yield Import(module, "default" if is_default else "", text_of(part))
            case "import_specifier":
                yield Import(module, name := field_of(part, "name"), field_of(part, "alias") or name)
            case "shorthand_property_identifier_pattern":
                yield Import(module, text_of(part), text_of(part))
            case "pair_pattern":
                yield Import(module, field_of(part, "key"), field_of(part, "value"))
            case _:
                waiting += part.named_children


def _go(node: Node) -> Iterator[Import]:
    module = field_of(node, "path").strip('"`')
    yield Import(module, "", field_of(node, "name") or module.rpartition("/")[2])


def _rust(node: Node) -> Iterator[Import]:
    if node.type == "mod_item":
        yield Import(f"self.{(name := field_of(node, 'name'))}", "", name)
    waiting = [("", argument) for argument in node.children_by_field_name("argument")]
    while waiting:
        prefix, part = waiting.pop()
        if part.type == "use_list":
            waiting += [(prefix, child) for child in part.named_children if not child.is_extra]
        elif inner := part.child_by_field_name("list"):
            waiting.append((f"{prefix}{field_of(part, 'path')}::", inner))
        else:
            path = field_of(part, "path") if part.type == "use_as_clause" else text_of(part)
            module, _, name = (prefix + path).removesuffix("::self").replace("::", ".").rpartition(".")
            local = field_of(part, "alias") or name
            if name == "*":
                yield Import(module)
            else:
                yield Import(module, name, local) if module else Import(name, "", local)


READERS = {"python": _python, "javascript": _javascript, "go": _go, "rust": _rust}
