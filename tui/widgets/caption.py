"""Text that makes the screen be laid out again only when it has to."""

from rich.cells import cell_len
from rich.text import Text
from textual.widgets import Static


class Caption(Static):
    _shown = Text()

    def show(self, text: Text) -> None:
        before, self._shown = self._shown, text
        if text != before:
            self.update(text, layout=self.display and self._shape(text) != self._shape(before))

    def _shape(self, text: Text) -> object:
        lines = text.plain.split("\n")
        width = max(map(cell_len, lines))
        if self.styles.width and self.styles.width.is_auto:
            return len(lines), width
        return len(lines) if width <= self.size.width else text.plain
