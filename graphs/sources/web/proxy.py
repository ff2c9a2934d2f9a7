"""Sends a request for a page through the operator's proxy, without losing the address guard."""

from typing import Any
from urllib.request import getproxies, proxy_bypass

from yarl import URL


def proxy_for(url: URL) -> str | None:
    """What HTTP_PROXY or HTTPS_PROXY says for this address, unless NO_PROXY exempts it."""
    proxy = getproxies().get(url.scheme)
    if not proxy or proxy_bypass(f"{url.raw_host}:{url.port}"):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def pinned(url: URL, address: str) -> dict[str, Any]:
    """A request for `url` that names the checked address, so the proxy looks nothing up.

    The site still gets its own name, and its certificate is checked against that name.
    """
    return {
        "url": url.with_host(address),
        "headers": {"Host": url.host_port_subcomponent},
        "server_hostname": url.raw_host if url.scheme == "https" else None,
    }
