"""The variables that `--env` lets in. They reach the shell, and are stored nowhere."""

import re
from dataclasses import dataclass
from shlex import quote

_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASS|AUTH|CREDENTIAL", re.IGNORECASE)
SHORTEST_SECRET = 8


@dataclass(frozen=True)
class Variables:
    values: dict[str, str]

    @property
    def exports(self) -> str:
        return "\n".join(f"export {name}={quote(value)}" for name, value in self.values.items())

    def removed_from(self, state: str) -> str:
        """`state` is as `export -p` prints it, or as `exports` does."""
        state = state.replace(f"\n{self.exports}", "\n")
        quoted = r""""(?:\\.|[^"\\])*"|\$'(?:\\.|[^'\\])*'"""
        for name in self.values:
            state = re.sub(rf"(?ms)^declare -\w+ {name}=(?:{quoted})\n", "", state)
        return state

    def masked(self, output: str) -> str:
        """Hide the values that are surely secret, where a command prints them as they are."""
        for name, value in self.values.items():
            if len(value) >= SHORTEST_SECRET and _SECRET_NAME.search(name):
                output = output.replace(value, f"[the value of {name}]")
        return output
