"""The app for a live run. It is handed the way to start one, and answers its questions."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future

from textual.message import Message

from midharness.core import events
from midharness.core.protocols import Approver, EventSink
from midharness.core.view import SessionView
from midharness.tui.app import BaseApp
from midharness.tui.render.text import visible
from midharness.tui.run_thread import RunThread
from midharness.tui.session_screen import SessionScreen
from midharness.tui.task_screen import TaskScreen
from midharness.tui.widgets.approval import Approval

StartRun = Callable[[str, EventSink, Approver], Awaitable[events.SessionEnded]]

CONFIRM_SECONDS = 3


class Happened(Message):
    def __init__(self, event: events.Event | events.Progress) -> None:
        super().__init__()
        self.event = event


class RunOver(Message):
    pass


class RunApp(BaseApp):
    def __init__(self, start_run: StartRun, task: str | None) -> None:
        super().__init__()
        self.view = SessionView()
        self._start_run, self._given_task = start_run, task
        self._session = SessionScreen(self.view, live=True)
        self._thread: RunThread | None = None
        self._answer: Future[events.ApprovalDecided] = Future()
        self._quitting = False
        self._asked_to_quit_at = -float("inf")

    async def on_mount(self) -> None:
        if self._given_task is None:
            await self.push_screen(TaskScreen(), self._begin)
        else:
            await self._begin(self._given_task)

    def finish(self) -> events.SessionEnded | None:
        """After the app has closed: stop the run, wait for it, and raise whatever it raised."""
        if self._thread is None:
            return None
        self._thread.stop()
        # A stop that comes while the container is being removed does not undo the ending.
        return self._thread.done.result() or self.view.ended

    def on_happened(self, message: Happened) -> None:
        event = message.event
        self.view.apply(event)
        self._session.changed()
        if isinstance(event, events.StepStarted):
            self._session.linger()
        elif isinstance(event, events.ApprovalRequested):
            self.bell()
        elif isinstance(event, events.Notice) and self.view.steps:
            self.notify(visible(event.text), severity="warning", markup=False)

    def on_run_over(self) -> None:
        # With no reply to look at, an error reads better in the terminal.
        replies = any(c.reply for step in self.view.steps for c in step.candidates.values())
        if self._quitting or not (self.view.ended and replies):
            self.exit()

    def on_approval_answered(self, message: Approval.Answered) -> None:
        if self._answer.set_running_or_notify_cancel():
            decision = events.ApprovalDecided(step=message.step, approved=message.approved)
            self._answer.set_result(decision)

    async def action_leave(self) -> None:
        if self._session.live and time.monotonic() > self._asked_to_quit_at + CONFIRM_SECONDS:
            self._asked_to_quit_at = time.monotonic()
            self.notify("Press q again to stop the run.", timeout=CONFIRM_SECONDS)
        else:
            await self.action_quit()

    async def action_quit(self) -> None:
        self._quitting = True
        if self._thread and not self._thread.done.done():
            self._thread.stop()
        else:
            self.exit()

    async def _begin(self, task: str | None) -> None:
        await self.push_screen(self._session)
        self._thread = RunThread(lambda: self._start_run(task or "", self._emit, self._ask))
        self._thread.done.add_done_callback(lambda _: self.post_message(RunOver()))

    # The next two are called on the run's thread.

    def _emit(self, event: events.Event | events.Progress) -> None:
        if isinstance(event, events.ApprovalRequested):
            self._answer = Future()
        self.post_message(Happened(event))

    async def _ask(self, request: events.ApprovalRequested) -> events.ApprovalDecided:
        return await asyncio.wrap_future(self._answer)
