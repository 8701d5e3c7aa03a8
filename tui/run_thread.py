"""A run on a thread and event loop of its own, so that nothing it does can stall the screen."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future

from midharness.core.events import SessionEnded


class RunThread:
    def __init__(self, run: Callable[[], Awaitable[SessionEnded]]) -> None:
        self.done: Future[SessionEnded | None] = Future()
        self._stop: Future[None] = Future()
        self._run = run
        threading.Thread(target=self._main, name="run").start()

    def stop(self) -> None:
        self._stop.cancel()

    def _main(self) -> None:
        try:
            self.done.set_result(asyncio.run(self._until_stopped()))
        except asyncio.CancelledError:
            self.done.set_result(None)
        except BaseException as error:
            self.done.set_exception(error)

    async def _until_stopped(self) -> SessionEnded:
        run = asyncio.ensure_future(self._run())
        asyncio.wrap_future(self._stop).add_done_callback(lambda _: run.cancel())
        return await run
