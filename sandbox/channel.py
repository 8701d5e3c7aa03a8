"""The attached standard streams of a container."""

import contextlib
import queue
import socket
import threading
from typing import Any

from docker.models.containers import Container
from docker.utils.socket import frames_iter

STDOUT = 1
FRAMES_IN_FLIGHT = 64


class ChannelClosedError(Exception):
    pass


class Channel:
    def __init__(self, container: Container) -> None:
        streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
        self._stream: Any = container.attach_socket(params=streams)
        self._socket: Any = getattr(self._stream, "_sock", self._stream)
        # Bounded, so that a flood of output waits in the container and not in our memory.
        self._frames: queue.Queue[tuple[int, bytes] | None] = queue.Queue(FRAMES_IN_FLIGHT)
        self._closed = False
        threading.Thread(target=self._read, name="container-output", daemon=True).start()

    def send(self, line: str) -> None:
        try:
            self._socket.sendall(f"{line}\n".encode(errors="surrogateescape"))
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
