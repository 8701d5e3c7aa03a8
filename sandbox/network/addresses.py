"""Which addresses a command may reach."""

from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

_PUBLIC_V6 = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# The first is Azure's service for its own machines. Python before 3.11.10 calls the second public.
_PRIVATE_ALL_THE_SAME = (ip_network("168.63.129.16"), ip_network("192.0.0.0/24"))


def may_reach(host: str, address: str, named: Iterable[str]) -> bool:
    """`host` is what the command asked for, and `address` what that resolved to."""
    ip = _unwrapped(ip_address(address))
    return _is_public(ip) or any(_names(name, host, ip) for name in named)


def _unwrapped(ip: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    if isinstance(ip, IPv4Address):
        return ip
    translated = IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else None
    return ip.ipv4_mapped or ip.sixtofour or translated or ip


def _is_public(ip: IPv4Address | IPv6Address) -> bool:
    if ip.is_multicast or any(ip in network for network in _PRIVATE_ALL_THE_SAME):
        return False
    return ip.is_global and (ip.version == 4 or ip in _PUBLIC_V6)


def _names(name: str, host: str, ip: IPv4Address | IPv6Address) -> bool:
    with suppress(ValueError):
        return ip in ip_network(name, strict=False)
    return name.lower().rstrip(".") == host.lower().rstrip(".")
