"""What the user's git knows about the project. It is never run in a tree that the agent wrote."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from midharness.sandbox.files.ignores import Ignores

# Not its settings, hooks, logs or stashes: those can hold tokens and other private matter.
_HISTORY = ("objects", "refs/heads", "refs/tags", "packed-refs", "shallow")


@dataclass(frozen=True)
class Repository:
    top: Path

    @classmethod
    def around(cls, folder: Path) -> "Repository | None":
        tops = (top for top in (folder, *folder.parents) if (top / ".git").exists())
        return next(map(cls, tops), None)

    def ignores_above(self, project: Path) -> Ignores:
        """The rules from outside the project's folder that apply in it."""
        names = project.relative_to(self.top).parts
        ignores = Ignores("".join(f"{name}/" for name in names))
        configuration = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        own = self._git("config", "--path", "core.excludesFile").rstrip("\n")
        ignores.read(self.top / (own or configuration / "git/ignore"), "")
        ignores.read(self._path("info/exclude"), "")
        folder = ""
        for name in names:
            ignores.read(self.top / folder / ".gitignore", folder)
            folder += f"{name}/"
        # A project in an ignored folder, as under a repository of dotfiles, is no part of it.
        return Ignores() if names and Ignores("", ignores.lines).match(folder) else ignores

    def tracked(self) -> list[Path]:
        """The files that git keeps although a rule ignores them."""
        listing = self._git("ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
        return [self.top / path for path in listing.split("\0")[:-1]]

    def history(self) -> Iterator[tuple[str, Path]]:
        """Each file that holds commits or names them, and where it belongs in a `.git`."""
        for name in ("HEAD", *_HISTORY):
            source = self._path(name)
            for file in (source, *source.rglob("*")):
                if file.is_file() and file.parent.name != "info":
                    yield str(".git" / Path(name) / file.relative_to(source)), file

    def _path(self, name: str) -> Path:
        found = self._git("rev-parse", "--git-path", name).rstrip("\n")
        return self.top / (found or f".git/{name}")

    def _git(self, *arguments: str) -> str:
        """Empty where there is no git, or it does not accept this repository."""
        if not shutil.which("git"):
            return ""
        # A repository's own settings can name a program for fsmonitor.
        command = ["git", "--git-dir=.git", "-c", "core.fsmonitor=", *arguments]
        done = subprocess.run(command, cwd=self.top, stdin=subprocess.DEVNULL, capture_output=True)
        return os.fsdecode(done.stdout) if done.returncode == 0 else ""
