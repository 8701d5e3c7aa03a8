"""What a person is shown before a command runs."""

from rich.text import Text

from midharness.core.events import ApprovalRequested
from midharness.tui.render.text import plain, shell


def reasons(request: ApprovalRequested) -> Text:
    listed = "; ".join(risk.reason for risk in request.risks)
    return plain(
        f"This command {listed}." if listed else "Every step needs your approval.", "yellow"
    )


def whole_command(request: ApprovalRequested) -> Text:
    between = Text.assemble(("\n── and then ──\n", "dim"))
    return between.join(shell(call.text) for call in request.action.calls)
