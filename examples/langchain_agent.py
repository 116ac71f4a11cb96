"""A LangChain agent learns a fact in one run, has it changed in a second, and uses it in a third.

Run it with `python examples/langchain_agent.py`, after `pip install ".[langchain]"`. It needs no key and no
network, unless you name a real model: `python examples/langchain_agent.py PROVIDER:MODEL`.
"""

import sys
import tempfile

from langchain.agents import create_agent
from langchain_core.language_models import SimpleChatModel

import troth
from troth_adapter_langchain import TrothMiddleware


class Parrot(SimpleChatModel):
    """Stands in for a model, and answers with the notes that it was given."""

    @property
    def _llm_type(self):
        return "parrot"

    def bind_tools(self, tools, **options):
        return self

    def _call(self, messages, stop=None, run_manager=None, **options):
        notes = [line.partition("] ")[2] for line in messages[0].text.splitlines() if line.startswith("- [")]
        return f"You told me: {' '.join(notes)}" if messages[-1].text.endswith("?") else "Noted."


def main(store: str, model: str | None = None) -> None:
    # Keyword recall alone. Without this `config`, Troth downloads an embedding model once.
    with troth.open(store, "app", config={"embedder": {"use": "none"}}) as mem:
        agent = create_agent(model or Parrot(), system_prompt="Be brief.", middleware=[TrothMiddleware(mem)])
        for turn in ("I live in Boston.", "I moved to Denver.", "Where do I live?"):
            state = agent.invoke({"messages": [turn]}, context={"user_id": "dana"})
            print(f"Dana: {turn}\nAgent: {state['messages'][-1].text}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder, *sys.argv[1:])
