"""Fetch an image by its address, when the user asks for that, and only from the public internet."""

import contextlib
import ipaddress
import socket
import threading
import time
from functools import partial
from http.client import HTTPException
from urllib.parse import urljoin

from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import ConnectTimeoutError, HTTPError
from urllib3.util import Url, parse_url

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
    """Fetch the image, following redirects one checked step at a time. Raises `BadImage`."""
    deadline = time.monotonic() + SECONDS
    for _ in range(REDIRECTS + 1):
        try:
            content, url = _get(parse_url(url), deadline)
        except (OSError, ValueError, HTTPException, HTTPError) as error:
            if time.monotonic() < deadline:
                cause = error.__cause__ or error
                raise BadImage(f"cannot be downloaded ({getattr(cause, 'strerror', '') or cause})") from None
        if time.monotonic() >= deadline:
            raise BadImage(f"takes more than {SECONDS} seconds to download")
        if not url:
            return content
    raise BadImage(f"redirects more than {REDIRECTS} times")


def _connect(url: Url, deadline: float) -> HTTPConnection:
    """Connect to an address that was checked, and never to the name, which might resolve differently next time."""
    if url.scheme not in ("http", "https") or not url.host:
        raise BadImage("leads to an address that is not http or https")
    host = url.host.strip("[]")
    secure = url.scheme == "https"
    port = url.port or (443 if secure else 80)
    found = [str(each[4][0]) for each in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    if not all(map(is_public, found)):
        raise BadImage(f"leads to {host}, a private address, which the server never downloads from")
    client = partial(HTTPSConnection, server_hostname=host) if secure else HTTPConnection
    for address in found:
        connection = client(address, port, timeout=min(CONNECT_SECONDS, _seconds_left(deadline)))
        try:
            connection.connect()
            break
        except ConnectTimeoutError:  # a refusal is one too
            if address == found[-1]:
                raise
    connection.timeout = SECONDS
    return connection


def _seconds_left(deadline: float) -> float:
    return max(deadline - time.monotonic(), 0.001)


def _get(url: Url, deadline: float) -> tuple[bytes, str]:
    """Return the content, or else the address that it has moved to."""
    with contextlib.closing(_connect(url, deadline)) as connection:
        # A socket's timeout starts again with every byte, so a trickle would outlast it.
        alarm = threading.Timer(_seconds_left(deadline), _shut_down, [connection.sock])
        alarm.start()
        try:
            headers = {"Host": str(url.netloc), "User-Agent": "captionjury"}
            connection.request("GET", url.request_uri, headers=headers, preload_content=False)
            with connection.getresponse() as response:
                if moved := response.get_redirect_location():
                    return b"", urljoin(url.url, moved)
                if response.status != 200:
                    raise BadImage(f"cannot be downloaded (status {response.status})")
                storage.check_size(response.length_remaining or 0)
                content = response.read(storage.MAX_BYTES + 1, decode_content=False)
                storage.check_size(len(content))
                if response.length_remaining:
                    raise BadImage("was cut short while downloading")
                return content, ""
        finally:
            alarm.cancel()


def _shut_down(connected: socket.socket) -> None:
    with contextlib.suppress(OSError):
        connected.shutdown(socket.SHUT_RDWR)
