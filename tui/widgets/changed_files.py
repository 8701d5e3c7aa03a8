"""The files that the agent has changed so far."""

from rich.text import Text
from textual.widgets import Static

from midharness.core.view import FilesView
from midharness.tui.render import changes

FILES_SHOWN = 10


class ChangedFiles(Static):
    BORDER_TITLE = "Changes"
    _layers_shown = -1

    def show(self, files: FilesView) -> None:
        if len(files.layers) != self._layers_shown:
            self._layers_shown = len(files.layers)
            self.update(changes.listing(files.changes, FILES_SHOWN) or Text("None so far", "dim"))

    async def on_click(self) -> None:
        await self.run_action("screen.changes")
