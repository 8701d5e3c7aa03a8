"""The candidate or verdict under the cursor, in full."""

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import Static

from midharness.core.step_view import StepView
from midharness.tui.render import explain
from midharness.tui.render.crosstable import Cell


class Detail(VerticalScroll):
    def __init__(self) -> None:
        super().__init__()
        self._subject: tuple[int, Cell] | None = None

    def compose(self) -> ComposeResult:
        yield Static()

    def show(self, step: StepView, cell: Cell) -> None:
        self.border_title, text = _describe(step, cell)
        self.query_one(Static).update(text)
        if self._subject != (step.number, cell):
            self._subject = step.number, cell
            self.scroll_home(animate=False)


def _describe(step: StepView, cell: Cell) -> tuple[str, Text]:
    own, other = cell
    if other is None or other == own or step.judgement is None:
        selected = " · selected" if step.choice and step.choice.index == own else ""
        return f"Candidate #{own}{selected}", explain.candidate_detail(step, own)
    if comparison := step.judgement.between(own, other):
        return explain.verdict_title(comparison), explain.verdict_detail(step, comparison)
    words = "No verdict. A pair is compared only if it meets in the ring or holds a pivot."
    return f"#{own} against #{other}", Text(words, "dim")
