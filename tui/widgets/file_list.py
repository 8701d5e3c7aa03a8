"""Changed files, each with a tick that says whether it is to be applied."""

from collections.abc import Mapping
from itertools import islice
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from midharness.core.events import ChangeKind
from midharness.tui.render import changes

FILES_LISTED = 2000


class FileList(OptionList):
    """Textual's own SelectionList shows a tick by colour alone."""

    BORDER_TITLE = "Changes"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("space", "tick", "tick")]

    def __init__(self) -> None:
        super().__init__(markup=False)
        self.unticked: set[str] = set()
        self._changes: Mapping[str, ChangeKind] = {}

    def show(self, files: Mapping[str, ChangeKind]) -> None:
        self._changes = files
        self.set_options(Option(self._label(path), path) for path in islice(files, FILES_LISTED))
        self.highlighted = 0 if files else None

    def action_tick(self) -> None:
        if (option := self.highlighted_option) and (path := option.id):
            self.unticked ^= {path}
            self.replace_option_prompt(path, self._label(path))

    def _label(self, path: str) -> Text:
        tick = "[ ] " if path in self.unticked else "[✓] "
        return Text.assemble(tick, changes.entry(path, self._changes[path]))
