"""Troth for CrewAI."""

from troth_adapter_crewai._memory import TrothMemory
from troth_adapter_crewai._tools import troth_tools

__all__ = ["TrothMemory", "troth_tools"]
