"""The wire format and rules of Gemini's own API."""

import json
import uuid

from tests.servers.model_dialects import (
    KEY,
    SIGNATURE,
    Dialect,
    Refuse,
    Request,
    lacks_items,
    unpaired,
    words,
)


class Gemini(Dialect):
    path = "/v1beta/models/{model}:{method}"
    model = "gemini-3.8-flash"
    text_only = Refuse(400, "Image input modality is not enabled for this model")
    bad_image = Refuse(400, "Unable to process input image.")
    image_formats = ("PNG", "JPEG", "WEBP")
    image_bytes = 20_000_000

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
        return unpaired(request.messages) or self._ids_match(request) or self._tool_rules(request)

    def _ids_match(self, request):
        """The real service does not refuse this: it sends an empty reply."""
        parts = [part for turn in request.body["contents"] for part in turn["parts"]]
        calls, results = (
            [(part[kind]["name"], part[kind].get("id", "")) for part in parts if kind in part]
            for kind in ("functionCall", "functionResponse")
        )
        if sorted(calls) != sorted(results) or not all(call_id for _, call_id in calls):
            return Refuse(400, "Each function response must carry the id of its call.")
        return None

    def _tool_rules(self, request):
        declared = [f for t in request.body.get("tools", ()) for f in t["functionDeclarations"]]
        for index, function in enumerate(declared):
            where = f"* GenerateContentRequest.tools[0].function_declarations[{index}].parameters"
            schema = function.get("parametersJsonSchema") or function.get("parameters_json_schema")
            if lacks_items(schema):
                return Refuse(400, f"{where}.items: missing field.")
        return None

    def error(self, refusal):
        status = {400: "INVALID_ARGUMENT", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}
        error = {"code": refusal.status, "message": refusal.message}
        if refusal.details:
            error["details"] = refusal.details
        return {"error": error | {"status": status.get(refusal.status, "UNAVAILABLE")}}

    def whole(self, request, text, calls, said=None):
        parts = [{"text": text}] if text or not calls else []
        parts += [
            {"functionCall": {"id": uuid.uuid4().hex[:8], "name": call.name, "args": call.args}}
            for call in calls
        ]
        parts[-len(calls) if calls else 0]["thoughtSignature"] = SIGNATURE
        endings = {"length": "MAX_TOKENS", "filter": "SAFETY", "recitation": "RECITATION"}
        reply = self._envelope(request, parts, finishReason=endings.get(request.ending, "STOP"))
        read, written = len(request.text) // 4 + 1, len(said or text) // 4 + 1
        usage = {"promptTokenCount": read, "candidatesTokenCount": written}
        usage["totalTokenCount"] = read + written
        return reply | ({"usageMetadata": usage} if self.reports_usage else {})

    def streamed(self, request, text, calls):
        pieces = [self._envelope(request, [{"text": word}]) for word in words(text) or [""]]
        return pieces, [self.whole(request, "", calls, said=text)]

    def _envelope(self, request, parts, **more):
        candidate = {"content": {"role": "model", "parts": parts}, **more}
        return {"modelVersion": request.model, "candidates": [candidate]}
