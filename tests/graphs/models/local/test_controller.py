"""The embedded model from absent to ready, and after a crash, with its real child process."""

import asyncio
import os
import signal
from hashlib import sha256

import pytest

from graphs.models import ModelError, Models
from graphs.models.local import controller
from graphs.settings.models import ModelSettings
from tests.servers.model import ModelServer
from tests.servers.model_hub import WEIGHTS, HubServer, install_bindings

HELLO = [("human", "Hello")]
STORED_AS = "maker--m-GGUF.gguf"  # where 0.1 put it


@pytest.fixture
async def hub(monkeypatch, tmp_path):
    async with HubServer() as hub, ModelServer("llamacpp") as llama:
        llama.respond = lambda request: "Hi."
        install_bindings(monkeypatch, tmp_path / "site", llama)
        hub.open_models = lambda **more: Models(ModelSettings(**hub.settings | more), tmp_path)
        yield hub


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():  # noqa: ASYNC110 (a status has no event)
            await asyncio.sleep(0.01)


async def test_it_downloads_serves_comes_back_after_a_crash_and_ends_with_us(hub):
    hub.gate.clear()
    async with hub.open_models(hf_token="hf_secret") as models:
        await until(lambda: hub.requests)
        assert not models.available
        assert "still downloading" in models.missing
        assert hub.requests[0].headers["Authorization"] == "Bearer hf_secret"
        hub.gate.set()
        await models.local.ready()
        assert ((await models.chat(HELLO)).text, models.small) == ("Hi.", True)

        os.kill(models.local.pid, signal.SIGKILL)
        await until(lambda: models.local.status.state == "failed")
        assert "lack of memory" in models.local.status.error
        assert (await models.chat(HELLO)).text == "Hi."
    with pytest.raises(ProcessLookupError):
        os.kill(models.local.pid, 0)


async def test_a_model_that_is_on_disk_is_used_unasked_and_without_the_hub(hub, tmp_path):
    (tmp_path / STORED_AS).write_bytes(WEIGHTS)
    async with hub.open_models(llm_provider=None) as models:
        assert (await models.chat(HELLO)).text == "Hi."
    assert hub.fetched == []


async def test_nothing_is_downloaded_unasked(hub):
    async with hub.open_models(llm_provider=None) as models:
        assert (models.local.status.state, models.available) == ("absent", False)
    assert hub.fetched == []


async def test_half_a_download_from_an_earlier_run_is_resumed(hub, tmp_path):
    (folder := tmp_path / "maker--m-GGUF.download").mkdir()
    (folder / f"m-Q4_K_M.gguf.{sha256(WEIGHTS).hexdigest()[:16]}.part").write_bytes(WEIGHTS[:999])
    async with hub.open_models() as models:
        await until(lambda: models.local.downloaded)
    assert [request.http_range.start for request in hub.requests] == [999]
    assert (tmp_path / STORED_AS).read_bytes() == WEIGHTS


@pytest.mark.slow
async def test_two_at_once_download_it_once(hub):
    async with hub.open_models() as one, hub.open_models() as other:
        await asyncio.gather(one.local.ready(), other.local.ready())
    assert len(hub.requests) == 1


async def test_stopping_does_not_wait_for_a_stalled_download(hub):
    hub.gate.clear()
    async with asyncio.timeout(9), hub.open_models() as models:
        await until(lambda: hub.requests)
    assert (models.local.status.state, models.local.downloaded) == ("absent", False)


async def test_a_file_that_is_no_model_is_named(hub, tmp_path):
    (tmp_path / STORED_AS).write_text("<html>")
    async with hub.open_models() as models:
        with pytest.raises(ModelError, match="not a GGUF model"):
            await models.chat(HELLO)
        assert not models.available


async def test_without_the_extra_it_says_how_to_install_it(hub, monkeypatch):
    monkeypatch.setattr(controller, "find_spec", lambda name: None)
    async with hub.open_models() as models:
        assert "pip install" in models.missing
    assert hub.fetched == []
