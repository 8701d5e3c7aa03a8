"""Ask for the task."""

from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup
from textual.screen import Screen
from textual.widgets import Footer, Static, TextArea


class TaskInput(TextArea):
    def on_key(self, event: events.Key) -> None:
        # Enter goes on to the screen. A priority binding would overtake keys not yet entered.
        if event.key == "enter":
            event.prevent_default()


class TaskScreen(Screen[str]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "start", "start"),
        Binding("ctrl+j", "new_line", "new line"),
        Binding("escape", "app.quit", "quit"),
    ]

    def compose(self) -> ComposeResult:
        with VerticalGroup():
            yield Static("What should the agent do?")
            yield TaskInput(placeholder="Fix the failing tests", highlight_cursor_line=False)
        yield Footer(show_command_palette=False)

    def action_start(self) -> None:
        if task := self.query_one(TaskInput).text.strip():
            self.dismiss(task)
        else:
            self.notify("Type a task first.", severity="warning")

    def action_new_line(self) -> None:
        self.query_one(TaskInput).insert("\n")
