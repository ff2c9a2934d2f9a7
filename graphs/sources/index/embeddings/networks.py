"""Runs a text encoder's weights on one sequence of tokens, giving a vector for each token."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from graphs.errors import Failure
from graphs.sources.index.embeddings.encoder import Floats


class OnnxNetwork:
    def __init__(self, weights: Path) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # callers run texts side by side, which scales better
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]

    def __call__(self, tokens: list[int]) -> Floats:
        ids = np.array([tokens], dtype=np.int64)
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        outputs = self._session.run(None, {name: known[name] for name in self._inputs})
        return np.atleast_2d(np.asarray(outputs[0][0], dtype=np.float32))


class BertNetwork:
    """BERT in NumPy, for a model that was published without an ONNX export."""

    def __init__(self, weights: Path, config: Mapping[str, Any]) -> None:
        from safetensors.numpy import load_file

        if (config.get("model_type"), config.get("hidden_act")) != ("bert", "gelu"):
            raise Failure(
                "The embedding model has no ONNX file and is not a BERT model. "
                "Set EMBEDDING_MODEL to an ONNX export of it."
            )
        self._weights = {
            name.removeprefix("bert."): tensor.astype(np.float32, copy=False)
            for name, tensor in load_file(weights).items()
        }
        self._layers, self._heads = config["num_hidden_layers"], config["num_attention_heads"]
        self._epsilon = config.get("layer_norm_eps", 1e-12)

    def __call__(self, tokens: list[int]) -> Floats:
        states = self._normalised(
            "embeddings",
            self._weights["embeddings.word_embeddings.weight"][tokens]
            + self._weights["embeddings.position_embeddings.weight"][: len(tokens)]
            + self._weights["embeddings.token_type_embeddings.weight"][0],
        )
        for number in range(self._layers):
            layer = f"encoder.layer.{number}"
            attended = self._attend(f"{layer}.attention.self", states)
            states = self._add(f"{layer}.attention.output", attended, states)
            widened = _gelu(self._linear(f"{layer}.intermediate.dense", states))
            states = self._add(f"{layer}.output", widened, states)
        return states

    def _attend(self, name: str, states: Floats) -> Floats:
        query, key, value = (
            self._linear(f"{name}.{part}", states)
            .reshape(len(states), self._heads, -1)
            .swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(1, 2) / query.shape[-1] ** 0.5
        shares = np.exp(scores - scores.max(-1, keepdims=True))
        mixed: Floats = shares / shares.sum(-1, keepdims=True) @ value
        return mixed.swapaxes(0, 1).reshape(states.shape)

    def _add(self, name: str, change: Floats, states: Floats) -> Floats:
        return self._normalised(name, self._linear(f"{name}.dense", change) + states)

    def _linear(self, name: str, states: Floats) -> Floats:
        result: Floats = states @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]
        return result

    def _normalised(self, name: str, states: Floats) -> Floats:
        spread = np.sqrt(states.var(-1, keepdims=True) + self._epsilon)
        gain, bias = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        result: Floats = (states - states.mean(-1, keepdims=True)) / spread * gain + bias
        return result


def _gelu(x: Floats) -> Floats:
    """Return the usual approximation of GELU, since NumPy has no error function."""
    result: Floats = 0.5 * x * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))
    return result
