"""Ask for the task."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup
from textual.screen import Screen
from textual.widgets import Footer, Static, TextArea


class TaskScreen(Screen[str]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "start", "start", priority=True),
        Binding("ctrl+j", "new_line", "new line", priority=True),
        Binding("escape", "app.quit", "quit"),
    ]

    def compose(self) -> ComposeResult:
        with VerticalGroup():
            yield Static("What should the agent do?")
            yield TextArea(placeholder="Fix the failing tests", highlight_cursor_line=False)
        yield Footer(show_command_palette=False)

    def action_start(self) -> None:
        if task := self.query_one(TextArea).text.strip():
            self.dismiss(task)
        else:
            self.notify("Type a task first.", severity="warning")

    def action_new_line(self) -> None:
        self.query_one(TextArea).insert("\n")
