"""Output on its way from the container to the screen."""

from io import StringIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.console import Console
from rich.text import Text

from midharness.sandbox.capture import Capture
from midharness.tui.render.output import LONGEST_LINE, OutputLines
from midharness.tui.render.text import shell, visible

START, END = b"\x1estart-mark", b"\x1eend-mark"


def pieces(data, cuts):
    cuts = sorted(cut % (len(data) + 1) for cut in cuts)
    return [data[a:b] for a, b in zip([0, *cuts], [*cuts, len(data)], strict=True)]


@settings(derandomize=True)
@given(
    st.lists(st.sampled_from([b"\x1e", b"\x1eend-", "é€".encode()]) | st.binary(max_size=3)),
    st.lists(st.integers(0, 200)),
)
def test_output_is_the_same_however_it_is_framed(parts, cuts):
    output, seen = b"".join(parts), []
    capture = Capture(START, END, seen.append)
    for piece in pieces(b"earlier" + START + output + END + b"later", cuts):
        capture.feed(piece)
        capture.flush()
    assert (capture.complete, "".join(seen)) == (True, output.decode(errors="replace"))


def lines(*texts):
    output = OutputLines()
    for text in texts:
        output.add(text)
    return output.complete + output.unfinished


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a\r\nb\r\n\r\nc", ["a", "b", "", "c"]),
        ("10%\r50%\r100%\ndone", ["100%", "done"]),
        ("\x1b[31mred\x1b[0m \x1b]52;c;eA==\x07x\n", ["red x"]),
        ("y" * (LONGEST_LINE + 1) + "\n", ["y" * LONGEST_LINE, "y"]),
    ],
)
def test_lines_are_what_a_terminal_would_show(text, shown):
    assert lines(text) == lines(*text) == shown


def test_hidden_characters_get_marks():
    assert visible("a\rb\x1bc\u202ed\u200be\x9bé\t\n") == "a␍b␛c<U+202E>d<U+200B>e<U+009B>é\t\n"


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["\n", "\\", "'", "\t", "<<E", "#"]) | st.text(max_size=3)))
def test_highlighting_changes_no_character_and_can_be_printed(parts):
    command, console = "".join(parts), Console(file=StringIO(), width=10_000)
    console.print(Text.assemble("$ ", shell(command)))
    assert console.file.getvalue().split() == ["$", *visible(command).split()]
