"""Troth for LangChain and LangGraph."""

from troth_adapter_langchain._middleware import TrothMiddleware
from troth_adapter_langchain._retriever import TrothRetriever
from troth_adapter_langchain._store import TrothStore
from troth_adapter_langchain._tools import troth_tools

__all__ = ["TrothMiddleware", "TrothRetriever", "TrothStore", "troth_tools"]
