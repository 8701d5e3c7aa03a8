"""An HTTP proxy for connections that come out of the sandbox. It listens on no port."""

import re
import socket
import threading
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import urlsplit

from midharness.sandbox.network.addresses import may_reach

MAX_HEAD_BYTES = 65_536
CONNECT_SECONDS = 10


class Proxy:
    def __init__(self, named: Sequence[str]) -> None:
        self.refused: set[str] = set()
        self._named = named

    def connect(self) -> socket.socket:
        ours, theirs = socket.socketpair()
        threading.Thread(target=self._serve, args=(ours,), daemon=True).start()
        return theirs

    def _serve(self, client: socket.socket) -> None:
        with client, suppress(OSError):
            try:
                server = self._open(client)
            except (OSError, ValueError) as error:
                status = (
                    "403 Forbidden" if isinstance(error, PermissionError) else "502 Bad Gateway"
                )
                client.sendall(f"HTTP/1.1 {status}\r\nConnection: close\r\n\r\n{error}\n".encode())
                return
            with server:
                threading.Thread(target=_pump, args=(client, server), daemon=True).start()
                _pump(server, client)

    def _open(self, client: socket.socket) -> socket.socket:
        """Read the request's head, and return the server with what is due to it sent."""
        received = b""
        while b"\r\n\r\n" not in received:
            if len(received) > MAX_HEAD_BYTES or not (data := client.recv(MAX_HEAD_BYTES)):
                raise ValueError("This is not an HTTP request.")
            received += data
        head, _, rest = received.partition(b"\r\n\r\n")
        request, *headers = head.decode("latin-1").split("\r\n")
        method, target, version = request.split(" ")
        url = urlsplit(f"//{target}" if method == "CONNECT" else target)
        if not url.hostname or url.scheme not in ("", "http"):
            raise ValueError("This is not a request for a proxy.")
        server = self._dial(url.hostname, url.port or 80)
        if method == "CONNECT":
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        else:
            # One request a connection: the client's next might be for another host.
            kept = [line for line in headers if not re.match(r"(?i)proxy-|connection:", line)]
            path = (url.path or "/") + (f"?{url.query}" if url.query else "")
            lines = [f"{method} {path} {version}", *kept, "Connection: close", "", ""]
            rest = "\r\n".join(lines).encode("latin-1") + rest
        server.sendall(rest)
        return server

    def _dial(self, host: str, port: int) -> socket.socket:
        # The address that was checked is the one dialled, so a second look-up cannot change it.
        found = [
            str(info[4][0]) for info in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        ]
        allowed = [address for address in found if may_reach(host, address, self._named)]
        if not allowed:
            self.refused.add(host)
            raise PermissionError(f"{host} is a private address, which the user has not named.")
        for address in allowed:
            with suppress(OSError):
                server = socket.create_connection((address, port), CONNECT_SECONDS)
                server.settimeout(None)
                return server
        raise ConnectionError(f"{host} does not answer on port {port}.")


def _pump(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(1 << 16):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)
