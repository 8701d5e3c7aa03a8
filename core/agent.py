"""The loop: select an action, ask if it is risky, run it, tell the model."""

from dataclasses import dataclass
from itertools import count

from midharness.core import events, risk
from midharness.core.actions import Action, declares_finish
from midharness.core.events import SessionEnded
from midharness.core.history import History
from midharness.core.protocols import Approver, Sandbox
from midharness.core.selection.selector import Selector
from midharness.core.settings import Settings
from midharness.core.view import Journal

MAX_STEPS_WITHOUT_ACTION = 3


@dataclass
class Agent:
    settings: Settings
    history: History
    selector: Selector
    sandbox: Sandbox
    approver: Approver
    journal: Journal

    async def run(self) -> SessionEnded:
        steps = count(len(self.journal.view.steps) + 1)
        while not (ending := await self.step(next(steps)) or self._reason_to_stop()):
            pass
        return ending

    async def step(self, step: int) -> SessionEnded | None:
        action = (await self.selector.select(step, self.history)).action
        if action:
            approved = await self._approve(step, action)
            if approved is None:
                return SessionEnded(
                    status="needs_approval",
                    message="A command needs approval and there is no terminal to ask on. "
                    "Run in a terminal, or pass --approve never to run every command unasked.",
                )
            if approved and any([await self._execute(step, call.text) for call in action.calls]):
                return SessionEnded(status="finished", message="The agent says that it is done.")
        self.history.add(self.journal.view.steps[-1])
        return None

    async def _approve(self, step: int, action: Action) -> bool | None:
        risks = tuple(dict.fromkeys(r for call in action.calls for r in risk.assess(call.text)))
        if self.settings.approve == "never" or (self.settings.approve == "risky" and not risks):
            return True
        request = events.ApprovalRequested(step=step, action=action, risks=risks)
        self.journal(request)
        decision = await self.approver(request)
        if decision is None:
            return None
        self.journal(decision)
        return decision.approved

    async def _execute(self, step: int, command: str) -> bool:
        """Run one command, and say whether it ends the task."""
        self.journal(events.CommandStarted(step=step, command=command))
        outcome = await self.sandbox.run(
            command,
            self.settings.timeout,
            lambda text: self.journal(events.OutputArrived(step=step, text=text)),
        )
        self.journal(events.CommandFinished(step=step, outcome=outcome))
        return declares_finish(command, "".join(self.journal.view.steps[-1].commands[-1].output))

    def _reason_to_stop(self) -> SessionEnded | None:
        view, settings = self.journal.view, self.settings
        recent = self.history.turns[-MAX_STEPS_WITHOUT_ACTION:]
        if sum(turn.action is None for turn in recent) == MAX_STEPS_WITHOUT_ACTION:
            other_style = "fenced" if self.history.style == "tools" else "tools"
            return SessionEnded(
                status="error",
                message=f"The model gave no valid action in {MAX_STEPS_WITHOUT_ACTION} steps "
                f"running. Try --actions {other_style}, or a stronger model.",
            )
        if len(view.steps) >= settings.max_steps:
            return SessionEnded(
                status="limit",
                message=f"Stopped after step {settings.max_steps}. Raise --max-steps for more.",
            )
        if settings.max_cost is not None and view.usage.cost is None:
            return SessionEnded(
                status="error",
                message="The server reports no token counts, so --max-cost cannot be kept. "
                "Limit the run with --max-steps instead.",
            )
        if settings.max_cost is not None and (view.usage.cost or 0) >= settings.max_cost:
            return SessionEnded(
                status="limit",
                message=f"Stopped at ${settings.max_cost:g}. Raise --max-cost for more.",
            )
        return None
