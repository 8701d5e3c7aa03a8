"""What the agent loop needs from the rest of the product."""

from collections.abc import Callable
from typing import Protocol

from midharness.core.events import ApprovalDecided, ApprovalRequested, Event, Outcome, Progress

EventSink = Callable[[Event | Progress], None]
"""Called on the event loop's thread. An event is stored by the time that the call returns."""


class Sandbox(Protocol):
    async def run(self, command: str, timeout: float, on_output: Callable[[str], None]) -> Outcome:
        """Run one command in the persistent shell."""


class Approver(Protocol):
    async def __call__(self, request: ApprovalRequested, /) -> ApprovalDecided | None:
        """Ask a person. None means that there is no one to ask."""
