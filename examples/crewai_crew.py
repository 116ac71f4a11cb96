"""A crew learns a fact in one run, has it changed in a second, and uses it in a third.

Run it with `python examples/crewai_crew.py`, after `pip install ".[crewai]"`. It needs no key and no
network, unless you name a real model: `python examples/crewai_crew.py PROVIDER/MODEL`.
"""

import os
import re
import sys
import tempfile

# CrewAI reports usage and looks for updates unless these are set before it is imported.
for name in ("CREWAI_DISABLE_TELEMETRY", "CREWAI_DISABLE_VERSION_CHECK", "CREWAI_DISABLE_TRACKING"):
    os.environ.setdefault(name, "true")

from crewai import Agent, BaseLLM, Crew, Task  # noqa: E402

import troth  # noqa: E402
from troth_adapter_crewai import TrothMemory  # noqa: E402


class Parrot(BaseLLM):
    """Stands in for a model. It reports the news in its task, or else the memories that it was given."""

    def call(self, messages, *more, **options):
        prompt = messages[-1]["content"]
        found = re.findall(r"Report this: (.*)", prompt) or re.findall(r"\] (.*)</troth-memories>", prompt)
        return f"Final Answer: {' '.join(found)}"

    def supports_function_calling(self):
        return False


def main(store: str, model: str | None = None) -> None:
    # Keyword recall alone. Without this `config`, Troth downloads an embedding model once.
    with troth.open(store, "office", config={"embedder": {"use": "none"}}) as mem:
        clerk = Agent(
            role="Clerk", goal="Keep records", backstory="Exact.", llm=model or Parrot(model="parrot")
        )
        task = Task(description="{request}", expected_output="One sentence", agent=clerk)
        crew = Crew(agents=[clerk], tasks=[task], memory=TrothMemory(mem), tracing=False)
        for request in (
            "Report this: Dana lives in Boston.",
            "Report this: Dana moved to Denver.",
            "Where does Dana live?",
        ):
            print(f"Task: {request}\nAnswer: {crew.kickoff({'request': request})}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder, *sys.argv[1:])
