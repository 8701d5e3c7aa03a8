"""One of a few options, on one line."""

from collections.abc import Sequence
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.widget import Widget

from midharness.tui.render.text import one_line


class Choice(Widget, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left,h", "step(-1)", show=False),
        Binding("right,l,space", "step(1)", show=False),
    ]

    def __init__(self, options: Sequence[str], value: str) -> None:
        super().__init__()
        self._options, self.index = options, options.index(value)

    @property
    def value(self) -> str:
        return self._options[self.index]

    def render(self) -> Text:
        place = f"{self.index + 1}/{len(self._options)}"
        return Text.assemble((f"‹ {place} › ", "dim"), one_line(self.value))

    def action_step(self, by: int) -> None:
        self.index = (self.index + by) % len(self._options)
        self.refresh()

    def on_click(self) -> None:
        self.action_step(1)
