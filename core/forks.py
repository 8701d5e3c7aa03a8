"""What a fork shares with its parent."""

from collections.abc import Callable

from midharness.core import events
from midharness.core.errors import UsageError
from midharness.core.view import SessionView

_SELECTION = (events.StepStarted, events.CandidateSampled, events.JudgementEvent)


def sharing(fork: events.Fork) -> Callable[[events.Event], bool]:
    """A test of whether the fork shares an event. Give it the parent's, in order."""
    reached = False

    def shares(event: events.Event) -> bool:
        nonlocal reached
        if isinstance(event, events.StepEvent):
            reached |= event.step >= fork.step
            offers_candidate = fork.candidate is not None and isinstance(event, _SELECTION)
            return event.step < fork.step or (event.step == fork.step and offers_candidate)
        if isinstance(event, events.PromptExtended | events.ChangesApplied):
            # What was applied is in the user's project, whichever step the fork goes back to.
            return True
        return not (reached or isinstance(event, events.SessionStarted | events.SessionEnded))

    return shares


def check(parent: SessionView, fork: events.Fork, running: bool) -> None:
    last = len(parent.steps) + (fork.candidate is None and not running)
    if not 1 <= fork.step <= last:
        raise UsageError(f"There is no step {fork.step} to fork from. Give --step 1 to {last}.")
    earlier = parent.steps[: fork.step - 1]
    if running and earlier and earlier[-1].commands and not earlier[-1].saved:
        raise UsageError(f"Step {fork.step - 1} is still being saved. Try again in a moment.")
    if fork.candidate is None:
        return
    step = parent.steps[fork.step - 1]
    valid = [*step.valid_actions] if step.winner else []
    if fork.candidate not in valid:
        choices = f"Choose from {', '.join(map(str, valid))}" if valid else "Leave --candidate out"
        raise UsageError(f"Step {fork.step} has no candidate {fork.candidate} to run. {choices}.")
