"""What a judgement leaves behind."""

from typing import Annotated, Literal

from pydantic import Field

from midharness.core.models.protocol import Reply
from midharness.core.record import Record

Stage = Literal["all", "ring", "pivot"]
Basis = Literal["tournament", "unopposed", "fallback", "nothing_valid"]
Share = Annotated[float, Field(ge=0, le=1)]


class VerifierCall(Record):
    prompt: str
    """The id of the last prompt piece that this call shares with others."""
    question: str
    """The rest of the prompt."""
    swapped: bool = False
    """The comparison's second candidate was shown as A."""
    reply: Reply | None = None
    prefers_first_shown: Share | None = None


class Verdict(Record):
    preference: Share | None
    """For the first candidate: 1 is a win, 0.5 a tie, 0 a loss. None if the verdict is invalid."""
    weight: Share = 1.0
    scores: tuple[float, float] | None = None
    reasoning: str = ""
    problem: str = ""
    calls: tuple[VerifierCall, ...] = ()


class Comparison(Record):
    a: int
    b: int
    stage: Stage
    verdict: Verdict

    def preference_for(self, candidate: int) -> float | None:
        preference = self.verdict.preference
        if preference is None or candidate not in (self.a, self.b):
            return None
        return preference if candidate == self.a else 1 - preference

    def opponent_of(self, candidate: int) -> int:
        return self.b if candidate == self.a else self.a

    @property
    def winner(self) -> int | None:
        """None for a tie or an invalid verdict."""
        preference = self.verdict.preference
        return None if preference in (None, 0.5) else self.a if (preference or 0) > 0.5 else self.b


class Standing(Record):
    candidate: int
    ring: Share | None = None
    final: Share | None = None


class Ranking(Record):
    winner: int
    basis: Basis
    standings: tuple[Standing, ...] = ()
    """Best first."""
