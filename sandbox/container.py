"""A locked-down container that holds a copy of the project."""

import asyncio
import contextlib
import tempfile
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor

import docker
from docker.errors import DockerException
from docker.models.containers import Container
from docker.types import LogConfig

from midharness.core.errors import SandboxError, UsageError
from midharness.core.events import Notice, Outcome, Preparing
from midharness.core.protocols import EventSink
from midharness.core.settings import Settings
from midharness.sandbox import engine, leftovers
from midharness.sandbox.channel import Channel, ChannelClosedError
from midharness.sandbox.project import Project
from midharness.sandbox.shell import Shell

WORKSPACE = "/workspace"

# Enough for package managers and for killing a command that changed its user.
CAPABILITIES = ["CHOWN", "DAC_OVERRIDE", "FOWNER", "KILL", "SETGID", "SETUID"]

ENVIRONMENT = {
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "EDITOR": "false",
    "VISUAL": "false",
    "GIT_EDITOR": "false",
    "GIT_TERMINAL_PROMPT": "0",
    "DEBIAN_FRONTEND": "noninteractive",
    "PYTHONUNBUFFERED": "1",
    "TERM": "dumb",
    "LANG": "C.UTF-8",
}


class DockerSandbox:
    """All blocking work happens on one thread of its own, in order."""

    container: Container

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="sandbox")
        self._closing = threading.Event()
        self._cleanup = contextlib.ExitStack()
        self._channel: Channel | None = None
        self._shell: Shell

    @classmethod
    @contextlib.asynccontextmanager
    async def open(
        cls, settings: Settings, project: Project, emit: EventSink
    ) -> AsyncIterator["DockerSandbox"]:
        sandbox, loop = cls(settings), asyncio.get_running_loop()

        def report(event: Preparing | Notice) -> None:
            if sandbox._closing.is_set():
                raise CancelledError
            loop.call_soon_threadsafe(emit, event)

        try:
            await loop.run_in_executor(sandbox._thread, sandbox._start, project, report)
            yield sandbox
        finally:
            await sandbox._close()

    async def run(self, command: str, timeout: float, on_output: Callable[[str], None]) -> Outcome:
        loop = asyncio.get_running_loop()
        # Output is handled in this task, so that a failure to store it stops the run.
        output: asyncio.Queue[str | None] = asyncio.Queue()

        def hand_over(text: str) -> None:
            loop.call_soon_threadsafe(output.put_nowait, text)

        work = loop.run_in_executor(self._thread, self._shell.run, command, timeout, hand_over)
        work.add_done_callback(lambda _: output.put_nowait(None))
        try:
            while (text := await output.get()) is not None:
                on_output(text)
            return await work
        except ChannelClosedError:
            raise SandboxError(
                "The container was stopped or removed from outside, or the Docker engine went "
                "away. Check `midharness doctor`, then start a new run."
            ) from None
        finally:
            work.cancel()

    def _start(self, project: Project, report: Callable[[Preparing | Notice], None]) -> None:
        image = self._settings.image
        client = self._cleanup.enter_context(contextlib.closing(engine.connect()))
        engine.ensure_image(client, image, report)
        report(Preparing(text="Starting the container"))
        with engine.explained(f"start a container from {image}"):
            self.container = self._create(client)
            self._cleanup.callback(self._remove)
            # Attached first: from then on, the container ends whenever this process does.
            self._channel = self._cleanup.enter_context(contextlib.closing(Channel(self.container)))
            self._shell = Shell(self._channel, WORKSPACE)
            user, group = self._boot()
            if not engine.enforces_limits(client):
                report(Notice(text=engine.NO_LIMITS))
        report(Preparing(text="Copying the project"))
        with tempfile.TemporaryFile() as archive:
            try:
                project.write_archive(archive, WORKSPACE.lstrip("/"), user, group)
            except OSError as error:
                raise UsageError(f"Cannot copy the project: {error}. Fix or ignore it.") from None
            archive.seek(0)
            with engine.explained("copy the project in"):
                self.container.put_archive("/", archive)

    def _create(self, client: docker.DockerClient) -> Container:
        memory = f"{self._settings.memory_mb}m"
        return client.containers.create(
            self._settings.image,
            # No init process: the supervisor does its job, and only process 1 is safe from `kill`.
            entrypoint=["bash", "--noprofile", "--norc", "-s"],
            init=False,
            stdin_open=True,
            auto_remove=True,
            labels=leftovers.labels(),
            environment=ENVIRONMENT,
            use_config_proxy=False,
            network_mode="none",
            cap_drop=["ALL"],
            cap_add=CAPABILITIES,
            security_opt=["no-new-privileges"],
            mem_limit=memory,
            memswap_limit=memory,
            pids_limit=self._settings.max_processes,
            healthcheck={"test": ["NONE"]},
            log_config=LogConfig(type="none"),
        )

    def _boot(self) -> tuple[int, int]:
        try:
            self.container.start()
            return self._shell.boot()
        except (DockerException, ChannelClosedError) as error:
            if isinstance(error, DockerException) and "bash" not in str(error):
                raise
            raise SandboxError(
                f"The image {self._settings.image} has no working bash, which the agent's shell "
                "needs. Install bash in it, or choose another with --image."
            ) from None

    def _remove(self) -> None:
        # If this fails the container is gone already, or goes when its input closes.
        with contextlib.suppress(DockerException, OSError):
            leftovers.remove(self.container)

    async def _close(self) -> None:
        self._closing.set()
        if self._channel:
            self._channel.interrupt()
        cleaned = asyncio.wrap_future(self._thread.submit(self._cleanup.close))
        self._thread.shutdown(wait=False)
        await asyncio.shield(cleaned)
