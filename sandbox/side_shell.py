"""A second bash in the container, for work that the agent's shell must not see."""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from shlex import quote

from midharness.core.errors import SandboxError
from midharness.sandbox import engine
from midharness.sandbox.box import Box
from midharness.sandbox.channel import STDOUT, Channel, ChannelClosedError

PATIENCE_SECONDS = 120
_PREAMBLE = (
    'export PATH="/usr/bin:/bin:$PATH" LC_ALL=C TZ=UTC0; unset TAR_OPTIONS; exec 2>/dev/null'
)


class SideShell:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    @classmethod
    @contextmanager
    def open(cls, box: Box) -> Iterator["SideShell"]:
        with engine.explained("reach the container's files", "Resume to go on from the last save."):
            command = ["bash", "--noprofile", "--norc", "-s"]
            api = box.client.api
            created = api.exec_create(box.container.id, command, stdin=True, workdir="/")
            channel = Channel(api.exec_start(created["Id"], socket=True))
        with closing(channel):
            try:
                channel.send(_PREAMBLE)
                yield cls(channel)
                channel.send("exit")
            except ChannelClosedError:
                raise SandboxError(
                    "The container's files cannot be reached: its bash is broken, or it was "
                    "stopped. Resume to go on from the last save."
                ) from None

    def stream(self, script: str) -> "Output":
        """Read it to its end before the next script."""
        mark = secrets.token_hex(16)
        self._channel.send(f"{{ {script}\n}} </dev/null; printf '{mark}%03d' $?")
        return Output(self._channel, mark.encode())

    def read(self, script: str) -> tuple[int, bytes]:
        output = self.stream(script)
        text = b"".join(iter(output.read, b""))
        return output.status, text


class Output:
    """What a script prints, up to the mark that comes before its status."""

    def __init__(self, channel: Channel, mark: bytes) -> None:
        self._channel, self._mark = channel, mark
        self._held = b""

    @property
    def status(self) -> int:
        return int(self._held.removeprefix(self._mark))

    def read(self, _size: int = -1) -> bytes:
        """The next piece, of any size; nothing at the end."""
        ending = len(self._mark) + 3
        while not (len(self._held) == ending and self._held.startswith(self._mark)):
            if not (frame := self._channel.receive(PATIENCE_SECONDS)):
                raise ChannelClosedError
            data = self._held + frame[1] * (frame[0] == STDOUT)
            piece, self._held = data[:-ending], data[-ending:]
            if piece:
                return piece
        return b""


def each_of(paths: Iterable[str]) -> str:
    """The start of a pipeline that runs a command on all the paths, however many."""
    return f"printf '%s\\0' {' '.join(map(quote, paths))} | xargs -0"
