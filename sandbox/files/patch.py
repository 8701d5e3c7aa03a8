"""One change as a patch that `git apply` reads."""

import os
import re
from collections.abc import Iterator
from difflib import Match, SequenceMatcher
from itertools import takewhile
from operator import eq

from midharness.sandbox.files.changes import Change
from midharness.sandbox.files.store import FileStore
from midharness.sandbox.files.tree import Entry

MAX_TEXT_BYTES = 2_000_000
MAX_COMPARED_LINES = 10_000
"""Comparing takes quadratic time at worst, so a longer stretch is shown as replaced whole."""
CONTEXT = 3


def patch(path: str, change: Change, store: FileStore) -> str:
    before, after = (entry if entry and entry.kind != "folder" else None for entry in change)
    if before and after and before.kind != after.kind:
        return patch(path, Change(before, None), store) + patch(path, Change(None, after), store)
    if not (before or after):
        return f"{'New' if change.after else 'Deleted'} empty folder {_quoted(path)}\n"
    old, new = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    text = f"diff --git {old} {new}\n{_modes(before, after)}"
    if (before.content if before else "") == (after.content if after else ""):
        return text
    old, new = old if before else "/dev/null", new if after else "/dev/null"
    old_lines, new_lines = _lines(before, store), _lines(after, store)
    if old_lines is None or new_lines is None:
        return f"{text}Binary files {old} and {new} differ\n"
    # A tab tells git where a name with spaces ends.
    old, new = (name + "\t" * (" " in name) for name in (old, new))
    return f"{text}--- {old}\n+++ {new}\n" + "".join(map(_ended, _hunks(old_lines, new_lines)))


def _modes(before: Entry | None, after: Entry | None) -> str:
    old, new = (
        entry and ("120000" if entry.kind == "link" else "100755" if entry.executable else "100644")
        for entry in (before, after)
    )
    if not (old and new):
        return f"{'new' if new else 'deleted'} file mode {new or old}\n"
    return "" if old == new else f"old mode {old}\nnew mode {new}\n"


def _lines(entry: Entry | None, store: FileStore) -> list[str] | None:
    """None for what is not shown as text."""
    if entry is None or entry.kind == "link":
        return [entry.content] if entry else []
    if entry.size > MAX_TEXT_BYTES or b"\0" in (data := store.get(entry.content)):
        return None
    return re.findall(r"[^\n]*\n|[^\n]+", data.decode(errors="surrogateescape"))


class _Comparison(SequenceMatcher[str]):
    """Compares only what lies between the two files' common start and common end."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        head = _shared(old, new)
        tail = _shared(old[head:][::-1], new[head:][::-1])
        old, new = old[head : len(old) - tail], new[head : len(new) - tail]
        too_long = min(len(old), len(new)) > MAX_COMPARED_LINES
        super().__init__(None, *(([], []) if too_long else (old, new)))
        inner = [(head + i, head + j, size) for i, j, size in super().get_matching_blocks()[:-1]]
        end = head + len(old), head + len(new)
        self._blocks = [(0, 0, head), *inner, (*end, tail), (end[0] + tail, end[1] + tail, 0)]

    def get_matching_blocks(self) -> list[Match]:
        return [Match(*block) for block in self._blocks]


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    for group in _Comparison(old, new).get_grouped_opcodes(CONTEXT):
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        yield f"@@ -{_range(old_start, old_end)} +{_range(new_start, new_end)} @@\n"
        for tag, i, i_end, j, j_end in group:
            yield from (f"{' ' if tag == 'equal' else '-'}{line}" for line in old[i:i_end])
            yield from (f"+{line}" for line in new[j:j_end] if tag != "equal")


def _range(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


def _shared(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(eq, old, new)))


def _ended(line: str) -> str:
    return line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _quoted(name: str) -> str:
    if name.isprintable() and not re.search(r'["\\]', name):
        return name
    plain = range(0x20, 0x7F)
    letters = (
        chr(b) if b in plain and b not in b'"\\' else f"\\{b:03o}" for b in os.fsencode(name)
    )
    return f'"{"".join(letters)}"'
