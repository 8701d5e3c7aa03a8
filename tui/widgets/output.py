"""A step's commands and their output. Only the lines in view are ever drawn."""

from rich.text import Text
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from midharness.core.view import CommandView, StepView
from midharness.tui.render import status
from midharness.tui.render.output import OutputLines, output_line
from midharness.tui.render.text import one_line, plain


class Output(ScrollView, can_focus=True):
    def __init__(self) -> None:
        super().__init__()
        self._step: StepView | None = None
        self._read: list[tuple[OutputLines, int]] = []
        """For each command, its lines so far and how many pieces of output they came from."""
        self._blocks: list[list[str] | list[Text]] = []
        self._widest = 0

    def show(self, step: StepView, live: bool) -> None:
        at_end = self.is_vertical_scroll_end
        if step is not self._step:
            self._step, self._read, self._widest, at_end = step, [], 0, True
            self.border_title = f"Output of step {step.number}"
            self.scroll_to(0, 0, animate=False, immediate=True)
        self._blocks = [] if step.commands else [[plain(_instead_of_output(step), "dim italic")]]
        for index, command in enumerate(step.commands):
            lines = self._catch_up(index, command)
            prompt = Text.assemble(("$ ", "bold green"), (one_line(command.command), "bold"))
            closing = [status.result(command.outcome, live)]
            if command.outcome and command.outcome.note:
                note = plain(command.outcome.note, "yellow")
                closing += note.wrap(self.app.console, max(self.size.width - 1, 20))
            self._blocks += [[prompt], lines.complete, lines.unfinished, closing]
        self.virtual_size = Size(self._widest, sum(map(len, self._blocks)))
        if at_end:
            self.scroll_end(animate=False, x_axis=False)
        self.refresh()

    def render_line(self, y: int) -> Strip:
        left, row = self.scroll_offset.x, self.scroll_offset.y + y
        for block in self._blocks:
            if row < len(block):
                line = block[row]
                text = line if isinstance(line, Text) else output_line(line)
                strip = Strip(text.render(self.app.console)).apply_style(self.rich_style)
                return strip.crop_extend(left, left + self.size.width, self.rich_style)
            row -= len(block)
        return Strip.blank(self.size.width, self.rich_style)

    def _catch_up(self, index: int, command: CommandView) -> OutputLines:
        if index == len(self._read):
            self._read.append((OutputLines(), 0))
        lines, pieces = self._read[index]
        known = len(lines.complete)
        lines.add("".join(command.output[pieces:]))
        self._read[index] = lines, len(command.output)
        longest = max(lines.complete[known:] + lines.unfinished, key=len, default="")
        self._widest = max(self._widest, output_line(longest).cell_len)
        return lines


def _instead_of_output(step: StepView) -> str:
    if step.rejected:
        return "The command was rejected, and the model was told."
    return "Nothing ran." if step.phase == "done" else "The selected command's output goes here."
