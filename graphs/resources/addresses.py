"""Which addresses a page may be fetched from."""

import re
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Network, IPv6Network, ip_address, ip_network
from urllib.parse import urlsplit

_NAT64 = IPv6Network("64:ff9b::/96")
# `is_global` passes these, on some or all versions of Python. The last is Azure's host agent.
_NOT_PUBLIC = tuple(map(ip_network, ("192.0.0.0/24", "fec0::/10", "168.63.129.16/32")))
_HOST = re.compile(r"(?:\*?\.)?[\w-]+(?:\.[\w-]+)*|[\da-f:]+")


def is_public(address: str) -> bool:
    try:
        ip = ip_address(address)
    except ValueError:
        return False
    if ip.version == 6:  # judge an IPv4 address in disguise as itself
        ip = IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour or ip
    special = ip.is_multicast or ip.is_reserved or any(ip in network for network in _NOT_PUBLIC)
    return ip.is_global and not special


class AllowList:
    """Public addresses, and whatever FETCH_ALLOW_HOSTS adds."""

    def __init__(self, entries: Iterable[str]) -> None:
        self._networks: list[IPv4Network | IPv6Network] = []
        self._hosts: list[tuple[str, int | None]] = []
        for entry in entries:
            try:
                self._networks.append(ip_network(entry, strict=False))
            except ValueError:
                self._hosts.append(_host_and_port(entry))

    def permits(self, host: str, port: int, address: str) -> bool:
        """Return True if we may connect to `address`, which is what `host` resolved to."""
        return is_public(address) or self.names(host, port) or self.holds(address)

    @property
    def has_networks(self) -> bool:
        return bool(self._networks)

    def holds(self, address: str) -> bool:
        """Return True if the address is in a listed network."""
        with suppress(ValueError):
            return any(ip_address(address) in network for network in self._networks)
        return False

    def names(self, host: str, port: int) -> bool:
        """Return True if the host is listed by its name, so that any address of it will do."""
        host = host.lower().rstrip(".")
        for name, only_port in self._hosts:
            matches = host.endswith(name) if name.startswith(".") else host == name
            if matches and only_port in (None, port):
                return True
        return False


def _host_and_port(entry: str) -> tuple[str, int | None]:
    with suppress(ValueError):
        parts = urlsplit(entry if "://" in entry else f"//{entry}")
        host = (parts.hostname or "").rstrip(".")
        if _HOST.fullmatch(host) and parts.path in ("", "/"):
            labels = host.lstrip("*").split(".")
            return ".".join(label.encode("idna").decode() for label in labels), parts.port
    raise ValueError(f"has {entry}, which is not like wiki.corp, *.corp or 10.1.0.0/16")
