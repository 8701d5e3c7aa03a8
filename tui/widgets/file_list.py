"""Changed files, each with a tick that says whether it is to be applied."""

from collections.abc import Mapping
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType

from midharness.core.events import ChangeKind
from midharness.tui.render import changes
from midharness.tui.widgets.rows import Rows


class FileList(Rows):
    BORDER_TITLE = "Changes"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "tick", "tick", tooltip="Take this file, or leave it")
    ]

    def __init__(self) -> None:
        super().__init__()
        self.unticked: set[str] = set()
        self._changes: list[tuple[str, ChangeKind]] = []

    @property
    def path(self) -> str | None:
        return self._changes[self.cursor][0] if self._changes else None

    def show(self, files: Mapping[str, ChangeKind]) -> None:
        self._changes = [*files.items()]
        self.set_rows(len(files), 0)
        self.refresh(layout=True)
        self.post_message(self.Moved())

    def row(self, index: int) -> Text:
        path, kind = self._changes[index]
        return Text.assemble("[ ] " if path in self.unticked else "[✓] ", changes.entry(path, kind))

    def action_tick(self) -> None:
        if self.path:
            self.unticked ^= {self.path}
            self.refresh()
