"""What the apps share, and the one that replays a stored session."""

from collections.abc import Callable
from pathlib import Path
from typing import ClassVar, NamedTuple

from textual.app import App
from textual.binding import Binding, BindingType

from midharness.core import forks
from midharness.core.errors import UsageError
from midharness.core.events import Fork
from midharness.core.protocols import Review
from midharness.core.view import SessionView
from midharness.tui import themes
from midharness.tui.changes_screen import ChangesScreen
from midharness.tui.dialogs import TextDialog
from midharness.tui.session_screen import SessionScreen

_REBUILT = "The files, directory and exports come back as they were; running processes do not."


class GoOn(NamedTuple):
    """The run that the user wants next: a fork, or a session to resume."""

    start: Fork | str
    message: str


class BaseApp(App[GoOn]):
    TITLE = "midharness"
    CSS_PATH = Path(__file__).with_name("app.tcss")
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("d", "changes", "diff"),
        Binding("b", "fork", "fork"),
        Binding("r", "resume", "resume"),
        Binding("t", "switch_theme", show=False),
        Binding("q", "leave", "quit"),
        Binding("ctrl+c", "quit", show=False, priority=True),
    ]

    def __init__(self, view: SessionView, live: bool, open_review: Callable[[], Review]) -> None:
        super().__init__()
        self.view, self._open_review = view, open_review
        self.session = SessionScreen(view, live)
        self.register_theme(themes.DARK)
        self.register_theme(themes.LIGHT)
        self.ansi_theme_dark, self.ansi_theme_light = themes.DARK_ANSI, themes.LIGHT_ANSI
        self.theme = themes.DARK.name

    def get_default_screen(self) -> SessionScreen:
        return self.session

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action not in ("changes", "fork", "resume"):
            return True
        has_files = self.view.files.copied and not self.view.files.dropped
        return bool(has_files and self.session.step) and self.screen is self.session

    def action_switch_theme(self) -> None:
        self.theme = (themes.LIGHT if self.current_theme.dark else themes.DARK).name

    def action_changes(self) -> None:
        self.push_screen(ChangesScreen(self.view, self._open_review))

    def action_fork(self) -> None:
        step, candidate = self.session.step, self.session.other_candidate
        assert self.view.started and step
        fork = Fork(session=self.view.started.id, step=step.number, candidate=candidate)
        try:
            forks.check(self.view, fork, running=False)
        except UsageError as error:
            self.notify(str(error), severity="warning", markup=False)
            return
        then = "new candidates are sampled" if candidate is None else f"#{candidate} is taken"
        fate = "stops, and stays" if self.session.live else "stays"
        explanation = f"A new session goes back to just before step {step.number}, where {then}. "
        explanation += f"{_REBUILT} This session {fate} as it is."
        self._offer(fork, TextDialog("Fork?", "fork", explanation=explanation, optional=True))

    def action_resume(self) -> None:
        assert self.view.started
        optional = not self.view.finished
        title = "Resume?" if optional else "What should the agent do next?"
        dialog = TextDialog(title, "resume", explanation=_REBUILT, optional=optional)
        self._offer(self.view.started.id, dialog)

    async def action_leave(self) -> None:
        await self.action_quit()

    def go_on(self, wanted: GoOn) -> None:
        self.exit(wanted)

    def _offer(self, start: Fork | str, dialog: TextDialog) -> None:
        def answered(message: str | None) -> None:
            if message is not None:
                self.go_on(GoOn(start, message))

        self.push_screen(dialog, answered)


class ReplayApp(BaseApp):
    def __init__(self, view: SessionView, open_review: Callable[[], Review]) -> None:
        super().__init__(view, False, open_review)
