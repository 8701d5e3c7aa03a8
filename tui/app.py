"""What the apps share, and the one that replays a stored session."""

from pathlib import Path
from typing import ClassVar

from textual.app import App
from textual.binding import Binding, BindingType

from midharness.core.view import SessionView
from midharness.tui import themes
from midharness.tui.session_screen import SessionScreen


class BaseApp(App[None]):
    TITLE = "midharness"
    CSS_PATH = Path(__file__).with_name("app.tcss")
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("t", "switch_theme", "theme"),
        Binding("q", "leave", "quit"),
        Binding("ctrl+c", "quit", show=False, priority=True),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.register_theme(themes.DARK)
        self.register_theme(themes.LIGHT)
        self.ansi_theme_dark, self.ansi_theme_light = themes.DARK_ANSI, themes.LIGHT_ANSI
        self.theme = themes.DARK.name

    def action_switch_theme(self) -> None:
        self.theme = (themes.LIGHT if self.current_theme.dark else themes.DARK).name

    async def action_leave(self) -> None:
        await self.action_quit()


class ReplayApp(BaseApp):
    def __init__(self, view: SessionView) -> None:
        super().__init__()
        self._view = view

    def get_default_screen(self) -> SessionScreen:
        return SessionScreen(self._view, live=False)
