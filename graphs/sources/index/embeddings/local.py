"""An embedding model that runs on this machine."""

import asyncio
import json
import os
import re
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from graphs.errors import Failure
from graphs.sources.index.embeddings.encoder import Floats, Role
from graphs.sources.index.embeddings.hub import model_files
from graphs.sources.index.embeddings.networks import BertNetwork, OnnxNetwork

_THREADS = min(os.cpu_count() or 1, 8)
_MAX_TOKENS = 256
_E5 = re.compile(r"\be5\b")  # these models need prefixes, and no file of theirs says so


class LocalEncoder:
    batch_size = 8

    def __init__(self, name: str, endpoint: str, token: str | None) -> None:
        self.identity = self._name = name
        self._endpoint, self._token = endpoint, token
        # Apart, so that a query never waits behind a long file.
        self._threads = {
            "query": ThreadPoolExecutor(2, "embed-query"),
            "passage": ThreadPoolExecutor(_THREADS, "embed"),
        }

    async def load(self) -> None:
        folder, weights = await self._fetch()
        await asyncio.wrap_future(self._threads["passage"].submit(self._open, folder, weights))

    async def encode(self, texts: Sequence[str], role: Role) -> Floats:
        return await asyncio.wrap_future(self._threads[role].submit(self._encode, texts, role))

    async def close(self) -> None:
        for pool in self._threads.values():
            pool.shutdown(wait=False, cancel_futures=True)

    async def _fetch(self) -> tuple[Path, Path]:
        files: Future[tuple[Path, Path]] = Future()
        files.set_running_or_notify_cancel()

        def fetch() -> None:
            try:
                files.set_result(model_files(self._name, self._endpoint, self._token))
            except Exception as error:
                files.set_exception(error)

        # A daemon, because a download cannot be interrupted and must not hold up the exit.
        threading.Thread(target=fetch, name="embed-download", daemon=True).start()
        return await asyncio.wrap_future(files)

    def _open(self, folder: Path, weights: Path) -> None:
        from tokenizers import Tokenizer, Truncation

        config = _json(folder / "config.json")
        tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
        tokenizer.padding = None
        most = min(_MAX_TOKENS, config.get("max_position_embeddings", _MAX_TOKENS))
        tokenizer.truncation = Truncation(most)
        self._tokenizer = tokenizer.compile()
        self._network: Callable[[list[int]], Floats] = (
            OnnxNetwork(weights) if weights.suffix == ".onnx" else BertNetwork(weights, config)
        )
        pooling = _json(folder / "1_Pooling/config.json")
        self._uses_first_token = pooling.get("pooling_mode_cls_token", False)
        self._prefixes = _prefixes(self._name, folder)
        self.identity = f"{self._name} {weights.name} {weights.stat().st_size}"

    def _encode(self, texts: Sequence[str], role: Role) -> Floats:
        """Run one text at a time, so that nothing is padded and no vector depends on its batch."""
        rows = []
        try:
            for text in texts:
                states = self._network(self._tokenizer.encode(self._prefixes[role] + text).ids)
                rows.append(states[0] if self._uses_first_token else states.mean(0))
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise Failure(
                f"The embedding model {self._name} failed to run. "
                "Set EMBEDDING_MODEL to a sentence-transformers model."
            ) from error
        return np.stack(rows)


def _prefixes(name: str, folder: Path) -> dict[Role, str]:
    """Return what a model wants in front of a query, and of a passage."""
    prompts = _json(folder / "config_sentence_transformers.json").get("prompts") or {}
    query, passage = ("query: ", "passage: ") if _E5.search(name.lower()) else ("", "")
    return {
        "query": prompts.get("query") or query,
        "passage": prompts.get("passage") or prompts.get("document") or passage,
    }


def _json(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}
