"""The sandbox as the agent loop sees it: a container, filled from the store and saved to it."""

import asyncio
import contextlib
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import TypeVar

from docker.errors import DockerException

from midharness.core import events
from midharness.core.errors import SandboxError
from midharness.core.protocols import EventSink
from midharness.core.settings import Settings
from midharness.core.tasks import running
from midharness.core.text import well_formed
from midharness.core.view import FilesView
from midharness.sandbox import engine, setup
from midharness.sandbox.box import Box
from midharness.sandbox.channel import ChannelClosedError
from midharness.sandbox.files.changes import Sorter
from midharness.sandbox.files.project import Project
from midharness.sandbox.files.store import FileStore
from midharness.sandbox.files.tree import Layer, Origin
from midharness.sandbox.snapshots import Snapshots

T = TypeVar("T")


class DockerSandbox:
    """All blocking work happens on one thread of its own, in order."""

    copied: events.ProjectCopied
    origin: Origin
    guide: str
    """The project's AGENTS.md."""
    box: Box
    _filled: asyncio.Task[None]

    def __init__(self, settings: Settings, emit: EventSink) -> None:
        self._settings, self._emit, self._loop = settings, emit, asyncio.get_running_loop()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="sandbox")
        self._closing, self._stop = threading.Event(), threading.Event()
        self._cleanup = contextlib.ExitStack()

    @classmethod
    @contextlib.asynccontextmanager
    async def open(
        cls, settings: Settings, source: Project | FilesView, emit: EventSink
    ) -> AsyncIterator["DockerSandbox"]:
        """Start from the user's project, or from a session's saved files."""
        sandbox = cls(settings, emit)
        try:
            fill = await sandbox._do(lambda: sandbox._start(source))
            async with running([sandbox._do(fill)]) as (sandbox._filled,):
                yield sandbox
        finally:
            await sandbox._close()

    async def ready(self) -> None:
        await self._filled

    async def run(
        self, command: str, timeout: float, on_output: Callable[[str], None], network: bool = False
    ) -> events.Outcome:
        # Output is handled in this task, so that a failure to store it stops the run.
        output: asyncio.Queue[str | None] = asyncio.Queue()
        stop = self._stop = threading.Event()

        def hand_over(text: str) -> None:
            self._loop.call_soon_threadsafe(output.put_nowait, text)

        await self.ready()
        work = asyncio.ensure_future(
            self._do(lambda: self.box.run(command, timeout, hand_over, network, stop))
        )
        work.add_done_callback(lambda _: output.put_nowait(None))
        try:
            while (text := await output.get()) is not None:
                on_output(text)
            return await work
        finally:
            stop.set()
            work.cancel()

    def interrupt(self) -> None:
        self._stop.set()

    async def save(self, step: int) -> events.FilesSaved:
        return await self._do(lambda: self._save(step))

    async def _do(self, work: Callable[[], T]) -> T:
        try:
            return await self._loop.run_in_executor(self._thread, work)
        except ChannelClosedError:
            raise SandboxError(
                "The container was stopped or removed from outside, or the Docker engine went "
                "away. Check `midharness doctor`, then resume."
            ) from None

    def _start(self, source: Project | FilesView) -> Callable[[], None]:
        """Return the rest of the work, which need not hold up the model."""
        client = self._cleanup.enter_context(contextlib.closing(engine.connect()))
        store = self._store = self._cleanup.enter_context(FileStore.open())
        self._report(events.Preparing(text="Copying the project"))
        image, layer = None, Layer()
        if isinstance(source, Project):
            self.origin = source.copy_to(store)
            name = self.origin.save(store)
        else:
            assert source.copied
            name, layer = source.copied.origin, Layer.load(store, source.layers)
            self.origin = Origin.load(store, name)
            with contextlib.suppress(DockerException):  # If it was pruned, it is made again.
                image = client.images.get(source.copied.image)
        image = image or setup.prepared_image(
            client, self._settings, self.origin, store, self._report, self._stop
        )
        self.copied = events.ProjectCopied(origin=name, image=str(image.id))
        self.guide, self._sorter = self.origin.guide(store), Sorter(self.origin)
        self._sorter.summary(layer.in_project)
        self._report(events.Preparing(text="Starting the container"))
        self.box = Box(self._cleanup, client, str(image.id), self._settings)
        self._snapshots = Snapshots(self.box, store, self._warn)
        shell_state = setup.shell_state(image)

        def fill() -> None:
            with engine.explained("describe itself"):
                if not engine.enforces_limits(client):
                    self._warn(engine.NO_LIMITS)
            self._snapshots.copy_in(self.origin, shell_state)
            self._snapshots.restore(layer)

        return fill

    def _save(self, step: int) -> events.FilesSaved:
        layer = self._snapshots.take()
        if not (layer.entries or layer.shell):
            return events.FilesSaved(step=step, layer=None)
        changes = self._sorter.summary(layer.in_project)
        shown = {well_formed(path): kind for path, kind in changes.items()}
        return events.FilesSaved(step=step, layer=layer.save(self._store), changes=shown)

    def _warn(self, text: str) -> None:
        self._report(events.Notice(text=text, lasting=True))

    def _report(self, event: events.Preparing | events.Notice) -> None:
        if self._closing.is_set():
            raise CancelledError
        self._loop.call_soon_threadsafe(self._emit, event)

    async def _close(self) -> None:
        self._closing.set()
        self._stop.set()
        if hasattr(self, "box"):
            # Ending the container also ends a copy or a snapshot that is under way.
            self.box.channel.close()
        cleaned = asyncio.wrap_future(self._thread.submit(self._cleanup.close))
        self._thread.shutdown(wait=False)
        await asyncio.shield(cleaned)
