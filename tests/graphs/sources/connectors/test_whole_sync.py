"""Each type of source from `sources.yml`, through the sync, to a passage with its link."""

import json
from contextlib import asynccontextmanager

import pytest

from graphs.settings import GraphSettings
from graphs.sources.index import sync
from graphs.sources.library import Library
from tests.servers.git_host import GitHost, Repository
from tests.servers.web import WebServer
from tests.servers.wikis import ConfluenceServer, DriveServer, NotionServer

OLD, NEW, OTHER = "Zebras are striped.", "Zebras are spotted.", "Ducks swim in the pond."
LATER = "2026-04-01T09:00:00.000Z"

# Each yields its keys, keys that take in the ducks too, the zebras' link, and an edit of them.


@asynccontextmanager
async def git(folder):
    repository = Repository(folder / "app")
    commit = repository.commit({"zoo/zebra.py": f"# {OLD}\nLEGS = 4\n", "pond/duck.md": OTHER})
    async with GitHost() as host:
        keys = {"url": host.host(repository), "token": host.token, "paths": ["zoo"]}
        link = f"{host.url}/acme/app/blob/{commit}/zoo/zebra.py#L1-L2"
        wider = {"paths": ["zoo", "pond"]}
        yield keys, wider, link, lambda: repository.commit({"zoo/zebra.py": f"# {NEW}"})


@asynccontextmanager
async def website(_):
    async with WebServer() as site:
        html = '<h1>Zoo</h1><h2 id="coats">Coats</h2><p>{}</p><a href="pond"></a>'
        url = site.serve("/zoo/", html.format(OLD))
        site.serve("/zoo/pond", f"<p>{OTHER}</p>")
        keys, wider = {"url": url, "max_pages": 1}, {"max_pages": 9}
        yield keys, wider, f"{url}#coats", lambda: site.serve("/zoo/", html.format(NEW))


@asynccontextmanager
async def notion(_):
    async with NotionServer() as server:
        zoo, pond = server.add("Zoo", OLD), server.add("Pond", OTHER)
        keys = {"roots": [zoo["url"]], "token": server.token, "api_url": server.url}
        yield keys, {"roots": [zoo["url"], pond["url"]]}, zoo["url"], lambda: server.edit(zoo, NEW)


@asynccontextmanager
async def confluence(_):
    def edit():
        zoo["version"]["number"], server.bodies[zoo["id"]] = 2, NEW

    async with ConfluenceServer(cloud=False) as server:
        zoo = server.add("Zoo", OLD)
        server.add("Pond", OTHER, space="OPS")
        keys = {"url": server.url, "spaces": ["ENG"], "token": server.token}
        yield keys, {"spaces": ["ENG", "OPS"]}, server.url + zoo["_links"]["webui"], edit


@asynccontextmanager
async def drive(folder):
    def edit():
        zoo["modifiedTime"], server.bodies[zoo["id"]] = LATER, NEW.encode()

    async with DriveServer() as server:
        (folder / "key.json").write_text(json.dumps(server.key()))
        roots = [server.add(name, "folder") for name in ("Land", "Water")]
        zoo = server.add("Zoo", "document", OLD.encode(), roots[0])
        server.add("Pond", "document", OTHER.encode(), roots[1])
        links = [root["webViewLink"] for root in roots]
        keys = {"folders": links[:1], "key_file": "key.json", "api_url": server.url}
        yield keys, {"folders": links}, zoo["webViewLink"], edit


@pytest.fixture
def synced(tmp_path, embeddings):
    @asynccontextmanager
    async def synced(keys):
        (file := tmp_path / "sources.yml").write_text(json.dumps({"team": keys}))
        settings = GraphSettings(search_provider="docs", sources=file, **embeddings.settings())
        async with Library(settings, tmp_path / "data", watch=False) as library:
            assert not (await library.documents.sync("team")).failure
            await library.documents.embed()
            yield library

    return synced


async def holding(library, word):
    return [each for each in (await library.search(word)).passages if word in each["text"]]


@pytest.mark.parametrize("service", [git, website, notion, confluence, drive])
async def test_a_source_is_synced_widened_edited_and_narrowed(
    service, synced, embeddings, tmp_path, monkeypatch
):
    async def counted(work, source, path, *rest, **options):
        parsed.extend([path] if source == "team" else [])
        return await in_worker(work, source, path, *rest, **options)

    parsed, in_worker = [], sync.in_worker
    monkeypatch.setattr(sync, "in_worker", counted)
    monkeypatch.setattr(sync, "_BATCH_SECONDS", 0)
    async with service(tmp_path) as (keys, wider, link, edit):
        keys["type"] = service.__name__
        async with synced(keys) as library:
            (zebra,) = await holding(library, "striped")
            assert zebra.get("link", zebra["url"]) == link
            assert not await holding(library, "swim")

        embeddings.texts.clear()
        async with synced(keys | wider) as library:
            (duck,) = await holding(library, "swim")
            assert parsed == [zebra["path"], duck["path"]]
            assert not any("Zebras" in text for text in embeddings.texts)
            assert await holding(library, "striped") == [zebra]

        edit()
        async with synced(keys) as library:
            assert await holding(library, "spotted")
            assert not await holding(library, "striped") + await holding(library, "swim")


async def test_a_local_repository_is_found_from_the_files_folder(synced, tmp_path):
    Repository(tmp_path / "app").commit({"zebra.md": OLD})
    async with synced({"type": "git", "url": "./app"}) as library:
        assert (await holding(library, "striped"))[0]["url"] == "doc:team/zebra.md"
