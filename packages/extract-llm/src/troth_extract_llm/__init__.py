"""Extraction, vetting, judging and cited answers, by a language model that the user names."""

from troth_extract_llm._ask import ask
from troth_extract_llm._records import Answer, ModelError, Usage, Veto, WorkReport
from troth_extract_llm._worker import Worker, vetoes

__all__ = ["Answer", "ModelError", "Usage", "Veto", "WorkReport", "Worker", "ask", "vetoes"]
