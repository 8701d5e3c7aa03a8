"""Carry many connections over one stream. Both ends use this file, so it needs only Python itself.

Run as a script, in a container that shares the sandbox's loopback and process list, it accepts the
current command's connections and passes them to the host over its standard streams.
"""

import os
import socket
import struct
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

HEADER = struct.Struct(">II")
"""A connection's number and the length of what follows. No bytes means the end of it."""
MAX_CONNECTIONS = 256


class Multiplexer:
    def __init__(
        self, send: Callable[[bytes], object], on_new: Callable[[], socket.socket] | None = None
    ) -> None:
        self._send, self._on_new = send, on_new
        self._sockets: dict[int, socket.socket] = {}
        self._sending = threading.Lock()
        self._received = bytearray()
        self._newest = 0

    def open(self, local: socket.socket) -> None:
        """Start a connection. An empty frame for a number not yet seen announces it."""
        if len(self._sockets) >= MAX_CONNECTIONS:
            local.close()
            return
        self._newest += 1
        self._sockets[self._newest] = local
        self._frame(self._newest, b"")
        threading.Thread(target=self._pump, args=(self._newest, local), daemon=True).start()

    def feed(self, data: bytes) -> None:
        self._received += data
        while len(self._received) >= HEADER.size:
            number, length = HEADER.unpack_from(self._received)
            if len(self._received) < (end := HEADER.size + length):
                return
            self._deliver(number, bytes(self._received[HEADER.size : end]))
            del self._received[:end]

    def close(self) -> None:
        for local in [*self._sockets.values()]:
            with suppress(OSError):
                local.shutdown(socket.SHUT_RDWR)

    def _deliver(self, number: int, data: bytes) -> None:
        if number > self._newest and self._on_new:
            self._newest, self._sockets[number] = number, self._on_new()
            threading.Thread(
                target=self._pump, args=(number, self._sockets[number]), daemon=True
            ).start()
        elif local := self._sockets.get(number):
            with suppress(OSError):
                if data:
                    local.sendall(data)
                else:
                    local.shutdown(socket.SHUT_RDWR)

    def _pump(self, number: int, local: socket.socket) -> None:
        with local, suppress(OSError):
            while data := local.recv(1 << 16):
                self._frame(number, data)
        del self._sockets[number]
        with suppress(OSError):
            self._frame(number, b"")

    def _frame(self, number: int, data: bytes) -> None:
        with self._sending:
            self._send(HEADER.pack(number, len(data)) + data)


def _processes() -> set[int]:
    return {int(path.name) for path in Path("/proc").glob("[0-9]*")}


def _is_from_command(ports: tuple[int, int], shell: int, older: set[int]) -> bool:
    """Whether the connection's process descends from the shell, and not by an earlier command."""
    tables = (file.read_text() for file in Path("/proc/net").glob("tcp*"))
    rows = (line.split() for table in tables for line in table.splitlines()[1:])
    sockets = {
        f"socket:[{r[9]}]" for r in rows if (int(r[1][-4:], 16), int(r[2][-4:], 16)) == ports
    }
    for pid in sorted(_processes() - older, reverse=True):
        with suppress(OSError):
            if any(_target(file) in sockets for file in Path(f"/proc/{pid}/fd").iterdir()):
                while pid and pid != shell and pid not in older:
                    pid = int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[1])
                if pid == shell:
                    return True
    return False


def _target(link: Path) -> str:
    try:
        return str(link.readlink())
    except OSError:
        return ""


def _main(shell: int) -> None:
    """With 0 for the shell's process id, every process is served."""

    def send(data: bytes) -> None:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()

    def accept() -> None:
        while True:
            client, (_, client_port) = listener.accept()
            if not shell or _is_from_command((client_port, port), shell, older):
                connections.open(client)
            else:
                client.close()

    older, connections = _processes() - {shell}, Multiplexer(send)
    listener = socket.create_server(("127.0.0.1", 0), backlog=MAX_CONNECTIONS)
    port = listener.getsockname()[1]
    os.write(2, b"%d\n" % port)
    threading.Thread(target=accept, daemon=True).start()
    while data := os.read(0, 1 << 16):
        connections.feed(data)
    os._exit(0)


if __name__ == "__main__":
    _main(int(sys.argv[1]))
