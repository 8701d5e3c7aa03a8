"""Ask whether to start a run from a stored session. The app then ends, and that run's begins."""

from dataclasses import dataclass

from textual.message import Message
from textual.screen import Screen

from midharness.core import forks
from midharness.core.errors import UsageError
from midharness.core.events import Fork
from midharness.core.view import SessionView

_REBUILT = "The files, directory and exports come back as they were; running processes do not."


@dataclass
class GoOn(Message):
    start: Fork | str | None
    """A fork, the session to resume, or None for a new run."""
    words: str = ""


def offer_fork(screen: Screen[None], view: SessionView, fork: Fork, running: bool) -> None:
    try:
        forks.check(view, fork, running=False)
    except UsageError as error:
        screen.notify(str(error), severity="warning", markup=False)
        return
    then = "new candidates are sampled" if fork.candidate is None else f"#{fork.candidate} is taken"
    fate = "stops, and stays" if running else "stays"
    explanation = f"A new session goes back to just before step {fork.step}, where {then}. "
    explanation += f"{_REBUILT} This session {fate} as it is."
    _offer(screen, fork, "Fork?", "fork", explanation, optional=True)


def offer_resume(screen: Screen[None], session_id: str, finished: bool) -> None:
    title = "What should the agent do next?" if finished else "Resume?"
    _offer(screen, session_id, title, "resume", _REBUILT, optional=not finished)


def _offer(
    screen: Screen[None], start: Fork | str, title: str, verb: str, explanation: str, optional: bool
) -> None:
    from midharness.tui.screens.dialogs import TextDialog

    def answered(message: str | None) -> None:
        if message is not None:
            screen.post_message(GoOn(start, message))

    hint = "A message for the agent, if you like" * optional
    dialog = TextDialog(title, verb, explanation=explanation, optional=optional, hint=hint)
    screen.app.push_screen(dialog, answered)
