"""Fetch an image by its address, when the user asks for that, and only from the public internet."""

import contextlib
import http.client
import ipaddress
import socket
import ssl
import threading
import time
from urllib.parse import quote, urljoin, urlsplit

from annotation.images import storage
from annotation.images.decoding import BadImage

SECONDS, CONNECT_SECONDS, REDIRECTS = 60, 10, 5
_NAT64, _IPV4_COMPATIBLE = ipaddress.ip_network("64:ff9b::/96"), ipaddress.ip_network("::/96")


def is_public(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        # These kinds carry an IPv4 address, which is where the packets end up.
        if address.ipv4_mapped or address in _NAT64 or address in _IPV4_COMPATIBLE:
            return is_public(str(ipaddress.IPv4Address(int(address) & 0xFFFFFFFF)))
        if address.sixtofour or address.teredo or address.is_site_local:
            return False
    return address.is_global and not (address.is_multicast or address.is_reserved)


def download(url: str) -> bytes:
    """Raises `BadImage`."""
    deadline = time.monotonic() + SECONDS
    for _ in range(REDIRECTS + 1):
        try:
            content, url = _get(url, deadline)
        except (OSError, ValueError, http.client.HTTPException) as error:
            if time.monotonic() < deadline:
                raise BadImage(f"cannot be downloaded ({getattr(error, 'strerror', '') or error})") from None
        if time.monotonic() >= deadline:
            raise BadImage(f"takes more than {SECONDS} seconds to download")
        if not url:
            return content
    raise BadImage(f"redirects more than {REDIRECTS} times")


def _connect(host: str, port: int, deadline: float) -> socket.socket:
    found = [str(each[4][0]) for each in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    if not all(map(is_public, found)):
        raise BadImage(f"leads to {host}, a private address, which the server never downloads from")
    # By the number that was checked: a second look-up of the name might give another.
    for address in found[:-1]:
        with contextlib.suppress(OSError):
            return socket.create_connection((address, port), min(CONNECT_SECONDS, _left(deadline)))
    return socket.create_connection((found[-1], port), min(CONNECT_SECONDS, _left(deadline)))


def _left(deadline: float) -> float:
    return max(deadline - time.monotonic(), 0.001)


def _get(url: str, deadline: float) -> tuple[bytes, str]:
    """The content, or else the address that it has moved to."""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise BadImage("leads to an address that is not http or https")
    host, secure = parts.hostname, parts.scheme == "https"
    client = http.client.HTTPSConnection if secure else http.client.HTTPConnection
    port = parts.port or client.default_port
    with (
        _connect(host, port, deadline) as line,
        line.dup() as spare,
        contextlib.closing(client(host, port)) as connection,
    ):
        # A socket's timeout starts again with every byte, so a trickle would outlast it.
        alarm = threading.Timer(_left(deadline), _hang_up, [spare])
        alarm.start()
        try:
            line.settimeout(SECONDS)
            connection.sock = (
                ssl.create_default_context().wrap_socket(line, server_hostname=host) if secure else line
            )
            target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
            connection.request(
                "GET", quote(target, "%/:=&?~+!$,;'@()*[]"), headers={"User-Agent": "captionjury"}
            )
            with connection.getresponse() as response:
                if response.status in (301, 302, 303, 307, 308) and (moved := response.getheader("Location")):
                    return b"", urljoin(url, moved)
                if response.status != 200:
                    raise BadImage(f"cannot be downloaded (status {response.status})")
                storage.check_size(response.length or 0)
                content = response.read(storage.MAX_BYTES + 1)
                storage.check_size(len(content))
                if response.length:
                    raise BadImage("was cut short while downloading")
                return content, ""
        finally:
            alarm.cancel()


def _hang_up(line: socket.socket) -> None:
    with contextlib.suppress(OSError):
        line.shutdown(socket.SHUT_RDWR)
