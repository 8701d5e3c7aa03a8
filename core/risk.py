"""Decide when to ask a person. The container is the boundary; this check only guards their work."""

import posixpath
import re
from collections.abc import Iterator
from typing import Literal

from midharness.core import shell_syntax
from midharness.core.record import Record

Kind = Literal["network", "install", "destroy", "system", "secrets", "opaque"]


class Risk(Record):
    kind: Kind
    reason: str


# Each pattern is matched at the start of one simple command, its words joined by single spaces.
_ANY = r"(?:\S+ )*?"
_GIT = r"git (?:-[Cc] \S+ |-\S+ )*"
RULES: list[tuple[Kind, str, str]] = [
    ("network", "connects to another host", r"curl|wget|ssh|scp|sftp|ftp|telnet|nc|ncat|ping"),
    ("network", "connects to another host", rf"{_GIT}(?:clone|fetch|pull|push|ls-remote)"),
    (
        "install",
        "installs or removes packages",
        rf"(?:pip[\d.x]*|python[\d.]* -m pip|uv|poetry|conda|mamba|apt|apt-get|apk|dnf|yum|npm|pnpm"
        rf"|yarn|cargo|gem|go) {_ANY}(?:install|uninstall|add|remove|purge|update|upgrade|sync|get)"
        r"|npm (?:i|ci)|npx|uvx|dpkg -[irP]",
    ),
    ("destroy", "deletes recursively", rf"rm {_ANY}(?:-[a-zA-Z]*[rR][a-zA-Z]*|--r[a-z]*)"),
    ("destroy", "deletes by wildcard", rf"rm {_ANY}\S*[*?\[]\S*"),
    ("destroy", "deletes whatever it finds", rf"find {_ANY}-delete|rsync {_ANY}--delete\S*"),
    ("destroy", "overwrites data for good", rf"shred|mkfs\S*|dd {_ANY}of=/dev/(?!null)\S+"),
    (
        "destroy",
        "discards git work",
        rf"{_GIT}(?:reset {_ANY}--hard|clean|restore|checkout {_ANY}(?:--|\.|-f|--force)"
        rf"|stash (?:drop|clear)|branch {_ANY}-D|filter-branch|reflog expire)",
    ),
    (
        "destroy",
        "drops or empties a database",
        r"dropdb|(?:sqlite3|psql|mysql|redis-cli) .*(?i:drop|truncate|delete from|flushall)",
    ),
    (
        "system",
        "changes the system",
        r"sudo|su|u?mount|systemctl|service|crontab|iptables|nft|passwd|chpasswd"
        r"|(?:user|group)(?:add|del|mod)|adduser",
    ),
    ("system", "kills processes by name", r"pkill|killall"),
    ("system", "changes permissions widely", rf"ch(?:mod|own) (?:-R {_ANY}/\S*|\S*\+s)"),
    ("opaque", "runs something that cannot be read from its text", r"eval|\S*[$`]\S*"),
]

_RULES = [
    (Risk(kind=kind, reason=reason), re.compile(rf"(?:{pattern})(?: |$)"))
    for kind, reason, pattern in RULES
]
_UNREADABLE = Risk(kind="opaque", reason="cannot be read as a shell command")
_FED_SHELL = Risk(kind="opaque", reason="feeds a script to a shell")
_BULK_DELETE = Risk(kind="destroy", reason="deletes whatever it finds")
_SECRET = Risk(kind="secrets", reason="touches a file that may hold secrets")
_SYSTEM_WRITE = Risk(kind="system", reason="writes to a system folder")

_WRAPPERS = {"env", "timeout", "xargs", "nohup", "nice", "time", "command", "exec", "setsid"}
_WRAPPERS |= {"builtin", "stdbuf", "watch", "busybox", "find"}
_SHELLS = {"bash", "sh", "dash", "zsh"}
_SECRET_PATH = re.compile(
    r"(?:^|/)(?:\.ssh(?:/|$)|\.env(?:\.(?!example|sample)\w+)?$|\.netrc$|credentials$|etc/shadow$)"
)
_SYSTEM_PATH = re.compile(r"/(?:etc|usr|s?bin|boot|dev/[sv]d\w+|dev/tcp)(?:/|$)")
_SCRATCH_PATH = re.compile(r"/tmp/.+|(?:.*/)?(?:__pycache__|\.\w+_cache)|build|dist")
MAX_NESTING = 8
MAX_WRAPPED_WORDS = 200


def assess(command: str) -> tuple[Risk, ...]:
    """Every distinct reason to ask before running `command`."""
    return tuple(dict.fromkeys(_script_risks(command, 0)))


def _script_risks(source: str, depth: int) -> Iterator[Risk]:
    script = shell_syntax.parse(source)
    if not script.whole or depth > MAX_NESTING:
        yield _UNREADABLE
        return
    if any(map(_SECRET_PATH.search, script.read)):
        yield _SECRET
    if any(map(_SYSTEM_PATH.match, script.written)):
        yield _SYSTEM_WRITE
    for command in script.commands:
        program, *arguments = command.words
        program = posixpath.basename(program)
        yield from _command_risks(program, arguments, depth)
        if program not in ("echo", "printf") and any(map(_SECRET_PATH.search, arguments)):
            yield _SECRET
        if program in _WRAPPERS:
            yield from _wrapped_risks(program, arguments, depth)


def _wrapped_risks(wrapper: str, words: list[str], depth: int) -> Iterator[Risk]:
    """Wrappers have too many options to tell where the program starts, so try each word."""
    if wrapper == "command" and words[:1] in (["-v"], ["-V"]):
        return
    if len(words) > MAX_WRAPPED_WORDS:
        yield _UNREADABLE
        return
    for index, word in enumerate(words):
        if wrapper == "find" and not words[index - 1].startswith(("-exec", "-ok")):
            continue
        if re.fullmatch(r"[\w./-]+", word):
            program = posixpath.basename(word)
            yield from _command_risks(program, words[index + 1 :], depth)
            if program == "rm" and wrapper in ("find", "xargs"):
                yield _BULK_DELETE


def _command_risks(program: str, arguments: list[str], depth: int) -> Iterator[Risk]:
    operands = [word for word in arguments if not word.startswith("-")]
    if program in _SHELLS:
        if any(re.fullmatch(r"-[a-z]*c[a-z]*", word) for word in arguments):
            for operand in operands:
                yield from _script_risks(operand, depth + 1)
        elif not operands or "-s" in arguments or operands[0].startswith("<("):
            yield _FED_SHELL
    if program in ("cp", "mv", "ln", "tee") and operands and _SYSTEM_PATH.match(operands[-1]):
        yield _SYSTEM_WRITE
    if program == "rm" and operands and all(map(_is_scratch, operands)):
        return
    line = " ".join([program, *arguments])
    yield from (risk for risk, pattern in _RULES if pattern.match(" ".join(line.split())))


def _is_scratch(path: str) -> bool:
    return "$" not in path and bool(_SCRATCH_PATH.fullmatch(posixpath.normpath(path)))
