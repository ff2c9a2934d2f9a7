import pytest

from graphs.errors import Failure
from graphs.sources.connectors.confluence import Confluence
from graphs.sources.connectors.contract import Unavailable
from tests.servers.wikis import ConfluenceServer, refusal


@pytest.fixture(params=["cloud", "data center"])
async def wiki(request):
    async with ConfluenceServer(cloud=request.param == "cloud") as server:
        server.options = {"url": server.url, "spaces": ["ENG"], "token": server.token}
        server.options |= {"email": server.email, "api_url": server.url} if server.cloud else {}
        server.home = server.add("Home", "<p>Welcome</p>")
        yield server


async def test_a_page_is_left_out_if_it_or_anything_above_it_is_restricted(wiki, read):
    board, unseen = wiki.add("Board", parent=wiki.home), wiki.add("Unseen", parent=wiki.home)
    folders = [wiki.add(name, parent=wiki.home, kind="folder") for name in ("Open", "Closed")]
    wiki.restricted |= {board["id"], folders[1]["id"]}
    wiki.hidden.add(unseen["id"])
    for parent in (board, unseen, *folders):
        child = wiki.add("Plan <1>", "<p>Ship it</p>", parent)
        wiki.add("notes.txt", "Attached", child, kind="attachment")
    wiki.add("News", kind="blogpost")
    wiki.add("Pay", space="HR")

    found = await read(Confluence, **wiki.options)

    plan = "ENG/Home/Open/Plan <1>"
    assert found.entries.keys() == {"ENG/Home", "ENG/News", plan, f"{plan}/notes.txt"}
    assert "<h1>Plan &lt;1&gt;</h1><p>Ship it</p>" in found.texts[plan]
    assert found.texts[f"{plan}/notes.txt"] == "Attached"
    home = found.entries["ENG/Home"]
    assert home.url == f"{wiki.url}{'/wiki' if wiki.cloud else ''}/spaces/ENG/pages/100"
    assert (home.author, home.version) == ("Alice", "1")

    wiki.restricted.add(wiki.home["id"])
    assert (await read(Confluence, **wiki.options)).entries.keys() == {"ENG/News"}


async def test_a_fault_in_checking_a_restriction_ends_the_listing(wiki, read):
    wiki.add("Plan", parent=wiki.add("Folder", kind="folder"))
    wiki.faults = [None] * (2 if wiki.cloud else 1) + [refusal(503) for _ in range(3)]
    with pytest.raises(Unavailable):
        await read(Confluence, **wiki.options)
    assert wiki.requests[-1].endswith("byOperation")


@pytest.mark.parametrize(
    ("wrong", "advice"),
    [({"token": "x"}, "Check the spaces"), ({"spaces": "OPS"}, "no page in OPS")],
)
async def test_the_check_names_what_is_wrong(wiki, connect, wrong, advice):
    async with connect(Confluence, **wiki.options) as connector:
        assert await connector.check() == "It can read ENG."
    async with connect(Confluence, **wiki.options | wrong) as connector:
        with pytest.raises(Failure, match=advice):
            await connector.check()
