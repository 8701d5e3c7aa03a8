"""The image and set-up in which a project's tests run."""

import pytest

from midharness.core.errors import SandboxError
from midharness.core.settings_sources import forget_environment
from midharness.sandbox import engine
from midharness.sandbox.proposal import propose
from tests.containers import containers_of, open_shell, write
from tests.pilots import real_run, running, until

SETUP = (
    "echo $RANDOM$RANDOM > /opt/stamp; mkdir node_modules; cat requirements.txt > node_modules/a; "
    "echo spoilt > src/a.py; export FROM_SETUP=1; cd /tmp"
)


@pytest.fixture
def images():
    made = set()
    yield made
    for image in made:
        engine.connect().images.remove(image)


async def test_the_set_up_is_cached_until_its_inputs_change(tmp_path, images):
    async def look():
        async with open_shell(tmp_path, setup=SETUP) as sh:
            images.add(sh.files.copied.image)
            await sh.step("true")
            assert sh.work().changes == {}
            return (
                await sh("cat /opt/stamp node_modules/a src/*; echo $FROM_SETUP")
            ).output.split()

    write(tmp_path, {"requirements.txt": "six\n", "src/a.py": "a\n", "src/b.py": "b\n"})
    stamp, *rest = await look()
    assert rest == ["six", "a", "b", "1"]
    (tmp_path / "src/b.py").unlink()
    assert await look() == [stamp, "six", "a", "1"]
    write(tmp_path, {"requirements.txt": "seven\n"})
    assert (await look())[1] == "seven"


async def test_a_session_outlives_its_set_up_image(tmp_path, images):
    async with open_shell(tmp_path, setup="echo tool > /opt/tool") as sh:
        await sh.step("echo work > a")
    engine.connect().images.remove(sh.files.copied.image)
    async with open_shell(sh.files, setup="echo tool > /opt/tool") as sh:
        images.add(sh.files.copied.image)
        assert (await sh("cat /opt/tool a")).output == "tool\nwork\n"


async def test_a_failed_set_up_shows_its_output_and_is_not_cached(tmp_path):
    for _ in range(2):
        with pytest.raises(SandboxError, match=r"(?s)status 3:\nno such package\n.*--setup"):
            async with open_shell(tmp_path, setup="echo no such package; exit 3"):
                pass
    assert containers_of() == []


@pytest.mark.parametrize(
    ("files", "image", "setup"),
    [
        (
            {"pyproject.toml": "[project.optional-dependencies]\ndocs = []\ntest = []"},
            "midharness-sandbox",
            "pip install -e '.[test]' pytest",
        ),
        (
            {"pyproject.toml": "project.requires-python = '>=3.13'\ndependency-groups.dev = []"},
            "python:3.13",
            "pip install -U pip && pip install -e . pytest --group dev",
        ),
        (
            {"requirements.txt": "", "requirements/test.txt": "", ".python-version": "3.10.4\n"},
            "python:3.10",
            "pip install -r requirements.txt -r requirements/test.txt pytest",
        ),
        ({"package.json": "{}", "package-lock.json": "", ".nvmrc": "v20.1"}, "node:20", "npm ci"),
        ({"package.json": "{}"}, "node:lts", "npm install"),
        ({"go.mod": "module a\n\ngo 1.24.1\n"}, "golang:1.24", "go mod download"),
        ({"Cargo.toml": ""}, "rust:1", "cargo fetch && export CARGO_NET_OFFLINE=true"),
        (
            {
                ".devcontainer/devcontainer.json": """{ // a comment
                "image": "example/dev", "initializeCommand": "on the host",
                "onCreateCommand": ["echo", "a b"], "postCreateCommand": {"x": "make"},}""",
                "go.mod": "",
            },
            "example/dev",
            "echo 'a b' && make",
        ),
        ({".devcontainer.json": '{"build": {}}', "go.mod": ""}, "golang:1", "go mod download"),
        ({".devcontainer.json": "[", "package.json": ""}, "node:lts", "npm install"),
    ],
)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_proposals(tmp_path, files, image, setup, saved):
    write(tmp_path, {name: saved(text) for name, text in files.items()})
    assert propose(tmp_path)[:2] == (image, setup)


@pytest.mark.parametrize("accepted", [True, False])
async def test_the_user_is_asked_until_an_answer_works(server, project, images, accepted):
    assert real_run(server, project).proposal is None
    write(project, {"requirements.txt": ""})

    async def answer(*keys):
        async with running(real_run(server, project)) as pilot:
            await until(pilot, "pip install -r requirements.txt pytest")
            await pilot.press(*keys)
            await until(pilot, lambda: pilot.app.view.ended or pilot.app._exit)
        return pilot.app.view

    with pytest.raises(SandboxError, match="set-up command failed"):
        await answer("ctrl+u", *"false", "enter")
    view = await answer(*(["ctrl+u", *"true", "enter"] if accepted else ["escape"]))
    images.update([view.files.copied.image] * accepted)
    again = real_run(server, project)
    assert again.proposal is None
    assert again.settings.setup == view.settings["setup"] == ("true" if accepted else None)
    assert real_run(server, project, image="mine").settings.setup is None
    forget_environment(project)
    assert real_run(server, project).proposal
