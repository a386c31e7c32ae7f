"""The HTTP client for GitHub, the web, search, Google and Web Push.

It has one deadline and one address guard. It follows no redirect, keeps no cookie, logs no URL and never
sends a request twice.
"""

import ipaddress
import logging
import socket
import ssl
import time
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Self

import httpcore2
import httpx2

from heeler.core.errors import HeelerError

_NAT64 = ipaddress.IPv6Network("64:ff9b::/96")
_CONNECT_SECONDS = 5.0
"""For each address, so that a dead one leaves time for the next."""
_HEADERS = {"User-Agent": "Heeler", "Accept-Encoding": "gzip"}

# Below this level it quotes each reply's headers, which may hold a signed link.
logging.getLogger("httpcore2").setLevel(logging.INFO)


class HttpError(HeelerError):
    """No whole reply came. The message names the host, and no other part of the URL."""


class Unacceptable(HttpError):
    """The address, the certificate or the reply breaks a rule, so another try would not help."""


@cache
def trusted_certificates() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


@cache
def _certificates_at(path: str) -> ssl.SSLContext:
    try:
        if Path(path).is_dir():
            return ssl.create_default_context(capath=path)
        return ssl.create_default_context(cafile=path)
    except OSError:
        raise Unacceptable(f"No certificates could be read from {path}.") from None


def is_public(address: str) -> bool:
    """An IPv6 address that stands for an IPv4 one is judged as that."""
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        inner = ipaddress.IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        if inner:
            return is_public(str(inner))
        if ip.is_site_local:
            return False
    return ip.is_global and not ip.is_multicast and not ip.is_reserved


