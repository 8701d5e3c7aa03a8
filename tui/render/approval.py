"""What a person is shown before a command runs, and what they decided."""

from collections.abc import Sequence

from rich.text import Text

from midharness.core.events import Offer
from midharness.core.risk import Assessment
from midharness.core.step_view import StepView
from midharness.tui.render.text import plain, shell, visible

MARKS_SHOWN = 100

Judged = Sequence[tuple[str, Assessment]]
"""Commands, each with what the risk check made of it."""


def judged(step: StepView, offer: Offer) -> Judged:
    action = step.candidates[offer.candidate].action
    assert action
    return [(call.text, found) for call, found in zip(action.calls, offer.assessments, strict=True)]


def needs_network(commands: Judged) -> bool:
    return any(found.network for _, found in commands)


def like(commands: Judged) -> tuple[str, ...]:
    """Allow rules that cover all the risks; none if some risk cannot be covered."""
    rules = [found.like for _, found in commands if found.risks]
    return tuple(dict.fromkeys(sum(rules, ()))) if all(rules) else ()


def reasons(commands: Judged, network: bool = False) -> Text:
    places: dict[str, str] = {}
    for command, found in commands:
        for risk in found.risks:
            if risk.reason not in places:
                line = command.count("\n", 0, risk.start) + 1
                places[risk.reason] = f" (line {line})" * (command.count("\n") > 2)
    online = " It would get the network." * network
    if not places:
        return Text(f"The risk check finds nothing in this command.{online}")
    return plain(f"This command {'; '.join(map(''.join, places.items()))}.{online}", "yellow")


def whole_command(commands: Judged) -> Text:
    between = Text.assemble(("\n── and then ──\n", "dim"))
    return between.join(_marked(command, found) for command, found in commands)


def in_full(step: StepView, offer: Offer) -> Text:
    commands = judged(step, offer)
    return Text.assemble(whole_command(commands), "\n", reasons(commands, needs_network(commands)))


def decided(step: StepView) -> Text:
    decision = step.decision
    assert decision
    if decision.by == "rule":
        return plain("A deny rule refused this command, and the model was told.", "yellow")
    if not decision.approved:
        note = f": {decision.note}" if decision.note else ", and the model was told."
        return plain(f"You rejected this command{note}", "yellow")
    words = "You edited" if step.edited else "You chose" if step.overruled else "You approved"
    allowed = f", and allowed its like: {', '.join(decision.allow)}" if decision.allow else ""
    return plain(f"{words} this command{allowed}.", "dim")


def _marked(command: str, found: Assessment) -> Text:
    text = shell(command)
    for risk in found.risks[:MARKS_SHOWN]:
        start, end = (len(visible(command[:at])) for at in (risk.start, risk.end))
        text.stylize("bold underline red", start, end)
    return text
