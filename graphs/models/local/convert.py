"""Child process: SmolLM2 or SmolLM3 weights to GGUF, one tensor at a time and without torch."""

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401 (lets numpy read bfloat16)
import numpy as np
from gguf import GGMLQuantizationType as Precision
from safetensors import safe_open

from graphs.models.local.child import follow_parent, report

_TEMPLATE = Path(__file__).with_name("smollm.jinja")
_ROWS_AT_ONCE = 2048
_FOUR_BITS_FROM = 1_000_000_000
"""Parameters. A smaller model loses too much at four bits, and is small enough at eight."""


@dataclass(frozen=True)
class Tensor:
    shard: Path
    name: str
    shape: tuple[int, ...]

    @property
    def parameters(self) -> int:
        return int(np.prod(self.shape))


def convert(folder: Path, target: Path) -> Iterator[float]:
    """Write the weights in `folder` as one GGUF file, yielding the share that is done."""
    config = json.loads((folder / "config.json").read_bytes())
    is_smollm3 = config["model_type"] == "smollm3"
    architecture = gguf.MODEL_ARCH.SMOLLM3 if is_smollm3 else gguf.MODEL_ARCH.LLAMA
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    _describe_network(writer, config)
    _describe_tokenizer(writer, config, json.loads((folder / "tokenizer.json").read_bytes()))
    writer.add_tokenizer_pre("smaug-bpe" if is_smollm3 else "smollm")
    template = _TEMPLATE.read_text(encoding="utf-8")
    preamble = "" if is_smollm3 else "{%- set never_thinks = true -%}"
    writer.add_chat_template(preamble + template)

    tensors = list(_list_tensors(folder))
    total = sum(tensor.parameters for tensor in tensors)
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    for tensor in tensors:
        precision = _precision(tensor, total)
        name = names.get_name(tensor.name, try_suffixes=(".weight",))
        if name is None:
            raise ValueError(f"these weights have a tensor that SmolLM lacks: {tensor.name}")
        size = int(np.prod(gguf.quant_shape_to_byte_shape(tensor.shape, precision)))
        writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), size, precision)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()

    done = 0
    for tensor in tensors:
        writer.write_tensor_data(_quantize(_load(tensor, config), _precision(tensor, total)))
        done += tensor.parameters
        yield done / total
    writer.close()


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    width, heads = config["hidden_size"], config["num_attention_heads"]
    writer.add_embedding_length(width)
    writer.add_head_count(heads)
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(width // heads)
    writer.add_rope_freq_base(float((config.get("rope_parameters") or config)["rope_theta"]))
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _describe_tokenizer(
    writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any]
) -> None:
    texts = [f"[PAD{number}]" for number in range(config["vocab_size"])]
    kinds = [gguf.TokenType.UNUSED] * len(texts)
    for text, number in tokenizer["model"]["vocab"].items():
        texts[number], kinds[number] = text, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        texts[added["id"]], kinds[added["id"]] = added["content"], kind
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_token_list(texts)
    writer.add_token_types(kinds)
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(texts.index("<|im_end|>"))
    writer.add_add_bos_token(False)


def _list_tensors(folder: Path) -> Iterator[Tensor]:
    for shard in sorted(folder.glob("*.safetensors")):
        with safe_open(shard, "np") as weights:
            for name in weights.keys():  # noqa: SIM118 (not a dict)
                yield Tensor(shard, name, tuple(weights.get_slice(name).get_shape()))


def _precision(tensor: Tensor, total: int) -> Precision:
    if len(tensor.shape) == 1:
        return Precision.F32
    is_sensitive = "embed_tokens" in tensor.name or "lm_head" in tensor.name
    return Precision.Q8_0 if is_sensitive or total < _FOUR_BITS_FROM else Precision.Q4_0


def _load(tensor: Tensor, config: dict[str, Any]) -> Any:
    with safe_open(tensor.shard, "np") as weights:
        values = weights.get_tensor(tensor.name)
    if ".q_proj." in tensor.name or ".k_proj." in tensor.name:
        # Transformers rotates each head's row i with row i + half; llama.cpp, with row i + 1.
        head = config["hidden_size"] // config["num_attention_heads"]
        rows = np.arange(len(values)).reshape(-1, 2, head // 2).transpose(0, 2, 1)
        return values[rows.ravel()]
    return values


def _quantize(values: Any, precision: Precision) -> Any:
    """Quantise in slices, because the embedding alone would take a gigabyte as float32."""
    slices = (values[row : row + _ROWS_AT_ONCE] for row in range(0, len(values), _ROWS_AT_ONCE))
    return np.concatenate([gguf.quantize(part.astype(np.float32), precision) for part in slices])


if __name__ == "__main__":
    follow_parent()
    for share in convert(Path(sys.argv[1]), Path(sys.argv[2])):
        report(share)
    report("done")
