"""Show outside text as text: nothing in it may act on the terminal or hide from the reader.

Styles here and in the other renderers are ANSI colour names, which the app's themes map to their
own palettes, and which a plain terminal shows in the user's.
"""

import re
import unicodedata
from functools import lru_cache

from rich.syntax import Syntax
from rich.text import Text

HIGHLIGHT_UP_TO = 20_000

_UNUSUAL = re.compile(r"[^\x20-\x7e\n\t]")
_BLANK_LETTERS = "\u115f\u1160\u2800\u3164\uffa0\u034f"


def visible(text: str) -> str:
    """Replace control, bidirectional and zero-width characters with marks."""
    return _UNUSUAL.sub(lambda match: _mark(match[0]), text)


def plain(text: str, style: str = "") -> Text:
    # As a span, because Textual would read a colour in the base style as a CSS colour.
    return Text.assemble((visible(text), style), tab_size=4)


def heading(title: str, aside: str = "") -> Text:
    return Text.assemble("\n", (one_line(title), "bold blue"), (f"  {one_line(aside)}", "dim"))


def one_line(text: str, limit: int = 300) -> str:
    return visible(text[:limit].strip().replace("\n", " ↵ ").replace("\t", " "))


def task_line(task: str) -> str:
    return visible(" ".join(task[:300].split()))


def fitted(text: Text, width: int) -> Text:
    text, width = text.copy(), max(width, 1)
    if len(text) > width and text.cell_len == len(text):  # Rich's own way is slow.
        text.plain = f"{text.plain[: width - 1]}…"
    text.truncate(width, overflow="ellipsis", pad=True)
    return text


def shell(command: str) -> Text:
    """A command in colour, with every character on show."""
    text = plain(command)
    if len(command) <= HIGHLIGHT_UP_TO:
        for start, end, style in _highlighted(text.plain).spans:
            text.stylize(style, start, end)
    text.highlight_regex(r"[␀-␡]|<U\+[0-9A-F]+>", "reverse red")
    return text


@lru_cache(256)
def _highlighted(command: str) -> Text:
    return Syntax("", "bash", theme="ansi_dark", tab_size=0).highlight(command)


def _mark(character: str) -> str:
    code = ord(character)
    if code < 0x20:
        return chr(0x2400 + code)
    category = unicodedata.category(character)
    if category in ("Cc", "Cf", "Cs", "Zl", "Zp", "Zs") or character in _BLANK_LETTERS:
        return f"<U+{code:04X}>"
    return character
