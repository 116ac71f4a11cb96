"""Memory for `create_agent`: context before each model call, and the user's turns stored after the last."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from itertools import dropwhile, takewhile
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from langgraph.runtime import Runtime

import troth
from troth.plugin import strip_context
from troth_adapter_langchain._tools import Scope, TrothTool, catalogue, troth_tools

_QUERY = 2000
"""How many characters from each end of a long turn are searched for."""


class TrothMiddleware(AgentMiddleware[Any, Any]):
    """Gives each user a memory of their own, in `memory.scoped(user)`.

    `scope` is the field of the run's context that names the user. `tokens` is the budget of the recalled
    block. `tools` also gives the agent Troth's tools, and `save` stores the user's turns.
    """

    def __init__(
        self,
        memory: troth.Troth,
        *,
        scope: Scope = "user_id",
        tokens: int = 1000,
        tools: bool = True,
        save: bool = True,
    ) -> None:
        self._memory, self._scope, self._tokens, self._save = memory, scope, tokens, save
        self.tools = troth_tools(memory, scope=scope) if tools else []

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return handler(self._briefed(request))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        return await handler(await asyncio.to_thread(self._briefed, request))

    def after_agent(self, state: Any, runtime: Runtime[Any]) -> None:
        # A request to forget something quotes it, so storing that request would undo it.
        if self._save and not _forgot(state["messages"]) and (turns := _new_turns(state["messages"])):
            self._handle(runtime).remember_many({"text": turn, "source": "user"} for turn in turns)

    async def aafter_agent(self, state: Any, runtime: Runtime[Any]) -> None:
        await asyncio.to_thread(self.after_agent, state, runtime)

    def _handle(self, runtime: Runtime[Any]) -> troth.Troth:
        return catalogue(self._memory, self._scope, runtime.context).memory

    def _briefed(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        """The block goes into this request alone, so no checkpoint keeps what may later be replaced."""
        for tool in request.tools:
            if isinstance(tool, TrothTool) and tool.memory is self._memory and self._scope and not tool.scope:
                raise troth.ConfigError(
                    "troth_tools(memory) would be shared between users. Use the middleware's own tools."
                )
        memory, query = self._handle(request.runtime), "\n".join(_new_turns(request.messages))
        if len(query) > 2 * _QUERY:
            query = f"{query[:_QUERY]}\n{query[-_QUERY:]}"
        if not query or not (block := memory.context(query, tokens=self._tokens)):
            return request
        system = request.system_message or SystemMessage("")
        if isinstance(system.content, str):
            content: str | list[Any] = f"{system.content}\n\n{block}".lstrip()
        else:
            content = [*system.content, {"type": "text", "text": block}]
        return request.override(system_message=system.model_copy(update={"content": content}))


def _is_turn(message: BaseMessage) -> bool:
    """Middleware that speaks in the user's role, such as a summary, marks its messages with `lc_source`."""
    return isinstance(message, HumanMessage) and "lc_source" not in message.additional_kwargs


def _new_turns(messages: Sequence[BaseMessage]) -> list[str]:
    """What the user said since the agent last answered. Older turns, if stored again, would undo changes."""
    latest = dropwhile(lambda message: not _is_turn(message), reversed(messages))
    unanswered = filter(_is_turn, takewhile(lambda message: not isinstance(message, AIMessage), latest))
    texts = (strip_context(message.text.replace("\0", " ")) for message in unanswered)
    return [text for text in texts if text][::-1]


def _forgot(messages: Sequence[BaseMessage]) -> bool:
    since = takewhile(lambda message: not _is_turn(message), reversed(messages))
    return any(call["name"] == "forget" for m in since if isinstance(m, AIMessage) for call in m.tool_calls)
