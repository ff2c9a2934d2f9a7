"""The address guard, with a fake resolver. Nothing here connects to a guarded address."""

import pytest
from yarl import URL

from graphs.resources.addresses import AllowList, is_public
from graphs.sources.web.fetcher import Fetcher, GuardedResolver, Unreadable
from tests.servers.web import WebServer


class Resolver:
    def __init__(self, *addresses):
        self._addresses = addresses

    async def resolve(self, host, port=0, family=0):
        return [{"hostname": host, "host": address, "port": port} for address in self._addresses]

    async def close(self):
        pass


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.0.0.1",
        "169.254.169.254",
        "100.64.0.1",
        "0.0.0.0",
        "::1",
        "fd00::1",
        "::ffff:10.0.0.1",
        "224.0.0.1",
    ],
)
async def test_a_name_that_resolves_to_a_private_address_is_refused(address):
    assert not is_public(address)
    with pytest.raises(Unreadable, match="FETCH_ALLOW_HOSTS"):
        await GuardedResolver(Resolver(address), AllowList([])).resolve("site.example", 80)


async def test_only_permitted_addresses_reach_the_connector():
    mixed = Resolver("10.1.2.3", "93.184.216.34")
    for allowed, count in [([], 1), (["*.corp"], 2), (["10.1.0.0/16"], 2), (["wiki.corp:8080"], 1)]:
        assert (
            len(await GuardedResolver(mixed, AllowList(allowed)).resolve("wiki.corp", 80)) == count
        )


@pytest.mark.parametrize(
    "link", ["file:///etc/passwd", "ftp://site.example/", "http://10.0.0.1/", "http://[::1]/"]
)
async def test_other_schemes_and_literal_addresses_are_refused(link):
    fetcher = Fetcher(AllowList([]), Resolver())
    with pytest.raises(Unreadable):
        fetcher.check(URL(link))
    await fetcher.close()


async def test_a_redirect_is_checked_again():
    async with WebServer() as allowed, WebServer() as other:
        fetcher = Fetcher(AllowList([allowed.url.removeprefix("http://")]), Resolver())
        assert (
            await fetcher.fetch(allowed.redirect("/a", allowed.serve("/b", "Hi")))
        ).data == b"Hi"
        with pytest.raises(Unreadable, match="private"):
            await fetcher.fetch(allowed.redirect("/c", other.serve("/d", "Secret")))
        await fetcher.close()
