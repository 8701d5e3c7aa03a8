"""A command's round trip through the persistent shell, beside `docker exec` in one container."""

import asyncio
import subprocess
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from midharness.core.settings import Settings
from midharness.core.view import Journal
from midharness.sandbox.container import DockerSandbox
from midharness.sandbox.files.project import Project

ROUNDS = 200


async def main(folder):
    shell, execs = [], []
    async with DockerSandbox.open(Settings(), Project(Path(folder)), Journal()) as sandbox:
        for _ in range(ROUNDS):
            began = time.perf_counter()
            await sandbox.run("ls /", 10, lambda text: None)
            between = time.perf_counter()
            command = ["docker", "exec", sandbox.box.container.id, "bash", "-c", "ls /"]
            subprocess.run(command, capture_output=True, check=True)
            shell.append(between - began)
            execs.append(time.perf_counter() - between)
    ours, theirs = median(shell) * 1e3, median(execs) * 1e3
    print(f"median: shell {ours:.1f} ms, docker exec {theirs:.1f} ms, ratio {theirs / ours:.1f}")


if __name__ == "__main__":
    with TemporaryDirectory() as empty:
        asyncio.run(main(empty))
