"""The wire format and rules of Anthropic's Messages API."""

import hashlib
import json
import re
import uuid
from dataclasses import dataclass, field

from tests.servers.model_dialects import (
    KEY,
    Dialect,
    Refuse,
    Request,
    schema_nodes,
    unpaired,
    words,
)

ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}
FIELDS = {"model", "messages", "max_tokens", "system", "tools", "stream", "output_config"}
UNENFORCEABLE = {"minimum", "maximum", "multipleOf", "minLength", "maxLength", "maxItems"}
MOST_OPTIONAL = 24
MOST_BREAKPOINTS = 4


def blocks_of(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def prompt_blocks(body):
    """In the order in which the cache reads them."""
    said = [block for turn in body["messages"] for block in blocks_of(turn["content"])]
    return [*body.get("tools", ()), *blocks_of(body.get("system", [])), *said]


def digest(blocks):
    bare = [{key: value for key, value in b.items() if key != "cache_control"} for b in blocks]
    return hashlib.sha256(json.dumps(bare, sort_keys=True).encode()).hexdigest()


@dataclass
class Claude(Dialect):
    """It thinks before each reply, and signs that for the model, tools and system prompt."""

    path = "/v1/messages"
    model = "claude-sonnet-5-6"
    bad_image = Refuse(400, "Could not process image")
    image_bytes = 32_000_000
    cached: set = field(default_factory=set)

    def settings(self, url):
        return {"anthropic_base_url": url, "anthropic_api_key": KEY}

    def other_routes(self):
        described = {"type": "model", "id": self.model, "max_input_tokens": self.context or 10**6}
        return {"GET /v1/models/{model}": lambda _: described}

    def read(self, http, body):
        turns = [{"role": "system", "content": body.get("system", [])}, *body["messages"]]
        messages = [message for turn in turns for message in self._messages(turn)]
        tools = [tool["name"] for tool in body.get("tools", ())]
        request = Request(body, body["model"], messages, tools, None, body.get("stream"))
        if named := re.search(r"one JSON object \((\w+)\)", request.text):
            request.schema = named[1]
        return request

    def _messages(self, turn):
        calls, texts = [], []
        for block in blocks_of(turn["content"]):
            if block["type"] == "tool_result":
                result = {"tool_call_id": block["tool_use_id"], "content": block["content"]}
                yield {"role": "tool", **result}
            elif block["type"] == "tool_use":
                function = {"name": block["name"], "arguments": json.dumps(block["input"])}
                calls.append({"id": block["id"], "function": function})
            elif block["type"] == "text":
                texts.append(block["text"])
        if calls:
            yield {"role": "assistant", "content": "".join(texts), "tool_calls": calls}
        else:
            yield from ({"role": turn["role"], "content": text} for text in texts)

    def check(self, http, request):
        bearer = http.headers.get("Authorization", "").removeprefix("Bearer ")
        if http.headers.get("x-api-key", bearer) != KEY:
            return Refuse(401, "invalid x-api-key")
        if "anthropic-version" not in http.headers:
            return Refuse(400, "anthropic-version: header is required")
        if self.models and request.model not in self.models:
            return Refuse(404, f"model: {request.model}")
        if request.tools and not self.has_tools:
            return Refuse(400, f"{request.model} does not support tools")
        body = request.body
        faults = (*self._of_fields(body), *self._of_turns(body), *self._of_schemas(body))
        return Refuse(400, faults[0]) if faults else unpaired(request.messages)

    def _of_fields(self, body):
        for name in body.keys() - FIELDS:
            yield f"{name}: Extra inputs are not permitted"
        if not 0 < body.get("max_tokens", 0) <= 64_000:
            yield "max_tokens: Field required, and at most 64000"
        if sum("cache_control" in block for block in prompt_blocks(body)) > MOST_BREAKPOINTS:
            yield "A maximum of 4 blocks with cache_control may be provided."

    def _of_turns(self, body):
        roles = [turn["role"] for turn in body["messages"]]
        if roles[:1] != ["user"] or "system" in roles:
            yield 'messages: first message must use the "user" role, and none the "system" role'
        if roles[-1:] == ["assistant"]:
            yield "This model does not support assistant message prefill."
        for at, turn in enumerate(body["messages"]):
            for block in blocks_of(turn["content"]):
                if block["type"] == "text" and not block["text"].strip():
                    yield "messages: text content blocks must contain non-whitespace text"
                if block["type"] == "tool_use" and not re.fullmatch(r"[\w-]+", block["id"], re.A):
                    yield f"messages.{at}.content.tool_use.id: String should match pattern"
                if block["type"] == "thinking" and block != self._thinking(body):
                    yield (
                        f"messages.{at}.content.0: Invalid `signature` in `thinking` block. "
                        "The block is bound to a different conversation. Remove the block."
                    )

    def _of_schemas(self, body):
        for at, tool in enumerate(body.get("tools", ())):
            schema, where = tool["input_schema"], f"tools.{at}.custom.input_schema"
            if schema.get("type") != "object" or schema.keys() & {"anyOf", "oneOf", "allOf"}:
                yield f"{where}: does not support oneOf, allOf, or anyOf at the top level"
            if not all(re.fullmatch(r"[\w.-]{1,64}", k, re.A) for k in schema["properties"]):
                yield f"{where}.properties: Property keys should match pattern"
        nodes = list(schema_nodes(body.get("output_config", {}).get("format", {}).get("schema")))
        objects = [node for node in nodes if node.get("type") == "object"]
        if any(node.get("additionalProperties") is not False for node in objects):
            yield "output_config.format.schema: 'additionalProperties' must be set to false"
        for keyword in UNENFORCEABLE & {key for node in nodes if "type" in node for key in node}:
            yield f"output_config.format.schema: property '{keyword}' is not supported"
        if sum(len(n["properties"]) - len(n.get("required", ())) for n in objects) > MOST_OPTIONAL:
            yield "Schemas contains too many optional parameters, which would make grammar slow."

    def error(self, refusal):
        kind = ERROR_TYPES.get(refusal.status, "api_error")
        return {"type": "error", "error": {"type": kind, "message": refusal.message}}

    def whole(self, request, text, calls):
        content = [self._thinking(request.body), *(blocks_of(text) if text else ())]
        content += [self._use(call) | {"input": call.args} for call in calls]
        ending = {"stop_reason": self._stop(request, calls), "usage": self._usage(request, text)}
        return self._envelope(request) | {"content": content} | ending

    def streamed(self, request, text, calls):
        thinking, usage = self._thinking(request.body), self._usage(request, text)
        thoughts = [{"type": "thinking_delta", "thinking": w} for w in words(thinking["thinking"])]
        signature = {"type": "signature_delta", "signature": thinking["signature"]}
        blocks = [({"type": "thinking", "thinking": "", "signature": ""}, [*thoughts, signature])]
        if text:
            deltas = [{"type": "text_delta", "text": word} for word in words(text)]
            blocks.append(({"type": "text", "text": ""}, deltas))
        for call in calls:
            parts = (call.written[:3], call.written[3:])
            deltas = [{"type": "input_json_delta", "partial_json": part} for part in parts]
            blocks.append((self._use(call) | {"input": {}}, deltas))
        opening = self._envelope(request) | {"content": [], "usage": usage | {"output_tokens": 1}}
        events = [{"type": "message_start", "message": opening}, {"type": "ping"}]
        for index, (block, deltas) in enumerate(blocks):
            events.append({"type": "content_block_start", "index": index, "content_block": block})
            events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
            events.append({"type": "content_block_stop", "index": index})
        last = {"delta": {"stop_reason": self._stop(request, calls)}, "usage": usage}
        return events, [{"type": "message_delta", **last}, {"type": "message_stop"}]

    def event(self, data):
        return f"event: {data['type']}\n".encode() + super().event(data)

    def _thinking(self, body):
        before = [{"model": body["model"]}, *prompt_blocks(body | {"messages": []})]
        return {"type": "thinking", "thinking": "Let me think.", "signature": digest(before)}

    def _use(self, call):
        return {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex[:24]}", "name": call.name}

    def _stop(self, request, calls):
        if request.ending:
            return "max_tokens" if request.ending == "length" else "refusal"
        return "tool_use" if calls else "end_turn"

    def _envelope(self, request):
        return {"id": "msg_1", "type": "message", "role": "assistant", "model": request.model}

    def _usage(self, request, text):
        """`input_tokens` leaves out the share of the prompt that came from the cache."""
        blocks, tokens = prompt_blocks(request.body), len(request.text) // 4 + 1
        ends = range(1, len(blocks) + 1)
        known = max((end for end in ends if digest(blocks[:end]) in self.cached), default=0)
        self.cached |= {digest(blocks[:end]) for end in ends if "cache_control" in blocks[end - 1]}
        read = tokens * known // len(blocks)
        usage = {"input_tokens": tokens - read, "output_tokens": len(text) // 4 + 1}
        usage["cache_read_input_tokens"] = read
        return usage if self.reports_usage else dict.fromkeys(usage, 0)
