"""A run on a thread and event loop of its own, so that nothing it does can stall the screen."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Generic, TypeVar

T = TypeVar("T")


class RunThread(Generic[T]):
    def __init__(self, run: Callable[[], Awaitable[T]]) -> None:
        self.done: Future[T | None] = Future()
        self._stop: Future[None] = Future()
        self._loop = asyncio.new_event_loop()
        self._run = run
        threading.Thread(target=self._main, name="run").start()

    def stop(self) -> None:
        self._stop.cancel()

    def call(self, action: Callable[[], object]) -> None:
        """Do something on the run's loop, unless the run is over."""
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(action)

    def _main(self) -> None:
        try:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                ending = runner.run(self._until_stopped())
            self.done.set_result(ending)
        except asyncio.CancelledError:
            self.done.set_result(None)
        except BaseException as error:
            self.done.set_exception(error)

    async def _until_stopped(self) -> T:
        run = asyncio.ensure_future(self._run())
        asyncio.wrap_future(self._stop).add_done_callback(lambda _: run.cancel())
        return await run
