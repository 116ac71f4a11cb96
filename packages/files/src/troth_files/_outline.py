"""The symbols, imports and calls of a source file, by tree-sitter."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from attrs import evolve, frozen

from troth_files._imports import READERS, Import, field_of, text_of
from troth_files._languages import PYTHON, Language, grammar, language_of
from troth_files._roots import LARGEST, Content, digest

if TYPE_CHECKING:
    from tree_sitter import Node

_VARIABLES = {"variable_declarator", "field_definition", "public_field_definition"}
_FUNCTIONS = {"arrow_function", "function_expression", "generator_function"}
_WRAPPERS = {
    *("decorated_definition", "export_statement", "lexical_declaration", "variable_declaration"),
    *("type_declaration", "expression_statement"),
}
_COMMENT_MARKS = re.compile(r"^[ \t]*(?:/\*[*!]?|//[/!]?|#+|\*(?!/))?[ \t]?|[ \t]*\*/$", re.MULTILINE)
_DOTTED = re.compile(r"[\w$]+(?:\.[\w$]+){0,8}")
_WORD = re.compile(r"\w+")


@frozen
class Symbol:
    name: str
    """With those of the classes around it: "Client.send"."""
    kind: str
    signature: str
    doc: str
    hash: str
    calls: frozenset[str] = frozenset()


@frozen
class Outline:
    language: Language
    doc: str
    symbols: Mapping[str, Symbol]
    imports: Sequence[Import]
    is_broken: bool
    """Whether there are syntax errors, which may hide symbols."""


def outline(path: str, content: Content) -> Outline | None:
    """None for a file that there is no grammar for."""
    language = language_of(path)
    return _parse(language, content) if language and content.size <= LARGEST else None


@lru_cache(maxsize=64)
def _parse(language: Language, content: Content) -> Outline | None:
    if (loaded := grammar(language)) is None:
        return None
    from tree_sitter import Parser, QueryCursor

    top = Parser(loaded[0]).parse(content.text.encode()).root_node
    found = QueryCursor(loaded[1]).captures(top)
    marked = [(node, role) for role in ("definition", "call") for node in found.get(role, ())]
    marked.sort(key=lambda pair: (pair[0].start_byte, -pair[0].end_byte))
    imports = {each for node in found.get("import", ()) for each in READERS[language.name](node)}
    doc = _docstring(top) if language is PYTHON else _heading(top)
    return Outline(language, doc, _symbols(language, marked), sorted(imports), top.has_error)


def _symbols(language: Language, marked: Sequence[tuple[Node, str]]) -> dict[str, Symbol]:
    """What is local to a function is part of that function."""
    symbols: dict[str, Symbol] = {}
    calls: dict[str, set[str]] = {}
    around: list[tuple[int, Symbol]] = []
    for node, role in marked:
        while around and around[-1][0] <= node.start_byte:
            around.pop()
        outer = around[-1][1] if around else None
        if role == "call":
            if outer and _DOTTED.fullmatch(callee := text_of(node).replace("::", ".")):
                calls.setdefault(outer.name, set()).add(callee)
        elif not (outer and outer.kind in ("function", "method")) and (new := _symbol(language, node, outer)):
            around.append((node.end_byte, new))
            if new.kind != "impl":
                symbols[new.name] = _merged(symbols[new.name], new) if new.name in symbols else new
    return {name: evolve(symbol, calls=frozenset(calls.get(name, ()))) for name, symbol in symbols.items()}


def _merged(first: Symbol, second: Symbol) -> Symbol:
    """Overloads, and the two halves of a property, are one symbol."""
    return evolve(first if first.doc else second, hash=digest(first.hash, second.hash))


def _symbol(language: Language, node: Node, outer: Symbol | None) -> Symbol | None:
    kind, value = language.definitions[node.type], node.child_by_field_name("value")
    if node.type in _VARIABLES and (value is None or value.type not in _FUNCTIONS):
        return None
    body = (value if value and node.type in _VARIABLES else node).child_by_field_name("body")
    name = _type_name(node) if kind == "impl" else field_of(node, "name") or field_of(node, "property")
    if not name or (kind == "module" and body is None):
        return None
    if receiver := node.child_by_field_name("receiver"):
        name = f"{_type_name(receiver.named_children[0]) if receiver.named_children else ''}.{name}"
    whole = node
    while whole.parent and whole.parent.type in _WRAPPERS:
        if whole.parent.type != "decorated_definition" and whole.parent.named_child_count > 1:
            break
        whole = whole.parent
    doc = (_docstring(body) if body else "") if language is PYTHON else _comment_above(whole)
    return Symbol(
        f"{outer.name}.{name}" if outer else name,
        "method" if kind == "function" and outer and outer.kind != "module" else kind,
        _signature(node, body),
        doc,
        digest(text_of(whole), doc),
    )


def _type_name(node: Node) -> str:
    """The bare name in `*Client`, `Client[T]` or `net::Client<T>`."""
    words = _WORD.findall(re.split(r"[<\[]", field_of(node, "type"))[0])
    return str(words[-1]) if words else ""


def _signature(node: Node, body: Node | None) -> str:
    source = node.text or b""
    if body:
        last = next((child for child in node.children if child.type == ":"), body)
        source = source[: last.start_byte - node.start_byte]
    return " ".join(source.decode(errors="replace").split()).removesuffix("=>").rstrip(" ;")


def _docstring(block: Node) -> str:
    first = next((child for child in block.named_children if child.type != "comment"), None)
    string = first.named_children[0] if first and first.type == "expression_statement" else None
    if string is None or string.type != "string":
        return ""
    text = "".join(text_of(part) for part in string.children if part.type == "string_content")
    return inspect.cleandoc(text.replace("\\\n", "")).strip()


def _comment_above(node: Node) -> str:
    comments: list[str] = []
    while (above := node.prev_named_sibling) and _last_row(above) >= node.start_point.row - 1:
        before = above.prev_named_sibling
        if "comment" in above.type and not (before and _last_row(before) == above.start_point.row):
            comments.insert(0, _uncommented(above))
        elif above.type not in ("attribute_item", "decorator"):
            break
        node = above
    return "\n".join(comments).strip()


def _last_row(node: Node) -> int:
    return node.end_point.row - (node.end_point.column == 0)


def _heading(top: Node) -> str:
    """Go's package comment, or the comments that open a file, a licence aside."""
    clause = next((child for child in top.named_children if child.type == "package_clause"), None)
    text = _comment_above(clause) if clause else "\n".join(_opening_comments(top)).strip()
    return "" if re.search(r"copyright|licen[sc]e", text, re.IGNORECASE) else text


def _opening_comments(top: Node) -> Iterator[str]:
    for child in top.named_children:
        if "comment" not in child.type:
            return
        yield _uncommented(child)


def _uncommented(comment: Node) -> str:
    return _COMMENT_MARKS.sub("", text_of(comment).rstrip())
