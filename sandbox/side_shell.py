"""A second bash in the container, for work that the agent's shell must not see."""

import io
import secrets
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from shlex import quote
from typing import IO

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

    def run(self, script: str, output: IO[bytes]) -> int:
        mark = secrets.token_hex(16)
        self._channel.send(f"{{ {script}\n}} </dev/null; printf '{mark}%03d' $?")
        held, length = b"", len(mark) + 3
        while not held.startswith(mark.encode()):
            if not (frame := self._channel.receive(PATIENCE_SECONDS)):
                raise ChannelClosedError
            if frame[0] == STDOUT:
                held += frame[1]
                output.write(held[:-length])
                held = held[-length:]
        return int(held[-3:])

    def read(self, script: str) -> tuple[int, bytes]:
        output = io.BytesIO()
        return self.run(script, output), output.getvalue()


def each_of(paths: Iterable[str]) -> str:
    """The start of a pipeline that runs a command on all the paths, however many."""
    return f"printf '%s\\0' {' '.join(map(quote, paths))} | xargs -0"
