"""The real embedding models. Only .ci/run downloads them; elsewhere they are used if cached."""

import os

import pytest

from graphs.quotes import NOTHING_FOUND, quote_best
from graphs.search.embeddings.calibration import unit
from graphs.search.embeddings.local import LocalEncoder
from graphs.settings import GraphSettings

pytestmark = pytest.mark.slow

DEFAULT = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


@pytest.fixture
def allowed(unavailable):
    def allow(name):
        from huggingface_hub import try_to_load_from_cache

        is_cached = isinstance(try_to_load_from_cache(name, "tokenizer.json"), str)
        if not is_cached and not os.environ.get("FOOTNOTE_FULL_TESTS"):
            unavailable(f"{name} has not been downloaded")
        return name

    return allow


@pytest.fixture
def library_using(library_with, allowed):
    async def open_(name, **settings):
        library = await library_with(embedding_model=allowed(name), **settings)
        await library.documents.contents()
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


async def test_the_published_weights_and_the_onnx_export_agree(allowed):
    vectors = []
    for name in (DEFAULT, "sentence-transformers/all-MiniLM-L6-v2"):
        encoder = LocalEncoder(allowed(name), GraphSettings().hf_endpoint, None)
        await encoder.load()
        vectors.append(unit(await encoder.encode(["The harbour froze in 1942. " * 90], "query"))[0])
        await encoder.close()
    assert vectors[0] @ vectors[1] > 0.97
