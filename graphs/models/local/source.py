"""What `LLM_MODEL` names when the model is embedded."""

import re
from dataclasses import dataclass
from pathlib import Path

from graphs.errors import Failure

DEFAULT_REPOSITORY = "HuggingFaceTB/SmolLM3-3B"
_DEFAULT_READY_MADE = "ggml-org/SmolLM3-3B-GGUF"
_DEFAULT_WEIGHTS_BYTES = 6_170_000_000

_NAME = r"\w[\w.-]*"
_ON_THE_HUB = re.compile(
    rf"(?:(?:https?://)?(?:huggingface|hf)\.co/)?(?P<repository>{_NAME}/{_NAME}(?:@{_NAME})?)"
    rf"(?::(?P<tag>{_NAME})|(?:/(?:blob|resolve)/main)?/(?P<file>{_NAME}\.gguf)(?:\?.*)?"
    r"|(?:/tree/main)?/?)",
    re.ASCII,
)


@dataclass(frozen=True)
class ModelSource:
    name: str
    path: Path
    """Where the GGUF file is, or will be."""
    repositories: tuple[str, ...] = ()
    """To try in order. Empty for a file of the operator's own."""
    wanted: str = ""
    """Part of a GGUF file's name, such as Q8_0."""
    largest_size: int | None = None


def locate(llm_model: str | None, models_dir: Path) -> ModelSource:
    text = (llm_model or DEFAULT_REPOSITORY).strip()
    path = Path(text).expanduser() if text.startswith(("~/", "~\\")) else Path(text)
    if path.is_file():
        return ModelSource(path.stem, path.resolve())
    named = _ON_THE_HUB.fullmatch(text)
    if named and not named["repository"].lower().endswith(".gguf"):
        return _on_the_hub(named["repository"], named["tag"] or named["file"] or "", models_dir)
    if text.lower().endswith(".gguf"):
        raise Failure(f"LLM_MODEL names the file {text}, which does not exist. Check the path.")
    raise Failure(
        f"LLM_MODEL is {text}, but the embedded model needs the path of a GGUF file or a "
        f"Hugging Face repository, such as {DEFAULT_REPOSITORY}."
    )


def _on_the_hub(repository: str, wanted: str, models_dir: Path) -> ModelSource:
    parts = [*repository.split("/"), wanted.removesuffix(".gguf")]
    path = models_dir.resolve() / f"{'--'.join(filter(None, parts))}.gguf"
    name = repository.partition("/")[2].partition("@")[0]
    if repository == DEFAULT_REPOSITORY:
        return ModelSource(
            name, path, (_DEFAULT_READY_MADE, repository), wanted, _DEFAULT_WEIGHTS_BYTES
        )
    return ModelSource(name, path, (repository,), wanted)
