"""Files as data: the copy that a session starts from, and the layers that its steps add."""

import json
import posixpath
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

from midharness.core.settings import WORKSPACE
from midharness.sandbox.files.ignores import Ignores
from midharness.sandbox.files.store import FileStore

PROJECT_PREFIX = f"{WORKSPACE}/"
MAX_LINKS = 8


class Entry(NamedTuple):
    kind: Literal["file", "folder", "link"]
    content: str = ""
    """A file's name in the store, or a link's target."""
    mode: int = 0o755
    size: int = 0
    mtime: int = 0
    user: int = 0
    group: int = 0

    @property
    def executable(self) -> bool:
        return self.kind == "file" and bool(self.mode & 0o100)


def same(one: Entry | None, other: Entry | None) -> bool:
    """As git sees it: times, owners and most permissions do not count."""
    if one is None or other is None:
        return one is other
    return one[:2] == other[:2] and one.executable == other.executable


def parents(path: str) -> Iterator[str]:
    """Innermost first."""
    while path := path.rpartition("/")[0]:
        yield path


@dataclass
class Origin:
    """The project as it was copied. Paths are relative to it."""

    entries: dict[str, Entry] = field(default_factory=dict)
    ignores: Ignores = field(default_factory=Ignores)
    left_out: list[str] = field(default_factory=list)
    """Files that the user has and the sandbox does not."""
    in_git: bool = False
    project: str = ""
    """Where it was copied from."""

    def save(self, store: FileStore) -> str:
        return _save(store, vars(self) | {"ignores": [self.ignores.prefix, self.ignores.lines]})

    @classmethod
    def load(cls, store: FileStore, name: str) -> Self:
        data = json.loads(store.get(name))
        entries = {path: Entry(*entry) for path, entry in data["entries"].items()}
        return cls(**data | {"entries": entries, "ignores": Ignores(*data["ignores"])})

    @property
    def top_level(self) -> list[str]:
        tops = ((path, e) for path, e in self.entries.items() if "/" not in path and path != ".git")
        return [path + "/" * (entry.kind == "folder") for path, entry in tops]

    def guide(self, store: FileStore) -> str:
        """The text of AGENTS.md."""
        path = next((path for path in self.top_level if path.lower() == "agents.md"), "")
        for _ in range(MAX_LINKS):
            entry = self.entries.get(path)
            if entry and entry.kind == "link":
                path = posixpath.normpath(posixpath.join(posixpath.dirname(path), entry.content))
        if not (entry and entry.kind == "file"):
            return ""
        text = next(store.chunks(entry.content), b"").decode("utf-8-sig", errors="replace")
        return "\n".join(text.splitlines()).strip()


@dataclass
class Layer:
    """Changes to the container. Paths are absolute, and None stands for a deletion."""

    entries: dict[str, Entry | None] = field(default_factory=dict)
    shell: str | None = None
    """Names a script that restores the shell's directory, exports and functions."""

    def save(self, store: FileStore) -> str:
        return _save(store, vars(self))

    @classmethod
    def load(cls, store: FileStore, names: Iterable[str]) -> Self:
        """The sum of several layers, in order."""
        layer = cls()
        for name in names:
            data = json.loads(store.get(name))
            layer.entries |= {path: e and Entry(*e) for path, e in data["entries"].items()}
            layer.shell = data["shell"] or layer.shell
        return layer

    @property
    def in_project(self) -> dict[str, Entry | None]:
        """With paths relative to the project."""
        inside = (item for item in self.entries.items() if item[0].startswith(PROJECT_PREFIX))
        return {path.removeprefix(PROJECT_PREFIX): entry for path, entry in inside}


def needed_content(store: FileStore, origin: str, layers: Iterable[str]) -> Iterator[str]:
    """All that a session has in the store."""
    yield origin
    yield from _contents(Origin.load(store, origin).entries)
    for name in layers:
        layer = Layer.load(store, [name])
        yield from (name, layer.shell or "", *_contents(layer.entries))


def _contents(entries: Mapping[str, Entry | None]) -> Iterator[str]:
    return (entry.content for entry in entries.values() if entry and entry.kind == "file")


def _save(store: FileStore, data: dict[str, Any]) -> str:
    return store.put(json.dumps(data, separators=(",", ":")).encode())
