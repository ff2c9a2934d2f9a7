"""The commits at which the models that Footnote chooses are downloaded from the hub."""

_PINNED = {
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    ),
    "ggml-org/SmolLM3-3B-GGUF": "4965cb60b150737b68a0408c36aeefb65078f894",
    "HuggingFaceTB/SmolLM3-3B": "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
}


def split_revision(name: str) -> tuple[str, str]:
    """Return the repository and revision of `owner/model` or `owner/model@revision`."""
    repository, _, revision = name.partition("@")
    return repository, revision or _PINNED.get(repository, "main")
