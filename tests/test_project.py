"""What is copied into the sandbox, and what is not."""

import pytest

from midharness.core.errors import UsageError
from midharness.sandbox.files.project import Project
from midharness.sandbox.files.store import FileStore
from tests.containers import commit_all, git, open_shell, write

KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\nprivate\n"


def copied(root, *include):
    project = Project.scan(root, include)
    with FileStore.open() as store:
        entries = project.copy_to(store).entries
    return {path for path, entry in entries.items() if entry.kind != "folder"}, project.notices


async def test_the_agent_works_on_a_copy_without_ignored_files_or_secrets(tmp_path):
    kept = {
        ".gitignore": "\ufeffbuild/\r\n*.log\r\n",
        "src/.gitignore": "!\nhalf\\\n[z-a]\n!keep.log",
        "src/keep.log": "",
        "src/é b.py": "x\r\n",
        ".env.example": "",
    }
    write(
        tmp_path, kept | dict.fromkeys(["src/.ENV", "drop.log", "build/out", "id_rsa"], "private")
    )
    (tmp_path / "outside").symlink_to("/etc")
    async with open_shell(tmp_path) as sh:
        found = (await sh("find . -type f -o -type l | sort; cat src/*.py; rm -r src")).output
    assert found.split("\n")[:-1] == [*(f"./{name}" for name in sorted([*kept, "outside"])), "x\r"]
    assert (tmp_path / "src/keep.log").exists()
    assert copied(tmp_path)[1] == [
        "Not copied in, as 2 likely secrets: id_rsa, src/.ENV. See --include.",
        "Not copied in, as git ignores them: build/, drop.log",
    ]


def test_a_secret_is_known_by_its_content_whatever_its_name(tmp_path):
    secret = {
        "deploy": KEY,
        "saved-on-windows.txt": f"\ufeff\r\n{KEY}",
        "both.pem": f"-----BEGIN CERTIFICATE-----\n{KEY}",
        "account.json": '{"private_key": "-----BEGIN PRIVATE KEY-----"}',
        ".gitmodules": "url = https://token@example.org/a.git",
    }
    harmless = {
        "roots.pem": "-----BEGIN CERTIFICATE-----",
        "parser.py": f'HEADER = """{KEY}"""',
        "credentials/models.py": "",
    }
    write(tmp_path, secret | harmless)
    assert copied(tmp_path)[0] == harmless.keys()


@pytest.mark.parametrize(
    ("pattern", "extra"),
    [
        (".env", {".env"}),
        ("./deploy", {"deploy"}),
        ("data", {"data/a.csv", "data/deep/b.csv"}),
        ("data/deep/*.csv", {"data/deep/b.csv"}),
        ("data/.env", {"data/.env"}),
        (".ssh", {".ssh/id_rsa"}),
        ("missing", set()),
    ],
)
def test_include_lets_in_what_it_names(tmp_path, pattern, extra):
    write(tmp_path, dict.fromkeys([".env", "data/a.csv", "data/deep/b.csv", "data/.env"], ""))
    write(tmp_path, dict.fromkeys([".ssh/id_rsa", "data/key"], KEY))
    write(tmp_path, {".gitignore": "data/\n.env", "deploy": KEY})
    files, notices = copied(tmp_path, pattern)
    assert files == {".gitignore", *extra}
    assert any("let nothing in" in notice for notice in notices) == (not extra)


def test_every_ignore_rule_that_git_knows_applies(tmp_path, monkeypatch):
    write(tmp_path, {"config/git/ignore": "*.global"})
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    top = tmp_path / "top"
    names = ["a.py", "b.global", "c.above", "d.excluded", "out/forced", "out/other", "anchored"]
    write(top, {f"app/{name}": "" for name in names} | {".gitignore": "*.above\nout/\n/anchored"})
    git(top, "init")
    write(top, {".git/info/exclude": "*.excluded"})
    git(top, "add", "-f", "app/out/forced")
    by_git = git(top / "app", "ls-files", "-co", "--exclude-standard", text=True).split()
    assert copied(top / "app")[0] == set(by_git) == {"a.py", "anchored", "out/forced"}


