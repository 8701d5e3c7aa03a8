"""Changed files and their patches."""

from collections import Counter
from collections.abc import Mapping
from heapq import nsmallest

from rich.text import Text

from midharness.core.events import ChangeKind
from midharness.core.text import count
from midharness.core.view import SessionView
from midharness.tui.render import status
from midharness.tui.render.text import visible

_LOOKS = {"added": ("+", "green"), "modified": ("~", "yellow"), "deleted": ("−", "red")}
_LINE_COLOURS = {"+": "green", "-": "red", "@": "cyan", " ": None}


def entry(path: str, kind: ChangeKind) -> Text:
    return Text.assemble(_LOOKS[kind], " ", visible(path).replace("\n", "␊"))


def listing(changes: Mapping[str, ChangeKind], most: int) -> Text:
    lines = [entry(path, changes[path]) for path in nsmallest(most, changes)]
    if len(changes) > most:
        lines.append(Text(f"and {len(changes) - most:,} more", "dim"))
    return Text("\n").join(lines)


def totals(changes: Mapping[str, ChangeKind]) -> str:
    kinds = Counter(changes.values())
    return ", ".join(f"{kinds[kind]:,} {kind}" for kind in sorted(kinds))


def colour(line: str) -> str | None:
    return _LINE_COLOURS.get(line[:1], "blue")


def patch_line(line: str) -> Text:
    return Text.assemble((visible(line).expandtabs(4), colour(line) or ""), no_wrap=True)


def without_names(patch: list[str]) -> list[str]:
    """Drop the lines that only repeat the file's name."""
    body = next((at for at, line in enumerate(patch) if line.startswith("@@")), len(patch))
    header = [line for line in patch[:body] if not line.startswith(("diff ", "--- ", "+++ "))]
    return header + patch[body:]


def summary(view: SessionView, changes: Mapping[str, ChangeKind]) -> Text:
    figures = f" · {count(len(view.steps), 'step')} · {status.spending(view.usage)}"
    words = f"{totals(changes)}: press a to apply" if changes else "Nothing to apply"
    line = Text.assemble((words, "bold"), (figures, "dim"))
    return Text("\n").join([status.ending(view.ended), line]) if view.ended else line
