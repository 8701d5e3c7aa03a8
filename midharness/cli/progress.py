"""Progress on standard error."""

import click

from midharness.core import events
from midharness.tui.render.text import visible


class ProgressLines:
    """A line for each quarter."""

    def __init__(self) -> None:
        self._last = ""

    def show(self, event: events.Preparing) -> None:
        percent = int((event.share_done or 0) * 4) * 25
        line = visible(event.text) + (f" {percent}%" if percent else "")
        if line != self._last:
            self._last = line
            click.echo(line, err=True)
