"""What a container holds, what it may do, and that none is left behind."""

import json
import os
import subprocess
import sys

import pytest

from midharness.core.errors import SandboxError
from midharness.core.settings import DEFAULT_IMAGE
from midharness.sandbox import engine, leftovers
from tests.containers import containers_of, open_shell, write


@pytest.fixture
def image_like():
    """Makes a variant of the default image."""
    client, made = engine.connect(), []
    engine.ensure_image(client, DEFAULT_IMAGE, print)

    def make(command="true", *changes):
        container = client.containers.run(DEFAULT_IMAGE, ["bash", "-c", command], detach=True)
        container.wait()
        made.append(container.commit(changes="\n".join(changes) or None).id)
        container.remove()
        return made[-1]

    yield make
    for image in made:
        client.images.remove(image, force=True)


async def test_the_container_is_locked_down(tmp_path, monkeypatch):
    config = tmp_path / "docker"
    proxies = {"default": {"httpProxy": "http://me:private@localhost:1"}}
    write(config, {"config.json": json.dumps({"proxies": proxies})})
    if "DOCKER_HOST" in os.environ:  # Without it, this folder would hide the user's context.
        monkeypatch.setenv("DOCKER_CONFIG", str(config))
    monkeypatch.setenv("HOST_ONLY", "private")
    async with open_shell(tmp_path) as sh:
        assert "private" not in (await sh("env")).output
        assert (await sh("tail -n +2 /proc/net/route")).output == ""
        status = (await sh("grep -E 'CapEff|NoNewPrivs' /proc/self/status")).output
        assert status.split() == ["CapEff:", "00000000000000eb", "NoNewPrivs:", "1"]
        attributes = sh.sandbox.box.container.attrs
        assert (attributes["Mounts"], attributes["HostConfig"]["NetworkMode"]) == ([], "none")
    assert containers_of() == []


@pytest.mark.parametrize(
    ("command", "changes", "user"),
    [
        ("true", ['ENTRYPOINT ["false"]', 'CMD ["x"]'], "0"),
        ("true", ["USER 1234:1234"], "1234"),
        ("true", ["VOLUME /workspace", "WORKDIR /elsewhere"], "0"),
        ("rm -f /usr/bin/python* /usr/local/bin/python*", [], "0"),
    ],
)
async def test_unusual_images_work(tmp_path, image_like, command, changes, user):
    write(tmp_path, {"src/a": "1\n"})
    async with open_shell(tmp_path, image=image_like(command, *changes)) as sh:
        assert (await sh("sleep 99", timeout=0.2)).timed_out
        result = await sh("echo 2 >> src/a && touch new && cat src/a && id -u")
        await sh.step("chmod 600 src/a")
        await sh.step("chmod 0 src")
    assert sh.work().changes == {"new": "added", "src/a": "modified"}
    assert result.output.split() == ["1", "2", user]


async def test_an_image_without_bash_says_so_at_the_start(tmp_path, image_like):
    with pytest.raises(SandboxError, match="no working bash"):
        async with open_shell(tmp_path, image=image_like("rm -f /bin/bash /usr/bin/bash")):
            pass
    assert containers_of() == []


async def test_clean_finds_our_leftovers_and_nothing_else(tmp_path):
    client = engine.connect()
    dead_owner = subprocess.check_output(
        [
            sys.executable,
            "-c",
            "from midharness.sandbox.leftovers import *; print(*labels().values())",
        ],
        text=True,
    ).strip()
    async with open_shell(tmp_path) as sh:
        left = client.containers.create(
            DEFAULT_IMAGE, "true", labels={leftovers.OWNER_LABEL: dead_owner}
        )
        foreign = client.containers.create(DEFAULT_IMAGE, "true")
        subprocess.run([sys.executable, "-m", "midharness.cli", "clean"], check=True)
        remaining = client.containers.list(all=True, ignore_removed=True)
        foreign.remove()
        assert left not in remaining
        assert foreign in remaining
        assert (await sh("echo alive")).output == "alive\n"
