"""The wire formats and rules of the services that `ModelServer` stands in for."""

import base64
import json
import re
import uuid
from dataclasses import dataclass

KEY = "sk-test-0123456789abcdef"
SIGNATURE = base64.b64encode(b"a thought signature").decode()


class Call:
    def __init__(self, name, /, **args):
        self.name, self.args = name, args


@dataclass
class Refuse:
    status: int
    message: str = "The request failed."
    code: str | None = None
    retry_after: float | None = None


@dataclass
class Request:
    """`messages` are OpenAI-style dicts in every dialect; `body` is what was really sent."""

    body: dict
    model: str
    messages: list[dict]
    tools: list[str]
    schema: str | None
    stream: bool

    @property
    def text(self):
        return "\n".join(map(_text, self.messages))

    @property
    def last(self):
        return _text(self.messages[-1])

    @property
    def last_role(self):
        return self.messages[-1]["role"]


def _text(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def _words(text):
    return re.findall(r"\s*\S+|\s+", text)


def _unpaired(messages):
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


@dataclass
class Dialect:
    models: list[str] | None
    has_tools: bool
    reports_usage: bool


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
        return _unpaired(request.messages) or self.own_rules(request)

    def own_rules(self, request):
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
            message["tool_calls"] = [self._call(call) for call in calls]
        choice = {"message": message, "finish_reason": "tool_calls" if calls else "stop"}
        return self._envelope(request, choice) | self._usage(request, text)

    def streamed(self, request, text, calls):
        deltas = [{"role": "assistant", "content": "", **self.reasoning(request)}]
        deltas += [{"content": word} for word in _words(text)]
        for index, call in enumerate(map(self._call, calls)):
            arguments = call["function"]["arguments"]
            call["function"]["arguments"] = arguments[:3]
            rest = {"function": {"arguments": arguments[3:]}}
            deltas += [{"tool_calls": [{"index": index, **part}]} for part in (call, rest)]
        pieces = [self._envelope(request, {"delta": delta}) for delta in deltas]
        last = {"delta": {}, "finish_reason": "tool_calls" if calls else "stop"}
        ending = [self._envelope(request, last)]
        if request.body.get("stream_options", {}).get("include_usage"):
            ending.append(ending[0] | {"choices": []} | self._usage(request, text))
        return pieces, [*ending, "[DONE]"]

    def _call(self, call):
        function = {"name": call.name, "arguments": json.dumps(call.args)}
        return {"id": f"call_{uuid.uuid4().hex[:24]}", "type": "function", "function": function}

    def _envelope(self, request, choice):
        kind = "chat.completion.chunk" if request.stream else "chat.completion"
        head = {"id": "chatcmpl-1", "object": kind, "created": 0, "model": request.model}
        return head | {"choices": [{"index": 0, **choice}]}

    def _usage(self, request, text):
        read, written = len(request.text) // 4 + 1, len(text) // 4 + 1
        usage = {"prompt_tokens": read, "completion_tokens": written}
        return {"usage": usage | {"total_tokens": read + written}} if self.reports_usage else {}


class DeepSeek(OpenAI):
    model = "deepseek-flash"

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


class Gemini(Dialect):
    path = "/v1beta/models/{model}:{method}"
    model = "gemini-3.8-flash"

    def settings(self, url):
        return {"gemini_base_url": url, "gemini_api_key": KEY}

    def read(self, http, body):
        system = (
            [{**body["systemInstruction"], "role": "system"}] if "systemInstruction" in body else []
        )
        messages = [m for turn in system + body["contents"] for m in self._messages(turn)]
        tools = [
            f["name"] for t in body.get("tools", ()) for f in t.get("functionDeclarations", ())
        ]
        schema = body.get("generationConfig", {}).get("responseJsonSchema", {}).get("title")
        stream = http.match_info["method"] == "streamGenerateContent"
        return Request(body, http.match_info["model"], messages, tools, schema, stream)

    def _messages(self, turn):
        parts = turn["parts"]
        for result in (part["functionResponse"] for part in parts if "functionResponse" in part):
            value = result["response"].get("output", result["response"])
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            yield {"role": "tool", "tool_call_id": result["name"], "content": text}
        calls = [
            {"id": call["name"], "function": {**call, "arguments": json.dumps(call.get("args"))}}
            for call in (part["functionCall"] for part in parts if "functionCall" in part)
        ]
        text = "".join(part.get("text", "") for part in parts)
        if text or calls:
            role = "assistant" if turn["role"] == "model" else turn["role"]
            yield {"role": role, "content": text, **({"tool_calls": calls} if calls else {})}

    def check(self, http, request):
        if http.headers.get("x-goog-api-key") != KEY:
            return Refuse(400, "API key not valid. Please pass a valid API key.")
        if self.models and request.model not in self.models:
            return Refuse(404, f"models/{request.model} is not found for API version v1beta.")
        if request.tools and not self.has_tools:
            return Refuse(400, f"Function calling is not enabled for models/{request.model}")
        if request.tools and request.schema:
            return Refuse(400, "Function calling cannot be combined with a JSON response.")
        if request.last_role not in ("user", "tool"):
            return Refuse(400, "Requests must end with a user turn.")
        for turn in reversed(request.body["contents"]):
            if turn["role"] == "user" and any("text" in part for part in turn["parts"]):
                break
            calls = [part for part in turn["parts"] if "functionCall" in part]
            if calls and "thoughtSignature" not in calls[0]:
                return Refuse(400, "Function call is missing a thought_signature.")
        return _unpaired(request.messages)

    def error(self, refusal):
        status = {400: "INVALID_ARGUMENT", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}
        error = {"code": refusal.status, "message": refusal.message}
        return {"error": error | {"status": status.get(refusal.status, "UNAVAILABLE")}}

    def whole(self, request, text, calls, said=None):
        parts = [{"text": text}] if text or not calls else []
        parts += [{"functionCall": {"name": call.name, "args": call.args}} for call in calls]
        parts[-len(calls) if calls else 0]["thoughtSignature"] = SIGNATURE
        reply = self._envelope(request, parts, finishReason="STOP")
        read, written = len(request.text) // 4 + 1, len(said or text) // 4 + 1
        usage = {"promptTokenCount": read, "candidatesTokenCount": written}
        usage["totalTokenCount"] = read + written
        return reply | ({"usageMetadata": usage} if self.reports_usage else {})

    def streamed(self, request, text, calls):
        pieces = [self._envelope(request, [{"text": word}]) for word in _words(text) or [""]]
        return pieces, [self.whole(request, "", calls, said=text)]

    def _envelope(self, request, parts, **more):
        candidate = {"content": {"role": "model", "parts": parts}, **more}
        return {"modelVersion": request.model, "candidates": [candidate]}


DIALECTS = {"openai": OpenAI, "deepseek": DeepSeek, "gemini": Gemini}
