"""Finds the GGUF file that `LLM_MODEL` names, and downloads or converts it if it is missing."""

import json
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from graphs.errors import Failure
from graphs.models.local.child import Child
from graphs.models.local.hub import Hub, HubFile, NotServed
from graphs.models.local.status import Status, readable_size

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

_BEST_FIRST = ("q4_k_m", "q4_0", "q4", "q5", "q6", "q8", "")
_NOT_A_WHOLE_MODEL = re.compile(r"mmproj|imatrix|-\d{5}-of-\d{5}")
_DESCRIPTION = ("config.json", "tokenizer.json")
_CONVERTED_SHARE = 0.35
_SPARE_BYTES = 300_000_000


@dataclass(frozen=True)
class ModelSource:
    """The embedded model's file, and where to get it."""

    name: str
    path: Path
    """Where the GGUF file is, or will be."""
    repositories: tuple[str, ...] = ()
    """To try in order. Empty for a file of the operator's own."""
    wanted: str = ""
    """Part of a GGUF file's name, such as Q8_0."""
    largest_size: int | None = None


def locate(llm_model: str | None, models_dir: Path) -> ModelSource:
    """Return the model that `LLM_MODEL` names. Raises `Failure` if it is no file or repository."""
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


async def _choose_files(hub: Hub, source: ModelSource) -> list[HubFile]:
    """Return one ready GGUF file, or else the files that converting needs."""
    *preferred, last = source.repositories
    for repository in preferred:
        try:
            return _pick(await hub.files(repository), repository, source.wanted)
        except NotServed:
            continue
    return _pick(await hub.files(last), last, source.wanted)


def _pick(files: list[HubFile], repository: str, wanted: str) -> list[HubFile]:
    ready = [f for f in files if f.name.endswith(".gguf") and not _NOT_A_WHOLE_MODEL.search(f.name)]
    for part in (wanted.lower(),) if wanted else _BEST_FIRST:
        if matching := [file for file in ready if part in file.name.lower()]:
            return [min(matching, key=lambda file: file.size)]
    description = [file for file in files if file.name in _DESCRIPTION]
    weights = [file for file in files if re.fullmatch(r"model.*\.safetensors", file.name)]
    if weights and len(description) == len(_DESCRIPTION) and not wanted:
        return description + weights
    choices = f" It has {', '.join(file.name for file in ready[:8])}." if ready else ""
    raise NotServed(
        f"{repository} has no {wanted or 'single-file'} GGUF model.{choices} Check LLM_MODEL."
    )


async def fetch(hub: Hub, source: ModelSource, report: Callable[[Status], None]) -> None:
    """Download the model, and convert it if need be. Until it is whole, its parts lie beside it."""
    files = await _choose_files(hub, source)
    folder = source.path.with_suffix(".download")
    folder.mkdir(parents=True, exist_ok=True)
    size = sum(file.size for file in files)
    must_convert = len(files) > 1
    _check_space(folder, files, size * _CONVERTED_SHARE if must_convert else 0)

    done = 0

    def advance(more: int) -> None:
        report(Status("downloading", size, min((done + more) / max(size, 1), 1)))

    for file in files:
        if file.name.endswith(".safetensors"):
            _check_convertible(folder, file.repository)
        advance(file.bytes_in(folder))
        await hub.download(file, folder, advance)
        done += file.size

    made = folder / ("converted.gguf" if must_convert else files[0].name)
    if must_convert:
        report(Status("converting", size))
        async with Child("convert", str(folder), str(made)) as child:
            while (progress := await child.next_report()) != "done":
                report(Status("converting", size, float(progress)))
    made.replace(source.path)
    shutil.rmtree(folder, ignore_errors=True)


def _check_space(folder: Path, files: list[HubFile], converted: float) -> None:
    needed = sum(file.size - file.bytes_in(folder) for file in files) + converted + _SPARE_BYTES
    free = shutil.disk_usage(folder).free
    if free < needed:
        raise Failure(
            f"The model needs {readable_size(needed)} of disk space and {readable_size(free)} is "
            "free. Make room, or set DATA_DIR to a folder on a larger disk."
        )


def _check_convertible(folder: Path, repository: str) -> None:
    """Raise `Failure`, before the weights are fetched, unless the model is SmolLM2 or SmolLM3.

    SmolLM2 calls itself a llama, so the size of its vocabulary tells.
    """
    config = json.loads((folder / "config.json").read_bytes())
    kind, vocabulary = config.get("model_type"), config.get("vocab_size")
    if kind != "smollm3" and (kind, vocabulary) != ("llama", 49152):
        shutil.rmtree(folder, ignore_errors=True)
        raise Failure(
            f"{repository} has no GGUF file, and Footnote converts only SmolLM2 and SmolLM3. "
            "Set LLM_MODEL to a GGUF repository of this model; their names end in -GGUF."
        )
