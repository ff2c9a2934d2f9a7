"""The real embedding models. They are used if cached; .ci/run fetches them first."""

from pathlib import Path

import pytest
from huggingface_hub import try_to_load_from_cache

from graphs.models.local.hub import split_revision
from graphs.offline.quotes import NOTHING_FOUND, quote_best
from graphs.settings import GraphSettings
from graphs.sources.index.embeddings.encoder import unit
from graphs.sources.index.embeddings.local import LocalEncoder
from tests.embedding_models import DEFAULT, MULTILINGUAL, WITHOUT_EXPORT

pytestmark = pytest.mark.slow


@pytest.fixture
def allowed(unavailable):
    def allow(name):
        found = try_to_load_from_cache(name, "tokenizer.json", revision=split_revision(name)[1])
        if not isinstance(found, str):
            unavailable(f"{name} is not cached. Run `python -m tests.embedding_models`.")
        return name

    return allow


@pytest.fixture
def library_using(library_with, allowed, monkeypatch):
    # On a busy machine a search would otherwise go ahead by keyword.
    monkeypatch.setattr("graphs.sources.index.vectors.PATIENCE_SECONDS", 120)
    monkeypatch.setattr("graphs.sources.index.embeddings.embedder._QUERY_SECONDS", 120)
    monkeypatch.setattr("graphs.sources.library._EMBEDDING_SECONDS", 120)

    async def open_(name, **settings):
        library = await library_with(embedding_model=allowed(name), **settings)
        await library.documents.current(list(library.documents.sources))
        await library.documents.embed()
        return library

    return open_


async def answer(library, question):
    return await quote_best(library, question, (await library.search(question)).passages)


async def test_the_default_model_finds_other_words_and_admits_a_gap(library_using):
    library = await library_using(DEFAULT)
    vacation = await answer(library, "How many vacation days do I get?")
    assert "27 days" in vacation.claims[0].sentence
    assert "desk" not in vacation.text
    assert (await answer(library, "Do we get a Christmas bonus?")).text == NOTHING_FOUND
    assert "temporary files" in (await answer(library, "work_mem")).claims[0].sentence


async def test_the_manual_says_first_how_to_connect_to_slack(library_using):
    library = await library_using(DEFAULT, docs_dir=None)
    connecting = await answer(library, "How do I connect Footnote to Slack?")
    assert "manifest" in connecting.claims[0].sentence


async def test_a_multilingual_model_crosses_languages(library_using):
    library = await library_using(MULTILINGUAL)
    for question in ("Wie viele Urlaubstage habe ich?", "我每年有多少天假期？"):
        assert "27 days" in (await library.search(question)).passages[0]["text"]


async def test_safetensors_in_a_folder_agree_with_the_onnx_export(allowed):
    folder = Path(try_to_load_from_cache(allowed(WITHOUT_EXPORT), "model.safetensors")).parent
    vectors = []
    for name in (allowed(DEFAULT), str(folder)):
        encoder = LocalEncoder(name, GraphSettings().hf_endpoint, None)
        await encoder.load()
        vectors.append(unit(await encoder.encode(["The harbour froze in 1942. " * 90], "query"))[0])
        await encoder.close()
    assert vectors[0] @ vectors[1] > 0.97