def test_a_project_in_an_ignored_folder_is_no_part_of_the_repository_above(tmp_path):
    write(tmp_path, {".gitignore": "*", "code/app/a.py": ""})
    git(tmp_path, "init")
    assert copied(tmp_path / "code/app")[0] == {"a.py"}


def test_a_repository_cannot_make_the_host_run_a_program(tmp_path):
    write(tmp_path, {"a": ""})
    commit_all(tmp_path)
    git(tmp_path, "config", "core.fsmonitor", f"touch {tmp_path}/ran")
    assert copied(tmp_path)[0] == {"a"}
    assert not (tmp_path / "ran").exists()


@pytest.fixture
def worktree(tmp_path):
    """A dirty worktree with a submodule, of a repository with a token and a committed secret."""
    main, library, tree = tmp_path / "main", tmp_path / "library", tmp_path / "tree"
    write(library, {"lib.py": "1\n"})
    commit_all(library)
    write(main, {"a.py": "old\n", ".env": "private"})
    commit_all(main)
    git(main, "remote", "add", "origin", "https://private@example.org/a.git")
    git(main, "worktree", "add", tree)
    git(tree, "submodule", "add", library, "library")
    write(tree, {"a.py": "edited\n", "untracked": "new\n"})
    return tree


async def test_git_works_in_the_sandbox_but_has_none_of_the_users_history(worktree):
    async with open_shell(worktree) as sh:
        result = await sh(
            "cat a.py untracked library/lib.py; git status --short; git log --format=%s"
        )
        assert result.output == "edited\nnew\n1\nThe project as it was copied\n"
        everything = await sh("cat .git/config; git cat-file --batch-all-objects --batch")
        assert "private" not in everything.output


async def test_the_history_comes_when_asked_for_but_never_the_remotes(worktree):
    async with open_shell(worktree, include=[".git"]) as sh:
        result = await sh("git log --format=%s; git diff --name-only a.py; grep -rl private .git")
    assert result.output == "first of the user's\na.py\n"


async def test_a_variable_comes_when_asked_for_and_is_never_stored(tmp_path, home, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "private-value")
    monkeypatch.setenv("ODD", 'private "a"\n$b\\')
    async with open_shell(tmp_path, env=["MY_TOKEN", "ODD"]) as sh:
        assert (await sh("echo ${#ODD} $MY_TOKEN")).output == "15 [the value of MY_TOKEN]\n"
        assert (await sh.step("export MINE=1")).layer
        assert "MY_TOKEN" not in str(sh.sandbox.box.container.attrs)
    assert b"private" not in (home / "files.db").read_bytes()
    monkeypatch.setenv("MY_TOKEN", "new")
    async with open_shell(sh.files, env=["MY_TOKEN"]) as sh:
        assert (await sh("echo $MINE $MY_TOKEN $ODD")).output == "1 new\n"


def test_the_store_is_not_copied_into_itself(tmp_path, monkeypatch):
    monkeypatch.setenv("MIDHARNESS_HOME", str(tmp_path / "store"))
    write(tmp_path, {"a": "", "store/config.toml": ""})
    assert copied(tmp_path)[0] == {"a"}


def test_a_huge_folder_is_refused_with_the_limit(tmp_path):
    with (tmp_path / "huge").open("wb") as sparse:
        sparse.truncate(3_000_000_000)
    with pytest.raises(UsageError, match="200,000 files and 2 GB"):
        Project.scan(tmp_path)


def test_the_home_folder_is_refused_however_small(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "me"))
    for folder in (tmp_path, tmp_path / "me"):
        with pytest.raises(UsageError, match=r"home folder.*200,000 files"):
            Project.scan(folder)


@pytest.mark.parametrize("name", ["AGENTS.md", "agents.md", "docs/guide.md"])
def test_the_guide_is_read_however_it_was_saved(tmp_path, name):
    write(tmp_path, {name: "\ufeff\r\nUse tabs.\r\nTest it.\r\n"})
    if "/" in name:
        (tmp_path / "AGENTS.md").symlink_to(name)
    with FileStore.open() as store:
        assert Project.scan(tmp_path).copy_to(store).guide(store) == "Use tabs.\nTest it."
