"""Fetches the embedding models that the slow tests try: `python -m tests.embedding_models`."""

DEFAULT = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WITHOUT_EXPORT = "sentence-transformers/all-MiniLM-L6-v2"  # of which only safetensors are fetched

if __name__ == "__main__":
    from huggingface_hub import constants, hf_hub_download

    from graphs.sources.index.embeddings.hub import model_files

    for name in (DEFAULT, MULTILINGUAL):
        model_files(name, constants.ENDPOINT, None)
    for file in ("config.json", "model.safetensors", "tokenizer.json"):
        hf_hub_download(WITHOUT_EXPORT, file)
