"""Which of the user's files go into the sandbox."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from midharness.core import folders
from midharness.core.errors import UsageError
from midharness.core.text import count, listed
from midharness.sandbox.files import secrets
from midharness.sandbox.files.ignores import Ignores, Patterns
from midharness.sandbox.files.repository import Repository
from midharness.sandbox.files.store import FileStore
from midharness.sandbox.files.tree import Entry, Origin, parents

MAX_FILES = 200_000
MAX_BYTES = 2_000_000_000
_LIMIT = f"Give --dir a project of up to {MAX_FILES:,} files and {MAX_BYTES / 1e9:g} GB."


@dataclass
class Project:
    """Paths are relative. In `ignored` and `withheld`, a folder's ends with a slash."""

    root: Path
    include: Sequence[str] = ()
    sources: dict[str, str] = field(default_factory=dict)
    """For each path to copy, where it is on the host."""
    ignored: list[str] = field(default_factory=list)
    withheld: list[str] = field(default_factory=list)
    """What looks like a secret."""
    ignores: Ignores = field(default_factory=Ignores)
    in_git: bool = False
    _bytes: int = 0

    def __post_init__(self) -> None:
        self._included = {
            pattern: Patterns([pattern.removeprefix("./")]) for pattern in self.include
        }

    @classmethod
    def scan(cls, root: Path, include: Sequence[str] = ()) -> "Project":
        if Path.home().resolve().is_relative_to(root):
            raise UsageError(f"{root} holds your whole home folder. {_LIMIT}")
        project = cls(root, include)
        with _explained():
            repository = Repository.around(root)
            if repository:
                project.in_git, project.ignores = True, repository.ignores_above(root)
            project._walk(repository)
            if repository and repository.top == root and ".git" in (p.strip("/") for p in include):
                for path, file in repository.history():
                    project.sources |= dict.fromkeys([*parents(path)][::-1], str(root))
                    project._take(path, str(file), file.stat().st_size)
        return project

    @property
    def notices(self) -> list[str]:
        notices = []
        if self.withheld:
            number = count(len(self.withheld), "likely secret")
            notices.append(f"Not copied in, as {number}: {listed(self.withheld)}. See --include.")
        if self.ignored:
            notices.append(f"Not copied in, as git ignores them: {listed(self.ignored)}")
        for pattern, matcher in self._included.items():
            if not any(map(matcher.verdict, self.sources)):
                notices.append(f"--include {pattern} let nothing in. Give its path from the top.")
        return notices

    def copy_to(self, store: FileStore) -> Origin:
        origin = Origin(ignores=self.ignores, in_git=self.in_git, project=str(self.root))
        with _explained():
            for path, source in self.sources.items():
                try:
                    entry = self._read(path, source, store)
                except FileNotFoundError:  # An editor's scratch file, say, gone since the scan.
                    continue
                if entry:
                    origin.entries[path] = entry
                else:
                    self.withheld.append(path)
        origin.left_out = [path for path in self.ignored + self.withheld if path[-1] != "/"]
        store.flush()
        return origin

    def _walk(self, repository: Repository | None) -> None:
        # A folder that is left out is entered only on the way to something that is wanted.
        wanted = self._tracked(repository)
        named = (pattern.removeprefix("./").lstrip("/") for pattern in self.include)
        on_the_way = {parent for path in named for parent in parents(path)}
        ours = str(folders.data_folder().resolve())
        pending = [("", False)]
        while pending:
            folder, in_ignored = pending.pop()
            self.ignores.read(self.root / folder / ".gitignore", self.ignores.prefix + folder)
            if folder and (self.root / folder / ".git").exists():
                wanted |= self._tracked(Repository(self.root / folder))
            for entry in sorted(os.scandir(self.root / folder), key=lambda entry: entry.name):
                is_folder, bare = entry.is_dir(follow_symlinks=False), folder + entry.name
                is_special = not (is_folder or entry.is_symlink() or entry.is_file())
                if entry.name.lower() == ".git" or is_special or entry.path == ours:
                    continue
                path = bare + "/" * is_folder
                included = any(matcher.verdict(path) for matcher in self._included.values())
                ignored = not included and (in_ignored or self.ignores.match(path))
                passing = is_folder and bare in on_the_way
                if secrets.by_name(path) and not (passing or self._asked_for(path)):
                    self.withheld.append(path)
                elif ignored and not (passing or bare in wanted):
                    self.ignored.append(path)
                else:
                    self._take(bare, entry.path, entry.stat(follow_symlinks=False).st_size)
                    pending += [(path, ignored)] * is_folder

    def _asked_for(self, secret: str) -> bool:
        """To include an ordinary folder is not to ask for the secrets in it."""
        folder = secret.rstrip("/").rpartition("/")[0] + "/"
        in_secret_folder = secrets.by_name(folder)
        return any(
            matcher.verdict(secret) and (in_secret_folder or not matcher.verdict(folder))
            for matcher in self._included.values()
        )

    def _tracked(self, repository: Repository | None) -> set[str]:
        files = repository.tracked() if repository else []
        paths = (str(f.relative_to(self.root)) for f in files if f.is_relative_to(self.root))
        return {step for path in paths for step in (path, *parents(path))}

    def _take(self, path: str, source: str, size: int) -> None:
        self.sources[path] = source
        self._bytes += size
        if len(self.sources) > MAX_FILES or self._bytes > MAX_BYTES:
            raise UsageError(f"{self.root} is too big. {_LIMIT} Ignored files do not count.")

    def _read(self, path: str, source: str, store: FileStore) -> Entry | None:
        """None for a secret that its name did not give away."""
        status = os.lstat(source)
        mode, mtime = status.st_mode & 0o777, int(status.st_mtime)
        if stat.S_ISDIR(status.st_mode):
            return Entry("folder", mode=mode | 0o700, mtime=mtime)
        if stat.S_ISLNK(status.st_mode):
            return Entry("link", os.readlink(source), mtime=mtime)  # noqa: PTH115
        with open(source, "rb") as file:  # noqa: PTH123
            head = file.read(secrets.HEAD_BYTES)
            if secrets.by_content(path, head) and not self._asked_for(path):
                return None
            file.seek(0)
            return Entry("file", store.add(file), mode, file.tell(), mtime)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"Cannot read the project: {error}. Fix or ignore it.") from None
