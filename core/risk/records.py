"""What the check is given and what it answers."""

from typing import Literal

from midharness.core.record import Record

Kind = Literal["network", "install", "destroy", "system", "secrets", "opaque", "rule", "denied"]


class Risk(Record):
    kind: Kind
    reason: str
    """Completes "This command ..."."""
    start: int
    end: int
    """Character offsets of the risky part of the command."""


class Rules(Record):
    """Each is the first words of a simple command. Deny beats ask, and ask beats allow."""

    ask: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()


class Assessment(Record):
    risks: tuple[Risk, ...] = ()
    """Empty if there is no need to ask."""
    network: bool = False
    """The command seems to need the network, even if an allow rule covers that."""
    like: tuple[str, ...] = ()
    """Allow rules that would let this command pass. Empty if no rules can."""

    @property
    def denied(self) -> bool:
        return any(risk.kind == "denied" for risk in self.risks)
