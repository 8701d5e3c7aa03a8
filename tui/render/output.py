"""Turn a command's raw output into the lines that a terminal would have shown."""

import re

from rich.text import Text

from midharness.tui.render.text import visible

LONGEST_LINE = 2000

_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)")


class OutputLines:
    def __init__(self) -> None:
        self.complete: list[str] = []
        self._open = ""

    def add(self, text: str) -> None:
        *ended, rest = _ESCAPE_SEQUENCE.sub("", self._open + text).split("\n")
        for line in ended:
            if "\r" in line or len(line) > LONGEST_LINE:
                self.complete += _folded(_last_drawn(line))
            else:
                self.complete.append(line)
        *folded, self._open = _folded(_last_drawn(rest))
        self.complete += folded
        # Whether this return ends the line or redraws it depends on what comes next.
        self._open += "\r" * rest.endswith("\r")

    @property
    def unfinished(self) -> list[str]:
        return [line] if (line := self._open.rstrip("\r")) else []


def output_line(line: str) -> Text:
    return Text(visible(line).expandtabs(), no_wrap=True)


def _last_drawn(line: str) -> str:
    return line.rstrip("\r").rpartition("\r")[2]


def _folded(line: str) -> list[str]:
    return [line[at : at + LONGEST_LINE] for at in range(0, len(line), LONGEST_LINE)] or [""]
