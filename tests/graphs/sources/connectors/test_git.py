import asyncio

import pytest

from graphs.sources.connectors.contract import Unavailable
from graphs.sources.connectors.git import Git, GitOptions
from tests.servers.git_host import GitHost, Repository


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "app")


async def test_each_file_has_its_own_author_date_and_link(repository, read, tmp_path):
    first = repository.commit({"README.md": "Hello", "docs/Résumé 1.md": "Old", "logo.png": "x"})
    second = repository.commit({"docs/Résumé 1.md": "New"}, author="Bob", date="2026-06-01")
    (repository.folder / "secret.md").symlink_to("/etc/passwd")
    repository.commit({f"many/{n}.md": str(n) for n in range(20)})
    async with GitHost() as host:
        options = {"url": host.host(repository), "token": host.token}
        found = await read(Git, **options)
        assert len(host.fetched) < 10, "files are downloaded together"
        host.fetched.clear()
        assert (await read(Git, **options, fetch=False)).entries == found.entries
        assert len(host.fetched) <= 2, "nothing is downloaded while nothing changes"

    assert len(found.entries) == 22
    page, readme = found.entries["docs/Résumé 1.md"], found.entries["README.md"]
    assert (page.author, str(page.modified.date()), page.size) == ("Bob", "2026-06-01", 3)
    assert page.url == f"{host.url}/acme/app/blob/{second}/docs/R%C3%A9sum%C3%A9%201.md"
    assert (readme.author, first in readme.url) == ("Alice", True)
    assert found.texts[page.path] == "New"
    kept = [file for file in (tmp_path / "cache").rglob("*") if file.is_file()]
    assert not any(host.token.encode() in file.read_bytes() for file in kept)


async def test_edits_moves_deletions_and_rewritten_history(repository, read):
    start = repository.commit({"a.md": "A", "b.md": "B", "c.md": "C"})
    before = await read(Git, url=str(repository.folder))
    repository.commit({"a.md": "A2", "b.md": None, "moved/b.md": "B", "c.md": None})
    after = await read(Git, url=str(repository.folder))
    assert after.texts == {"a.md": "A2", "moved/b.md": "B"}
    assert after.entries["a.md"].version != before.entries["a.md"].version
    repository.git("reset", "--hard", start)
    assert (await read(Git, url=str(repository.folder))).texts == before.texts


async def test_a_file_changed_on_two_branches_links_to_their_merge(repository, read):
    repository.commit({"a.md": "1\n\n\n\n2\n"})
    repository.git("checkout", "-b", "side")
    repository.commit({"a.md": "one\n\n\n\n2\n"})
    repository.git("checkout", "main")
    repository.commit({"a.md": "1\n\n\n\ntwo\n"})
    repository.git("merge", "side", "--message=Merge")
    merge = repository.git("rev-parse", "HEAD")
    repository.commit({"b.md": "B"})
    found = await read(Git, url=str(repository.folder), link="https://git.example/{commit}/{path}")
    assert found.entries["a.md"].url == f"https://git.example/{merge}/a.md"


async def test_a_branch_and_paths_narrow_it(repository, read):
    repository.commit({"docs/a.md": "main"})
    repository.git("checkout", "-b", "next")
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:0\n"
    repository.commit({"docs/a.md": "next", "docs/big.pdf": pointer, "other.md": "x"})
    repository.git("checkout", "main")
    found = await read(Git, url=str(repository.folder), branch="next", paths=["docs/", "gone"])
    assert found.texts.keys() == {"docs/a.md", "docs/big.pdf"}
    assert found.texts["docs/a.md"] == "next"
    assert "Git LFS" in str(found.texts["docs/big.pdf"])
    assert found.problems == ["The repository has no gone."]
    with pytest.raises(Unavailable, match="no branch nope"):
        await read(Git, url=str(repository.folder), branch="nope")