def _look_up(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def _now() -> float:
    return time.monotonic()


@dataclass(frozen=True)
class Network:
    """What lies under the client. A test can replace these, and the guard and the deadline still hold."""

    resolve: Callable[[str], Sequence[str]] = _look_up
    transport: httpcore2.NetworkBackend = field(default_factory=httpcore2.SyncBackend)
    monotonic: Callable[[], float] = _now


class Client:
    """Holds all its requests to one deadline. Use it in a `with`, and on one thread."""

    def __init__(
        self,
        seconds: float,
        *,
        public_only: bool,
        network: Network | None = None,
        direct: bool = False,
        certificates: str | None = None,
    ) -> None:
        """Set `public_only` for any address that the operator did not choose.

        The client then refuses private addresses. It also uses no proxy, which would look the name up again.
        Nor does a `direct` one. `certificates` is a file or folder to trust in place of the system's.
        """
        self._direct = direct or public_only
        self._certificates = certificates
        self._dialler = _Dialler(network or Network(), seconds, public_only)
        self._transports: dict[tuple[str, str | None], _Transport] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Hang up. A later request connects again."""
        while self._transports:
            self._transports.popitem()[1].close()

    def restart(self, seconds: float) -> None:
        """Set a new deadline, and keep the connections."""
        self._dialler.restart(seconds)

    @property
    def sent(self) -> bool:
        """Whether any of the last request may have reached its server."""
        return self._dialler.sent

    def request(self, method: str, url: str, *, max_bytes: int | None, **options: Any) -> httpx2.Response:
        """Takes the options of `httpx2.Request`, and raises HttpError.

        `max_bytes` bounds the body once it is decompressed. If it is None, the body is not read.
        """
        with self.stream(method, url, **options) as response:
            body = b"" if max_bytes is None else body_of(response, max_bytes)
        response.headers.pop("content-encoding", None)
        return httpx2.Response(response.status_code, headers=response.headers, content=body)

    @contextmanager
    def stream(self, method: str, url: str, **options: Any) -> Iterator[httpx2.Response]:
        """Like `request`, but the caller reads the body, and must bound what it keeps."""
        self._dialler.sent = False
        try:
            request = httpx2.Request(method, url, headers=_HEADERS | options.pop("headers", {}), **options)
        except httpx2.InvalidURL:
            raise Unacceptable("The address is not a valid URL.") from None
        host = request.url.raw_host.decode()
        try:
            self._dialler.seconds_left()
            with closing(self._transport(request.url).handle_request(request)) as response:
                response.request = request
                yield response
        except (httpx2.TimeoutException, httpcore2.TimeoutException):
            raise HttpError(f"{host} took too long to answer.") from None
        except (httpx2.ConnectError, httpx2.ProxyError):
            self._dialler.sent = False
            raise Unacceptable(f"No secure connection to {host} could be made.") from None
        except httpx2.DecodingError:
            raise Unacceptable(f"{host} compressed its answer in a way that cannot be read.") from None
        except httpx2.TransportError:
            raise HttpError(f"{host} broke off its answer.") from None

    def _transport(self, url: httpx2.URL) -> "_Transport":
        key = (url.scheme, None if self._direct else _proxy_for(url))
        if key not in self._transports:
            self._transports[key] = _Transport(self._dialler, *key, self._certificates)
        return self._transports[key]


def _proxy_for(url: httpx2.URL) -> str | None:
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(url.host):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def body_of(response: httpx2.Response, max_bytes: int) -> bytes:
    """Read a reply inside the `with` block of `Client.stream`."""
    encoding = response.headers.get("content-encoding", "").strip().lower()
    if encoding not in ("", "identity", "gzip", "deflate"):
        raise httpx2.DecodingError("It was not asked for.")
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > max_bytes:
            raise Unacceptable(f"{response.url.raw_host.decode()} sent more than {max_bytes >> 20} MB.")
    return bytes(body)


class _Transport(httpx2.HTTPTransport):
    """httpx's transport, on connections from the dialler. Its constructor has no option for that."""

    def __init__(
        self, dialler: "_Dialler", scheme: str, proxy_url: str | None, certificates: str | None
    ) -> None:
        proxy = httpx2.Proxy(proxy_url) if proxy_url else None
        self.dialler = dialler
        context = None
        if scheme == "https":
            context = _certificates_at(certificates) if certificates else trusted_certificates()
        self._pool = httpcore2.ConnectionPool(
            ssl_context=context,
            proxy=httpcore2.Proxy(str(proxy.url), auth=proxy.raw_auth) if proxy else None,
            network_backend=dialler,
        )


class _Dialler(httpcore2.NetworkBackend):
    """Looks a name up once, and dials the very address that it checked."""

    def __init__(self, network: Network, seconds: float, public_only: bool) -> None:
        self.public_only = public_only
        self.sent = False
        self._network = network
        self.restart(seconds)

    def restart(self, seconds: float) -> None:
        self._deadline = self._network.monotonic() + seconds

    def seconds_left(self) -> float:
        if (left := self._deadline - self._network.monotonic()) <= 0:
            raise httpcore2.TimeoutException
        return left

    def connect_tcp(self, host: str, port: int, *_: Any, **__: Any) -> httpcore2.NetworkStream:
        try:
            addresses = list(dict.fromkeys(self._network.resolve(host)))
        except (OSError, UnicodeError):
            raise HttpError(f"No address was found for {host}.") from None
        if self.public_only and not all(map(is_public, addresses)):
            raise Unacceptable(f"{host} is not a public address, so it cannot be opened.")
        for address in addresses:
            seconds = min(self.seconds_left(), _CONNECT_SECONDS)
            try:
                return _Timed(self._network.transport.connect_tcp(address, port, seconds), self)
            except (httpcore2.ConnectError, httpcore2.ConnectTimeout):
                continue
        raise HttpError(f"{host} accepted no connection.")


class _Timed(httpcore2.NetworkStream):
    """A socket's own time-out starts again with every byte, so a reply that trickles in would never end."""

    def __init__(self, stream: httpcore2.NetworkStream, dialler: _Dialler) -> None:
        self._stream = stream
        self._dialler = dialler

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._stream.read(max_bytes, self._dialler.seconds_left())

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        seconds, self._dialler.sent = self._dialler.seconds_left(), True
        self._stream.write(buffer, seconds)

    def close(self) -> None:
        self._stream.close()

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore2.NetworkStream:
        self._stream = self._stream.start_tls(ssl_context, server_hostname, self._dialler.seconds_left())
        return self

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)
