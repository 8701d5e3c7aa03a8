"""Every step so far, with its command and how it ended."""

from rich.text import Text

from midharness.core.debugging.highlights import highlights
from midharness.core.step_view import StepView
from midharness.tui.render.status import step_label
from midharness.tui.widgets.rows import Rows


class StepList(Rows):
    BORDER_TITLE = "Steps"

    def __init__(self, steps: list[StepView]) -> None:
        super().__init__()
        self._steps, self._live = steps, False
        self._labels: dict[int, tuple[object, Text]] = {}

    def show(self, current: StepView, live: bool) -> None:
        self._live = live
        self.set_rows(len(self._steps), current.number - 1)

    def row(self, index: int) -> Text:
        step = self._steps[index]
        state = step.revision, self._live
        if self._labels.get(index, (None,))[0] != state:
            self._labels[index] = state, step_label(step, self._live, bool(highlights(step)))
        return self._labels[index][1]
