"""For plugin authors: the hook marker, the Protocols, and the records that hooks take and give."""

from troth._codec import to_json
from troth._fence import estimate_tokens, strip_context
from troth._item import Item
from troth._vocabulary import Attribute, Vocabulary
from troth.plugin._components import (
    Component,
    Cursor,
    Embedder,
    Extractor,
    Found,
    GraphIndex,
    GraphSearch,
    Host,
    IndexReset,
    KeywordIndex,
    Reader,
    Reranker,
    Utterance,
    VectorIndex,
    Writer,
)
from troth.plugin._folder import IndexFolder
from troth.plugin._gates import (
    Adjustment,
    Draft,
    Pair,
    Recent,
    Redaction,
    Relation,
    Request,
    Sample,
    Screening,
    Tool,
    Verdict,
)
from troth.plugin._hookspecs import hookimpl
from troth.plugin._ledger import Event, Head, Ledger, Row, Snapshot, Transaction

__all__ = [
    "Adjustment",
    "Attribute",
    "Component",
    "Cursor",
    "Draft",
    "Embedder",
    "Event",
    "Extractor",
    "Found",
    "GraphIndex",
    "GraphSearch",
    "Head",
    "Host",
    "IndexFolder",
    "IndexReset",
    "Item",
    "KeywordIndex",
    "Ledger",
    "Pair",
    "Reader",
    "Recent",
    "Redaction",
    "Relation",
    "Request",
    "Reranker",
    "Row",
    "Sample",
    "Screening",
    "Snapshot",
    "Tool",
    "Transaction",
    "Utterance",
    "VectorIndex",
    "Verdict",
    "Vocabulary",
    "Writer",
    "estimate_tokens",
    "hookimpl",
    "strip_context",
    "to_json",
]
