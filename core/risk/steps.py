"""Lay lists and pipelines out flat, as the shell reads them.

The grammar nests them as deep as they are long, and hangs a redirection on the whole list.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from tree_sitter import Node

_FLATTENED = {"list", "pipeline", "redirected_statement", "negated_command"}
_SEPARATORS = {"&&", "||", "|", "|&", "&", ";"}
_SIMPLE = {"command", "declaration_command", "unset_command"}


@dataclass
class Step:
    """A simple command, or a compound one with its redirections."""

    start: int
    end: int
    compound: Node | None = None
    words: list[Node] = field(default_factory=list)
    redirects: list[Node] = field(default_factory=list)
    then: str = ";"

    def add(self, node: Node) -> None:
        self.end = node.end_byte
        if node.type == "file_redirect":
            self.redirects.append(node)
            # In `rm 2>/dev/null -r x`, the grammar takes the later words for destinations.
            self.words += node.children_by_field_name("destination")[1:]
        elif node.type in _SIMPLE or node.type == "variable_assignments":
            for child in node.children:
                self.add(child)
        else:
            self.words.append(node)


def steps(nodes: Iterable[Node]) -> list[Step]:
    found: list[Step] = []
    pending = [(node, True) for node in reversed(list(nodes))]
    while pending:
        node, begins = pending.pop()
        if node.type in _FLATTENED:
            children = list(enumerate(node.children))
            pending += [(c, i == 0 or c.type != "file_redirect") for i, c in reversed(children)]
        elif node.type in _SEPARATORS and found:
            found[-1].then = node.type
        elif not begins:
            found[-1].add(node)
        elif node.is_named:
            found.append(Step(node.start_byte, node.end_byte))
            if node.type in _SIMPLE or node.type.startswith(("variable_assign", "file_redirect")):
                found[-1].add(node)
            else:
                found[-1].compound = node
    return found
