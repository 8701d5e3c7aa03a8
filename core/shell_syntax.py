"""The simple commands and redirections in a shell script, wherever they are nested."""

import shlex
from dataclasses import dataclass, field

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_BASH = Language(tree_sitter_bash.language())


@dataclass(frozen=True)
class SimpleCommand:
    words: list[str]
    """Unquoted. Expansions stay as they were written."""


@dataclass
class Script:
    whole: bool
    """False if any part did not parse, and so may hold commands that are not listed."""
    commands: list[SimpleCommand] = field(default_factory=list)
    read: list[str] = field(default_factory=list)
    written: list[str] = field(default_factory=list)


def parse(source: str) -> Script:
    root = Parser(_BASH).parse(source.encode()).root_node
    script = Script(whole=not root.has_error)
    pending = [root]
    while pending:
        node = pending.pop()
        pending.extend(reversed(node.children))
        if node.type == "command":
            words = node.children_by_field_name("name") + node.children_by_field_name("argument")
            script.commands.append(SimpleCommand([*map(_unquoted, words + _late_words(node))]))
        elif node.type == "file_redirect":
            paths = script.read if _text(node).lstrip("0123456789")[0] == "<" else script.written
            paths.extend(map(_unquoted, node.children_by_field_name("destination")[:1]))
        elif node.type == "heredoc_redirect" and _hides_backticks(node):
            script.whole = False
    return script


def _late_words(command: Node) -> list[Node]:
    """Arguments after a redirection, as in `rm 2>/dev/null -r x`: the grammar files them there."""
    while command.parent and command.parent.type in ("list", "pipeline", "negated_command"):
        if command.next_sibling:
            return []
        command = command.parent
    redirects = command.parent.children_by_field_name("redirect") if command.parent else []
    return [word for node in redirects for word in node.children_by_field_name("destination")[1:]]


def _hides_backticks(heredoc: Node) -> bool:
    """The grammar misses backticks in a heredoc, where they run unless its tag is quoted."""
    parts = {child.type: _text(child) for child in heredoc.children}
    quoted = any(mark in parts.get("heredoc_start", "") for mark in "'\"\\")
    return not quoted and "`" in parts.get("heredoc_body", "")


def _unquoted(node: Node) -> str:
    try:
        return " ".join(shlex.split(_text(node)))
    except ValueError:
        return _text(node)


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
