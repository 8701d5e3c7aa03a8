"""The base of panes that draw only the lines in view."""

from rich.style import Style
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip


class LineView(ScrollView, can_focus=True):
    base_style = Style()

    def set_extent(self, size: Size) -> None:
        """Setting `virtual_size` would lay the whole screen out again, and double a step change."""
        if size != self.virtual_size:
            self.set_reactive(ScrollView.virtual_size, size)
            self._scroll_update(size)

    def render_lines(self, crop: Region) -> list[Strip]:
        self.base_style = self.rich_style  # It is slow to work out for each line.
        return super().render_lines(crop)
