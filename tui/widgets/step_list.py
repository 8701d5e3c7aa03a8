"""Every step so far, with its command and how it ended."""

from rich.text import Text
from textual.widgets import OptionList

from midharness.core.step_view import StepView
from midharness.tui.render.status import step_label


class StepList(OptionList):
    BORDER_TITLE = "Steps"

    def __init__(self) -> None:
        super().__init__(markup=False)
        self._last_label = Text()

    def show(self, steps: list[StepView], current: StepView, live: bool) -> None:
        # Only the last step listed can have changed.
        if listed := self.option_count:
            label = step_label(steps[listed - 1], live)
            if label != self._last_label:
                self._last_label = label
                self.replace_option_prompt_at_index(listed - 1, label)
        if len(steps) > listed:
            self.add_options([step_label(step, live) for step in steps[listed:]])
        with self.prevent(OptionList.OptionHighlighted):
            self.highlighted = current.number - 1
