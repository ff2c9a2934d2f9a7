"""`ChatGoogleGenerativeAI`, made to carry what it drops. All use of its private methods is here.

tests/graphs/models/test_services.py fails if the library stops calling one of them.
"""

from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_google_genai import ChatGoogleGenerativeAI


class GeminiChat(ChatGoogleGenerativeAI):
    """Sends each call's id with the call and its result: without it, replies come back empty."""

    def _prepare_request(
        self, messages: list[BaseMessage], *, send_call_ids: bool = True, **kwargs: Any
    ) -> dict[str, Any]:
        request = super()._prepare_request(messages, **kwargs)
        if not send_call_ids:
            return request
        # The library keeps both in order, and `well_formed` has given each call one result.
        calls = (call["id"] for m in messages if isinstance(m, AIMessage) for call in m.tool_calls)
        results = (m.tool_call_id for m in messages if isinstance(m, ToolMessage))
        for part in (part for turn in request["contents"] for part in turn.parts):
            if part.function_call:
                part.function_call.id = next(calls, None)
            elif part.function_response:
                part.function_response.id = next(results, None)
        return request
