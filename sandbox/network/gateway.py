"""Join the relay, beside the sandbox, to the proxy, on the host."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from importlib.resources import files

import docker
from docker.models.containers import Container

from midharness.core.errors import SandboxError
from midharness.core.settings import DEFAULT_IMAGE
from midharness.core.text import listed
from midharness.sandbox import engine, leftovers
from midharness.sandbox.channel import STDOUT, Channel, ChannelClosedError
from midharness.sandbox.network.proxy import Proxy
from midharness.sandbox.network.relay import Multiplexer

START_SECONDS = 30


class Gateway:
    def __init__(self, channel: Channel, named: Sequence[str]) -> None:
        self._channel, self._proxy = channel, Proxy(named)
        self._connections = Multiplexer(channel.send_bytes, self._proxy.connect)
        frame = channel.receive(START_SECONDS)
        if not (frame and frame[1].strip().isdigit()):
            raise ChannelClosedError
        self._url = f"http://127.0.0.1:{int(frame[1])}"
        self._reader = threading.Thread(target=self._read, name="gateway", daemon=True)
        self._reader.start()

    @classmethod
    @contextmanager
    def open(
        cls, client: docker.DockerClient, sandbox: Container, shell: int, named: Sequence[str]
    ) -> Iterator["Gateway"]:
        """Serve what the process `shell` starts from now on; with 0, serve every process."""
        source = (files(__package__) / "relay.py").read_text(encoding="utf-8")
        with ExitStack() as stack:
            with engine.explained("give the command the network"):
                relay = engine.create(
                    client,
                    DEFAULT_IMAGE,
                    entrypoint=["python3", "-IS", "-c", source, str(shell)],
                    network_mode=f"container:{sandbox.id}",
                    pid_mode=f"container:{sandbox.id}",
                    # To see which process holds a connection. The sandbox has no such right.
                    cap_add=["SYS_PTRACE", "DAC_OVERRIDE"],
                    user="0",
                    read_only=True,
                )
                stack.callback(leftovers.discard, relay)
                channel = stack.enter_context(closing(Channel.attach(relay)))
                relay.start()
            try:
                gateway = cls(channel, named)
            except ChannelClosedError:
                raise SandboxError(
                    f"The network's relay did not start. It needs python3 in the image "
                    f"{DEFAULT_IMAGE}: remove that image, and it will be pulled afresh."
                ) from None
            stack.callback(gateway._connections.close)
            yield gateway

    @property
    def alive(self) -> bool:
        return self._reader.is_alive()

    @property
    def variables(self) -> dict[str, str]:
        values = {"http_proxy": self._url, "https_proxy": self._url}
        values["no_proxy"] = "localhost,127.0.0.1,::1,0.0.0.0"
        return values | {k.upper(): v for k, v in values.items()} | {"NODE_USE_ENV_PROXY": "1"}

    def take_note(self) -> str:
        refused, self._proxy.refused = sorted(self._proxy.refused), set()
        if not refused:
            return ""
        return f"Refused as private: {listed(refused)}. The user can allow a host with --reach."

    def _read(self) -> None:
        with suppress(ChannelClosedError):
            while True:
                if (frame := self._channel.receive(1)) and frame[0] == STDOUT:
                    self._connections.feed(frame[1])
        self._connections.close()
