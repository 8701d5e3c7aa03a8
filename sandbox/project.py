"""Which of the user's files go into the sandbox."""

import os
import re
import tarfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from pathspec import GitIgnoreSpec

from midharness.core.errors import UsageError

MAX_FILES = 200_000
MAX_BYTES = 2_000_000_000

# `.git` is among these because its config can hold tokens.
_SECRETS = GitIgnoreSpec.from_lines(
    """
    .git .env .env.* *.env !.env.example !.env.sample .envrc .netrc .npmrc .pypirc .pgpass
    .git-credentials .ssh/ .aws/ .gnupg/ .kube/ .docker/ credentials.json
    id_rsa* id_dsa* id_ecdsa* id_ed25519* *.pem *.key *.p12 *.pfx
    """.split()  # noqa: SIM905
)

_Rules = list[tuple[str, GitIgnoreSpec]]


@dataclass
class Project:
    root: Path
    paths: list[str] = field(default_factory=list)
    """Relative, with a slash after each folder."""
    withheld: list[str] = field(default_factory=list)
    """Files that look like secrets."""

    @classmethod
    def scan(cls, root: Path) -> "Project":
        project, size = cls(root), 0
        pending = [("", _rules_in(root / ".git/info/exclude", ""))]
        while pending:
            folder, rules = pending.pop()
            rules = rules + _rules_in(root / folder / ".gitignore", folder)
            for entry in sorted(os.scandir(root / folder), key=lambda entry: entry.name):
                is_folder = entry.is_dir(follow_symlinks=False)
                path = folder + entry.name + "/" * is_folder
                if _ignored(path, rules) or not (
                    is_folder or entry.is_symlink() or entry.is_file()
                ):
                    continue
                if _SECRETS.match_file(path.lower()):
                    project.withheld += [path] * (entry.name != ".git")
                    continue
                project.paths.append(path)
                size += entry.stat(follow_symlinks=False).st_size
                if is_folder:
                    pending.append((path, rules))
            if len(project.paths) > MAX_FILES or size > MAX_BYTES:
                raise UsageError(
                    f"{root} is too big to copy: the limit is {MAX_FILES:,} files and "
                    f"{MAX_BYTES / 1e9:g} GB. Give --dir a project's folder, or add a .gitignore."
                )
        return project

    @property
    def top_level(self) -> list[str]:
        return [path for path in self.paths if "/" not in path.rstrip("/")]

    def write_archive(self, file: IO[bytes], folder: str, user: int, group: int) -> None:
        def owned(member: tarfile.TarInfo) -> tarfile.TarInfo:
            member.uid, member.gid, member.uname, member.gname = user, group, "", ""
            member.mode |= 0o700 if member.isdir() else 0
            return member

        with tarfile.open(fileobj=file, mode="w", format=tarfile.GNU_FORMAT) as archive:
            for path in ["", *self.paths]:
                archive.add(self.root / path, f"{folder}/{path}", recursive=False, filter=owned)


def _rules_in(file: Path, folder: str) -> _Rules:
    if not file.is_file():
        return []
    lines = file.read_text(encoding="utf-8-sig", errors="surrogateescape").splitlines()
    return [(folder, GitIgnoreSpec.from_lines(filter(_is_pattern, lines)))]


def _is_pattern(line: str) -> bool:
    """Git passes over a malformed line; the library would refuse the file."""
    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True


def _ignored(path: str, rules: _Rules) -> bool:
    """The innermost file with an opinion decides."""
    for folder, spec in reversed(rules):
        if (ignored := spec.check_file(path.removeprefix(folder)).include) is not None:
            return ignored
    return False
