"""A list with a cursor, of any length. Only the rows in view are ever drawn."""

from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip

from midharness.tui.render.text import fitted
from midharness.tui.widgets.line_view import LineView


class Rows(LineView):
    COMPONENT_CLASSES: ClassVar[set[str]] = {"rows--cursor"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)", show=False),
        Binding("down,j", "move(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("home", "move(-1000000)", show=False),
        Binding("end", "move(1000000)", show=False),
    ]

    class Moved(Message):
        """The user moved the cursor."""

    class Opened(Message):
        """The user double-clicked a row."""

    cursor = 0

    def row(self, index: int) -> Text:
        raise NotImplementedError

    def set_rows(self, count: int, cursor: int) -> None:
        self.set_extent(Size(0, count))
        self.move_cursor(cursor)
        self.refresh()

    def move_cursor(self, index: int) -> None:
        index = max(min(index, self.virtual_size.height - 1), 0)
        if index != self.cursor:
            for row in (self.cursor, index):
                self.refresh_line(row)
            self.cursor = index
            self.on_resize()

    def on_resize(self) -> None:
        if self.size:
            self.scroll_to_region(Region(0, self.cursor, 1, 1), animate=False, immediate=True)

    def render_line(self, y: int) -> Strip:
        index, width = self.scroll_offset.y + y, self.scrollable_content_region.width
        if index >= self.virtual_size.height:
            return Strip.blank(width, self.base_style)
        style = self.base_style
        if index == self.cursor:
            style += Style(bgcolor=self.get_component_rich_style("rows--cursor").bgcolor, bold=True)
        return Strip(fitted(self.row(index), width).render(self.app.console)).apply_style(style)

    def action_move(self, by: int) -> None:
        if self.virtual_size.height:
            self.move_cursor(self.cursor + by)
            self.post_message(self.Moved())

    def action_page(self, by: int) -> None:
        self.action_move(by * self.size.height)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if (
            offset is not None
            and (index := self.scroll_offset.y + offset.y) < self.virtual_size.height
        ):
            self.action_move(index - self.cursor)
            if event.chain == 2:
                self.post_message(self.Opened())