async def test_what_tools_and_others_wrote_is_left_out(repository, read):
    own = ["app.go", "legal/vendor/acme.md", "legal/vendor/terms.md", "legal/vendor/list.json"]
    tools = ["package-lock.json", "web/npm-shrinkwrap.json", ".terraform.lock.hcl", "a.min.js"]
    others = ["vendor/x/a.go", "vendor/x/b.go", "vendor/x/README.md", "web/node_modules/y/a.js"]
    repository.commit(dict.fromkeys([*own, *tools, *others], "x") | {"__init__.py": ""})
    found = await read(Git, url=str(repository.folder), fetch=False)
    assert found.entries.keys() == set(own)
    assert [each.split()[0] for each in found.problems] == ["vendor/", "web/node_modules/"]
    named = await read(Git, url=str(repository.folder), paths=["vendor/x"], fetch=False)
    assert (len(named.entries), named.problems) == (3, [])


@pytest.mark.parametrize("page", ["/tree/main/docs", "/-/blob/main/a.md"])
def test_a_page_of_a_repository_is_not_its_address(page):
    with pytest.raises(ValueError, match=r"Give https://git.example/acme/app, `branch`"):
        GitOptions(url=f"https://git.example/acme/app{page}")


async def test_a_clone_that_a_kill_left_locked_is_made_again(repository, read, tmp_path):
    repository.commit({"a.md": "A"})
    await read(Git, url=str(repository.folder))
    (tmp_path / "cache/clone.git/config.lock").touch()
    with pytest.raises(Unavailable):
        await read(Git, url=str(repository.folder))
    assert (await read(Git, url=str(repository.folder))).texts == {"a.md": "A"}


async def test_a_wrong_token_is_named_and_not_shown(repository, connect):
    repository.commit({"a.md": "A"})
    async with GitHost() as host, connect(Git, url=host.host(repository), token="wr0ng") as git:
        with pytest.raises(Unavailable, match=r"host refused.* Check the url and token") as refusal:
            await git.check()
    assert "wr0ng" not in str(refusal.value)
    with pytest.raises(ValueError, match="give `token` instead"):
        GitOptions(url="https://me:secret@git.example/app")


@pytest.mark.parametrize(
    ("url", "link"),
    [
        ("git@github.com:acme/app.git", "https://github.com/acme/app/blob/c/a.py#L3-L9"),
        ("https://gitlab.example/a/b/", "https://gitlab.example/a/b/-/blob/c/a.py#L3-9"),
        ("ssh://git@gitlab.example:2222/a/b.git", "https://gitlab.example/a/b/-/blob/c/a.py#L3-9"),
    ],
)
def test_a_link_opens_at_the_lines(connect, url, link):
    git = connect(Git, url=url)
    assert git.link(git._address("c", "a.py"), "lines 3-9") == link


@pytest.mark.parametrize("start_seconds", [0, 0.3])
async def test_a_sync_can_be_stopped_while_the_host_is_silent(read, monkeypatch, start_seconds):
    """On a busy loop, git may have reached the host before asyncio has connected its pipes."""
    loop = asyncio.get_running_loop()
    connect = loop.connect_write_pipe

    async def connect_late(*arguments):
        await asyncio.sleep(start_seconds)
        return await connect(*arguments)

    monkeypatch.setattr(loop, "connect_write_pipe", connect_late)
    connections = asyncio.Queue()
    async with await asyncio.start_server(
        lambda *streams: connections.put_nowait(streams), "127.0.0.1"
    ) as host:
        url = f"http://127.0.0.1:{host.sockets[0].getsockname()[1]}/app"
        listing = asyncio.create_task(read(Git, url=url))
        reader, writer = await asyncio.wait_for(connections.get(), 20)
        listing.cancel()
        try:
            await asyncio.wait([listing], timeout=5)
            assert listing.done()
            await asyncio.wait_for(reader.read(), 5)  # git's helper has hung up too
        finally:
            writer.close()
