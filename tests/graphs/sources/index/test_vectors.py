"""Search by meaning, through a provider's API, and what happens when there is no model."""

import pytest
from pydantic import ValidationError

from graphs.errors import Failure
from graphs.settings import GraphSettings
from graphs.sources import library as library_module
from graphs.sources.index import vectors
from graphs.sources.index.embeddings import embedder
from tests.graphs.research.desk import passage


async def best(library, query):
    found = await library.search(query)
    assert not found.problems
    return found.passages[0]["text"] if found.passages else ""


@pytest.mark.parametrize("provider", ["openai", "gemini", "azure"])
async def test_other_words_find_the_passage(library_with, embeddings, provider):
    library = await library_with(**embeddings.settings(provider))
    assert "27 days" in await best(library, "vacation")
    assert "9:30" in await best(library, "I am ill")
    assert not await best(library, "zeppelins")


async def test_only_what_changed_is_embedded_again(library_with, embeddings, folder):
    await best(await library_with(**embeddings.settings()), "vacation")
    page = folder / "hr/time off.md"
    page.write_text(page.read_text().replace("27 days", "30 days"))
    embeddings.texts.clear()

    library = await library_with(**embeddings.settings())
    assert "30 days" in await best(library, "vacation")
    await library.rank((await library.open("doc:hr/time off.md")).passages, "vacation")
    assert not any("9:30" in text or "£400" in text for text in embeddings.texts)

    page.unlink()
    assert not await best(library, "vacation")


async def test_keywords_answer_until_the_vectors_are_ready(library_with, embeddings, monkeypatch):
    for module in (embedder, vectors):
        monkeypatch.setattr(module, "PATIENCE_SECONDS", 0)
    embeddings.answering.clear()
    library = await library_with(**embeddings.settings())
    assert "£400" in await best(library, "desk")
    assert not await best(library, "vacation")

    embeddings.answering.set()
    monkeypatch.setattr(vectors, "PATIENCE_SECONDS", 100)
    assert "27 days" in await best(library, "vacation")


async def test_keywords_answer_when_the_provider_stops(library_with, embeddings):
    library = await library_with(**embeddings.settings())
    await best(library, "vacation")
    embeddings.status = 400
    assert "£400" in await best(library, "desk")


async def test_a_model_that_cannot_be_had_is_named(library_with, embeddings, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
    (damaged := tmp_path / "damaged").mkdir()
    for name in ("tokenizer.json", "config.json", "model.onnx"):
        (damaged / name).write_text("{}")
    for settings, fix in [
        (embeddings.settings() | {"openai_api_key": "wrong"}, "OPENAI_API_KEY"),
        ({"embedding_model": "nobody/nothing", "hf_endpoint": embeddings.url}, "no model nobody"),
        ({"embedding_model": "./missing"}, "does not exist"),
        ({"embedding_model": str(tmp_path)}, "lacks tokenizer.json"),
        ({"embedding_model": str(damaged)}, "could not be opened"),
    ]:
        library = await library_with(**settings)
        assert "£400" in await best(library, "desk")
        assert fix in await library.why_keyword_only()
        with pytest.raises(Failure, match=fix):
            await library.documents.embed()


async def test_a_long_file_is_ranked_by_meaning_once_and_in_time(
    library_with, embeddings, monkeypatch
):
    library = await library_with(**embeddings.settings(), docs_dir=None)
    clauses = [passage("Contract", f"Clause {n} is about prices.", "file") for n in range(150)]
    clauses.append(passage("Contract", "Either side may terminate.", "file"))
    assert (await library.rank(clauses, "cancel"))[0] == clauses[-1]
    embeddings.texts.clear()
    assert len(await library.rank(clauses, "prices")) == len(clauses)
    assert embeddings.texts == ["prices"]

    monkeypatch.setattr(library_module, "_EMBEDDING_SECONDS", 0.01)
    embeddings.answering.clear()
    fresh = [passage("Memo", "Lunch is at noon."), passage("Memo", "Prices are rising.")]
    assert await library.rank(fresh, "prices") == fresh[::-1]


@pytest.mark.parametrize(
    ("settings", "fix"),
    [
        ({"embedding_model": "gemini:gemini-embedding-2"}, "GEMINI_API_KEY"),
        ({"embedding_model": "OpenAI", "openai_api_key": "k"}, "openai:NAME"),
        ({"docs_url": "https://wiki.example/view?id="}, "path is added"),
        ({"fetch_contact": "me\nHost: elsewhere"}, "one line"),
    ],
)
def test_a_bad_setting_names_its_fix(settings, fix):
    with pytest.raises(ValidationError, match=fix):
        GraphSettings(**settings)
