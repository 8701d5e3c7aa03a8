"""The standard streams of a process in a container."""

import contextlib
import queue
import socket
import threading
from typing import Any

from docker.models.containers import Container
from docker.utils.socket import frames_iter

STDOUT = 1
FRAMES_IN_FLIGHT = 64
_STREAMS = ("stdin", "stdout", "stderr", "stream")


class ChannelClosedError(ConnectionError):
    pass


class Channel:
    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self._socket: Any = getattr(self._stream, "_sock", self._stream)
        # Bounded, so that a flood of output waits in the container and not in our memory.
        self._frames: queue.Queue[tuple[int, bytes] | None] = queue.Queue(FRAMES_IN_FLIGHT)
        self._closed = False
        threading.Thread(target=self._read, name="container-output", daemon=True).start()

    @classmethod
    def attach(cls, container: Container) -> "Channel":
        return cls(container.attach_socket(params=dict.fromkeys(_STREAMS, 1)))

    def send(self, line: str) -> None:
        self.send_bytes(f"{line}\n".encode(errors="surrogateescape"))

    def send_bytes(self, data: bytes) -> None:
        try:
            self._socket.sendall(data)
        except OSError as error:
            raise ChannelClosedError from error

    def receive(self, timeout: float) -> tuple[int, bytes] | None:
        """The next frame's stream and bytes, or None if nothing came in time."""
        if self._closed:
            raise ChannelClosedError
        try:
            frame = self._frames.get(timeout=timeout)
        except queue.Empty:
            return None
        if frame is None:
            self._closed = True
            raise ChannelClosedError
        return frame

    def interrupt(self) -> None:
        """Make a `receive` on another thread give up."""
        self._closed = True

    def close(self) -> None:
        self.interrupt()
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        with contextlib.suppress(queue.Empty):
            while True:
                self._frames.get_nowait()

    def _read(self) -> None:
        with contextlib.suppress(OSError, ValueError):
            for frame in frames_iter(self._stream, tty=False):
                if self._closed:
                    break
                self._frames.put(frame)
        self._frames.put(None)
        self._stream._response.close()
        self._socket.close()
