"""Child process: llama.cpp's OpenAI-compatible server, on loopback. Reports its address."""

import argparse
import os
import re
import threading
from pathlib import Path

import xllamacpp

from graphs.models.local.child import follow_parent, report

_TEMPLATE = Path(__file__).with_name("smollm.jinja")
_PROMPT_CACHE_MIB = 768
"""About 10,000 tokens of SmolLM3: the assistant's prefix outlasts a research run."""


def parameters(options: argparse.Namespace, key: str) -> xllamacpp.CommonParams:
    params = xllamacpp.CommonParams()
    params.model.path = str(options.model)
    params.hostnames, params.port = ["127.0.0.1"], 0  # any free port
    params.api_keys = [key] if key else []  # Any web page can reach a loopback port.
    params.offline, params.ui, params.endpoint_slots = True, False, False
    params.verbosity = 1  # Errors only.
    params.n_ctx = options.context
    # On a CPU, two requests at once are no faster than one after the other.
    params.n_parallel = 1
    params.cache_ram_mib = _PROMPT_CACHE_MIB
    # A request is noticed to be cancelled only between batches.
    params.n_batch = params.n_ubatch = 128
    for cpu in (params.cpuparams, params.cpuparams_batch):
        cpu.n_threads = options.threads or min(_cores(), 8)
    params.sampling.temp = 0.2
    params.enable_reasoning = 0
    params.default_template_kwargs = {"enable_thinking": "false"}
    if _is_smollm3(options.model):
        params.chat_template = _TEMPLATE.read_text(encoding="utf-8")
    return params


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _is_smollm3(model: Path) -> bool:
    """Return True for SmolLM3, whose own template hides tool calls from llama.cpp.

    It looks at the bytes, since a full GGUF reader takes seconds.
    """
    with model.open("rb") as file:
        return bool(re.search(rb"general\.architecture.{12}smollm3", file.read(2**16), re.DOTALL))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--context", type=int, required=True)
    parser.add_argument("--threads", type=int, required=True)
    server = xllamacpp.Server(parameters(parser.parse_args(), follow_parent()))
    report(server.listening_address)
    threading.Event().wait()
