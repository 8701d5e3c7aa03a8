"""Real containers for tests. Without an engine they fail; they never skip."""

import os
import subprocess
from contextlib import asynccontextmanager
from types import SimpleNamespace

from midharness.core import events
from midharness.core.settings import Settings
from midharness.core.view import FilesView, Journal
from midharness.sandbox import engine, leftovers
from midharness.sandbox.container import DockerSandbox
from midharness.sandbox.files.project import Project
from midharness.sandbox.files.work import Work


class Shell:
    def __init__(self, sandbox, journal):
        self.sandbox, self.journal, self.files = sandbox, journal, journal.view.files
        journal(sandbox.copied)

    async def __call__(self, command, timeout=20, network=False):
        output = []
        outcome = await self.sandbox.run(command, timeout, output.append, network)
        return SimpleNamespace(**dict(outcome), output="".join(output))

    async def step(self, command):
        """Run a command that must succeed, and take a snapshot."""
        result = await self(command)
        assert result.exit_status == 0, result.output
        number = len(self.journal.view.steps) + 1
        self.journal(events.StepStarted(step=number, samples=1))
        self.journal(saved := await self.sandbox.save(number))
        return saved

    def work(self, pending=True):
        return Work(self.files, self.journal, pending)


@asynccontextmanager
async def open_shell(source, **settings):
    """`source` is a project's folder, or the saved files of an earlier shell."""
    settings, journal = Settings(**settings), Journal()
    if isinstance(source, FilesView):
        journal.view.files.layers += source.layers
    else:
        source = Project.scan(source, settings.include)
    async with DockerSandbox.open(settings, source, journal) as sandbox:
        yield Shell(sandbox, journal)


def containers_of(pid=None):
    ours = engine.connect().containers.list(
        all=True, filters={"label": leftovers.OWNER_LABEL}, ignore_removed=True
    )
    return [c for c in ours if c.labels[leftovers.OWNER_LABEL].endswith(f":{pid or os.getpid()}")]


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, newline="")


def contents(root):
    """Everything under a folder, as git would tell files apart."""

    def describe(path):
        if path.is_symlink():
            return f"-> {path.readlink()}"
        return "folder" if path.is_dir() else (path.read_bytes(), bool(path.stat().st_mode & 0o100))

    return {str(path.relative_to(root)): describe(path) for path in root.rglob("*")}


def git(folder, *arguments, **options):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@localhost"]
    command = ["git", *identity, "-c", "protocol.file.allow=always", *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, **options).stdout


def commit_all(folder):
    for arguments in (["init"], ["add", "-A"], ["commit", "-m", "first of the user's"]):
        git(folder, *arguments)
