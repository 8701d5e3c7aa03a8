"""Restate what inline code does as the shell commands that would do the same."""

import re
from collections.abc import Iterator

from midharness.core.risk.code import Code
from midharness.core.risk.inner import Command, Inner, Script
from midharness.core.risk.part import UNKNOWN, is_unknown, is_wild
from midharness.core.risk.table import CALLS

_URL = r"(?:https?|ftp|wss?)://\S+"
_HOST = r"localhost|\d+(?:\.\d+){3}|::1"


def effects(text: str, language: str) -> Iterator[Inner]:
    if re.search(r"^\s*\$\{\w+\}\s*$", text[:200]) and language != "php":
        yield Script(UNKNOWN)
        return
    code = Code(text, language)
    yield from _commands(code)
    yield from (Command(words, implied=True) for words in _file_use(code))
    yield from (Command(["curl", host], implied=True) for host in _hosts(code))
    if any(code.calls(CALLS["query"])) and ":memory:" not in code.strings:
        yield Command(["sqlite", "--", *code.strings], implied=True)
    if any(code.calls(CALLS["evaluate"])) and re.search(CALLS["decode"], code.bare):
        yield Script(UNKNOWN)


def _commands(code: Code) -> Iterator[Inner]:
    names = CALLS["run"] if code.language in ("python", "node") else CALLS["run, unqualified"]
    if code.language == "node" and any("child_process" in text for text in code.strings):
        names += "|" + CALLS["run, in node"]
    if re.search(r"from (?:subprocess|os) import|import subprocess as", code.bare):
        names += "|" + CALLS["run, if imported"]
    for first, *rest in filter(None, code.calls(names)):
        more = code.items(rest[0]) if rest else None
        if (words := code.items(first)) is not None:
            yield Command(words)
        elif more is not None:
            yield Command([code.value(first), *more])
        else:
            strings = [code.value(argument) for argument in rest if argument.startswith('"')]
            yield Script(" ".join([code.value(first), *strings]))
    if code.language.endswith("awk"):
        for found in re.finditer(r'\| *("\d+")|("\d+") *\| *getline', code.bare):
            command = code.value(found[1] or found[2])
            yield Script(f"echo {UNKNOWN} | {command}" if found[1] else command)


def _file_use(code: Code) -> Iterator[list[str]]:
    for first, *_ in filter(None, code.calls(CALLS["delete a tree"])):
        yield ["rm", "-r", "--", code.value(first)]
    in_bulk = re.search(CALLS["list files"], code.bare)
    for first, *_ in filter(None, code.calls(CALLS["delete"])):
        if in_bulk or not is_unknown(code.value(first)):
            yield ["rm", "--", code.value(first)]
    for first, *_ in filter(None, code.calls(CALLS["write"])):
        yield ["tee", "--", code.value(first)]
    for given in code.calls(CALLS["copy"]):
        yield ["cp", "--", *map(code.value, given[:2])]
    opened = list(code.calls(CALLS["open"]))
    if opened:  # Paths are often built in ways that are not followed, so any string may be one.
        yield ["wc", "--", *(text for text in code.strings if not is_wild(text))]
    for given in opened:
        values = [code.value(argument.removeprefix("mode=")) for argument in given[:3]]
        writes = any(re.fullmatch(r"[wax][bt+]*|r[bt]?\+b?|>.*", value) for value in values[1:])
        yield ["tee" if writes else "cat", "--", *(value.lstrip("<> ") for value in values)]


def _hosts(code: Code) -> list[str]:
    """A call whose address cannot be read goes to the addresses elsewhere in the code, if any."""
    targets = [code.value(given[0]) for given in code.calls(CALLS["connect"]) if given]
    if not targets:
        return []
    named = [text for text in code.strings if re.fullmatch(f"{_URL}|{_HOST}", text)]
    read = [target for target in targets if not target.startswith("$")]
    return read if len(read) == len(targets) else [*read, *(named or [UNKNOWN])]
