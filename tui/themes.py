"""A dark and a light palette, each also as the ANSI colours that the renderers name."""

from rich.terminal_theme import TerminalTheme
from textual.color import Color
from textual.theme import Theme


def _palette(name: str, dark: bool, colours: str) -> tuple[Theme, TerminalTheme]:
    back, surface, panel, line, text, *accents = (f"#{colour}" for colour in colours.split())
    red, green, yellow, blue, magenta, cyan = accents
    theme = Theme(
        name=name,
        dark=dark,
        primary=blue,
        secondary=cyan,
        accent=magenta,
        success=green,
        warning=yellow,
        error=red,
        foreground=text,
        background=back,
        surface=surface,
        panel=panel,
        variables={
            "border-blurred": line,
            "footer-background": surface,
            "footer-key-foreground": blue,
            "scrollbar": line,
            "scrollbar-background": back,
        },
    )
    normal = [Color.parse(colour).rgb for colour in (line, *accents, text)]
    bright = [Color.parse(text).blend(Color.parse(back), 0.45).rgb, *normal[1:]]
    return theme, TerminalTheme(Color.parse(back).rgb, Color.parse(text).rgb, normal, bright)


DARK, DARK_ANSI = _palette(
    "midharness-dark",
    True,
    "12141c 1a1d29 272c3f 3a415a d5daeb f5768a 8fd694 f2c572 7fa8f7 c49df5 6fd3e0",
)
LIGHT, LIGHT_ANSI = _palette(
    "midharness-light",
    False,
    "fbfbfd eef0f6 dde3f2 b7bed3 262b3d c22947 1f7a3a 946200 2d5bd1 8140c4 0a7587",
)
