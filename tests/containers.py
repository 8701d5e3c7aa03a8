"""Real containers for tests. Without an engine they fail; they never skip."""

import os
from contextlib import asynccontextmanager
from types import SimpleNamespace

from midharness.core.settings import Settings
from midharness.sandbox import engine, leftovers
from midharness.sandbox.container import DockerSandbox
from midharness.sandbox.project import Project


class Shell:
    def __init__(self, sandbox):
        self.sandbox = sandbox

    async def __call__(self, command, timeout=20):
        output = []
        outcome = await self.sandbox.run(command, timeout, output.append)
        return SimpleNamespace(**dict(outcome), output="".join(output))


@asynccontextmanager
async def open_shell(folder, **settings):
    project = Project.scan(folder)
    async with DockerSandbox.open(Settings(**settings), project, lambda event: None) as sandbox:
        yield Shell(sandbox)


def containers_of(pid=None):
    ours = engine.connect().containers.list(
        all=True, filters={"label": leftovers.OWNER_LABEL}, ignore_removed=True
    )
    return [c for c in ours if c.labels[leftovers.OWNER_LABEL].endswith(f":{pid or os.getpid()}")]
