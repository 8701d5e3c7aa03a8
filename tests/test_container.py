"""What a container holds, what it may do, and that none is left behind."""

import json
import os
import subprocess
import sys

import pytest

from midharness.core.errors import SandboxError, UsageError
from midharness.core.settings import DEFAULT_IMAGE
from midharness.sandbox import engine, leftovers
from midharness.sandbox.project import Project
from tests.containers import containers_of, open_shell


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, newline="")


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
        attributes = sh.sandbox.container.attrs
        assert (attributes["Mounts"], attributes["HostConfig"]["NetworkMode"]) == ([], "none")
    assert containers_of() == []


async def test_the_agent_works_on_a_copy_without_ignored_files_or_secrets(tmp_path):
    write(
        tmp_path,
        {
            ".gitignore": "\ufeffbuild/\r\n*.log\r\n",
            "src/.gitignore": "!\nhalf\\\n[z-a]\n!keep.log",
            "src/keep.log": "",
            "src/é b.py": "x\r\n",
            "src/.ENV": "secret",
            "drop.log": "",
            "build/out": "",
            ".git/config": "url = https://secret@example.org",
            ".env.example": "",
            "id_rsa": "secret",
        },
    )
    (tmp_path / "outside").symlink_to("/etc")
    async with open_shell(tmp_path) as sh:
        found = (await sh("find . -type f -o -type l | sort; cat src/*.py; rm -r src")).output
    assert found.split("\n")[:-1] == [
        "./.env.example",
        "./.gitignore",
        "./outside",
        "./src/.gitignore",
        "./src/keep.log",
        "./src/é b.py",
        "x\r",
    ]
    assert (tmp_path / "src/keep.log").exists()
    assert Project.scan(tmp_path).withheld == ["id_rsa", "src/.ENV"]


def test_a_huge_folder_is_refused_with_the_limit(tmp_path):
    with (tmp_path / "huge").open("wb") as sparse:
        sparse.truncate(3_000_000_000)
    with pytest.raises(UsageError, match="200,000 files and 2 GB"):
        Project.scan(tmp_path)


@pytest.mark.parametrize(
    ("command", "changes", "user"),
    [
        ("true", ['ENTRYPOINT ["false"]', 'CMD ["x"]'], "0"),
        ("true", ["USER 1234:1234"], "1234"),
        ("rm -f /usr/bin/python* /usr/local/bin/python*", [], "0"),
    ],
)
async def test_unusual_images_work(tmp_path, image_like, command, changes, user):
    write(tmp_path, {"src/a": "1\n"})
    async with open_shell(tmp_path, image=image_like(command, *changes)) as sh:
        assert (await sh("sleep 99", timeout=0.2)).timed_out
        result = await sh("echo 2 >> src/a && touch new && cat src/a && id -u")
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
