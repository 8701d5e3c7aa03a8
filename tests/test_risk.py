import pytest

from midharness.core.risk import assess

ASKS = {
    "destroy": [
        "rm -rf src",
        "/bin/rm -rf src",
        "\\rm -r src",
        "'r'm src -fR",
        "rm 2>/dev/null -r src",
        "ls && rm 2>/dev/null -r src",
        "rm *.py",
        "rm -rf /tmp/../workspace",
        "rm -rf build src",
        "ls && rm -r src",
        "ls\nrm -r src",
        "echo $(rm -r src)",
        "echo `rm -r src`",
        "for d in a b; do rm -r $d; done",
        "f() { rm -r src; }",
        "bash -c 'cd x; rm -r src'",
        "env A=1 timeout -s KILL 5 rm -r src",
        "ls | xargs rm",
        "find . -delete",
        "find . -name '*.py' -exec rm {} +",
        "git -C x reset --hard",
        "git checkout -- .",
        "sqlite3 a.db 'DROP TABLE users'",
    ],
    "network": ["curl https://example.org", "git push"],
    "install": ["pip install requests", "python3 -m pip install -q x", "apt-get -y install jq"],
    "system": ["sudo ls", "pkill python", "echo x > /etc/hosts", "cp a /usr/bin/a"],
    "secrets": ["cat .env", "cat ~/.ssh/id_rsa", "wc < /etc/shadow"],
    "opaque": ["echo 'open", "$CMD x", "eval x", "cat x | sh", "cat <<E\n`rm -r src`\nE"],
}


@pytest.mark.parametrize(
    ("kind", "command"), [(kind, command) for kind in ASKS for command in ASKS[kind]]
)
def test_asks(kind, command):
    assert kind in {risk.kind for risk in assess(command)}


@pytest.mark.parametrize(
    "command",
    [
        "ls -la && cat README.md | head",
        "python3 -m pytest -q 2>&1 | tail",
        "echo 'rm -rf /'",
        "grep sudo README",
        "cat > notes.sh <<'E'\nrm -rf / `x`\nE",
        "rm notes.txt",
        "rm -rf build /tmp/work __pycache__",
        "sed -i 's/a/b/' x.py",
        "git status; git diff; git add -A",
        "bash run.sh",
        "command -v curl",
        "find . -name curl",
        "A=1",
    ],
)
def test_does_not_ask(command):
    assert assess(command) == ()
