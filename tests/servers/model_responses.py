"""The wire format and rules of OpenAI's Responses API."""

import uuid

from tests.servers.model_dialects import KEY, OpenAI, Refuse, Request, unpaired, words


class Responses(OpenAI):
    path = "/v1/responses"
    fields = frozenset(
        ("model", "input", "tools", "text", "stream", "store", "include", "max_output_tokens")
    )

    def read(self, http, body):
        messages = []
        for item in body["input"]:
            if item["type"] == "message":
                messages.append({"role": item["role"], "content": item["content"]})
            elif item["type"] == "function_call":
                if not messages or messages[-1]["role"] != "assistant":
                    messages.append({"role": "assistant"})
                call = {"id": item["call_id"], "function": item}
                messages[-1].setdefault("tool_calls", []).append(call)
            elif item["type"] == "function_call_output":
                result = {"tool_call_id": item["call_id"], "content": item["output"]}
                messages.append({"role": "tool", **result})
        tools = [tool["name"] for tool in body.get("tools", ())]
        schema = body.get("text", {}).get("format", {}).get("name")
        return Request(body, body["model"], messages, tools, schema, body.get("stream"))

    def check(self, http, request):
        if http.headers.get("Authorization") != f"Bearer {KEY}":
            return Refuse(401, "Incorrect API key provided.", "invalid_api_key")
        if unknown := request.body.keys() - self.fields:
            return Refuse(400, f"Unknown parameter: '{min(unknown)}'.", "unknown_parameter")
        for item in request.body["input"]:
            if "index" in item:
                return Refuse(400, "Unknown parameter: 'input[].index'.", "unknown_parameter")
            if item["type"] == "reasoning" and "encrypted_content" not in item:
                return Refuse(404, "Item not found. Items are not persisted when `store` is false.")
        return unpaired(request.messages)

    def whole(self, request, text, calls):
        output = [{"type": "reasoning", "id": "rs_1", "summary": []}]
        if "reasoning.encrypted_content" in request.body.get("include", ()):
            output[0]["encrypted_content"] = "sealed"
        if text:
            content = [{"type": "output_text", "text": text, "annotations": []}]
            output.append(
                {"type": "message", "id": "msg_1", "role": "assistant", "content": content}
            )
        for call in calls:
            ids = {"id": f"fc_{uuid.uuid4().hex}", "call_id": f"call_{uuid.uuid4().hex[:24]}"}
            output.append(
                {"type": "function_call", "name": call.name, "arguments": call.written, **ids}
            )
        response = {"id": "resp_1", "object": "response", "created_at": 0, "model": request.model}
        if request.ending:
            reason = "max_output_tokens" if request.ending == "length" else "content_filter"
            response["incomplete_details"] = {"reason": reason}
        response["status"] = "incomplete" if request.ending else "completed"
        usage = {"input_tokens": len(request.text) // 4 + 1, "output_tokens": len(text) // 4 + 1}
        return response | {"output": output, "usage": usage | {"total_tokens": sum(usage.values())}}

    def streamed(self, request, text, calls):
        response = self.whole(request, text, calls)
        events = [{"type": "response.created", "response": response | {"output": []}}]
        for index, item in enumerate(response["output"]):
            at = {"output_index": index}
            events.append({"type": "response.output_item.added", "item": item, **at})
            if item["type"] == "message":
                delta = {"type": "response.output_text.delta", "item_id": item["id"], **at}
                events += [delta | {"content_index": 0, "delta": word} for word in words(text)]
            events.append({"type": "response.output_item.done", "item": item, **at})
        return events, [{"type": f"response.{response['status']}", "response": response}]
