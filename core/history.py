"""What the generator has been told so far. Losing candidates never enter it."""

from dataclasses import dataclass, field

from midharness.core import prompts
from midharness.core.actions import FINISH_MARKER, Action, ActionStyle
from midharness.core.events import Outcome
from midharness.core.models.protocol import Message
from midharness.core.text import clip
from midharness.core.view import StepView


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
    turns: list[Turn] = field(default_factory=list)

    def add(self, step: StepView) -> None:
        winner = step.winner
        assert winner and winner.reply
        if winner.action is None:
            # Servers refuse a history that holds a malformed tool call, so only the words stay.
            words = clip(winner.reply.text, self.output_kept) or "(empty)"
            complaint = prompts.render(f"invalid_{self.style}", problem=winner.problem)
            self.turns.append(Turn({"role": "assistant", "content": words}, None, [complaint]))
            return
        results = []
        for command in step.commands:
            assert command.outcome
            results.append(observation("".join(command.output), command.outcome, self.output_kept))
            self.directory = command.outcome.directory
        refusals = [prompts.render("rejected")] * len(winner.action.calls)
        self.turns.append(Turn(winner.reply.message, winner.action, results or refusals))

    def messages(self) -> list[Message]:
        messages: list[Message] = [
            {"role": "system", "content": self.instructions},
            {"role": "user", "content": self.task},
        ]
        for turn in self.turns:
            messages += [turn.message, *self._answers(turn)]
        return messages

    def _answers(self, turn: Turn) -> list[Message]:
        if turn.action is None:
            return [{"role": "user", "content": turn.observations[0]}]
        if self.style == "fenced":
            # Small models seldom finish without this reminder.
            reminder = prompts.render("next_fenced", marker=FINISH_MARKER)
            return [{"role": "user", "content": f"{turn.observations[0]}\n{reminder}"}]
        return [
            {"role": "tool", "tool_call_id": call.id, "content": observation}
            for call, observation in zip(turn.action.calls, turn.observations, strict=True)
        ]


def observation(output: str, outcome: Outcome, kept: int) -> str:
    output = clip(output, kept, outcome.characters).rstrip()
    result = f"Exit status {outcome.exit_status}" + (f":\n{output}" if output else ", no output.")
    return f"{result}\n{outcome.note}".rstrip()
