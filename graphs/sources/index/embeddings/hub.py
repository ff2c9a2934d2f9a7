"""Finds an embedding model's files: in a folder, in the hub's cache, or on the hub. It blocks."""

import logging
from collections.abc import Callable
from pathlib import Path

from graphs.errors import Failure
from graphs.models.local.hub import split_revision

# In order of preference. The quantised export is a quarter of the size and twice as quick.
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx", "model.safetensors")
_REQUIRED = ("tokenizer.json", "config.json")
_OPTIONAL = ("1_Pooling/config.json", "config_sentence_transformers.json")


def model_files(name: str, endpoint: str, token: str | None) -> tuple[Path, Path]:
    """Return the model's folder and its weights. Raises `Failure`.

    A model that is in the cache needs no network.
    """
    if (folder := Path(name).expanduser()).is_dir():
        return folder, folder / _choose_weights(name, lambda file: (folder / file).is_file())
    if name.startswith(("/", ".", "~")):
        raise Failure(f"EMBEDDING_MODEL names the folder {name}, which does not exist.")

    import huggingface_hub as hub
    from huggingface_hub import constants
    from huggingface_hub.errors import HfHubHTTPError, HFValidationError
    from huggingface_hub.utils.tqdm import disable_progress_bars

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    disable_progress_bars()
    # A program that embeds Footnote may have imported it before `graphs` set the switch.
    constants.HF_HUB_DISABLE_TELEMETRY = True

    repository, revision = split_revision(name)

    def cached(file: str) -> Path | None:
        found = hub.try_to_load_from_cache(repository, file, revision=revision)
        return Path(found) if isinstance(found, str) else None

    try:
        weights = next(filter(None, map(cached, _WEIGHTS)), None)
        if weights and (config := cached("config.json")) and cached("tokenizer.json"):
            return config.parent, weights
        client = hub.HfApi(endpoint=endpoint, token=token or False)
        info = client.model_info(repository, revision=revision, timeout=10)
        offered = {file.rfilename for file in info.siblings or ()}
        chosen = _choose_weights(name, offered.__contains__)
        # The weights come last, so that finding them in the cache means that the rest is there.
        wanted = [*_REQUIRED, *_OPTIONAL, f"{chosen}_data", chosen]
        paths = [
            Path(client.hf_hub_download(repository, file, revision=revision))
            for file in wanted
            if file in offered
        ]
    except Failure:
        raise
    except HFValidationError as error:
        raise Failure(
            f"EMBEDDING_MODEL is {name}, which is not like owner/model, a folder, "
            "openai:NAME, gemini:NAME or none."
        ) from error
    except Exception as error:  # its HTTP client, its transfer library and the disk have their own
        if isinstance(error, HfHubHTTPError) and error.response.status_code in (401, 403, 404):
            raise Failure(
                f"The hub has no model {name} that I may fetch. "
                "Check EMBEDDING_MODEL, and set HF_TOKEN if the model is gated."
            ) from error
        raise Failure(
            f"The embedding model {name} could not be downloaded. Check the network, HF_ENDPOINT "
            "and the space in HF_HOME, or set EMBEDDING_MODEL to a folder that holds it."
        ) from error
    return paths[0].parent, paths[-1]


def _choose_weights(name: str, exists: Callable[[str], bool]) -> str:
    weights = next(filter(exists, _WEIGHTS), None)
    if not weights or not all(map(exists, _REQUIRED)):
        raise Failure(
            f"{name} lacks tokenizer.json, config.json, or weights as ONNX or safetensors. "
            "Set EMBEDDING_MODEL to a sentence-transformers model that has them."
        )
    return weights
