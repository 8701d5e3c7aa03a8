"""What one command may run in turn."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Command:
    words: list[str]
    directory: str = "."
    implied: bool = False


@dataclass(frozen=True)
class Script:
    text: str
    shell: Literal["new", "same", "later"] = "new"
    """`later` is the same shell, in whatever directory it has reached by then."""


Inner = Command | Script
