"""What the dialects of `ModelServer` share, and those of OpenAI and DeepSeek."""

import base64
import json
import re
import uuid
from dataclasses import dataclass

from tests.servers.model_images import images_in

KEY = "sk-test-0123456789abcdef"
SIGNATURE = base64.b64encode(b"a thought signature").decode()


class Call:
    def __init__(self, name, /, **args):
        self.name, self.args = name, args
        self.written = json.dumps(args)


@dataclass
class Refuse:
    status: int
    message: str = "The request failed."
    code: str | None = None
    retry_after: float | None = None
    details: list[dict] | None = None
    """Gemini names the quota and the wait here."""


@dataclass
class Request:
    """`messages` are OpenAI-style dicts in every dialect; `body` is what was really sent."""

    body: dict
    model: str
    messages: list[dict]
    tools: list[str]
    schema: str | None
    stream: bool
    ending: str | None = None
    """Set by the server when the reply is cut off: `length`, `filter` or `recitation`."""

    @property
    def text(self):
        return "\n".join(map(_text, self.messages))

    @property
    def images(self):
        return images_in(self.body)

    @property
    def last(self):
        return _text(self.messages[-1])

    @property
    def last_role(self):
        return self.messages[-1]["role"]


def _text(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def words(text):
    return re.findall(r"\s*\S+|\s+", text)


def unpaired(messages):
    waiting = []
    for message in messages:
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                return Refuse(400, "A tool message must respond to a preceding tool call.")
            waiting.remove(message["tool_call_id"])
        elif waiting:
            break
        else:
            waiting = [call["id"] for call in message.get("tool_calls") or ()]
    return Refuse(400, "Each tool call must be followed by a tool message.") if waiting else None


def schema_nodes(schema):
    """A JSON Schema and every object within it."""
    if isinstance(schema, dict):
        yield schema
        schema = list(schema.values())
    if isinstance(schema, list):
        for part in schema:
            yield from schema_nodes(part)


def lacks_items(schema):
    return any(n.get("type") == "array" and "items" not in n for n in schema_nodes(schema))


@dataclass
class Dialect:
    models: list[str] | None
    has_tools: bool
    reports_usage: bool
    context: int | None = None
    sees: bool = True
    """Set it to False for a text-only model."""
    text_only = Refuse(400, "Invalid content type. image_url is only supported by certain models.")
    bad_image = Refuse(400, "You uploaded an unsupported image.", "invalid_image_format")
    image_formats = ("PNG", "JPEG", "WEBP", "GIF")
    image_bytes = 512_000_000  # in one request

    def image_rules(self, request):
        if not (images := request.images):
            return None
        if not self.sees:
            return self.text_only
        if sum(len(image.content) for image in images) * 4 / 3 > self.image_bytes:
            return Refuse(400, f"Request payload size exceeds the limit: {self.image_bytes} bytes.")
        return None if all(i.is_one_of(self.image_formats) for i in images) else self.bad_image

    def listing(self):
        return {"object": "list", "data": [{"id": name} for name in self.models or [self.model]]}

    def event(self, data):
        return f"data: {data if isinstance(data, str) else json.dumps(data)}\n\n".encode()

    def other_routes(self):
        """Maps "METHOD /path" to a function from the JSON sent to the JSON returned."""
        return {}


class OpenAI(Dialect):
    path = "/v1/chat/completions"
    model = "gpt-5.5"
    fields = frozenset(
        "model messages tools tool_choice parallel_tool_calls response_format stream "  # noqa: SIM905
        "stream_options max_completion_tokens reasoning_effort stop n seed user store".split()
    )

    def settings(self, url):
        return {"openai_base_url": f"{url}/v1", "openai_api_key": KEY}

    def read(self, http, body):
        schema = body.get("response_format", {}).get("json_schema", {}).get("name")
        tools = [tool["function"]["name"] for tool in body.get("tools", ())]
        request = Request(body, body["model"], body["messages"], tools, schema, body.get("stream"))
        if not schema and (named := re.search(r"one JSON object \((\w+)\)", request.text)):
            request.schema = named[1]
        return request

    def check(self, http, request):
        key = http.headers.get("Authorization", "").removeprefix("Bearer ")
        if key != KEY:
            return Refuse(401, f"Incorrect API key provided: {key}.", "invalid_api_key")
        if self.models and request.model not in self.models:
            return Refuse(404, f"The model `{request.model}` does not exist.", "model_not_found")
        if request.tools and not self.has_tools:
            return Refuse(400, f"{request.model} does not support tools")
        if not request.messages or request.body.get("tools") == []:
            return Refuse(400, "Invalid request: empty array.")
        if not all(re.fullmatch(r"[\w-]{1,64}", name, re.ASCII) for name in request.tools):
            return Refuse(400, "Invalid 'tools[].function.name': string does not match pattern.")
        if any(not re.fullmatch(r"[^\s<|\\/>]+", m.get("name", "-")) for m in request.messages):
            return Refuse(400, "Invalid 'messages[].name': string does not match pattern.")
        wanted = request.body.get("response_format", {}).get("type")
        if wanted == "json_object" and "json" not in request.text.lower():
            return Refuse(400, "The prompt must contain the word 'json' to use 'json_object'.")
        return unpaired(request.messages) or self.tool_rules(request) or self.own_rules(request)

    def tool_rules(self, request):
        if len(request.tools) > 128:
            return Refuse(
                400,
                "Invalid 'tools': array too long. Expected an array with maximum length 128, "
                f"but got an array with length {len(request.tools)} instead.",
            )
        for tool in (tool["function"] for tool in request.body.get("tools", ())):
            schema = tool.get("parameters", {"type": "object"})
            if schema.get("type") != "object" or schema.keys() & {"anyOf", "oneOf", "allOf", "not"}:
                fault = "schema must have type 'object' and no 'anyOf' at the top level."
            elif lacks_items(schema):
                fault = "array schema missing items."
            else:
                continue
            return Refuse(400, f"Invalid schema for function '{tool['name']}': {fault}")
        return None

    def own_rules(self, request):
        if request.tools and request.model.startswith("gpt-5.6"):
            return Refuse(
                400,
                f"Function tools with reasoning_effort are not supported for {request.model} in "
                "/v1/chat/completions. To use function tools, use /v1/responses.",
            )
        known = {"role", "content", "name", "tool_calls", "tool_call_id"}
        if unknown := {key for message in request.messages for key in message} - known:
            return Refuse(400, f"Unknown parameter: 'messages[].{min(unknown)}'.")
        if "temperature" in request.body:
            return Refuse(400, "'temperature' takes only the default value.", "unsupported_value")
        if "max_tokens" in request.body:
            return Refuse(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
        if unknown := request.body.keys() - self.fields:
            return Refuse(400, f"Unknown parameter: '{min(unknown)}'.", "unknown_parameter")
        return None

    def error(self, refusal):
        return {"error": {"message": refusal.message, "type": "error", "code": refusal.code}}

    def reasoning(self, request):
        return {}

    def whole(self, request, text, calls):
        message = {"role": "assistant", "content": text or None, **self.reasoning(request)}
        if calls:
            message["tool_calls"] = self.calls(calls)
        choice = {"message": message, "finish_reason": self._finish(request, calls)}
        return self._envelope(request, choice) | self._usage(request, text)

    def streamed(self, request, text, calls):
        deltas = [{"role": "assistant", "content": "", **self.reasoning(request)}]
        deltas += [{"content": word} for word in words(text)]
        for index, call in enumerate(self.calls(calls)):
            arguments = call["function"]["arguments"]
            call["function"]["arguments"] = arguments[:3]
            rest = {"function": {"arguments": arguments[3:]}}
            deltas += [{"tool_calls": [{"index": index, **part}]} for part in (call, rest)]
        pieces = [self._envelope(request, {"delta": delta}) for delta in deltas]
        last = {"delta": {}, "finish_reason": self._finish(request, calls)}
        ending = [self._envelope(request, last)]
        if request.body.get("stream_options", {}).get("include_usage"):
            ending.append(ending[0] | {"choices": []} | self._usage(request, text))
        return pieces, [*ending, "[DONE]"]

    def calls(self, calls):
        return [self._call(call) for call in calls]

    def _finish(self, request, calls):
        if request.ending:
            return "length" if request.ending == "length" else "content_filter"
        return "tool_calls" if calls else "stop"

    def _call(self, call):
        function = {"name": call.name, "arguments": call.written}
        return {"id": f"call_{uuid.uuid4().hex[:24]}", "type": "function", "function": function}

    def _envelope(self, request, choice):
        kind = "chat.completion.chunk" if request.stream else "chat.completion"
        head = {"id": "chatcmpl-1", "object": kind, "created": 0, "model": request.model}
        return head | {"choices": [{"index": 0, **choice}]}

    def _usage(self, request, text):
        read, written = len(request.text) // 4 + 1, len(text) // 4 + 1
        usage = {"prompt_tokens": read, "completion_tokens": written}
        return {"usage": usage | {"total_tokens": read + written}} if self.reports_usage else {}


@dataclass
class DeepSeek(OpenAI):
    model = "deepseek-flash"
    text_only = Refuse(
        400, "Failed to deserialize the JSON body: unknown variant `image_url`, expected `text`"
    )

    def __post_init__(self):
        self.sees = False

    def settings(self, url):
        return {"llm_base_url": f"{url}/v1", "llm_api_key": KEY, "llm_model": self.model}

    def reasoning(self, request):
        off = request.body.get("thinking") == {"type": "disabled"}
        return {} if off else {"reasoning_content": "Let me think."}

    def own_rules(self, request):
        if request.body.get("response_format", {}).get("type") == "json_schema":
            return Refuse(400, "This response_format type is unavailable now")
        if not self.reasoning(request):
            return None
        if request.body.get("tool_choice", "auto") not in ("auto", "none"):
            return Refuse(400, "Thinking mode does not support this tool_choice")
        if any(m.get("tool_calls") and "reasoning_content" not in m for m in request.messages):
            return Refuse(400, "The `reasoning_content` in the thinking mode must be passed back.")
        return None
