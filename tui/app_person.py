"""The person at the app, as the run's thread sees them."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from midharness.core import events
from midharness.core.controls import Controls


class AppPerson:
    def __init__(self, post: Callable[[events.Event | events.Progress], object]) -> None:
        self.controls = Controls()
        self._post = post
        self._answer: Future[Any] = Future()

    def show(self, event: events.Event | events.Progress) -> None:
        # Before the question is on screen, so that no answer can come too early.
        if isinstance(event, events.ApprovalRequested | events.Asked):
            self._answer = Future()
        self._post(event)

    def answer(self, answer: events.ApprovalDecided | bool) -> None:
        """The one method that is called on the app's thread."""
        if not self._answer.done() and self._answer.set_running_or_notify_cancel():
            self._answer.set_result(answer)

    async def approve(self, request: events.ApprovalRequested) -> events.ApprovalDecided:
        decision: events.ApprovalDecided = await asyncio.wrap_future(self._answer)
        return decision

    async def confirm(self, question: events.Asked) -> bool:
        return bool(await asyncio.wrap_future(self._answer))

    async def stays(self) -> bool:
        return await self.controls.has_messages.wait()
