"""A pane for very many lines. Only those in view are ever drawn."""

from collections.abc import Callable, Sequence

from rich.text import Text
from textual.geometry import Size
from textual.strip import Strip

from midharness.tui.widgets.line_view import LineView

Block = Sequence[str] | Sequence[Text]


class Lines(LineView):
    def __init__(self, draw: Callable[[str], Text]) -> None:
        super().__init__()
        self._draw = draw
        self._blocks: Sequence[Block] = []

    def set_blocks(self, blocks: Sequence[Block], width: int) -> None:
        self._blocks = blocks
        self.set_extent(Size(width, sum(map(len, blocks))))
        self.refresh()

    def wrapped(self, text: Text) -> list[Text]:
        return [*text.wrap(self.app.console, max(self.size.width - 1, 20))]

    def render_line(self, y: int) -> Strip:
        left, row = self.scroll_offset.x, self.scroll_offset.y + y
        for block in self._blocks:
            if row < len(block):
                line = block[row]
                text = line if isinstance(line, Text) else self._draw(line)
                strip = Strip(text.render(self.app.console)).apply_style(self.base_style)
                return strip.crop_extend(left, left + self.size.width, self.base_style)
            row -= len(block)
        return Strip.blank(self.size.width, self.base_style)
