"""Tell the model what really came of its action."""

from midharness.core import prompts
from midharness.core.events import ApprovalDecided, Outcome
from midharness.core.step_view import CommandView, StepView
from midharness.core.text import clip


def observations(step: StepView, kept: int) -> list[str]:
    """One for each call that the model made."""
    assert step.choice and step.choice.action
    calls = range(len(step.choice.action.calls))
    if step.decision and step.rejected:
        return [_refusal(step.decision) for _ in calls]
    attempts = step.last_attempts
    told = [[_result(attempts.get(call), kept)] for call in calls]
    for call in calls:
        if sum(command.started.call == call for command in step.commands) > 1:
            told[call].insert(0, prompts.render("retried"))
    if step.edited:
        told[0].insert(0, prompts.render("edited", command=step.edited))
    elif step.overruled:
        told[0].insert(0, prompts.render("overruled"))
    if step.files_lost:
        told[-1].append(prompts.render("files_lost"))
    if (check := attempts.get(None)) and check.outcome and check.outcome.exit_status:
        failure = _result(check, kept)
        told[-1].append(
            prompts.render("check_failed", command=check.started.command, result=failure)
        )
    return ["\n".join(lines) for lines in told]


def observation(output: str, outcome: Outcome, kept: int) -> str:
    output = clip(output, kept, outcome.characters).rstrip()
    if outcome.exit_status is None:
        return output
    result = f"Exit status {outcome.exit_status}" + (f":\n{output}" if output else ", no output.")
    return f"{result}\n{outcome.note}".rstrip()


def _result(command: CommandView | None, kept: int) -> str:
    if command is None:
        return prompts.render("not_run")
    output = "".join(command.output)
    if command.outcome is None:
        return f"{clip(output, kept).rstrip()}\n{prompts.render('unknown_outcome')}".lstrip()
    return observation(output, command.outcome, kept)


def _refusal(decision: ApprovalDecided) -> str:
    if decision.by == "rule":
        return prompts.render("denied")
    return prompts.render("rejected_with_note" if decision.note else "rejected", note=decision.note)
