"""Gateways and self-hosted servers that speak OpenAI's protocol, with their own rules."""

import json

from tests.servers.model_dialects import KEY, SIGNATURE, OpenAI, Refuse, schema_nodes


class Compatible(OpenAI):
    model = "llama-4"

    def settings(self, url):
        return {"llm_base_url": f"{url}/v1", "llm_api_key": KEY, "llm_model": self.model}

    def own_rules(self, request):
        return None

    def entry(self):
        """What the list of models says of each, besides its name."""
        return {}

    def listing(self):
        return {"data": [entry | self.entry() for entry in super().listing()["data"]]}


class Gateway(Compatible):
    """Gemini behind a gateway: signatures travel in `extra_content`, and usage in every chunk."""

    model = "gemini-3.8-flash"

    def calls(self, calls):
        sent = super().calls(calls)
        for first in sent[:1]:
            first["extra_content"] = {"google": {"thought_signature": SIGNATURE}}
        return sent

    def streamed(self, request, text, calls):
        pieces, ending = super().streamed(request, text, calls)
        so_far = (self._usage(request, text[:at]) for at in range(len(pieces)))
        return [piece | usage for piece, usage in zip(pieces, so_far, strict=True)], ending

    def is_signed(self, message):
        google = message["tool_calls"][0].get("extra_content", {}).get("google", {})
        return google.get("thought_signature") in (SIGNATURE, "skip_thought_signature_validator")

    def own_rules(self, request):
        if any(m.get("tool_calls") and not self.is_signed(m) for m in request.messages):
            return Refuse(
                400, "Function call is missing a thought_signature in functionCall parts."
            )
        for index, tool in enumerate(request.body.get("tools", ())):
            values = [v for node in schema_nodes(tool) for v in node.get("enum", ())]
            if not all(isinstance(value, str) for value in values):
                where = f"tools[0].function_declarations[{index}].parameters.properties[0]"
                return Refuse(400, f"Invalid value at '{where}.value.enum[0]' (TYPE_STRING)")
        return None


class OpenRouter(Gateway):
    """Signatures travel in `reasoning_details`, whose text is streamed in pieces."""

    model = "google/gemini-3.8-flash"
    path = "/openrouter/v1/chat/completions"
    text_only = Refuse(404, "No endpoints found that support image input")
    details = (
        {"type": "reasoning.text", "text": "Let me think.", "format": "gemini-v1", "index": 0},
        {"type": "reasoning.encrypted", "data": SIGNATURE, "format": "gemini-v1", "index": 0},
    )

    def settings(self, url):
        return super().settings(f"{url}/openrouter")

    def other_routes(self):
        return {"GET /openrouter/v1/models": lambda _: self.listing()}

    def entry(self):
        return {"context_length": self.context or 1_048_576}

    def calls(self, calls):
        return OpenAI.calls(self, calls)

    def is_signed(self, message):
        return message.get("reasoning_details") == list(self.details)

    def reasoning(self, request):
        if request.stream:
            return {}
        return {"reasoning": "Let me think.", "reasoning_details": self.details}

    def streamed(self, request, text, calls):
        pieces, ending = super().streamed(request, text, calls)
        thought, signature = self.details
        parts = [thought | {"text": "Let me"}, thought | {"text": " think."}, signature]
        first = [self._envelope(request, {"delta": {"reasoning_details": [p]}}) for p in parts]
        return [pieces[0], *first, *pieces[1:]], ending

    def error(self, refusal):
        raw = json.dumps({"error": {"code": refusal.status, "message": refusal.message}}, indent=2)
        metadata = {"raw": raw, "provider_name": "Google AI Studio"}
        error = {"message": "Provider returned error", "code": refusal.status}
        return {"error": error | {"metadata": metadata}}


class Ollama(Compatible):
    """It tells the context size only of a model that a call has loaded."""

    model = "llama4:latest"
    is_loaded = False
    text_only = Refuse(400, "this model does not support image input")

    def own_rules(self, request):
        self.is_loaded = True

    def other_routes(self):
        loaded = {"name": self.model, "model": self.model, "context_length": self.context or 4096}
        shown = {"parameters": 'stop "<|eot|>"', "model_info": {"llama.context_length": 131_072}}
        return {
            "GET /api/ps": lambda _: {"models": [loaded] if self.is_loaded else []},
            "POST /api/show": lambda _: shown,
        }


class LlamaCpp(Compatible):
    """It turns the tools into one grammar, and does not say which tool it failed on."""

    text_only = Refuse(
        500, "image input is not supported - hint: you may need to provide the mmproj"
    )

    def entry(self):
        return {"owned_by": "llamacpp", "meta": {"n_ctx_train": 131_072}}

    def other_routes(self):
        return {"GET /props": lambda _: {"default_generation_settings": {"n_ctx": self.context}}}

    def own_rules(self, request):
        if any(n.get("type") == "any" for n in schema_nodes(request.body.get("tools"))):
            return Refuse(500, 'JSON schema conversion failed: Unrecognized schema: {"type":"any"}')
        return None


class VLLM(Compatible):
    text_only = Refuse(400, "llama-4 is not a multimodal model")

    def entry(self):
        return {"owned_by": "vllm", "max_model_len": self.context}


class Azure(Compatible):
    path = "/openai/deployments/{deployment}/chat/completions"

    def settings(self, url):
        address = f"{url}/openai/deployments/team-gpt/chat/completions?api-version=2025-04-01"
        return {"llm_base_url": address, "llm_api_key": KEY}

    def check(self, http, request):
        if http.query.get("api-version") != "2025-04-01":
            return Refuse(404, "Resource not found")
        if http.headers.get("api-key") != KEY:
            return Refuse(401, "Access denied due to invalid subscription key.")
        return super().check(http, request)
