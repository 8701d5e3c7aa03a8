"""Ask whether a command may run."""

from textual.app import ComposeResult
from textual.containers import HorizontalGroup, Vertical, VerticalScroll
from textual.message import Message
from textual.timer import Timer
from textual.widgets import Button, Static

from midharness.core.events import ApprovalRequested
from midharness.core.text import count
from midharness.tui.render import approval

QUIET_SECONDS = 0.6


class Approval(Vertical):
    """It takes an answer only after a quiet moment, so that no key already on its way gives one."""

    BORDER_TITLE = "Run this command?"

    class Answered(Message):
        def __init__(self, step: int, approved: bool) -> None:
            super().__init__()
            self.step, self.approved = step, approved

    def __init__(self) -> None:
        super().__init__()
        self.armed = False
        self._request: ApprovalRequested | None = None
        self._timer: Timer | None = None

    def compose(self) -> ComposeResult:
        yield Static(id="reasons")
        with VerticalScroll(id="command"):
            yield Static()
        with HorizontalGroup():
            yield Button("y  Run it", "success", id="yes", compact=True)
            yield Button("n  Reject", "error", id="no", compact=True)

    def on_mount(self) -> None:
        # Were a button focused, a stray Enter would press it.
        for button in self.query(Button):
            button.can_focus = False

    def show(self, request: ApprovalRequested | None) -> bool:
        """Return whether this is a new question."""
        if request is self._request:
            return False
        self._request = request
        self._set_armed(False)
        if request is None:
            return False
        self.query_one("#reasons", Static).update(approval.reasons(request))
        self.query_one("#command Static", Static).update(approval.whole_command(request))
        self.query_one("#command").scroll_home(animate=False)
        self.border_subtitle = count(request.action.text.count("\n") + 1, "line")
        self.wait_for_quiet()
        return True

    def wait_for_quiet(self) -> None:
        if self._request and not self.armed:
            self._set_armed(False)
            self._timer = self.set_timer(QUIET_SECONDS, lambda: self._set_armed(True))

    def answer(self, approved: bool) -> None:
        if self._request and self.armed:
            self._set_armed(False)
            self.post_message(self.Answered(self._request.step, approved))

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.answer(event.button.id == "yes")

    def _set_armed(self, armed: bool) -> None:
        if self._timer:
            self._timer.stop()
        self.armed, self._timer = armed, None
        for button in self.query(Button):
            button.disabled = not armed
