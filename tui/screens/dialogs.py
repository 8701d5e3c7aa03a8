"""Ask the user to type something. Escape answers None."""

from typing import ClassVar, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup
from textual.screen import ModalScreen
from textual.widgets import Static, TextArea

from midharness.core.protocols import Proposal
from midharness.tui.render.text import plain, visible

T = TypeVar("T")


class Field(TextArea):
    def __init__(self, text: str, placeholder: str = "") -> None:
        super().__init__(text, placeholder=placeholder, highlight_cursor_line=False, compact=True)

    def on_mount(self) -> None:
        self.move_cursor(self.document.end)

    def on_key(self, event: events.Key) -> None:
        # Enter goes on to the screen. A priority binding would overtake keys not yet entered.
        if event.key == "enter":
            event.prevent_default()


class Dialog(ModalScreen[T | None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "accept"),
        Binding("ctrl+j", "new_line"),
        Binding("escape", "dismiss"),
    ]

    def frame(self, title: str, keys: str) -> VerticalGroup:
        frame = VerticalGroup()
        frame.border_title, frame.border_subtitle = title, keys
        return frame

    def action_new_line(self) -> None:
        if isinstance(self.focused, Field):
            self.focused.insert("\n")


class TextDialog(Dialog[str]):
    """With `optional`, the answer may be empty."""

    def __init__(
        self,
        title: str,
        verb: str,
        text: str = "",
        explanation: str = "",
        optional: bool = False,
        hint: str = "",
    ) -> None:
        super().__init__()
        self._frame = self.frame(title, f"enter {verb} · ctrl+j new line · esc cancel")
        self._field, self._explanation, self._optional = Field(text, hint), explanation, optional

    def compose(self) -> ComposeResult:
        with self._frame:
            if self._explanation:
                yield Static(plain(self._explanation), classes="explanation")
            yield self._field

    def action_accept(self) -> None:
        if (text := self._field.text.strip()) or self._optional:
            self.dismiss(text)


class Confirm(Dialog[bool]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("y", "dismiss(True)"), Binding("n", "dismiss")]

    def __init__(self, title: str, words: str, verb: str) -> None:
        super().__init__()
        self._frame, self._words = self.frame(title, f"y {verb} · esc cancel"), words

    def compose(self) -> ComposeResult:
        with self._frame:
            yield Static(plain(self._words))

    def action_accept(self) -> None:
        """A stray Enter confirms nothing."""


class EnvironmentDialog(Dialog[Proposal]):
    AUTO_FOCUS = "#setup"

    def __init__(self, proposal: Proposal) -> None:
        super().__init__()
        self._proposal = proposal

    def compose(self) -> ComposeResult:
        image, setup, reason = self._proposal
        explanation = (
            f"Going by {reason}, this should let the project's tests run. The command runs once, "
            "in the container and with the network, and its result is cached. Your answer is "
            "remembered for this project."
        )
        with self.frame("Set up the sandbox?", "enter accept · tab other field · esc do without"):
            yield Static(plain(explanation), classes="explanation")
            for name, label, text in (("image", "Image", image), ("setup", "Command", setup)):
                yield Static(label, classes="label")
                yield (field := Field(visible(text)))
                field.id = name

    def action_accept(self) -> None:
        image, setup = (field.text.strip() for field in self.query(Field))
        if image:
            self.dismiss(Proposal(image, setup))
