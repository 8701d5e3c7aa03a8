"""What the generator has been told so far. Losing candidates never enter it."""

from dataclasses import dataclass, field

from midharness.core import prompts
from midharness.core.actions import FENCE_OPENING, FINISH_MARKER, Action, ActionStyle
from midharness.core.events import MessageSent
from midharness.core.models.protocol import Message
from midharness.core.observations import observations
from midharness.core.step_view import StepView
from midharness.core.text import clip
from midharness.core.view import SessionView


@dataclass(frozen=True)
class Turn:
    message: Message
    action: Action | None
    observations: list[str]
    """One for each call of the action, or one that says why there is no action."""


@dataclass
class History:
    instructions: str
    task: str
    style: ActionStyle
    output_kept: int = 5000
    """Characters kept from each end of a command's output."""
    directory: str = ""
    turns: list[Turn | str] = field(default_factory=list)
    """A string is a remark between two turns."""
    _steps_read: int = 0

    def catch_up(self, view: SessionView) -> None:
        """Add what has happened since the last call. Call it just before a step begins."""
        if not self._steps_read:
            self.turns = [*map(_remark, view.opening_remarks)]
        for step in view.steps[self._steps_read :]:
            # A step that was dropped before anything came of it is as if it had never been.
            if step.choice and not step.undone:
                self.turns.append(self._turn(step))
            self.turns += map(_remark, step.remarks)
        self._steps_read, self.directory = len(view.steps), view.directory

    def messages(self) -> list[Message]:
        messages: list[Message] = [
            {"role": "system", "content": self.instructions},
            {"role": "user", "content": self.task},
        ]
        for turn in self.turns:
            if isinstance(turn, Turn):
                messages += self._exchange(turn)
            elif messages[-1]["role"] == "user":
                # Some chat templates refuse two messages running from the user.
                messages[-1]["content"] += f"\n\n{turn}"
            else:
                messages.append({"role": "user", "content": turn})
        return messages

    def _turn(self, step: StepView) -> Turn:
        choice = step.choice
        assert choice and choice.reply
        if choice.action:
            return Turn(choice.reply.message, choice.action, observations(step, self.output_kept))
        # Servers refuse a history that holds a malformed tool call, so only the words stay.
        words = clip(choice.reply.text, self.output_kept) or "(empty)"
        complaint = prompts.render(f"invalid_{self.style}", problem=choice.problem)
        return Turn({"role": "assistant", "content": words}, None, [complaint])

    def _exchange(self, turn: Turn) -> list[Message]:
        message, answer = turn.message, "\n".join(turn.observations)
        if turn.action and self.style == "fenced":
            if message.get("tool_calls"):  # The session was resumed with another style.
                message = {
                    "role": "assistant",
                    "content": f"{FENCE_OPENING}{turn.action.text}\n```",
                }
            # Small models seldom finish without this reminder.
            answer += f"\n{prompts.render('next_fenced', marker=FINISH_MARKER)}"
        if not (turn.action and message.get("tool_calls")):
            return [message, {"role": "user", "content": answer}]
        results = zip(turn.action.calls, turn.observations, strict=True)
        return [
            message,
            *({"role": "tool", "tool_call_id": c.id, "content": r} for c, r in results),
        ]


def _remark(message: MessageSent) -> str:
    return prompts.render("from_user", text=message.text) if message.by == "user" else message.text
